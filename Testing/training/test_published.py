"""Every download here is a stand-in, from a server of the test's own."""

import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from safetensors.torch import save_file
from typer.testing import CliRunner

from CoronaryTopologyLib.phantom.heart import make_phantom
from CoronaryTopologyLib.segmentation.backbones import build_network
from CoronaryTopologyLib.segmentation.checkpoint import PHANTOM_CHECKPOINT
from CoronaryTopologyLib.segmentation.table import BACKBONES, Published
from Testing.segmentation.server import serving
from Testing.training.cases import save
from training.published import app


def report_of(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return outcome.exit_code, outcome.stdout.partition("The report to send us")[2]


@pytest.fixture
def record(tmp_path, monkeypatch):
    """CAS-Net's record holds the phantom's checkpoint, and each backbone is the small one, with its own file."""
    (tmp_path / "site").mkdir()
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    with (
        serving(PHANTOM_CHECKPOINT.read_bytes(), tmp_path / "cache", monkeypatch) as zenodo,
        HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as site,
    ):
        for name in ("ct-fm", "stu-net-l", "swinunetr"):
            source = Published(f"http://127.0.0.1:{site.server_port}/{name}.safetensors", fills=lambda *_: True)
            monkeypatch.setitem(BACKBONES, name, replace(BACKBONES["small"], published=source))
            save_file(build_network("small").state_dict(), tmp_path / "site" / f"{name}.safetensors")
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield zenodo
        site.shutdown()


def test_every_model_is_fetched_and_a_cta_is_segmented_and_checked(record, tmp_path):
    heart = make_phantom(2026, spacing_mm=(0.7, 0.7, 1.0))
    save(heart.cta.values.astype(np.int16), cta := tmp_path / "Roe_Jane.nii.gz", heart.cta.grid.affine)
    code, report = report_of("--cta", cta)
    assert (code, report.count("\nok "), "Roe" in report) == (0, 7, False), report
    assert "voxels of 0.70x0.70x1.00 mm" in report
    assert hashlib.sha256((tmp_path / "site" / "swinunetr.safetensors").read_bytes()).hexdigest()[:12] in report
    volume_ml = float(report.partition("segmenting: ")[2].split()[0])
    assert volume_ml == pytest.approx(heart.mask.array.sum() * 0.49 / 1000, rel=0.3)


def test_a_failure_stops_no_other_step_and_names_no_patient(record, tmp_path):
    record.status = 404
    (tmp_path / "site" / "ct-fm.safetensors").unlink()
    save_file(dict(list(build_network("small").state_dict().items())[1:]), tmp_path / "site" / "stu-net-l.safetensors")
    (cta := tmp_path / "Roe_Jane.nii.gz").write_text("not a scan")
    code, report = report_of("--cta", cta)
    lines = {line[9:].partition(":")[0]: line for line in report.splitlines()[3:]}
    assert (code, "Roe" in report) == (1, False)
    assert [title for title, line in lines.items() if not line.startswith("FAILED")] == ["swinunetr"]
    assert ("404" in lines["cas-net"], "404" in lines["ct-fm"], "1 missing" in lines["stu-net-l"]) == (True,) * 3


def test_a_mistake_is_refused_before_any_download(record, tmp_path):
    assert report_of("--cta", tmp_path / "absent.zip") == report_of("--only", "unet") == (2, "")
    assert record.asked == []
