import pytest

from audit.common.errors import AuditError
from audit.config.loading import load_config


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[minimums]\nprecison = 0.9", 'Did you mean "precision"'),
        ("[minimums]\nlabels.Heat = { recal = 0.9 }", 'Did you mean "recall"'),
        ("[minimums]\nprecision = 90", "For 90%, write 0.9"),
        ("[minimums]\nprecision =\N{NO-BREAK SPACE}0.9", "There is a no-break space there"),
        ("[truth]\nwords = { yes = 'a', no = 'A' }", "for both yes and no"),
        ("[minimums]\nprecision = nan", "finite"),
        ("[minimums]\nprecision = true", "should be a valid number"),
        (
            "[decision]\nthreshold = 0.4",
            "[decision] cutoff. For the lowest acceptable precision or recall, set [minimums]",
        ),
        ("cutoff = 0.4", "It belongs under [decision]"),
        ("[decision]\nnone_wins = true", "without `none_label`"),
        ('[decision]\ncutoffs = "absent.toml"', "absent.toml"),
        ('[truth]\ntags = "t"\nlabel = "l"', "mixes layouts"),
        ('[predictions]\ncolumns = "prob_"', "must hold {label}"),
        ('[predictions]\nid = ["a", "b"]\n[truth]\nid = "a"', "as many columns"),
        ('[schedule]\ncron = "often"', "bad cron"),
        ('[schedule]\ncron = "0 0 6 * * MON"', "too many fields"),
        ('[baseline]\npath = "a"\nrun = "b"', "Keep one"),
        ("[minimums]\nslices = { recall = 0.5 }", "[items] slices"),
        ('[truth]\npath = "C:\\Users\\x.csv"', "single quotes"),
    ],
)
def test_a_faulty_config_names_its_fix(project, text, says):
    with pytest.raises(AuditError) as caught:
        load_config(project.file("audit.toml", text))
    assert says in str(caught.value)


def test_every_problem_is_listed_at_once(project):
    with pytest.raises(AuditError) as caught:
        load_config(project.file("audit.toml", 'nmae = "x"\n[minimums]\nrecall = 2\n[truth]\nunscored = "drop"'))
    assert len(caught.value.problems) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_saved_on_windows(project, encoding):
    config = load_config(
        project.file("côte.toml", "labels = ['é']\r\n[truth]\r\npath = 'data\\t.csv'\r\n".encode(encoding))
    )
    assert (config.name, config.labels, config.truth.path) == ("côte", ["é"], str(project.folder / "data" / "t.csv"))


def test_paths_in_the_file_follow_the_file_and_others_the_working_directory(project, monkeypatch):
    path = project.file("configs/audit.toml", '[predictions]\npath = "p.csv"\n[truth]\npath = "t.csv"')
    monkeypatch.chdir(project.folder)
    config = load_config(path, {"truth.path": "other.csv"})
    assert (config.predictions.path, config.truth.path) == (
        str(path.parent / "p.csv"),
        str(project.folder / "other.csv"),
    )
