"""Beside the other tests of nnU-Net, whose trained model these share."""

import re
import shutil

import pytest
import torch
from typer.testing import CliRunner

from CoronaryTopologyLib.segmentation.inference import LoadedModel
from Testing.segmentation.nnunets import copied, edited, in_this_process, trained
from training.nnunet.__main__ import app


def fine_tune(model, loss, *options, exit_code=0):
    with in_this_process():
        arguments = [str(model), "--loss", loss, "--fold", "0", "--steps", "3", *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def content(folder):
    return torch.load(folder / "fold_0" / "checkpoint_final.pth", weights_only=False)


@pytest.fixture(
    params=[("soft-bcs", "SoftBCS"), ("skeleton-recall", "SkeletonRecall"), ("weakest-link", "WeakestLink")],
    ids=lambda each: each[0],
)
def loss_and_out(request):
    loss, name = request.param
    yield loss, (out := trained().with_name(f"nnUNetTrainer{name}__nnUNetPlans__3d_fullres"))
    shutil.rmtree(out)


def test_a_fine_tune_starts_from_every_weight_resumes_and_has_a_topology_term(loss_and_out, monkeypatch, tmp_path):
    (loss, out), model, options = loss_and_out, copied(tmp_path), ("--epochs", "2", "--learning-rate", "1e-4")
    start = content(model) | {"inference_allowed_mirroring_axes": (0, 1)}
    torch.save(start, model / "fold_0" / "checkpoint_final.pth")
    from training.nnunet.trainers import nnUNetTrainer

    def stop_before_the_second(trainer):
        if trainer.current_epoch:
            raise SystemExit(9)
        begin(trainer)

    with monkeypatch.context() as patch:
        begin = nnUNetTrainer.on_epoch_start
        patch.setattr(nnUNetTrainer, "on_epoch_start", stop_before_the_second)
        fine_tune(model, loss, *options, exit_code=9)
    output = fine_tune(model, loss, *options)
    (term,) = re.findall(r"topology_term ([\d.]+)", output)
    assert 0 < float(term) < (28 if loss == "weakest-link" else 1)  # −ln 1e-12
    after = content(out)
    assert (len(after["logging"]["train_losses"]), after["inference_allowed_mirroring_axes"]) == (2, (0, 1))
    moves = [(after["network_weights"][key] - value).abs().max() for key, value in start["network_weights"].items()]
    assert 0 < max(moves) < 0.01
    assert LoadedModel(out).info.description.endswith("fold 0; 2 labels")
    assert "topology_term" not in fine_tune(model, loss, *options)
    assert "other weights or settings" in fine_tune(model, loss, exit_code=2)


def test_the_term_is_added_at_the_papers_ratio():
    trained()
    from training.nnunet.trainers import FineTuneSchedule, _WithTopologyTerm

    loss = _WithTopologyTerm(lambda *_: 2.0, lambda *_: torch.tensor(0.5), FineTuneSchedule.topology_weight)
    assert loss(None, None).item() == pytest.approx(2 + 0.5 * 0.05 / 0.5)


@pytest.mark.parametrize(
    ("dataset", "cause"), [("../elsewhere", "name of a folder"), ("Dataset002_Absent", "preprocessed cases")]
)
def test_plans_that_lead_elsewhere_are_refused(tmp_path, dataset, cause):
    with edited((model := copied(tmp_path)) / "plans.json") as plans:
        plans["dataset_name"] = dataset
    assert cause in fine_tune(model, "soft-bcs", exit_code=2)
