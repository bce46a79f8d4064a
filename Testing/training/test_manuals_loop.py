import re

import numpy as np
import torch
from monai.utils import set_determinism

from Testing.shared_data import ROOT
from Testing.training.cases import fork, save
from training.metrics import TopologyMetric


def test_the_manuals_loop_learns_an_unbroken_tree(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "how-to" / "train.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert len(code.splitlines()) <= 30
    for seed in range(3):
        for kind, array in zip(("img", "label"), fork(seed), strict=True):
            save(array, tmp_path / "data" / f"{seed}.{kind}.nii.gz", np.diag([0.75, 0.8, 1.1, 1]))
    monkeypatch.chdir(tmp_path)
    set_determinism(0)
    try:
        exec(code, names := {})
    finally:
        set_determinism(None)
    assert capsys.readouterr().out.endswith("Epoch 19: 0.0 breaks\n")
    batch = names["batch"]
    with torch.no_grad():
        logits = names["inferers"].sliding_window_inference(batch["image"], 32, 4, names["network"])
    assert TopologyMetric("dice")(logits, batch["label"]).item() > 0.7
