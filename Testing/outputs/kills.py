"""What a kill would leave on disk, at each moment when a file is renamed or removed."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def kills_in(folder, copies):
    """Yields a list that fills with copies of `folder`. A copy has seen no clean-up, and holds no lock."""
    states = []

    def watched(change):
        def watch(*paths, **options):
            target = Path(os.fsdecode(paths[-1]))
            is_cached = target.is_relative_to(folder / "cache")  # by several threads; it has its own tests
            if target.is_relative_to(folder) and ".partial-" not in str(target) and not is_cached:
                states.append(shutil.copytree(folder, copies / str(len(states))))
            return change(*paths, **options)

        return watch

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield states


def visible(folder):
    """Each file's content by its name, but for hidden ones."""
    names = (each.relative_to(folder).as_posix() for each in folder.rglob("*") if each.is_file())
    return {name: (folder / name).read_bytes() for name in names if "/." not in f"/{name}"}
