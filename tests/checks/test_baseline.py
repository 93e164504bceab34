import tomllib

import pytest

import audit
from audit.render.terminal import format_report
from tests.support.reports import codes
from tests.support.tables import as_long, table

SCORES = {"a": [0.9] * 100 + [0.6] * 80 + [0.1] * 220}
TRUTH = {"a": [True] * 200 + [False] * 200}
RAISED = {"cutoffs": {"a": 0.8}}
ASSUMED = "baseline-cutoffs-assumed"


@pytest.mark.parametrize("decision", [RAISED, {"cutoff": 0.8}])
def test_a_baseline_at_the_candidates_cutoffs_holds_the_pass_back(project, decision):
    report = project.report(SCORES, TRUTH, SCORES, decision=decision)
    assert (report.verdict, report.comparison.broken, codes(report)) == ("inconclusive", 0, [ASSUMED])
    assert "[baseline] cutoff" in report.warnings[0].message
    assert "It was judged at this model's cut-off of 0.8." in format_report(report)


@pytest.mark.parametrize("own", [{"cutoff": 0.5}, {"cutoffs": {"a": 0.5}}])
def test_its_own_cutoffs_show_the_loss(project, own):
    report = project.report(SCORES, TRUTH, SCORES, decision=RAISED, baseline=own)
    assert (report.verdict, report.comparison.broken, codes(report)) == ("fail", 80, [])
    assert "It was judged at its own cut-off of 0.5." in format_report(report)


def test_the_default_cutoff_is_quiet_unless_the_baseline_is_the_candidates_own_file(project):
    assert codes(project.report(SCORES, TRUTH, SCORES)) == []
    own = project.file("scores", SCORES)
    given, assumed = (project.report(own, TRUTH, own, baseline=keys) for keys in ({"cutoff": 0.5}, {}))
    assert [(each.verdict, codes(each)) for each in (given, assumed)] == [
        ("pass", [ASSUMED]),
        ("inconclusive", [ASSUMED]),
    ]
    assert codes(project.report(own, TRUTH, own, baseline={"cutoff": 0.05})) == []


def test_one_file_of_cutoffs_for_both_models_holds_the_pass_back(project):
    shared = {"cutoffs": str(project.file("cutoffs.toml", "[cutoffs]\na = 0.8"))}
    report = project.report(SCORES, TRUTH, SCORES, decision=shared, baseline=dict(shared))
    assert (report.verdict, codes(report)) == ("inconclusive", [ASSUMED])


def test_only_the_label_whose_cutoff_moved_is_held_back(project):
    scores, truth = ({**each, "b": each["a"]} for each in (SCORES, TRUTH))
    assert [each.status for each in project.report(scores, truth, scores, decision=RAISED).labels] == [
        "inconclusive",
        "pass",
    ]


def test_a_stored_run_is_said_to_be_judged_at_its_own_cutoffs(project):
    project.stored(SCORES, TRUTH, decision={"cutoff": 0.55}, baseline={})
    report = project.stored(SCORES, TRUTH, decision=RAISED, baseline={})
    assert (report.comparison.labels[0].cutoff, ASSUMED in codes(report)) == (0.55, False)


@pytest.fixture
def against_main(project):
    """The main branch has another layout, another id, a file of cut-offs and a none label that wins."""
    vetoed = {"nothing": [0.95] * 10 + [0.0] * 390}
    project.file("main/scores", as_long(SCORES | vetoed).rename({"id": "key"}))
    project.file("main/cutoffs.toml", "[cutoffs]\na = 0.55")
    main = project.file(
        "main/audit.toml",
        '[predictions]\npath = "scores.parquet"\nid = "key"\nlabel = "label"\nvalue = "value"\n'
        '[decision]\ncutoffs = "cutoffs.toml"\nnone_label = "nothing"\nnone_wins = true\n'
        '[baseline]\nconfig = "audit.toml"',
    )
    config = {"decision": RAISED, "baseline": {"run": "gone", "cutoff": 0.8, "max_drop": 0.01}}
    tables = {"predictions": table(SCORES), "truth": table(TRUTH), "reports": project.folder / "reports"}
    return lambda **options: audit.run(config, baseline_config=main, **tables, **options)


def test_another_config_gives_the_baselines_file_layout_and_decision(against_main):
    report = against_main()
    assert (report.verdict, report.comparison.fixed, report.comparison.broken, codes(report)) == ("fail", 10, 80, [])
    assert (report.comparison.labels[0].cutoff, report.run.config["baseline"]["max_drop"]) == (0.55, 0.01)


def test_baseline_still_replaces_its_path(project, against_main):
    other = project.file("other", as_long(SCORES | {"nothing": [0.0] * 400}).rename({"id": "key"}))
    assert against_main(baseline=other).comparison.fixed == 0


def test_tune_gives_the_lines_that_keep_the_baseline_where_it_is(project):
    scores, truth = ({**each, 'say "b"\n': each["a"], "c": each["a"]} for each in (SCORES, TRUTH))
    before = {"cutoffs": {'say "b"\n': 0.05}}
    result = project.tune("f1", scores, truth, scores, decision=before)
    result.write(project.folder / "cutoffs.toml")
    assert "# [baseline]\n# cutoff = 0.5\n" in (project.folder / "cutoffs.toml").read_text()
    after = {"cutoffs": str(project.folder / "cutoffs.toml")}
    report = project.report(scores, truth, scores, decision=after, **tomllib.loads(result.tuning.baseline_lines))
    assert ([each.cutoff for each in report.comparison.labels], ASSUMED in codes(report)) == ([0.5, 0.05, 0.5], False)
