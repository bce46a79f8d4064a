"""The package as users get it: in a clean environment, outside the checkout."""

import json
import shutil
import subprocess

import pytest

from CoronaryTopologyLib.volumes.writing import write_mask
from Testing.cases import damaged, phantom
from Testing.shared_data import ROOT
from Testing.volumes.compressed_scans import READ_BACK, write_compressed_scans

pytestmark = pytest.mark.slow
GIT_URL = f"git+file://localhost{ROOT}"  # older pips need the host
SLICER_5_10 = ("numpy==2.0.*", "scipy==1.13.*")
LIBRARY_TESTS = (
    "volumes topology metrics centreline tree naming findings lumen flow decision evaluation mending phantom "
    "segmentation report"
)


@pytest.fixture
def environment(tmp_path):
    """Makes a virtual environment, and returns a function that runs one of its programs."""

    def make(version):
        python = shutil.which(f"python{version}")
        if python is None or subprocess.run([python, "-m", "venv", tmp_path / "env"], check=False).returncode:
            pytest.skip(f"no working python{version} on PATH")

        def run(program, *arguments, exit_code=0, cwd=tmp_path):
            command = [tmp_path / "env" / "bin" / program, *arguments]
            done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
            assert done.returncode == exit_code, done.stdout[-5000:] + done.stderr[-5000:]
            return done.stdout + done.stderr

        return run

    yield make
    shutil.rmtree(tmp_path / "env", ignore_errors=True)


@pytest.mark.parametrize("version", ["3.11", "3.12"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_plain_install_scores_and_the_extras_run_the_rest(source, version, environment, tmp_path):
    run, url = environment(version), GIT_URL
    if source == "wheel":
        run("pip", "wheel", "--no-deps", url)
        url = next(tmp_path.glob("*.whl")).as_uri()
    run("pip", "install", f"coronary-topology @ {url}")
    assert "torch" not in run("pip", "list")
    write_mask(damaged(), tmp_path / "p.nrrd")
    write_mask(phantom().mask, tmp_path / "r.nii.gz")
    output = run("coronary-topology", "evaluate", "p.nrrd", "--reference", "r.nii.gz", "--out", "o")
    decision, structure = output.split(". ")[:2]
    assert (decision.startswith("Positive: FFR"), decision.endswith("in the RCA")) == (True, True)
    assert structure.startswith("The distal LAD has a gap")
    assert "[segment]" in run("coronary-topology", "demo", exit_code=2)

    run("pip", "install", "torch==2.13.0", f"coronary-topology[train,stats] @ {url}")
    run("coronary-topology", "demo")
    assert json.loads((tmp_path / "demo" / "result.json").read_text())["metrics"]["dice"] > 0.75
    fit = "--data phantom --backbone small --loss baseline --epochs 1 --out fit"
    run("python", "-m", "training.fit", *fit.split())
    run("python", "-m", "training.stats", next((ROOT / "Testing" / "stored").glob("*.csv")), "--out", "stats")
    assert (tmp_path / "fit" / "best.safetensors").is_file()
    assert (tmp_path / "stats" / "stats.json").is_file()


def test_the_dicom_extra_alone_reads_compressed_scans(environment, tmp_path):
    run = environment("3.11")
    run("pip", "install", f"coronary-topology[dicom] @ {GIT_URL}")
    write_compressed_scans(tmp_path)
    assert "10 read" in run("python", "-c", READ_BACK)


def test_the_library_passes_its_tests_on_the_numpy_and_scipy_of_slicer_5_10(environment):
    run = environment("3.11")
    run("pip", "install", *SLICER_5_10, f"coronary-topology[dev] @ {GIT_URL}")
    assert " passed" in run("pytest", "-n", "2", *(f"Testing/{name}" for name in LIBRARY_TESTS.split()), cwd=ROOT)
