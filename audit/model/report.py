"""The result of an audit, which is also the format of report.json. Keys may be added, never changed or removed."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from audit.common.hashing import EMPTY_DIGEST
from audit.common.wording import count, printable, shorten, verdict_name
from audit.model.base import Record
from audit.model.checks import Check, Slice, Waiver
from audit.model.patterns import MistakeKind, Pattern
from audit.model.terms import EXIT_CODES, Metric, Obstacle, Scope, Status, Verdict


class InputFile(Record):
    """A file, or a table in memory, that was read."""

    role: Literal["predictions", "truth", "items", "baseline", "corrections", "design", "ledger"]
    """What it served as."""
    path: str
    """Its path or URL, without credentials."""
    sha256: str
    """Of the file's bytes; for a table in memory, of its rows; for the ledger, of all answers but a queue's."""
    rows: int
    """How many rows it has."""


def digests_of(inputs: list[InputFile], *roles: str) -> list[str]:
    """The digests of the inputs that have these roles, less that of a ledger which has only a queue's answers."""
    return [file.sha256 for file in inputs if file.role in roles and file.sha256 != EMPTY_DIGEST]


class Run(Record):
    """Where a report came from."""

    id: str
    """Its start in UTC and a random suffix. Ids sort by age."""
    started: datetime
    """When it began."""
    model: str | None = None
    """The model's name, if one was given."""
    flow_run: str | None = None
    """The id of Prefect's flow run, if it was one."""
    inputs: list[InputFile] = []
    """Everything that was read."""
    config: dict[str, JsonValue] = {}
    """The config, with defaults filled in, paths resolved and secrets left out."""
    versions: dict[str, str] = {}
    """The versions of Python and of the packages that can change a figure."""

    @property
    def chooses_cutoffs(self) -> bool:
        """Whether its config has cutoff = "auto"."""
        decision = self.config.get("decision")
        return isinstance(decision, dict) and decision.get("cutoff") == "auto"


class Items(Record):
    """How many items there are."""

    scored: int = 0
    """Items in the predictions."""
    reviewed: int = 0
    """Items in the truth, less the rows that are marked as not reviewed."""
    audited: int = 0
    """Items with a cell that was counted."""
    unlisted: int = 0
    """Items that are scored, but not reviewed."""
    unscored: int = 0
    """Items that are reviewed, but not scored."""
    groups: int | None = None
    """The groups that the audited items belong to; null without [items] group."""
    represented: float | None = None
    """The sum of the audited items' weights; null when the truth has none."""


class Coverage(Record):
    """How much of the corpus the truth says nothing about."""

    new_items: int
    """Scored items that the truth had no chance to include. Past a million items it is an estimate."""
    uncovered: float
    """The share of the corpus that the truth does not cover, for that or any other reason, in the mean label."""
    outdated_labels: list[str]
    """The labels whose checks cannot pass, because too much is uncovered."""
    remembered_by: str | None
    """The run whose corpus later runs are held against, unless their truth has a design; null if there is none."""


class Rate(Record):
    """A value with its 95% interval."""

    value: float | None = None
    """Null where it is undefined."""
    low: float | None = None
    """The lower end of the interval."""
    high: float | None = None
    """The upper end of the interval."""
    reason: str | None = None
    """Why the value is undefined."""
    groups: int | None = None
    """How many groups stand behind it; null without [items] group."""


class Rates(Record):
    """The three metrics."""

    precision: Rate
    """The share of tags that are right."""
    recall: Rate
    """The share of true labels that are tagged."""
    f1: Rate
    """The harmonic mean of precision and recall."""


class Estimates(Record):
    """The four counts for the whole corpus, estimated from a weighted sample."""

    tp: float
    """Tagged and true."""
    fp: float
    """Tagged, but not true."""
    fn: float
    """True, but not tagged."""
    tn: float
    """Neither tagged nor true."""


class Counts(Record):
    """The four outcomes among the reviewed items, never weighted."""

    tp: int
    """Caught: tagged and true."""
    fp: int
    """False alarms: tagged, but not true."""
    fn: int
    """Missed: true, but not tagged."""
    tn: int
    """All clear: neither tagged nor true."""


class Figures(Rates, Counts):
    """The four counts and the three metrics."""

    estimated: Estimates | None = None
    """The counts for the whole corpus; null when the truth has no weights."""


class Named(Record):
    """The base of the records that are about one label."""

    label: str
    """The label's name."""


class LabelCounts(Figures, Named):
    """One label's counts and metrics."""


