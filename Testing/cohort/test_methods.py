"""Folders and the groups file, as an nnU-Net user has them."""

from itertools import product

import openpyxl
import pytest

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.cohort.groups import read_groups
from CoronaryTopologyLib.cohort.methods import baselines_of, find_runs, pair_methods

CASES = ["CAS_001", "CAS_002", "CAS_010"]
DESCRIBED = "Scan ID,Image Quality,Disease\n1,4,none\n2,3,Yes\n10,4,Yes\n11,1,Yes\n"


@pytest.fixture
def folder(tmp_path):
    files = [f"labels/{case}.coronary.nii.gz" for case in "abcde"] + ["plain/a.nrrd", "plain/a.stl", "surfaces/a.stl"]
    files += [
        f"net/fold_{fold}/validation/{case}.nii.gz" for fold, case in ((0, "a"), (0, "b"), (1, "c"), ("all", "e"))
    ]
    files += ["net/fold_0/validation/a.npz", "net/fold_2/checkpoint_latest.pth", "net/plans.json"]
    files += ["net/crossval_results_folds_0_1/a.nii.gz", "net/crossval_results_folds_0_1/postprocessed/a.nii.gz"]
    for file in files:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    return tmp_path


@pytest.mark.parametrize(
    ("given", "cases", "note"),
    [
        ("net", "abc", "fold_2 has no validation predictions"),
        ("net/fold_0", "ab", "no method predicted, left out: 3"),
        ("net/fold_1/validation", "c", "left out: 4"),
        ("net/fold_all", "e", "trained on the cases that it predicts"),
        ("net/crossval_results_folds_0_1", "a", "postprocessed"),
        ("plain", "a", "left out: 4"),
        ("surfaces", "a", "left out: 4"),
    ],
)
def test_each_layout_gives_its_cases(folder, given, cases, note):
    pairing = pair_methods(find_runs([("m", folder / given)]), folder / "labels")
    assert [(pair.case, pair.reference.name[0], pair.prediction.name[0]) for pair in pairing.pairs] == [
        (each,) * 3 for each in cases
    ]
    assert note in " ".join(pairing.notes)


def test_a_case_that_one_method_lacks_is_its_missing_pair_or_is_left_out_by_name(folder):
    methods = find_runs([("z", folder / "net/fold_0"), ("a", folder / "plain")])
    pairs = pair_methods(methods, folder / "labels").pairs
    assert [(str(pair), bool(pair.prediction)) for pair in pairs] == [
        ("a (z)", True),
        ("b (z)", True),
        ("a (a)", True),
        ("b (a)", False),
    ]
    common = pair_methods(methods, folder / "labels", common_only=True)
    assert ([pair.case for pair in common.pairs], common.notes[-1][-6:]) == (["a", "a"], "1 (b).")


def study(folder, backbones):
    for backbone, loss, seed in product(backbones, ("a-loss", "baseline"), (10, 2)):
        (folder / "predictions" / backbone / loss / f"seed-{seed}").mkdir(parents=True)
    return folder


def test_seeds_are_subfolders_or_a_name_that_comes_again(folder):
    for name in ("seed_10", "Seed2", "logs"):
        (folder / "seeded" / name).mkdir(parents=True)
    given = [("x", folder / "plain"), ("y", folder / "seeded"), (" x ", folder / "net"), ("", study(folder / "s", "b"))]
    assert {str(run): path.name for run, path in find_runs(given).items()} == {
        **{"x, seed 0": "plain", "x, seed 1": "net", "y, seed 2": "Seed2", "y, seed 10": "seed_10"},
        **{f"{loss}, seed {seed}": f"seed-{seed}" for loss in ("baseline", "a-loss") for seed in (2, 10)},
    }
    with pytest.raises(InputError, match="one folder twice"):
        find_runs([("x", folder / "plain"), ("x", folder / "net" / ".." / "plain")])


