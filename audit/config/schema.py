"""Every config key. docs/config.md describes them for users."""

from collections import Counter
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, model_validator

from audit.common.names import Names, fold
from audit.common.wording import quote
from audit.config.cron import plain_cron
from audit.config.values import (
    AUTO,
    BinEdges,
    Confidence,
    CutoffOrAuto,
    Day,
    Destination,
    EncodingName,
    KeyColumns,
    LabelList,
    LabelPattern,
    LocalFolder,
    Name,
    OneValue,
    OptionalColumn,
    Price,
    Share,
    Statement,
    TablePath,
    Values,
    WebAddress,
    columns_or_all,
    joined_columns,
)
from audit.model.report import Notice
from audit.model.terms import METRICS, Goal, Metric, Verdict

DEFAULT_CUTOFF = 0.5
DEFAULT_CONFIDENCE = 0.95  # of triage and of certified cut-offs, unless the config has a number


class Section(BaseModel):
    """A table of the config: frozen, strictly typed, and without unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def subsection(cls, key: str) -> "type[Section] | None":
        """The kind of table that `key` holds, itself or for each label, if any."""
        annotation = cls.model_fields[key].annotation if key in cls.model_fields else None
        options = (annotation, *get_args(annotation))
        return next((kind for kind in options if isinstance(kind, type) and issubclass(kind, Section)), None)


class TableSection(Section):
    """Where a table is, and what its file cannot say about itself."""

    path: Name | None = None
    id: KeyColumns | None = None
    sheet: Name | None = None
    header: Annotated[list[str], Field(min_length=1)] | None = None
    encoding: EncodingName | None = None
    quotes: bool | None = None
    decimal: Literal[".", ","] | None = None
    where: dict[str, Values] = {}
    loose_ids: bool | None = None


class Words(Section):
    """An input's own words, or numbers, for yes and for no."""

    yes: Values = []
    no: Values = []

    @model_validator(mode="after")
    def _one_meaning(self) -> Self:
        for word in {*map(fold, self.yes)} & {*map(fold, self.no)}:
            raise ValueError(f"has {quote(word)} for both yes and no. Keep one.")
        return self


class SourceSection(TableSection):
    """A table with labels, and how they are laid out."""

    columns: LabelPattern = "{label}"
    tags: Annotated[Name, BeforeValidator(joined_columns)] | None = None
    separator: Name | None = None
    label: Name | None = None
    value: OptionalColumn | None = None
    vector: Name | None = None
    names: LabelList | None = None
    words: Words = Field(default_factory=Words)
    ignore: list[str] = []

    @property
    def layout(self) -> str:
        """The name of the layout that the keys describe."""
        return "list" if self.tags else "long" if self.label else "vector" if self.vector else "wide"

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if sum(key is not None for key in (self.tags, self.label, self.vector)) > 1:
            raise ValueError("mixes layouts. Keep one of `tags` (list), `label` (long) and `vector`.")
        if self.vector and self.columns != "{label}":
            raise ValueError("has `columns` beside `vector`, whose places `names` names. Drop `columns`.")
        if self.value and not (self.label or (self.tags and isinstance(self, TruthSection))):
            raise ValueError("has `value` without `label`. Name the column of labels too.")
        if self.separator and not self.tags:
            raise ValueError(
                "has `separator`, which splits lists of labels, without `tags`. Add one or drop the other."
            )
        return self


class PredictionsSection(SourceSection):
    """[predictions]: the model's scores or tags."""

    scores: Annotated[OptionalColumn, BeforeValidator(joined_columns)] | None = None
    model: Name | None = None

    @model_validator(mode="after")
    def _scores_go_with_tags(self) -> Self:
        if self.scores and not self.tags:
            raise ValueError("has `scores` without `tags`. Name the lists of labels too, or set `vector` or `value`.")
        return self


