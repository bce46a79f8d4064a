"""Results of 0.1.0 and 0.2.0 call their inputs by whole paths, which what is written from them must not pass on."""

import json
from pathlib import PureWindowsPath

from ..volumes.formats import FORMATS, MASKS_ONLY
from .result import Result
from .result_json import from_json, to_json


def without_paths(result: Result) -> Result:
    paths = {name: role for role, name in result.inputs.items() if name and PureWindowsPath(name).parent.name}
    if not paths or result.mask is not None:  # one that is fresh has names, even if one holds a slash
        return result
    text = to_json(result)
    for path in sorted(paths, key=len, reverse=True):
        is_file = path.lower().endswith((*FORMATS, *MASKS_ONLY))
        name = PureWindowsPath(path).name if is_file else f"the {paths[path]}"  # which knows both kinds of slash
        text = text.replace(json.dumps(path)[1:-1], json.dumps(name)[1:-1])
    return from_json(text, "The result")
