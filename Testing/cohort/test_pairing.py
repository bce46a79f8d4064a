import pytest

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.cohort.files import find_images, find_masks, find_myocardia
from CoronaryTopologyLib.cohort.pairing import Pair, Producer, pair_cases
from CoronaryTopologyLib.cohort.store import result_folder


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def named(found, folder):
    return {case: path.relative_to(folder).as_posix() for case, path in found.items()}


@pytest.mark.parametrize(
    "name",
    [
        *("12.nii.gz", "12.label.nii.gz", "12/label.nii.gz", "12.NII", "12.seg.nrrd", "12_pred.mha", "12-Mask.nrrd"),
        *("12/12_seg.nii.gz", "12/coronary.nii.gz", "1-200/12.label.nii.gz", "12.img_seg.nii.gz", "12_0000.nii.gz"),
        "12.img.nii.gz",
    ],
)
def test_the_usual_endings_name_one_case(tmp_path, name):
    touch(tmp_path, name, "plans.json", "._12.nii.gz", ".partial-x/12.nii.gz")
    assert named(find_masks(tmp_path), tmp_path) == {"12": name}


@pytest.mark.parametrize(
    ("image", "mask", "myocardium"),
    [
        ("12.img.nii.gz", "12.label.nii.gz", "12.myo.nii.gz"),
        ("12/img.nii.gz", "12/label.nii.gz", "12/myocardium.nii.gz"),
        ("12_0000.nii.gz", "12.nii.gz", "12_myocardium_mask.nii.gz"),
        ("imagesTr/12_0000.nii.gz", "labelsTr/12.nii.gz", "hearts/12_myo.nii.gz"),
    ],
)
def test_images_masks_and_myocardia_can_share_a_folder(tmp_path, image, mask, myocardium):
    touch(tmp_path, image, mask, myocardium)
    found = [named(find(tmp_path), tmp_path) for find in (find_images, find_masks, find_myocardia)]
    assert found == [{"12": image}, {"12": mask}, {"12": myocardium}]


def test_a_first_case_numbered_0000_is_no_image(tmp_path):
    touch(tmp_path, "references/case_0000.nii", "references/case_0001.nii", "predictions/case_0000.nii")
    pairs = pair_cases(tmp_path / "predictions", tmp_path / "references").pairs
    assert [(pair.case, bool(pair.prediction)) for pair in pairs] == [("case_0000", True), ("case_0001", False)]


def test_an_ambiguous_pairing_is_refused_by_name(tmp_path):
    touch(tmp_path, "11.nii.gz", "12.nii.gz", "12.label.nii.gz")
    with pytest.raises(InputError, match=r"ambiguous.*case 12 is 12.label.nii.gz and 12.nii.gz"):
        find_masks(tmp_path)


def test_nothing_goes_unannounced(tmp_path):
    touch(tmp_path, "p/10.nii", "p/7.nii", "r/10.nii", "r/007.nii", "r/2.nii", "m/2.nii")
    pairing = pair_cases(tmp_path / "p", tmp_path / "r", tmp_path / "m")
    assert [(pair.case, bool(pair.prediction), "no reference" in pair.problem) for pair in pairing.pairs] == [
        ("2", False, False),
        ("007", False, False),
        ("7", True, True),
        ("10", True, False),
    ]
    assert "no myocardium for case 7, 10" in pairing.notes[0]


@pytest.mark.parametrize(
    ("predictions", "references", "cause"),
    [("p", "r", "cases are a, and the references' are b"), ("e", "r", "holds no masks"), ("p", "e", "holds no masks"),
     ("nowhere", "r", "does not exist"), ("p", "nowhere", "is not a folder")],
)  # fmt: skip
def test_folders_that_cannot_be_paired_are_refused(tmp_path, predictions, references, cause):
    touch(tmp_path, "p/a.nii", "r/b.nii", "e/notes.txt")
    with pytest.raises(InputError, match=cause):
        pair_cases(tmp_path / predictions, tmp_path / references)


def test_a_study_brings_its_runs_and_references(tmp_path):
    touch(tmp_path, "references/a.nii", "predictions/small/cldice/seed-1/a.nii", "predictions/small/cldice/seed-2/.x")
    reference = tmp_path / "references/a.nii"
    expected = (
        Pair(
            "a",
            tmp_path / "predictions/small/cldice/seed-1/a.nii",
            reference,
            producer=Producer("small", "cldice", "1"),
        ),
        Pair("a", None, reference, producer=Producer("small", "cldice", "2")),
    )
    assert pair_cases(tmp_path, None).pairs == expected
    assert pair_cases(tmp_path / "predictions", tmp_path / "references").pairs == expected


def test_two_files_are_a_pair_whatever_their_names(tmp_path):
    touch(tmp_path, "1.cut.nii", "truth.nii")
    assert pair_cases(tmp_path / "1.cut.nii", tmp_path / "truth.nii").pairs == (
        Pair("1.cut", tmp_path / "1.cut.nii", tmp_path / "truth.nii"),
    )


def test_a_list_saved_by_excel_pairs_as_typed(tmp_path):
    text = "\ufeffStudy;;;\r\nCase ID;Pred;Reference;Loss\r\n007;p\\a.nii;r\\a.nii;x\r\n;;;\r\n'=1+1;;r/b.nii;x\r\n"
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert pair_cases(tmp_path / "list.csv", None).pairs == (
        Pair("007", tmp_path / "p/a.nii", tmp_path / "r/a.nii", producer=Producer(loss="x")),
        Pair("=1+1", None, tmp_path / "r/b.nii", producer=Producer(loss="x")),
    )


def test_other_spellings_of_a_run_or_an_accent_are_the_same(tmp_path):
    touch(tmp_path, "r/e\u0301.nii", "r/b.nii", "r/c.nii")
    text = "case,prediction,loss,seed\né,a.nii,CLDice,1.0\nb,b.nii,cldice,1\nc,c.nii,cldice,1\n"
    (tmp_path / "list.csv").write_text(text, encoding="utf-8")
    pairs = pair_cases(tmp_path / "list.csv", tmp_path / "r").pairs
    assert [(pair.case, pair.producer, pair.problem) for pair in pairs] == [
        (case, Producer("", "cldice", "1"), "") for case in "bcé"
    ]


def test_a_list_may_not_name_a_case_twice(tmp_path):
    (tmp_path / "list.csv").write_text("prediction\nfirst/12.nii\nsecond/12.nii\n")
    with pytest.raises(InputError, match="lines 2 and 3 are both case 12"):
        pair_cases(tmp_path / "list.csv", None)


def test_each_case_gets_its_own_folder_inside_the_output(tmp_path):
    folders = {result_folder(tmp_path, Pair(case, None)).resolve() for case in ("..", "a/b", "a%2Fb", "a:b", "<b>")}
    assert len(folders) == 5
    assert {folder.parent for folder in folders} == {tmp_path.resolve() / "results"}