class Point(Counts):
    """What one cut-off gives on the reviewed items. Rates and cost are weighted where the truth is."""

    cutoff: float | None
    """The cut-off; null where no single one applies."""
    precision: float | None
    """The share of tags that are right; null if nothing is tagged."""
    recall: float | None
    """The share of true labels that are tagged; null if there are none."""
    f1: float | None
    """The harmonic mean of the two; null if nothing is tagged or true."""
    cost: float | None = None
    """The price of its mistakes; null without [costs]."""
    tagged: int | None = None
    """Tags among all scored items; null where they were not counted."""
    meets_minimums: bool = True
    """Whether these rates meet the label's minimums."""


class Curve(Record):
    """Some of the exact curve's points, as parallel lists from the highest cut-off to the lowest."""

    cutoff: list[float]
    """Each point's cut-off."""
    tp: list[int]
    """The reviewed items that it catches."""
    fp: list[int]
    """Its false alarms among the reviewed items."""
    precision: list[float | None]
    """Its precision; null if nothing is tagged."""
    recall: list[float | None]
    """Its recall; null if no item has the label."""
    cost: list[float] | None
    """The price of its mistakes; null without [costs]."""
    tagged: list[int]
    """Its tags among all scored items."""
    meets_minimums: list[bool]
    """Whether its rates meet the label's minimums."""
    blocked_by: list[Obstacle | None] = []
    """What would keep the label from passing there; null where it would pass all its checks."""
    today: int
    """The position of the cut-off in use."""


class Option(Point):
    """A row of the trade-off table."""

    choice: Literal["today", "precision alone", "precision within the minimums", "safe", "cheapest", "recommended"]
    """What this cut-off was chosen for."""
    certified: bool = False
    """Whether it is proven to meet the minimums on new data."""
    blocked_by: Obstacle | None = None
    """What would keep the label from passing there; null if it would pass all its checks."""


class Triage(Record):
    """The doubtful items that curators must answer for a label to meet its minimums, or why there are none."""

    low: float | None = None
    """The lowest score that is queued; those under it get no tag. Null if triage cannot help."""
    high: float | None = None
    """The highest score that is queued; those above it get the tag. Null if there is no limit."""
    items: int = 0
    """How many items in that range the truth has no answer for."""
    confidence: float | None = None
    """How sure it is that the label then meets its minimums, if the answers are right."""
    reason: str | None = None
    """Why triage cannot help."""


class Advice(Record):
    """What to do about a label that does not pass, or about the audit as a whole."""

    kind: Literal["move-cutoff", "improve-model", "review-more", "too-close", "review-fairly"]
    """The kind of remedy."""
    message: str
    """The advice in words."""
    message_in_app: str | None = None
    """The same without a command for which the curators' app has a button; null if there is none."""
    cutoff: float | None = None
    """The one cut-off to move to, at which the label passes all its checks; null if there is none."""
    low: float | None = None
    """The lowest of a range of cut-offs around it that all meet the minimums."""
    high: float | None = None
    """The highest of that range."""
    nearest: Point | None = None
    """The closest that any cut-off gets."""
    blocking: Check | None = None
    """The check that keeps the label from passing there."""
    more_items: int | None = None
    """How many more reviews will probably settle it."""
    more_items_range: tuple[int, int] | None = None
    """The likely range of that number."""
    best_way: Literal["cutoff", "reviews", "queue", "model"] | None = None
    """The cheapest way to published tags: another cut-off, `more_items`, the label's `triage`, or a better model."""

    @property
    def is_about_the_truth(self) -> bool:
        """Whether it is the same for every label that one guard holds back."""
        return self.kind == "review-fairly"


class PriceRatio(Record):
    """The cheapest cut-off at other prices."""

    ratio: float
    """The price of a miss, in false alarms."""
    cheapest: Point
    """The cut-off with the lowest cost at that ratio."""


class Prices(Record):
    """One label's prices, and the cut-offs that they favour."""

    miss: float
    """The price of a miss."""
    false_alarm: float
    """The price of a false alarm."""
    cheapest: Point | None = None
    """The cut-off with the lowest cost; null for yes/no predictions."""
    other_ratios: list[PriceRatio] = []
    """The same at other prices, for a detailed label."""


class Confusion(Record):
    """Items on which one label was missed and another was wrongly given."""

    missed: str
    """The label that was missed."""
    given: str
    """The label that was wrongly given."""
    items: int
    """On how many items."""


