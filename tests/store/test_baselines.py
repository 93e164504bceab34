import polars as pl
import pytest

from audit import AuditError
from audit.commands.review import review_run
from tests.support.portal import remove


@pytest.fixture
def portal(portal):
    portal.configure(baseline={})
    return portal


def choose(portal):
    return portal.store.baseline(portal.saved_config.baseline).stored


def chosen(portal):
    baseline = choose(portal)
    return baseline and baseline.run_id


def review(run, decision):
    review_run(run.folder, decision, "the portal team", None)


def error_run(portal):
    with pytest.raises(AuditError):
        portal.audit("absent")
    return portal.runs[-1]


def warnings(run):
    return [warning.code for warning in run.report.warnings]


def test_there_is_none_on_a_first_run_or_with_a_path(portal):
    first = portal.audit()
    assert first.report.comparison is None
    assert "baseline-without-decisions" not in warnings(first)
    portal.configure(baseline={"path": "good.parquet"})
    assert chosen(portal) is None


def test_it_is_the_newest_pass_that_was_not_rejected(portal):
    older, newer = portal.audit(), portal.audit()
    portal.audit("bad")
    error_run(portal)
    assert chosen(portal) == newer.id
    review(newer, "rejected")
    assert chosen(portal) == older.id


def test_an_accepted_failure_comes_before_later_passes_until_it_is_rejected(portal):
    failed = portal.audit("bad")
    review(failed, "accepted")
    passed = portal.audit()
    assert chosen(portal) == failed.id
    review(failed, "rejected")
    assert chosen(portal) == passed.id


def test_a_run_serves_after_its_predictions_were_overwritten_and_the_truth_grew(portal):
    portal.file("truth", pl.read_parquet(portal.folder / "truth.parquet").filter(pl.int_range(200) % 5 < 2))
    first = portal.audit(model="v1")
    portal.write_truth(items=200)
    portal.write_model("good.parquet", misses=50)
    report = portal.audit(model="v2").report
    comparison = report.comparison
    assert (comparison.baseline, comparison.model) == (first.id, "v1")
    assert (comparison.items, comparison.fixed, comparison.broken) == (200, 0, 50)
    assert any(check.kind == "regression" and check.status == "fail" for check in report.checks)


def test_a_pinned_run_is_used_although_it_failed(portal):
    failed, _ = portal.audit("bad"), portal.audit()
    portal.configure(baseline={"run": failed.id})
    baseline = choose(portal)
    assert (baseline.run_id, baseline.labels, baseline.is_pinned) == (failed.id, ["Floods", "Heat"], True)


def test_a_pinned_run_that_cannot_serve_says_why(portal):
    rejected, pruned, errored = portal.audit(), portal.audit(), error_run(portal)
    review(rejected, "rejected")
    remove(pruned.decisions)
    cases = {
        rejected.id: "rejected",
        pruned.id: "pruned",
        errored.id: "could not audit",
        pruned.id[:-1]: "Did you mean",
    }
    for run_id, reason in cases.items():
        portal.configure(baseline={"run": run_id})
        with pytest.raises(AuditError, match=reason):
            choose(portal)


@pytest.mark.parametrize(
    "damage",
    [
        lambda run: remove(run.decisions),
        lambda run: next(iter(run.decisions.iterdir())).write_bytes(b"PAR1"),
        lambda run: (run.folder / "report.json").write_bytes(b"{"),
        lambda run: [(run.folder / name).unlink() for name in ("report.json", "summary.json")],
        lambda run: (run.folder / "reviews.jsonl").write_bytes(b'{"decision": "rej'),
        lambda run: [remove(run.decisions), (run.folder / "summary.json").unlink()],
    ],
)
def test_a_damaged_baseline_never_gives_way_to_an_older_one_in_silence(portal, damage):
    portal.audit()
    newest = portal.audit()
    damage(newest)
    with pytest.raises(AuditError, match=newest.id):
        portal.audit()
    assert portal.latest.verdict == "error"


def test_a_damaged_run_can_be_rejected_to_get_past_it(portal):
    older, newer = portal.audit(), portal.audit()
    for name in ("report.json", "summary.json"):
        (newer.folder / name).unlink()
    review(newer, "rejected")
    assert chosen(portal) == older.id


def test_a_run_from_before_the_baseline_was_configured_is_passed_over_with_a_warning(portal):
    del portal.settings["baseline"]
    portal.configure()
    early = portal.audit()
    portal.configure(baseline={})
    first, second = portal.audit(), portal.audit()
    assert first.report.comparison is None
    assert early.id in first.report.warnings[-1].message
    assert "baseline-without-decisions" in warnings(first)
    assert "baseline-without-decisions" not in warnings(second)
    portal.configure(baseline={"run": early.id})
    with pytest.raises(AuditError, match="kept no decisions"):
        choose(portal)


def test_only_decisions_are_pruned_and_never_those_that_may_be_needed(portal):
    portal.configure(baseline={"keep": 2})
    pinned = portal.audit("bad")
    portal.configure(baseline={"keep": 2, "run": pinned.id})
    portal.audit("bad")
    portal.configure(baseline={"keep": 2})
    automatic = portal.audit()
    *_, fourth, fifth = (portal.audit("bad") for _ in range(4))

    def kept():
        return [run for run in portal.runs if run.decisions.exists()]

    assert kept() == [pinned, automatic, fourth, fifth]
    review(fourth, "accepted")
    review(fifth, "accepted")
    newest = [portal.audit("bad") for _ in range(2)]
    assert kept() == [pinned, fourth, fifth, *newest]
    assert len(portal.verdicts) == 9


@pytest.mark.parametrize("left", [b"", b"\n"])
def test_an_emptied_log_neither_moves_the_baseline_nor_costs_it_its_decisions(portal, left):
    portal.configure(baseline={"keep": 1})
    accepted = portal.audit("bad")
    review(accepted, "accepted")
    portal.audit()
    (portal.home / "log.jsonl").write_bytes(left)
    with pytest.raises(AuditError, match="is empty"):
        portal.audit()
    with pytest.raises(AuditError, match="review its runs again"):
        review(accepted, "accepted")
    portal.configure(baseline={"keep": 1, "path": "good.parquet"})
    portal.audit()
    assert accepted.decisions.exists()
