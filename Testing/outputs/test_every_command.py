"""Every command writes into a folder of a user's files, and then over its own, and is killed at each rename."""

import gzip
import random
import shutil
from fnmatch import fnmatch
from types import SimpleNamespace

import pytest

from Testing.outputs.commands import COMMANDS, PATIENT, train_in_this_process, write_inputs
from Testing.outputs.kills import kills_in, visible

USERS = {"notes.txt": b"mine", "labels/7.nii.gz": b"drawn by hand", "cases/list.txt": b"mine", ".lock": b"mine"}
NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name == "demo")) for name in COMMANDS]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        train_in_this_process(patch)
        yield write_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module", params=NAMES)
def written(request, inputs, tmp_path_factory):
    command, parent, given = COMMANDS[request.param], tmp_path_factory.mktemp("written"), visible(inputs)
    out, kills = parent / PATIENT / "out", []
    for name, content in USERS.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    for number in (1, 2):
        old = visible(out)
        with kills_in(out, parent / f"kills-{number}") as states:
            outcome = command.run(inputs, out, number)
        assert outcome.exit_code == 0, outcome.output
        new = visible(out)
        assert all(each.split()[0] in new for each in command.sets)
        kills += [SimpleNamespace(folder=each, number=number, old=old, new=new) for each in states]
    assert len(kills) >= 3 * len(command.sets)
    assert given.items() <= visible(inputs).items()
    return SimpleNamespace(command=command, out=out, kills=kills)


def users_files(folder):
    return {name: (folder / name).read_bytes() for name in USERS}


def members(files, patterns):
    return {name: files[name] for name in files.keys() - USERS if any(fnmatch(name, each) for each in patterns)}


def test_a_kill_leaves_each_set_old_or_new_or_without_its_main_file(written):
    assert users_files(written.out) == USERS
    for kill in written.kills:
        assert users_files(kill.folder) == USERS
        for patterns in map(str.split, written.command.sets):
            found, *wholes = (members(files, patterns) for files in (visible(kill.folder), kill.old, kill.new))
            assert any(found.items() <= each.items() for each in wholes), f"{kill.folder} mixes two of {patterns}"
            assert found in wholes or patterns[0] not in found, f"{kill.folder} looks whole, but has {list(found)}"


@pytest.mark.parametrize("count", [2, pytest.param(None, marks=pytest.mark.slow)], ids=["two", "all"])
def test_a_rerun_completes_what_a_kill_left(written, count, inputs, tmp_path):
    for at, kill in enumerate(random.Random(0).sample(written.kills, count or len(written.kills))):
        folder = shutil.copytree(kill.folder, tmp_path / str(at))
        assert list(folder.rglob(".partial-*"))
        outcome = written.command.run(inputs, folder, kill.number)
        assert outcome.exit_code == 0, outcome.output
        assert [name for name in visible(folder).keys() ^ kill.new if "tensorboard" not in name] == []
        assert (users_files(folder), list(folder.rglob(".partial-*"))) == (USERS, [])


def test_an_edited_file_is_named_and_kept(written, inputs, tmp_path):
    """It is refused, unless the user gave its name: then it is set aside."""
    command, out = written.command, shutil.copytree(written.out, tmp_path / "out")
    (out / command.edited).write_bytes(content := (out / command.edited).read_bytes() + b"\0" * 4)
    outcome = command.run(inputs, out, 3)
    if f"OUT/{command.edited}" in command.line.split():
        assert (outcome.exit_code, (out / "set-aside/1" / command.edited).read_bytes()) == (0, content)
    else:
        assert (outcome.exit_code > 0, (out / command.edited).read_bytes()) == (True, content)
        assert f"{command.edited} was edited or made by something else" in outcome.output


def test_no_file_holds_a_folder_of_the_inputs_or_of_its_own(written):
    for file in (each for each in written.out.rglob("*") if each.is_file() and each.parent.name != "labels"):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert not [word for word in (PATIENT, "pytest-of-") if word.encode() in content], file
