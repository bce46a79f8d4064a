"""The DICOM readers with the documented extra alone. The development install has more decoders, by way of nnU-Net."""

import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from Testing.shared_data import ROOT
from Testing.volumes.compressed_scans import READ_BACK, write_compressed_scans


def brought_by(requirements):
    """Every distribution that pip would install for these."""
    found, pending = set(), [(Requirement(each), "") for each in requirements]
    while pending:
        wanted, extra = pending.pop()
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        for key in {(canonicalize_name(wanted.name), each) for each in ("", *wanted.extras)} - found:
            found.add(key)
            pending += [(Requirement(each), key[1]) for each in requires(wanted.name) or ()]
    return {name for name, _ in found}


def test_compressed_scans_are_read_with_every_other_package_hidden(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    allowed = brought_by([*project["dependencies"], *project["optional-dependencies"]["dicom"]]) | {project["name"]}
    owners = packages_distributions()
    others = {module for module in owners if not allowed & {*map(canonicalize_name, owners[module])}}
    hidden = sorted(others - sys.stdlib_module_names)
    assert "torch" in hidden
    write_compressed_scans(tmp_path)
    script = f"import sys\nsys.modules.update(dict.fromkeys({hidden}))\n{READ_BACK}"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == "10 read\n", done.stderr
