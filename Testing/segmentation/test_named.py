"""Every download here is from a server of the test's own. The published record is never asked."""

import random

import pooch
import pytest

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.segmentation.named import MIRROR_VARIABLE, model_path
from Testing.segmentation.server import serving, zipped

WEIGHTS = random.Random(0).randbytes(1_000_000)


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "my cache"


@pytest.fixture
def record(cache, monkeypatch):
    with serving(WEIGHTS, cache, monkeypatch) as server:
        yield server


def test_it_is_announced_and_fetched_once(record, cache):
    said, fractions = [], []
    for _ in range(2):
        path = model_path("cas-net", lambda done, _: fractions.append(done), said.append)
    assert (list(cache.iterdir()), path.read_bytes()) == ([path], WEIGHTS)
    assert record.asked == ["/record/pretrained_weights.zip"]
    (notice,) = said
    assert all(each in notice for each in ("1.6 GB", "CC BY 4.0", "Bransby"))
    assert (fractions == sorted(fractions), fractions[0] < 0.5, fractions[-1]) == (True, True, 1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"cut_at": 600_000}, "cut off"),
        ({"cut_at": 600_000, "says_length": False}, "incomplete"),
        ({"body": zipped(WEIGHTS[::-1])}, "wrong checksum"),
        ({"body": b"<html>Sign in to the hospital's network</html>"}, "is not that of"),
        ({"status": 404}, "404"),
        ({"hangs_up": True}, "failed"),
    ],
)
def test_a_bad_download_leaves_nothing_and_says_where_to_put_the_file(record, cache, fault, cause):
    vars(record).update(fault)
    with pytest.raises(InputError, match=cause) as refusal:
        model_path("cas-net")
    assert list(cache.iterdir()) == []
    assert all(each in str(refusal.value) for each in ("Nothing was added", "10.5281/zenodo.21887809", str(cache)))


def test_a_cancelled_download_leaves_nothing(record, cache):
    def cancel(fraction, step):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model_path("cas-net", cancel)
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize(("name", "content"), [("cas_net.pt", bytes), ("pretrained_weights.zip", zipped)])
def test_a_file_that_is_put_into_the_cache_is_checked_used_and_kept(record, cache, name, content):
    cache.mkdir()
    (cache / name).write_bytes(content(WEIGHTS[1:]))
    with pytest.raises(InputError, match="checksum"):
        model_path("cas-net")
    (cache / name).write_bytes(content(WEIGHTS))
    assert model_path("cas-net").read_bytes() == WEIGHTS
    assert (record.asked, (cache / name).exists()) == ([], True)


def test_with_no_mirror_pooch_is_asked_to_resolve_the_doi(record, monkeypatch):
    def resolve(self, address, file, _):
        asked.append(address)
        file.write_bytes(zipped(WEIGHTS))

    asked = []
    monkeypatch.setattr(pooch.DOIDownloader, "__call__", resolve)
    monkeypatch.delenv(MIRROR_VARIABLE)
    assert model_path("cas-net").read_bytes() == WEIGHTS
    assert asked == ["doi:10.5281/zenodo.21887809/pretrained_weights.zip"]
