"""Every kind of file that users bring, by way of Open and the scene. The worker's tasks run here, to save time."""

import json
from functools import cache, partial

import pytest

from CoronaryTopologyLib import InputError, Settings, evaluate, read_mask
from CoronaryTopologyLib.progress import silent
from Testing.cases import assert_same, damaged, findings_of, phantom
from Testing.volumes.user_files import REFUSED, SAME, make


@cache
def clean():
    return findings_of(evaluate(damaged(), phantom().mask))


def through_the_scene(prediction, reference):
    from CoronaryTopologyUI.child import tasks
    from CoronaryTopologyUI.scene.volumes import add_mask

    readers = {"prediction": partial(read_mask, prediction), "reference": partial(read_mask, reference)}
    added = {role: add_mask(each, role) for role, each in tasks.read_files(readers, progress=silent).items()}
    packed = {role: source.packed(added["reference"]) for role, source in added.items()}
    return json.loads(tasks.evaluate(packed, Settings(), progress=silent).json)


@pytest.mark.parametrize("kind", SAME)
def test_an_ordinary_file_gives_the_clean_result(kind, tmp_path):
    maker, note = SAME[kind]
    result = through_the_scene(*make(maker, tmp_path)[:2])
    assert_same(findings_of(result), clean())
    assert [note in warning for warning in result["warnings"]] == ([True] if note else [])


@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(kind, tmp_path):
    maker, cause = REFUSED[kind]
    with pytest.raises(InputError, match=cause):
        through_the_scene(*make(maker, tmp_path)[:2])
