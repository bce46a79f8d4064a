import errno

import pytest

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.outputs import FileSet, Signature, claimed, staged_file, staged_folder, withdraw, writing
from Testing.outputs.kills import kills_in, visible


def test_files_are_staged_in_a_folder_with_ordinary_rights(tmp_path):
    """On Windows a file keeps the rights of the folder that it was made in."""
    (ordinary := tmp_path / "ordinary").mkdir()
    with staged_folder(tmp_path / "out") as scratch:
        assert scratch.stat().st_mode == ordinary.stat().st_mode


def test_a_failed_block_leaves_the_earlier_file_and_nothing_else(tmp_path):
    def fail():
        with staged_file(tmp_path / "result") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "result").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"result": "earlier"}


def write(files, **texts):
    with writing(files) as (scratch,):
        for name, text in texts.items():
            (scratch / name).write_text(text)


def texts(folder):
    return {name: content.decode() for name, content in visible(folder).items()}


def test_our_own_files_are_replaced_and_those_of_no_more_use_removed(tmp_path):
    write(FileSet(tmp_path / "main"), main="1", kept="1", dropped="1", edited="1")
    (tmp_path / "edited").write_text("mine")
    write(FileSet(tmp_path / "main"), main="2", kept="2")
    assert texts(tmp_path) == {"main": "2", "kept": "2", "edited": "mine"}


@pytest.mark.parametrize("name", ["main", "other", "foreign"])
def test_a_file_that_is_edited_or_foreign_is_named_and_nothing_changes(tmp_path, name):
    write(FileSet(tmp_path / "main"), main="1", other="1")
    (tmp_path / name).write_text("mine")
    before = texts(tmp_path)
    with pytest.raises(InputError, match=f"{name} was edited or made by something else"):
        write(FileSet(tmp_path / "main"), main="2", other="2", foreign="2")
    assert texts(tmp_path) == before


@pytest.mark.parametrize("new", [{}, {"other": "2"}], ids=["removed", "replaced"])
def test_an_input_is_safe_though_we_wrote_it_and_it_is_given_by_a_link(tmp_path, new):
    write(FileSet(tmp_path / "out/main"), main="1", other="1")
    (tmp_path / "link").symlink_to(tmp_path / "out/other")
    with pytest.raises(InputError, match="overwrite the input"):
        write(FileSet(tmp_path / "out/main", inputs=[tmp_path / "link"]), main="2", **new)
    assert texts(tmp_path / "out") == {"main": "1", "other": "1"}


def test_the_data_of_a_detached_header_is_an_input_too(tmp_path):
    (tmp_path / "a.raw").write_text("voxels")
    with pytest.raises(InputError, match="overwrite the input"):
        write(
            FileSet(tmp_path / "a.nhdr", inputs=[tmp_path / "a.mhd"], named_by_user=True), **{"a.nhdr": "", "a.raw": ""}
        )


def test_a_file_that_the_user_names_is_set_aside_each_time_that_it_is_theirs(tmp_path, caplog):
    files = FileSet(tmp_path / "main", named_by_user=True)
    for text in ("first", "second"):
        files.main.write_text(text)
        write(files, main="new")
    (tmp_path / "set-aside/1/main").replace(files.main)
    write(files, main="new")
    write(files, main="newer")
    assert texts(tmp_path) == {"main": "newer", "set-aside/1/main": "first", "set-aside/2/main": "second"}
    assert f"The earlier main is set aside in {tmp_path / 'set-aside/2'}." in caplog.text


def test_a_set_with_no_ledger_is_set_aside_whole_wherever_a_kill_comes(tmp_path):
    def write_over(folder):
        signature = Signature(folder / "main", b"ours")
        write(FileSet(folder / "main", others=["dropped", "../outside"], signature=signature), main="new", labels="new")

    (out := tmp_path / "out").mkdir()
    old = {"main": "ours", "labels": "perhaps edited", "dropped": "old"}
    for name, text in {**old, "../outside": "theirs"}.items():
        (out / name).write_text(text)
    with kills_in(out, tmp_path / "kills") as states:
        write_over(out)
    for state in (out, *states):
        write_over(state)
        found = texts(state)
        assert {name: text for name, text in found.items() if "/" not in name} == {"main": "new", "labels": "new"}
        assert {(name.split("/")[2], text) for name, text in found.items() if "/" in name} == old.items()
    assert (len(states) > 6, (tmp_path / "outside").read_text()) == (True, "theirs")


def test_two_sets_may_share_a_file(tmp_path):
    for number, main in enumerate(["stl", "vtp", "stl"]):
        write(FileSet(tmp_path / main), **{main: str(number), "json": str(number)})
    assert texts(tmp_path) == {"stl": "2", "vtp": "1", "json": "2"}


def test_a_withdrawn_set_goes_unless_its_main_file_is_edited(tmp_path):
    for name in ("plain", "edited", "copied"):
        write(FileSet(tmp_path / name), **{name: "1", f"{name}-record": "1"})
    (tmp_path / "edited").write_text("mine")
    for name in ("plain", "edited", "copied", "absent"):
        withdraw(FileSet(tmp_path / name), keep_copy=name == "copied")
    assert texts(tmp_path).keys() == {"edited", "edited-record", "set-aside/1/copied", "set-aside/1/copied-record"}


def test_an_abandoned_scratch_folder_is_cleared_and_one_in_use_is_not(tmp_path):
    for name in (".partial-0123abcd", ".partial-notes"):
        (tmp_path / name).mkdir()
    with writing(FileSet(tmp_path / "slow")) as (scratch,):
        (scratch / "slow").write_text("1")
        write(FileSet(tmp_path / "quick"), quick="2")
    assert texts(tmp_path) == {"slow": "1", "quick": "2"}
    assert [each.name for each in tmp_path.glob(".partial*")] == [".partial-notes"]


def test_a_ledger_from_a_newer_release_is_refused_by_name(tmp_path):
    write(FileSet(tmp_path / "main"), main="1")
    (tmp_path / ".coronary-topology/main.ledger").write_text('{"format": 2}')
    with pytest.raises(InputError, match=r"main\.ledger has format 2"):
        write(FileSet(tmp_path / "main"), main="2")


def test_a_file_system_with_no_locks_can_be_written_to(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    with claimed(tmp_path):
        write(FileSet(tmp_path / "main"), main="1")
    assert texts(tmp_path) == {"main": "1"}
