import polars as pl
import pytest

from audit.commands.run import run_audit
from tests.support.publishing import publish
from tests.support.tables import synthetic, table

MINIMUMS = {"precision": 0.9, "recall": 0.85}
SCORES, TRUTH = map(table, synthetic(6000, 1, digits=5, noise=2.4))


def test_the_worked_example(project):
    scores = [*(n / 100 for n in range(40, 100)), 0.95, 0.8, 0.7, 0.5, 0.3]
    minimums = MINIMUMS | {"confidence": 0.95}
    label = project.report({"a": scores}, {"a": [True] * 60 + [False] * 5}, minimums=minimums).labels[0]
    assert (label.triage.low, label.triage.high, label.triage.confidence) == (0.43, 0.8, 0.95)


@pytest.mark.parametrize(
    ("truth", "sections", "reason"),
    [
        (TRUTH[::150], {}, "takes 23 reviewed items that have the label, and there are 1"),
        (TRUTH.filter(SCORES["label 0"] > 0.4), {}, "not a random sample"),
        (TRUTH[::4].with_columns(family=pl.int_range(1500) // 5), {"items": {"group": "family"}}, "groups"),
        (
            TRUTH[::4].with_columns(is_small=pl.int_range(1500) % 15 == 0),
            {"items": {"slices": ["is_small"]}, "minimums": MINIMUMS | {"slices": {"recall": 0.95}}},
            "too few were reviewed",
        ),
        (TRUTH, {}, "every item was reviewed"),
    ],
    ids=["few", "biased", "grouped", "slice", "exact"],
)
def test_it_is_not_offered_where_it_could_not_keep_its_promise(project, truth, sections, reason):
    label = project.report(SCORES, truth, **{"minimums": MINIMUMS} | sections).labels[0]
    assert (label.triage.low, "--queue" in label.advice.message) == (None, False)
    assert reason in label.triage.reason


def test_the_queue_reaches_down_until_recall_is_proven_in_every_slice(project):
    truth = TRUTH.with_columns(is_low=SCORES["label 0"] < 0.5)[::4]
    whole, sliced = (
        project.report(SCORES, truth, items={"slices": ["is_low"]}, minimums=MINIMUMS | own).labels[0].triage
        for own in ({}, {"slices": {"recall": 0.7}})
    )
    low_scores = SCORES[::4].filter(truth["is_low"] & truth["label 0"])["label 0"]
    assert (low_scores >= whole.low).mean() < 0.7 < 0.74 < (low_scores >= sliced.low).mean()


def test_corrections_cannot_shorten_a_queue(project):
    truth, score = TRUTH[::4], SCORES[::4]["label 0"]
    mistakes = truth.filter((truth["label 0"] & (score < 0.1)) | (~truth["label 0"] & (score > 0.9)))
    fixes = project.file("fixes", mistakes.select("id", label=pl.lit("label 0"), label_applies=~pl.col("label 0")))
    plain, corrected, allowed = (
        project.report(SCORES, truth, minimums=MINIMUMS, truth=keys).labels[0].triage.items
        for keys in ({}, {"corrections": str(fixes)}, {"corrections": str(fixes), "allow_biased": True})
    )
    assert allowed < plain == corrected


def test_a_label_that_only_needs_another_cutoff_is_not_rescued_behind_the_owners_back(project):
    scores, truth = map(table, synthetic(3000, 1, noise=0.5))
    sections = {
        "minimums": MINIMUMS,
        "decision": {"cutoff": 0.95},
        "publish": {"answers": str(project.folder / "q.csv")},
    }
    run_audit(config := project.config(scores, truth[::2], **sections))
    assert not publish(config).publication


class Curating:
    def __init__(self, project, truth=TRUTH[::4]):
        self.project, self.truth = project, truth
        self.queue, self.out = project.folder / "queue.csv", project.folder / "tags.parquet"

    def audit(self, scores=SCORES, **sections):
        publish = {"path": str(self.out), "answers": str(self.queue)}
        minimums = MINIMUMS | {"micro": MINIMUMS}
        self.config = self.project.config(scores, self.truth, minimums=minimums, publish=publish, **sections)
        return run_audit(self.config, scheduled=True)

    def publish(self):
        return publish(self.config, None, queue=self.queue)

    def rows(self):
        return pl.read_csv(self.queue, infer_schema=False)

    def answer(self, but=0):
        rows = self.rows()
        right = rows.join(TRUTH, on="id", maintain_order="left")["label 0"].replace_strict({True: "yes", False: "no"})
        rows.with_columns(label_applies=pl.when(pl.int_range(rows.height) >= but).then(right)).write_csv(self.queue)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_an_answered_queue_publishes_tags_that_meet_the_minimums(project, is_weighted):
    weights = {"sample_weight": 1 + pl.int_range(1500) % 3} if is_weighted else {}
    curating = Curating(project, TRUTH[::4].with_columns(**weights))
    (label,) = curating.audit().report.labels
    assert f"answering {label.triage.items:,} doubtful items" in label.advice.message
    assert curating.publish().waiting == {"label 0": label.triage.items}
    assert curating.rows().columns == ["id", "label", "score", "title", "link", "label_applies", "note"]
    assert not curating.rows()["id"].is_in(curating.truth["id"].implode()).any()

    curating.answer(but=2)
    assert (curating.publish().waiting, curating.out.exists()) == ({"label 0": 2}, False)
    curating.answer()
    tick = curating.audit()
    assert (tick.repeated, tick.report.verdict, tick.published.publication.triaged) == (True, "fail", ["label 0"])
    is_right = pl.read_parquet(curating.out).join(TRUTH, on="id")["label 0"]
    assert is_right.mean() >= 0.9 and is_right.sum() / TRUTH["label 0"].sum() >= 0.85


def test_answers_and_notes_outlive_a_retraining_and_never_enter_the_truth(project):
    curating = Curating(project)
    curating.audit()
    curating.publish()
    curating.answer()
    answered = curating.rows().with_columns(note=pl.lit("'=1+1"), by=pl.lit("the archive"))
    answered.write_csv(curating.queue)
    retrained = curating.audit(table(synthetic(6000, 1, digits=5, noise=2.4, model=1)[0])).report
    assert retrained.items.audited == 1500
    waiting = curating.publish().waiting["label 0"]
    assert waiting < retrained.labels[0].triage.items
    assert curating.rows().head(answered.height).equals(answered)
    assert (curating.rows().height, curating.rows()["id"].n_unique()) == (answered.height + waiting,) * 2

    problem = curating.audit(truth={"corrections": str(curating.queue)}).report.problems[0]
    assert "would bias the truth" in problem