class TruthSection(SourceSection):
    """[truth]: the reviewed labels, and what their gaps mean."""

    unscored: Literal["error", "missed", "skip"] = "error"
    unlisted: Literal["unreviewed", "negative"] = "unreviewed"
    blank: Literal["negative", "unreviewed"] | None = None
    unknown: list[int | float | str] = []
    allow_biased: bool = False
    allow_equal: bool = False
    random_sample: bool = False
    max_new: Share | None = None
    weight: OptionalColumn | None = None
    reviewed: Name | None = None
    curator: OptionalColumn | None = None
    corrections: Name | None = None

    @property
    def is_vouched_for(self) -> bool:
        """Whether the owner answers for the truth's being a random sample, where the files cannot show it."""
        return self.random_sample or self.allow_biased


class ItemsSection(TableSection):
    """[items]: the columns that describe items, and the catalogue that may hold them."""

    title: Name | None = None
    link: Name | None = None
    show: list[Name] = []
    slices: list[Name] = []
    bins: dict[Name, BinEdges] = {}
    explain: Annotated[list[Name] | bool, BeforeValidator(columns_or_all)] = []
    group: Name | None = None
    file_column: Name | None = None

    @property
    def sliced(self) -> list[str]:
        """The columns that make slices: by their values, or by their bins."""
        return [*self.slices, *(column for column in self.bins if column not in Names(self.slices))]

    @property
    def explained(self) -> list[str]:
        """The columns that `explain` names."""
        return self.explain if isinstance(self.explain, list) else []

    def edges_of(self, column: str) -> list[float]:
        """Those of a column's bins, if it has any."""
        return next((edges for name, edges in self.bins.items() if fold(name) == fold(column)), [])


class TunedOn(Section):
    """What `tune` saw when it chose the cut-offs of a file."""

    goal: Goal
    rule: Literal[">=", ">"] = ">="
    truth: str = ""
    predictions: str = ""
    items: int = 0
    fingerprint: str = ""
    kept: list[str] = []


class CutoffFile(Section):
    """Per-label cut-offs, from the config itself or from a file."""

    format: Literal[1] = 1
    cutoffs: dict[str, float] = {}
    tuned_on: TunedOn | None = None


def _inline_cutoffs(value: Any) -> Any:
    if not isinstance(value, CutoffFile | dict):
        raise ValueError('must be a table such as { "Disasters" = 0.8 }, or the path of a file of cut-offs.')
    return value if isinstance(value, CutoffFile) else {"cutoffs": value}


CutoffTable = Annotated[CutoffFile, BeforeValidator(_inline_cutoffs)]


class DecisionSection(Section):
    """[decision]: how a score becomes a yes or a no."""

    cutoff: CutoffOrAuto | None = None
    cutoffs: CutoffTable | None = None
    rule: Literal[">=", ">"] = ">="
    none_label: Name | None = None
    none_wins: bool = False

    @property
    def is_auto(self) -> bool:
        """Whether each run chooses the cut-offs of the labels that have none of their own."""
        return self.cutoff == AUTO

    @property
    def general_cutoff(self) -> float:
        """That of the labels that have none of their own, or what stands in for it until a run has chosen."""
        return self.cutoff if isinstance(self.cutoff, float) else DEFAULT_CUTOFF

    @model_validator(mode="after")
    def _veto_needs_a_label(self) -> Self:
        if self.none_wins and not self.none_label:
            raise ValueError("has `none_wins` without `none_label`. Name the label that stands for no label.")
        return self


class MetricMinimums(Section):
    """A minimum for each metric. One that is missing, or 0, is not checked."""

    precision: Share | None = None
    recall: Share | None = None
    f1: Share | None = None

    def active(self, override: "MetricMinimums | None" = None) -> dict[Metric, float]:
        """The minimums that are switched on, after those of `override` have replaced these."""
        own = {metric: getattr(override, metric, None) for metric in METRICS}
        chosen = {metric: getattr(self, metric) if value is None else value for metric, value in own.items()}
        return {metric: value for metric, value in chosen.items() if value}