def test_a_baseline_is_a_method_or_each_backbones_own(folder):
    runs = find_runs([("", study(folder / "s", "pq")), ("x", folder / "plain")])
    assert baselines_of(runs, "Baseline") == {"p, a-loss": "p, baseline", "q, a-loss": "q, baseline"}
    assert baselines_of(runs, "x") == {f"{each}, {loss}": "x" for each in "pq" for loss in ("baseline", "a-loss")}
    with pytest.raises(InputError, match="none of the methods: p, baseline; p, a-loss; q"):
        baselines_of(runs, "y")


def test_a_column_that_tells_patients_apart_is_a_subgroup_only_on_request(tmp_path):
    rows = ["1,Ann,Ann,Lee,yes", "2,Ann,Ann,Moe,yes", "3,Bob,Bob,Ng,no", "4,Bob,Bob,Ott,no"]
    (path := tmp_path / "groups.csv").write_text("\n".join(["case,Patient,FirstName,Who,Smoker", *rows]))
    groups = read_groups(path, ["1", "2", "3", "4"])
    assert (list(groups.labels), len(groups.notes)) == (["smoker"], 3)
    assert read_groups(path, ["1", "3"], ["Who"]).labels == {"who": {"1": "Lee", "3": "Ng"}}


def test_names_under_any_heading_are_no_subgroups_though_each_patient_has_two_scans(tmp_path):
    rows = [f"{case},{name},{'yes' if case < 3 else 'no'}" for case, name in enumerate(["Lee", "Moe", "Ng"] * 2)]
    (path := tmp_path / "groups.csv").write_text("\n".join(["case,Who,Smoker", *rows]))
    assert list(read_groups(path, list("012345")).labels) == ["smoker"]


def test_a_heading_keeps_its_signs(tmp_path):
    (path := tmp_path / "groups.csv").write_text("case,Age < 65,Age>65,FFR ≤ 0.80,75+\n1,y,n,n,n\n2,y,n,n,n", "utf-8")
    assert list(read_groups(path, ["1", "2"]).labels) == ["age_<_65", "age_>_65", "ffr_≤_0.80", "75+"]
    assert read_groups(path, ["1"], ["age > 65"]).labels == {"age_>_65": {"1": "n"}}


def test_a_case_in_two_folds_is_refused(folder):
    (folder / "net/fold_1/validation/a.nii.gz").touch()
    with pytest.raises(InputError, match=r"Case a is both .*fold_0.* and .*fold_1"):
        pair_methods(find_runs([("m", folder / "net")]), folder / "labels")


@pytest.mark.parametrize(
    "text",
    [
        DESCRIBED,
        "\ufeffDescriptors;;\r\n;;\r\nSCAN ID;image quality;DISEASE\r\n"
        "1,0;4,0;none\r\n002;3;Yes\r\nCAS_010; 4 ;yes\r\nTotal;;\r\n",
        None,
    ],
)
def test_groups_read_the_same_however_they_were_saved(tmp_path, text):
    path = tmp_path / ("groups.csv" if text else "groups.xlsx")
    if text:
        path.write_bytes(text.encode())
    else:
        book = openpyxl.Workbook()
        for line in DESCRIBED.splitlines():
            book.active.append([float(cell) if cell.isdigit() else cell for cell in line.split(",")])
        book.save(path)
    assert read_groups(path, [*CASES, "other"]).labels == {
        "image_quality": {"CAS_001": "4", "CAS_002": "3", "CAS_010": "4", "other": "not given"},
        "disease": {"CAS_001": "none", "CAS_002": "Yes", "CAS_010": "Yes", "other": "not given"},
    }


@pytest.mark.parametrize(
    ("text", "cases", "cause"),
    [
        (DESCRIBED + "2,1,Yes\n", CASES, "line 6: image_quality is '1', which contradicts line 3"),
        (DESCRIBED, ["a_1", "b_1"], "describes none of the cases"),
        ("case,disease\n,no\n", CASES, "column case of .* is empty"),
        ("name,disease\n1,no\n", CASES, "no column called case"),
    ],
)
def test_groups_that_are_unclear_are_refused(tmp_path, text, cases, cause):
    (tmp_path / "groups.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_groups(tmp_path / "groups.csv", cases)