class LabelFigures(LabelCounts):
    """All that the report says about one label."""

    status: Status | None
    """The gravest among its checks, in slices and against the baseline too; null when it has none."""
    children: list[str] = []
    """The labels right under it, by [parents]."""
    averaged: bool = True
    """Whether it counts in micro, macro and the total cost. A parent that only gathers audited labels does not."""
    rank: int
    """0 for the label that most needs attention."""
    minimums: dict[Metric, float]
    """The minimums that apply to it, by metric."""
    cutoff: float | None
    """The cut-off in use; null for yes/no predictions, and for a parent that the model does not score."""
    tagged: int
    """Its tags among all scored items, reviewed or not."""
    unknown: int
    """Audited items that were not reviewed for this label."""
    disputed: int = 0
    """Items on which curators are evenly split about this label. They count for nothing."""
    agreement: Rate | None = None
    """Where one of two curators gave this label, how often the other did too; null if no item had two."""
    accuracy: Rate
    """The share of right answers."""
    npv: Rate
    """The share of untagged items that truly lack the label."""
    prevalence: float | None
    """The share of items that have the label; null if none was reviewed for it."""
    average_precision: float | None
    """Over every distinct score; null without scores or true items."""
    roc_auc: float | None
    """The area under the ROC curve; null without scores, or without both true and other items."""
    flag_everything: Point
    """What tagging every item would give."""
    flag_nothing: Point
    """What tagging no item would give."""
    cost: float | None = None
    """The price of its mistakes; null without [costs]."""
    prices: Prices | None = None
    """Its prices and cheapest cut-off; null without [costs]."""
    advice: Advice | None = None
    """What to do; null unless one of its checks does not pass."""
    waived: bool = False
    """Whether it does not pass, but waivers keep all such checks out of the verdict."""
    triage: Triage | None = None
    """How curators' answers could rescue it; null unless it falls short of a minimum."""
    cross_fitted: Point | None = None
    """What to expect on new data, when the cut-off was tuned on this very truth."""
    detailed: bool = False
    """Whether it is among the labels that most need attention. Only these have a curve and a trade-off."""
    curve: Curve | None = None
    """Its figures at other cut-offs."""
    trade_off: list[Option] = []
    """Today's cut-off beside those that other goals would choose."""
    guideline: str | None = None
    """From [guidelines]."""
    patterns: list[Pattern] = []
    """What its mistakes have in common, if it does not pass: up to three of each kind, the strongest first."""
    new_patterns: list[Pattern] = []
    """Further ones, which stand out only among the mistakes that the baseline did not make."""
    confusions: list[Confusion] = []
    """The commonest that it has a part in, if it does not pass."""

    @property
    def is_unmet(self) -> bool:
        return self.status in ("fail", "inconclusive")

    @property
    def has_patterns(self) -> bool:
        return bool(self.patterns or self.new_patterns)


class SliceFigures(Slice):
    """The figures within one slice."""

    items: int
    """How many of its items were audited."""
    weaker: bool | None = None
    """Whether its micro precision or recall is under the whole's by more than chance; null if that was not tested."""
    labels: list[LabelCounts]
    """Each label's figures."""
    micro: Figures
    """The figures of the labels' counts added up."""
    macro: Rates
    """The means of the labels' values."""


class Notice(Record):
    """A warning."""

    code: str
    """A stable name for programs, such as `biased-sample`."""
    message: str
    """What it means, and what to do."""


class Notices(list[Notice]):
    """Gathers warnings."""

    def add(self, code: str, message: str) -> None:
        """Appends a warning."""
        self.append(Notice(code=code, message=message))


class Change(Record):
    """One metric of the candidate against the baseline's, on the items that both scored."""

    scope: Scope
    """Whether it is about one label, or about which average."""
    label: str | None = None
    """The label; null for an average."""
    metric: Metric
    """The metric that was compared."""
    before: float | None
    """The baseline's value; null where it is undefined."""
    after: float | None
    """The candidate's value; null where it is undefined."""
    change: Rate
    """The candidate's value less the baseline's."""
    status: Literal["worse", "no worse", "unclear"]
    """Whether it fell by more than `max_drop`, beyond what chance explains."""
    beyond_chance: bool = False
    """Whether the two differ, either way, by more than chance explains among so many figures."""


class Movement(Record):
    """Pairs of an item and a label on which the two models differ."""

    fixed: int
    """Reviewed pairs that the baseline has wrong and the candidate right."""
    broken: int
    """Reviewed pairs that the baseline has right and the candidate wrong."""
    appear: int
    """Tags that only the candidate gives, among all items that both models scored."""
    disappear: int
    """Tags that only the baseline gives, among the same items."""