class SliceMinimums(MetricMinimums):
    """The minimums within each slice: for each label, and for its micro average."""

    micro: MetricMinimums = Field(default_factory=MetricMinimums)


class MinimumsSection(MetricMinimums):
    """[minimums]: those of each label, of the averages and of slices, and how sure a pass must be."""

    min_count: Annotated[int, Field(ge=0)] = 20
    confidence: Confidence | None = None
    micro: MetricMinimums = Field(default_factory=MetricMinimums)
    macro: MetricMinimums = Field(default_factory=MetricMinimums)
    any: MetricMinimums = Field(default_factory=MetricMinimums)
    labels: dict[str, MetricMinimums] = {}
    slices: SliceMinimums = Field(default_factory=SliceMinimums)


class LabelCosts(Section):
    """One label's own prices."""

    miss: Price | None = None
    false_alarm: Price | None = None


class CostsSection(Section):
    """[costs]: the price of each kind of mistake."""

    miss: Price = 1
    false_alarm: Price = 1
    chosen_by: str | None = None
    why: str | None = None
    labels: dict[str, LabelCosts] = {}


class DeployedConfig(Section):
    """The part of another config that says how its model's scores are laid out, and how they become tags."""

    labels: LabelList | None = None
    predictions: PredictionsSection = Field(default_factory=PredictionsSection)
    decision: DecisionSection = Field(default_factory=DecisionSection)


class BaselineSection(Section):
    """[baseline]: the model to compare with."""

    path: Name | None = None
    run: Name | None = None
    config: DeployedConfig | None = None
    cutoff: float | None = None
    cutoffs: CutoffTable | None = None
    max_drop: Share = 0
    keep: Annotated[int, Field(ge=1)] = 10

    @model_validator(mode="after")
    def _one_baseline(self) -> Self:
        if self.path and self.run:
            raise ValueError("has both `path` and `run`. Keep one.")
        if self.config and (self.cutoff is not None or self.cutoffs):
            raise ValueError("has cut-offs beside `config`, which brings its own. Keep one or the other.")
        return self


class PublishSection(Section):
    """[publish]: where the tags go, and where curators answer the doubtful ones."""

    path: TablePath | None = None
    partial: bool = False
    answers: Name | None = None
    keep: Annotated[int, Field(ge=0)] = 10


class WaivedSlice(Section):
    """The slice that a waiver is limited to."""

    column: Name
    value: OneValue


class WaiverSection(Section):
    """One of [[waivers]]: a known failure that is accepted until a day."""

    label: Name | None = None
    average: Literal["micro", "macro", "any"] | None = None
    metric: Metric | None = None
    slice: WaivedSlice | None = None
    until: Day
    by: Statement
    why: Statement

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.label is None) == (self.average is None):
            raise ValueError("must each have either a `label` or an `average`.")
        return self


class ScheduleSection(Section):
    """[schedule]: when `serve` runs the audit."""

    cron: Name
    timezone: Name = "UTC"

    @model_validator(mode="after")
    def _can_tick(self) -> Self:
        from zoneinfo import ZoneInfo

        plain_cron(self.cron)
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError('has an unknown timezone. Write an IANA name, as in "America/Chicago".') from None
        return self


class NotifySection(Section):
    """[notify]: where verdicts are sent."""

    urls: list[Name] = Field([], exclude=True, repr=False)  # secrets
    on: list[Verdict] = ["fail", "inconclusive", "error"]


class ComputeSection(Section):
    """[compute]: where the work is done."""

    dask: Name | None = None
    scratch: LocalFolder | None = None
    shards: Annotated[int, Field(ge=1, le=4096)] | None = None


