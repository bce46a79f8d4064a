from collections import Counter

import openpyxl
import pytest

from CoronaryTopologyLib import InputError
from Testing.training.cases import recipe_for
from training.data.dataset import split_cases
from training.recipe import Recipe


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def roles(folder, **options):
    listing = split_cases(recipe_for(folder, **options))
    assert not listing.problems
    return {case.name: case.role for case in listing.cases}


@pytest.fixture(scope="module")
def imagecas(tmp_path_factory):
    parts = {number: (number - 1) // 200 * 200 for number in range(1, 1001)}
    names = (f"{low + 1}-{low + 200}/{n}.{kind}.nii.gz" for n, low in parts.items() for kind in ("img", "label"))
    return touch(tmp_path_factory.mktemp("imagecas"), *names, "1-200/1.coronary.nii.gz", "1-200/._1.img.nii.gz")


def test_the_papers_split_is_the_same_for_every_seed(imagecas):
    split = roles(imagecas)
    assert Counter(split.values()) == {"train": 638, "val": 112, "test": 250}
    assert [name for name, role in split.items() if role == "test"] == list(map(str, range(751, 1001)))
    assert roles(imagecas, seed=5) == split


@pytest.mark.parametrize("fold", [1, 4])
def test_the_workbooks_split(imagecas, data, fold):
    split = roles(imagecas, split=data / "imagecas" / "imageCAS_data_split_v2.xlsx", fold=fold)
    assert Counter(split.values()) == {"train": 700, "val": 50, "test": 250}
    assert (split["1"], split["1000"]) == {1: ("train", "test"), 4: ("test", "train")}[fold]


def test_the_older_release_takes_its_own_sheet(tmp_path):
    book = openpyxl.Workbook()
    sheets = {"v2": [(1, "Testing")], "v1": [(10016975, "Training"), ("10017784", " val "), (10020000, "Testing")]}
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in [(None, "4-fold"), (), ("filename", "SPLIT-1"), *rows]:
            sheet.append(row)
    book.save(tmp_path / "split.xlsx")
    folder = touch(tmp_path / "old", *(f"{n}/{kind}.nii.gz" for n in (10016975, 10017784) for kind in ("img", "label")))
    assert roles(folder, split=tmp_path / "split.xlsx") == {"10016975": "train", "10017784": "val"}
    assert "1 cases of the split" in split_cases(recipe_for(folder, split=tmp_path / "split.xlsx")).notes[0]
    assert "--split" in split_cases(recipe_for(folder)).problems[0]
    with pytest.raises(InputError, match="Split-2"):
        roles(folder, split=tmp_path / "split.xlsx", fold=2)
    with pytest.raises(InputError, match="workbook"):
        roles(folder, split=folder / "10016975" / "img.nii.gz")


def imagecas_x(folder, **lists):
    touch(folder, *(f"volumes/{n}.img.nii.gz" for n in range(1, 8)))
    touch(folder, *(f"segmentations/{n}.coronary.nii.gz" for n in range(1, 7)))
    (folder / "filelist").mkdir(exist_ok=True)
    for name, text in ({"train": "1\r\n2\r\n5\r\n", "val": "3\n\n", "test": " 4\n9", "exclude": "5"} | lists).items():
        (folder / "filelist" / f"{name}.txt").write_text(text, "utf-8-sig")
    return folder


def test_imagecas_x_has_its_own_split_and_is_never_mixed_with_the_original_labels(tmp_path):
    expected = {"1": "train", "2": "train", "3": "val", "4": "test"}
    assert roles(imagecas_x(tmp_path)) == expected
    assert [note[:12] for note in split_cases(recipe_for(tmp_path)).notes] == ["2 labelled s", "1 cases of t"]

    touch(tmp_path, *(f"volumes/{n}.label.nii.gz" for n in range(1, 8)))
    original, new = (split_cases(recipe_for(tmp_path, split=split)) for split in (None, tmp_path / "filelist"))
    assert [case.label.name for case in original.cases] == [f"{n}.label.nii.gz" for n in range(1, 8)]
    assert "they are not used" in original.notes[0]
    assert (new.name, {case.label.name: case.role for case in new.cases}) == (
        "ImageCAS-X",
        {f"{name}.coronary.nii.gz": role for name, role in expected.items()},
    )
    (tmp_path / "mixed.csv").write_text("image,label\n1.img.nii,1.label.nii\n2.img.nii,2.coronary.nii")
    assert "mixes ImageCAS's labels" in split_cases(recipe_for(tmp_path / "mixed.csv")).problems[0]


@pytest.mark.parametrize(
    ("lists", "options", "cause"),
    [
        ({"test": "1"}, {}, "1 in both train.txt and test.txt"),
        ({"val": "Scan ID\n3"}, {}, "val.txt holds 'Scan'"),
        ({}, {"split": "workbook.xlsx"}, "filelist folder"),
    ],
)
def test_a_wrong_split_of_imagecas_x_is_refused(tmp_path, lists, options, cause):
    with pytest.raises(InputError, match=cause):
        roles(imagecas_x(tmp_path, **lists), **options)


def test_asoca(tmp_path):
    names = [(group, f"{group}_{n}") for group in ("Normal", "Diseased") for n in range(1, 21)]
    touch(tmp_path, *(f"{group}/{part}/{name}.nrrd" for group, name in names for part in ("CTCA", "Annotations")))
    assert Counter(roles(tmp_path, test_fraction=0.25).values()) == {"train": 26, "val": 4, "test": 10}
    case = split_cases(recipe_for(tmp_path)).cases[0]
    assert (case.image.parent.name, case.label) == ("CTCA", tmp_path / "Diseased/Annotations/Diseased_1.nrrd")


def test_nnunet_holds_out_its_labelled_test_images(tmp_path):
    tmp_path /= "ImageCAS"  # a name alone does not bring that data set's split
    touch(tmp_path, *(f"imagesTr/{n}_0000.nii.gz" for n in "ab"), "labelsTr/a.nii.gz", "labelsTr/b.NRRD")
    touch(tmp_path, "imagesTs/c_0000.nii.gz", "labelsTs/c.nii.gz", "imagesTs/d_0000.nii.gz")
    split = roles(tmp_path)
    assert (sorted([split["a"], split["b"]]), split["c"], len(split)) == (["train", "val"], "test", 3)


def test_unpaired_and_doubled_files_are_all_listed(tmp_path):
    touch(tmp_path, "1.img.nii.gz", "2.label.nii.gz", "3.img.nii.gz", "3.label.nii.gz", "copy/3.label.nii.gz")
    problems = " ".join(split_cases(recipe_for(tmp_path)).problems)
    assert all(part in problems for part in ("1 has an image", "2 has a label", "3 has more than one label"))


def test_a_list_saved_by_excel(tmp_path):
    lines = [
        "Our cohort;;;",
        "Case ID;Image;Mask;Split",
        "007;ct\\a.nii;a.nii;Training",
        "<b>心;b.nii;b2.nii;VAL",
        ";;;",
    ]
    (tmp_path / "cases.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert roles(tmp_path / "cases.csv") == {"007": "train", "<b>心": "val"}
    assert split_cases(recipe_for(tmp_path / "cases.csv")).cases[0].image == tmp_path / "ct" / "a.nii"


def test_every_bad_row_of_a_list_is_named(tmp_path):
    lines = ["case,image,label,split", "a,a.nii,,", "b,b.nii,b.nii,tset", "x/y,c.nii,c.nii,", *["d,d.nii,d.nii,"] * 2]
    (tmp_path / "cases.csv").write_text("\n".join(lines))
    problems = " ".join(split_cases(recipe_for(tmp_path / "cases.csv")).problems)
    assert all(part in problems for part in ("line 2", "'tset'", "'x/y'", "more than one case called d"))


def test_what_cannot_be_trained_on_is_refused(tmp_path):
    for data, cause in [
        (tmp_path / "absent", "does not exist"),
        (touch(tmp_path / "zipped", "1-200.zip"), "Unpack"),
        (touch(tmp_path / "one", "1.img.nii", "1.label.nii"), "0 train, 1 val"),
    ]:
        with pytest.raises(InputError, match=cause):
            roles(data)


def test_phantoms_keep_their_roles_and_never_include_the_demos(tmp_path):
    few, most = (_phantom_roles(tmp_path, name) for name in ("phantom", "phantom:1000"))
    assert few.items() <= most.items()
    assert "phantom-2026" not in most
    with pytest.raises(InputError, match="3 to 1000"):
        _phantom_roles(tmp_path, "phantom:3000")


def _phantom_roles(cache, data):
    recipe = Recipe.of(data=data, backbone="small", loss="baseline", cache=cache)
    return {case.name: case.role for case in split_cases(recipe).cases}