class LabelMovement(Movement, Named):
    """The pairs of one label on which the two models differ."""

    cutoff: float | None = None
    """The cut-off at which the baseline was judged; null for yes/no predictions."""


class Comparison(Movement):
    """The candidate against the baseline."""

    baseline: str
    """The baseline's file, or its run's id."""
    model: str | None = None
    """The name of the baseline's model, if it is a stored run that has one."""
    publication: int | None = None
    """Its number, if the baseline is the live tags."""
    cutoffs_from: Literal["baseline", "candidate", "both", "run"] | None = None
    """Whether its cut-offs are its own, the candidate's, some of both, or those of its stored run."""
    items: int
    """Audited items that both models scored."""
    changes: list[Change]
    """Each metric of each shared label and of the averages."""
    labels: list[LabelMovement]
    """What moved in each shared label."""
    new_labels: list[str] = []
    """Labels that only the candidate has."""
    dropped_labels: list[str] = []
    """Labels that only the baseline has."""
    new_items: int = 0
    """Items that only the candidate scored."""
    dropped_items: int = 0
    """Items that only the baseline scored."""

    @property
    def follows_the_candidate(self) -> bool:
        """Whether a change to the candidate's cut-offs could move the baseline's."""
        return self.cutoffs_from in ("candidate", "both")


class Corrections(Record):
    """The audit as it would be without the curators' corrections."""

    answers: int
    """Answers that stand: each curator's last one on each pair of an item and a label."""
    pairs: int | None = None
    """The pairs that those are about."""
    changed: int
    """The pairs that they settle otherwise than the truth."""
    verdict: Verdict
    """The verdict without them."""
    labels: list[LabelCounts]
    """Each label's figures without them."""
    micro: Figures
    """The micro average without them."""
    macro: Rates
    """The macro average without them."""


class CuratorShare(Record):
    """One curator's part in the truth."""

    name: str
    """As the truth spells it."""
    reviewed: int
    """The items that they have reviewed."""
    waiting: int
    """The items of a sample that they have yet to review."""


class Curation(Record):
    """Who made the truth, and how often they are split."""

    curators: list[CuratorShare]
    """Those with the most items waiting come first; at most 100."""
    shared_items: int
    """Audited items that more than one of them reviewed."""
    disputes: int
    """Pairs of an item and a label on which they are evenly split. disputes.csv lists them."""


class CostSummary(Record):
    """The cost of all mistakes, and who set the prices."""

    total: float
    """The sum of the labels' costs."""
    chosen_by: str | None = None
    """From [costs] chosen_by."""
    why: str | None = None
    """From [costs] why."""


class Mistake(Record):
    """A pair of an item and a label on which the model and the truth disagree."""

    id: str
    """The item's id."""
    label: str
    """The label's name."""
    mistake: MistakeKind
    """Whether the tag is wrong or missing."""
    score: float | None
    """The model's score; null for yes/no predictions and absent pairs."""
    title: str | None = None
    """From the column that [items] title names."""
    link: str | None = None
    """From the column that [items] link names."""
    true_labels: list[str] = []
    """The item's other true labels, at most eight."""
    predicted_labels: list[str] = []
    """The item's other tags, at most eight."""
    slices: dict[str, str] = {}
    """The item's value in each slice column."""
    new: bool | None = None
    """Whether the baseline had it right; null without one."""
    confirmed: bool = False
    """Whether a correction says that the truth is right here."""
    confirmed_by: list[str] = []
    """The curators who say so, as far as the corrections name them."""
    note: str | None = None
    """The notes beside the corrections' answers."""
    patterns: list[str] = []
    """Those of its label that it has, in words."""


class Mistakes(Record):
    """The model's mistakes among the reviewed items."""

    total: int = 0
    """How many there are."""
    in_csv: int = 0
    """How many of them mistakes.csv holds."""
    shown: list[Mistake] = []
    """Those for the page. Where the model was surest come first: they are the likeliest errors in the truth."""
    confusions: list[Confusion] = []
    """The commonest pairs of labels of which one was taken for the other."""
    searched: list[str] = []
    """The columns in which patterns were sought."""


class LiveFigures(Record):
    """How good one label's live tags are."""

    label: str
    """Its name today."""
    precision: Rate
    """Of the live tags, less the truth's own answers."""
    recall: Rate
    """Likewise."""
    short: list[Metric] = []
    """The metrics that are surely under their minimums."""


def surely_short(rates: Mapping[Metric, Rate], minimums: Mapping[Metric, float], is_exact: bool) -> list[Metric]:
    """The metrics whose whole interval is under the minimum, or if every item was reviewed, whose value is."""
    highest = {metric: rate.value if is_exact else rate.high for metric, rate in rates.items()}
    return [metric for metric, value in highest.items() if value is not None and value < minimums.get(metric, 0)]


