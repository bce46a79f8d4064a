import pytest

from CoronaryTopologyLib.outputs import staged_file, staged_folder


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