class Config(Section):
    """A whole config."""

    name: Name = "audit"
    labels: LabelList | None = None
    reports: Destination = "reports"
    reports_url: WebAddress | None = None
    ledger: Destination | None = None
    predictions: PredictionsSection = Field(default_factory=PredictionsSection)
    truth: TruthSection = Field(default_factory=TruthSection)
    items: ItemsSection = Field(default_factory=ItemsSection)
    decision: DecisionSection = Field(default_factory=DecisionSection)
    minimums: MinimumsSection = Field(default_factory=MinimumsSection)
    costs: CostsSection | None = None
    baseline: BaselineSection | None = None
    waivers: list[WaiverSection] = []
    publish: PublishSection = Field(default_factory=PublishSection)
    schedule: ScheduleSection | None = None
    notify: NotifySection | None = None
    compute: ComputeSection = Field(default_factory=ComputeSection)
    aliases: dict[Name, Values] = {}
    parents: dict[Name, Values] = {}
    guidelines: dict[Name, str] = {}
    _notices: list[Notice] = PrivateAttr(default_factory=list)
    _arguments: list[str] = PrivateAttr(default_factory=list)
    _shared_cutoff_file: list[str] = PrivateAttr(default_factory=list)
    _replaced_reports: list[str] = PrivateAttr(default_factory=list)

    @property
    def notices(self) -> list[Notice]:
        """Warnings about the files that the config was read from."""
        return self._notices

    @property
    def arguments(self) -> list[str]:
        """The config's path and any --predictions, for the commands that messages suggest. Empty for a mapping."""
        return self._arguments

    @property
    def shared_cutoff_file(self) -> list[str]:
        """The name of the file from which both this model and the baseline take their cut-offs, if there is one."""
        return self._shared_cutoff_file

    @property
    def replaced_reports(self) -> list[str]:
        """The config's own reports folder, if this run was given another and publishes."""
        return self._replaced_reports if self.publish.path else []

    def as_deployed(self) -> "Config":
        """The config by which the baseline's file is read, and its scores become tags."""
        baseline = self.baseline or BaselineSection()
        if other := baseline.config:
            return self.model_copy(update={**dict(other), "labels": other.labels or self.labels})
        own: dict[str, object] = {} if baseline.cutoff is None else {"cutoff": baseline.cutoff, "cutoffs": None}
        own |= {"cutoffs": baseline.cutoffs} if baseline.cutoffs else {}
        return self.model_copy(update={"decision": self.decision.model_copy(update=own)})

    @property
    def sheet_key(self) -> list[str]:
        """The id columns of a sample's sheet."""
        return self.key_of(self.predictions) or ["id"]

    def key_of(self, section: TableSection) -> list[str]:
        """The id columns of a table; none when rows match by position."""
        return next(key for key in (section.id, self.predictions.id, ["id"]) if key is not None)

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        key = self.key_of(self.predictions)
        for name, section in (("truth", self.truth), ("items", self.items)):
            if len(self.key_of(section)) != len(key):
                raise ValueError(f"[{name}] id must have as many columns as [predictions] id, or both be false.")
        deployed = self.as_deployed()
        if len(deployed.key_of(deployed.predictions)) != len(key):
            raise ValueError("The baseline's config must have as many columns in [predictions] id as this one.")
        if not key and "long" in (self.predictions.layout, self.truth.layout):
            raise ValueError("The long layout has several rows for an item, so `id` cannot be false. Name a column.")
        others = [fold(other) for label, names in self.aliases.items() for other in {*map(fold, names)} - {fold(label)}]
        taken = Counter([*others, *{*map(fold, [*self.aliases, *(self.labels or ())])}])
        if twice := [name for name in others if taken[name] > 1]:
            raise ValueError(f"[aliases] gives {quote(twice[0])} two meanings. Keep it for one label.")
        if (self.minimums.slices.active() or self.minimums.slices.micro.active()) and not self.items.sliced:
            raise ValueError("[minimums] slices has nothing to check. Name the columns in [items] slices.")
        for column in (waiver.slice.column for waiver in self.waivers if waiver.slice):
            if column not in Names(self.items.sliced):
                raise ValueError(f"[[waivers]] names a slice of {quote(column)}, which [items] slices does not list.")
        return self