class Report(Record):
    """The result of one audit."""

    format: Literal[1] = 1
    """The version of this format."""
    name: str
    """The audit's name."""
    verdict: Verdict
    """The gravest status of the checks, or `error` if there could be no audit."""
    summary: str
    """One sentence: can these tags be published, and if not, what blocks them."""
    blocking: list[str] = []
    """The labels that keep the verdict from being a pass, worst first."""
    advice: Advice | None = None
    """How many more reviews will settle all that is not yet proven, and how to get them; null if none is needed."""
    round: int | None = None
    """The last round of a sample that `sample` plans; null for any other truth."""
    waivers: list[Waiver] = []
    """The waivers that keep a check out of the verdict."""
    problems: list[str] = []
    """Why the verdict is `error`."""
    run: Run
    """Where the report came from."""
    items: Items = Items()
    """How many items were scored, reviewed and audited."""
    coverage: Coverage | None = None
    """How much of the corpus the truth says nothing about."""
    rule: Literal[">=", ">"] = ">="
    """How a score is compared with its cut-off."""
    min_count: int = 20
    """The smallest denominator with which a check can pass."""
    confidence: float | None = None
    """The config's `confidence`, if that is a number."""
    labels: list[LabelFigures] = []
    """Each audited label."""
    micro: Figures | None = None
    """The figures of the labels' counts added up."""
    macro: Rates | None = None
    """The means of the labels' values."""
    any: Figures | None = None
    """The figures for whether an item has any label at all."""
    checks: list[Check] = []
    """Every check, whatever its status."""
    warnings: list[Notice] = []
    """What to know before trusting the figures."""
    slices: list[SliceFigures] = []
    """The figures within each slice."""
    comparison: Comparison | None = None
    """The comparison with the baseline; null without one."""
    live: list[LiveFigures] = []
    """The tags that were live as the run began, measured on its truth."""
    corrections: Corrections | None = None
    """The audit without the curators' corrections; null if there are none."""
    curation: Curation | None = None
    """The curators and their disputes; null if the truth names no curator and nothing is disputed."""
    costs: CostSummary | None = None
    """The cost of all mistakes; null without [costs]."""
    mistakes: Mistakes = Mistakes()
    """The most confident mistakes."""

    @property
    def open_labels(self) -> list[LabelFigures]:
        """Those that are neither proven, nor known to fail, nor waived; the furthest from it first."""
        labels = (each for each in self.labels if each.status == "inconclusive" and not each.waived)
        return sorted(labels, key=lambda each: each.rank)

    @property
    def best_ways(self) -> set[str | None]:
        """Those that are recommended for any label that is not waived."""
        return {each.advice.best_way for each in self.labels if each.advice and not each.waived}

    def has_warning(self, *codes: str) -> bool:
        """Whether it has a warning with any of these codes."""
        return any(warning.code in codes for warning in self.warnings)

    @property
    def is_under_review(self) -> bool:
        """Whether curators have items left to label, or a further round is due."""
        is_due = self.needs_a_round or (self.needs_a_top_up and self.verdict != "pass")
        return self.has_warning("unfinished-sample", "new-label") or bool(self.round and is_due)

    @property
    def needs_a_round(self) -> bool:
        """Whether more reviews are due, unless every label that they would settle has a better way."""
        ways = {each.advice.best_way for each in self.open_labels if each.advice and each.advice.more_items}
        return bool(self.advice and (not ways or ways - {"queue", "model"}))

    @property
    def needs_a_top_up(self) -> bool:
        """Whether items have come that the sample does not cover."""
        return bool(self.coverage and self.coverage.new_items and self.has_warning("sample-outdated"))

    @property
    def cutoffs(self) -> dict[str, float | None]:
        """Each label's cut-off."""
        return {each.label: each.cutoff for each in self.labels}

    @property
    def exit_code(self) -> int:
        """The code with which `label-audit run` exits for this verdict."""
        return EXIT_CODES[self.verdict]

    @property
    def headline(self) -> str:
        """The verdict in a word or a few, which tell a waived pass from a clean one."""
        return verdict_name(self.verdict, bool(self.waivers))

    def __repr__(self) -> str:
        labels = count(len(self.labels), "label")
        items = count(self.items.audited, "item")
        return printable(f"<Report {self.headline}, {labels}, {items}: {shorten(self.summary, 200)}>")

    __str__ = __repr__
