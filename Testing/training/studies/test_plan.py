import pytest
from typer.main import get_command

from CoronaryTopologyLib import InputError
from training import fit
from training.recipe import Recipe
from training.studies.plan import read_plan

TOP = 'data = "cases.csv"\nbackbones = ["ct-fm", "small"]\nlosses = ["soft-bcs", "baseline"]\n'


def plan(folder, text, encoding="utf-8"):
    (folder / "study.toml").write_text(text, encoding)
    return read_plan(str(folder / "study.toml"), folder / "out")


def test_the_papers_study_is_36_runs_each_fine_tune_after_its_own_baseline(tmp_path):
    runs = read_plan("paper", tmp_path, "ImageCAS").runs
    assert len({run.name for run in runs}) == 36
    for baseline, *fine_tunes in zip(*[iter(runs)] * 4, strict=True):
        assert (baseline.recipe.loss, baseline.recipe.init, baseline.recipe.from_scratch) == ("baseline", None, False)
        assert {(run.recipe.init, run.recipe.seed, run.recipe.epochs) for run in fine_tunes} == {
            (baseline.folder.best, baseline.recipe.seed, 100)
        }
    assert runs[-1].prediction("751") == tmp_path / "predictions/swinunetr/skeleton-recall/seed-2/751.nii.gz"


def test_later_tables_override_earlier_ones_and_paths_start_at_the_file(tmp_path):
    tables = "[training]\nepochs = 5\nBatch-Size = 3\n[fine-tune]\nepochs = 7\n"
    tables += '[backbone.ct-fm]\nbatch_size = 1\nweights = "w.pt"'
    recipes = [run.recipe for run in plan(tmp_path, TOP + tables, "utf-8-sig").runs]
    assert [(each.epochs, each.batch_size) for each in recipes] == [(5, 1), (7, 1), (5, 3), (7, 3)]
    assert [each.weights for each in recipes] == [str(tmp_path / "w.pt"), None, None, None]
    assert recipes[0].data == str(tmp_path / "cases.csv")


def test_a_runs_arguments_give_fit_the_same_recipe(tmp_path):
    for run in plan(tmp_path, TOP + "[training]\nworkers = 0\nweight_decay = 0\nfrom_scratch = true").runs:
        options = get_command(fit.app).make_context("fit", run.arguments).params
        assert str(options.pop("out")) == str(run.folder.path)
        assert Recipe.of(**options) == run.recipe


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no data"),
        ('data = "C:\\scans"', "single quotes"),
        ('data = "a"\nbackbones = "small"', "backbones = 'small' is not understood"),
        ('data = "a"\nbackbones = ["unet"]', "choose from ct-fm"),
        ('data = "a"\nbackbones = ["small"]\nlosses = ["cldice"]', "must include baseline"),
        pytest.param("seeds = " + "[" * 5000 + "]" * 5000, "too deeply", id="nested lists"),
        pytest.param("[seeds" + ".a" * 2000 + "]", "too deeply", id="nested tables"),
        ('data = "a"\nbackbones = [["small"]]', "choose from ct-fm"),
        (TOP + "epochs = 3", "epochs = 3 is not understood"),
        (TOP + "seeds = [1, 1]", "each once"),
        (TOP + "seeds = [1.5]", "whole number"),
        (TOP + "[training]\nepoch = 3", "no setting called epoch"),
        (TOP + "[training]\nseed = 3", "cannot set seed"),
        (TOP + "[fine-tune]\nval_fraction = 0.5", "must share their cases"),
        (TOP + "[backbone.ctfm]\nepochs = 3", "ctfm"),
        (TOP + "[backbone]\nepochs = 3", "must be a table"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"study\.toml.*{cause}"):
        plan(tmp_path, text)
