"""Opens every input that a config names, and works out what to look for in each."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from audit.common.errors import AuditError, DeniedError, Problems
from audit.common.names import Aliases, Names
from audit.common.redaction import is_url, redact
from audit.common.wording import count, quote, suggestion
from audit.compute.workspace import Workspace
from audit.config.schema import Config, SourceSection, TableSection, TruthSection
from audit.config.values import COLUMN_JOINER
from audit.files.locations import AnyPath, as_path, is_web
from audit.files.tree import WILDCARD
from audit.inputs.annotations import row_per_curator
from audit.inputs.attributes import DESCRIBING, attribute_columns, with_spare_columns
from audit.inputs.columns import find_columns
from audit.inputs.ids import date_type
from audit.inputs.layouts.registry import layout_columns
from audit.inputs.near import near_pairs
from audit.inputs.nested import paths_in
from audit.inputs.options import ParseOptions
from audit.inputs.sheets import UNASKED, as_sample_sheet, is_sample_sheet
from audit.inputs.sources import Input, arrange, without_outer_empty_rows
from audit.inputs.unread.judge import unread_problems
from audit.model.records import StoredBaseline
from audit.model.report import Notice
from audit.model.terms import CURATOR_COLUMN, NOTE_COLUMN, REVIEWED_COLUMN, WEIGHT_COLUMN, Role
from audit.readers.format import ReadOptions, Staging
from audit.readers.locate import FOLDER_DESIGN, design_beside
from audit.readers.opened import OpenedFiles, open_files, open_table_in_memory
from audit.readers.table import Table

Inputs = dict[Role, Input]
Amend = Callable[[list[Table], Table | None], list[Table]]  # the truth's tables, given its design if it has one


def open_inputs(
    config: Config,
    workspace: Workspace,
    tables: Mapping[str, object],
    stored: StoredBaseline | None,
    amend: Amend | None,
) -> Inputs:
    """Opens the inputs, or raises all their problems. Without `amend`, it skips the truth."""
    opener = _Opener(config, workspace, tables)
    problems = Problems()
    with problems.gathering():
        opener.open_model("predictions", config.predictions.path)
    if amend:
        with problems.gathering():
            opener.open_truth(amend)
        with problems.gathering():
            if stored:
                opener.open_stored(stored)
            elif "baseline" in tables or (config.baseline and config.baseline.path):
                opener.open_model("baseline", config.baseline.path if config.baseline else None)
    if config.items.path:
        with problems.gathering():
            opener.open_items()
    problems.raise_any()
    inputs = _with_shared_options(config, opener.inputs)
    inputs = {role: _with_loose_ids(each, inputs["predictions"]) for role, each in inputs.items()}
    problems += _absent_columns(config, inputs) + _unequal_lengths(inputs)
    for each in inputs.values():
        problems += each.layout.column_problems(config, each.options, each.chunks)
    problems += unread_problems(config, inputs)
    problems.raise_any(after=[notice.message for notice in encoding_notices(config, inputs)])
    return with_spare_columns(inputs) if config.items.explain is True else inputs


def encoding_notices(config: Config, inputs: Inputs) -> list[Notice]:
    """The warnings about encodings, which may explain any other problem."""
    notices = [*config.notices, *(notice for each in inputs.values() for notice in each.opened.notices)]
    return [notice for notice in dict.fromkeys(notices) if notice.code == "encoding-guessed"]


class _Opener:
    def __init__(self, config: Config, workspace: Workspace, tables: Mapping[str, object]) -> None:
        self.config = config
        self.workspace = workspace
        self.tables = tables
        self.inputs: Inputs = {}

    def open_model(self, role: Role, path: str | None) -> None:
        config = self.config if role == "predictions" else self.config.as_deployed()
        extras = attribute_columns(config) if role == "predictions" else {}
        options = _parse_options(config, "predictions", config.predictions, extras)
        self._arrange(role, path, self._open(role, path, options), options)

    def open_truth(self, amend: Amend) -> None:
        truth = self.config.truth
        options = _parse_options(
            self.config, "truth", truth, attribute_columns(self.config) | _own_columns(self.config)
        )
        if truth.path and _is_a_folder_to_come(truth.path) and "truth" not in self.tables:
            raise AuditError(
                f"There is no file or folder {redact(truth.path)}. Check [truth] path. If nothing has been reviewed "
                "yet, start the review: the curators' app does that, and so does `label-audit sample`."
            )
        opened = self._open("truth", truth.path, options)
        are_sheets = all(map(is_sample_sheet, opened.tables))
        design = _design_of(opened, are_sheets)
        drawn = open_files(str(design), ReadOptions(staging_in(self.workspace))).tables[0] if design else None
        tables = list(map(as_sample_sheet, opened.tables)) if are_sheets else opened.tables
        opened = replace(opened, tables=amend(tables, drawn))
        if are_sheets:
            opened = replace(opened, may_change=all(file.copy for file in opened.files))
            options = self._sheet_options(opened.tables[0], options)
            options = replace(options, source=options.source.model_copy(update={"unknown": [*truth.unknown, UNASKED]}))
        elif truth.curator:
            opened = replace(opened, tables=[row_per_curator(table, truth.curator) for table in opened.tables])
        self._arrange("truth", truth.path, opened, options)
        if design:
            self.open_design(design, self.inputs["truth"])

    def open_design(self, path: AnyPath, sheet: Input) -> None:
        if not (sheet.has("weight") and sheet.has("reviewed")):
            raise AuditError(
                f"{sheet.name} lacks the column {WEIGHT_COLUMN} or {REVIEWED_COLUMN}, although {path.name} shows "
                "that it is a sample's sheet. Put the column back, or move the design away if it is another's."
            )
        extras = {"design_weight": "weight", "chosen": "chosen", "assigned": "curators"}
        self._open_own("design", path.name, str(path), ParseOptions("truth", ["id"], has_labels=False, extras=extras))

    def open_stored(self, stored: StoredBaseline) -> None:
        options = ParseOptions("baseline", ["id"], SourceSection(tags="tags"), aliases=Aliases(self.config.aliases))
        self._open_own("baseline", f"run {stored.run_id}", stored.decisions, options)

    def open_items(self) -> None:
        items = self.config.items
        source = SourceSection.model_construct(**{key: getattr(items, key) for key in TableSection.model_fields})
        options = ParseOptions("items", self.config.key_of(items), source, False, attribute_columns(self.config))
        self._arrange("items", items.path, self._open("items", items.path, options), options)

    def _sheet_options(self, table: Table, options: ParseOptions) -> ParseOptions:
        """A sheet from `sample` is a truth as it is, however the config's usual truth is laid out."""
        key = self.config.sheet_key
        plain = TruthSection(unknown=self.config.truth.unknown).model_copy(update={"words": self.config.truth.words})
        extras = {**options.extras, "weight": WEIGHT_COLUMN, "reviewed": REVIEWED_COLUMN}
        if CURATOR_COLUMN in Names(table.header) and NOTE_COLUMN not in Names(self.config.labels or ()):
            options = replace(options, other_uses=[*options.other_uses, NOTE_COLUMN])
        if self.config.truth.curator and self.config.truth.curator not in Names(table.header):
            options = replace(options, extras=(extras := extras | {"curator": CURATOR_COLUMN}))
        for candidate in (options, replace(options, key=key, source=plain, extras=extras)):
            with suppress(AuditError):
                columns = find_columns(table, candidate)
                if columns.key and {"weight", "reviewed"} <= columns.named.keys():
                    return candidate
        return options

    def _open(self, role: Role, path: str | None, options: ParseOptions) -> OpenedFiles:
        if role in self.tables:
            return open_table_in_memory(f"the {role} table", self.tables[role])
        if path is None:
            raise AuditError(f"[{role}] path is missing. Add it to the config, or pass --{role}.")
        source = options.source
        wanted = [*options.key, *layout_columns(source).values()]
        wanted += [part for name in wanted if COLUMN_JOINER in name for part in name.split(COLUMN_JOINER)]
        wanted += [name.partition(".")[0] for name in wanted if "." in name]
        reading = ReadOptions(
            staging_in(self.workspace), options.section, source, wanted, source.names or options.labels
        )
        return open_files(path, reading, copy_sheets=role == "truth")

    def _open_own(self, role: Role, name: str, location: str, options: ParseOptions) -> None:
        opened = open_files(location, ReadOptions(staging_in(self.workspace)))
        self.inputs[role] = arrange(role, name, opened, options, self.workspace.sizes.chunk_rows, None)

    def _arrange(self, role: Role, path: str | None, opened: OpenedFiles, options: ParseOptions) -> None:
        if tags := opened.tables[0].tags:
            options = replace(options, source=options.source.model_copy(update={"tags": tags, "names": None}))
        if not options.key:
            keep = role == "truth" and self.config.truth.blank is not None
            opened = replace(opened, tables=[without_outer_empty_rows(table, keep) for table in opened.tables])
        name = opened.files[0].name if len(opened.files) == 1 or not path else Path(redact(path)).name
        rows = self.workspace.sizes.chunk_rows
        file_column = self.config.items.file_column
        self.inputs[role] = arrange(role, name, opened, options, rows, file_column)


def _is_a_folder_to_come(location: str) -> bool:
    path = Path(location)
    return not (is_url(location) or path.suffix or WILDCARD.search(location) or path.exists())


def _own_columns(config: Config) -> dict[str, str]:
    """The columns that a truth may have beside its ids and labels, by their name in the engine."""
    truth = config.truth
    labels = Names(config.labels or ())
    defaults = {"weight": WEIGHT_COLUMN, "reviewed": REVIEWED_COLUMN, "curator": CURATOR_COLUMN}
    return {
        name: getattr(truth, name) or default
        for name, default in defaults.items()
        if getattr(truth, name) or (getattr(truth, name) is None and (name == "weight" or default not in labels))
    }


def _design_of(truth: OpenedFiles, are_sheets: bool) -> AnyPath | None:
    """One sheet's own design, or that of the curators' folder, even if only some of its sheets are read."""
    if truth.location is None or is_web(truth.location):
        return None
    paths = [as_path(file.location) for file in truth.files]
    designs = [design_beside(paths[0])] if len(paths) == 1 else []
    if any(CURATOR_COLUMN in Names(table.header) for table in truth.tables) and (are_sheets or paths[1:]):
        designs += dict.fromkeys(path.with_name(FOLDER_DESIGN) for path in paths)
    try:
        return next((design for design in designs if design.is_file()), None)
    except DeniedError:
        if WEIGHT_COLUMN in Names(truth.tables[0].header):
            raise
        return None


def _parse_options(config: Config, section: str, source: SourceSection, extras: dict[str, str]) -> ParseOptions:
    other = config.truth if section == "predictions" else config.predictions
    uses = [*attribute_columns(config).values(), config.items.file_column]
    uses += [
        name for key, name in layout_columns(other).items() if source.path == other.path or key in ("tags", "label")
    ]
    uses += [*config.key_of(other), config.truth.weight or WEIGHT_COLUMN, config.truth.reviewed or REVIEWED_COLUMN]
    uses += [config.truth.curator or CURATOR_COLUMN]
    # The other input's pattern can only claim columns from one that has no pattern of its own.
    pattern = other.columns if source.columns == "{label}" != other.columns and source.path == other.path else None
    listed = Names(config.labels or ())
    other_uses = [name for name in uses if name and name not in listed] + source.ignore
    is_missed = section == "predictions" and config.truth.unscored == "missed"
    key = config.key_of(source)
    aliases = Aliases(config.aliases)
    return ParseOptions(section, key, source, True, extras, other_uses, pattern, config.labels, aliases, is_missed)


def staging_in(workspace: Workspace) -> Staging:
    """A fresh budget for the tables of one location."""
    return Staging(workspace.scratch, workspace.sizes, workspace.opened)


def _with_loose_ids(own: Input, predictions: Input) -> Input:
    if own is predictions or not own.options.source.loose_ids:
        return own
    pairs = near_pairs(predictions.distinct_ids(), own.distinct_ids())
    return replace(own, options=replace(own.options, respelled_ids=pairs))


def _with_shared_options(config: Config, inputs: Inputs) -> Inputs:
    """Tells each input what only all of them together show: the known labels, and which id columns hold dates."""
    decision = config.decision
    names = [*(config.labels or ()), *config.minimums.labels, *filter(None, [decision.none_label])]
    names += decision.cutoffs.cutoffs if decision.cutoffs else ()
    names += (name for label, others in (*config.aliases.items(), *config.parents.items()) for name in (label, *others))
    names += (name for each in inputs.values() for name in (*each.options.slots, *(each.options.source.names or ())))
    chunks = [each.chunks[0] for role, each in inputs.items() if role in ("predictions", "truth")]
    dates = [date_type(chunk.table.read([at], rows=1)[at]) for chunk in chunks for at in chunk.columns.key]
    width = len(inputs["predictions"].options.key)
    types = [next(filter(None, dates[at::width]), None) for at in range(width)]
    bins = {f"slice {at}": config.items.edges_of(column) for at, column in enumerate(config.items.sliced)}
    return {
        role: replace(each, options=replace(each.options, whole_names=names, key_types=types, bins=bins))
        for role, each in inputs.items()
    }


def _absent_columns(config: Config, inputs: Inputs) -> list[str]:
    problems = []
    describing = [inputs[role] for role in DESCRIBING if role in inputs]
    for name, described in attribute_columns(config).items():
        # Without the truth, which may hold it, `sample` does without the column.
        if not any(each.has(name) for each in describing) and ("truth" in inputs or not config.truth.path):
            tables = (each.chunks[0].table for each in describing)
            choices = [name for table in tables for name in (*table.header, *paths_in(table))]
            problems.append(f"No input has the column {quote(described)} of [items]. {suggestion(described, choices)}")
    truth = inputs.get("truth")
    for name, column in (("weight", config.truth.weight), ("reviewed", config.truth.reviewed)):
        if truth is None or not (column or truth.has(name)):
            continue
        lacking = next((chunk.table for chunk in truth.chunks if name not in chunk.columns.named), None)
        if lacking:
            column = truth.options.extras[name]
            hint = suggestion(column, lacking.header) if not truth.has(name) else "The other files have it. Add it."
            problems.append(f"{lacking.name} has no column {quote(column)} for [truth] {name}. {hint}")
    if truth and config.truth.curator and not (truth.has("curator") or is_sample_sheet(truth.chunks[0].table)):
        table = truth.chunks[0].table
        column = config.truth.curator
        hint = suggestion(column, [*table.header, *paths_in(table)])
        problems.append(f"{truth.name} has no column {quote(column)} for [truth] curator. {hint}")
    if truth and truth.has("weight") and config.truth.unlisted == "negative":
        problems.append(
            f"{truth.name} is a weighted sample, which already stands for the items that it lacks. "
            'Remove [truth] unlisted = "negative".'
        )
    return problems


def _unequal_lengths(inputs: Inputs) -> list[str]:
    predictions = inputs["predictions"]
    return [
        f"{predictions.name} has {count(predictions.rows, 'row')} and {other.name} has {other.rows:,}, "
        "so their rows cannot match by position. Give both the same rows, or an id column."
        for other in inputs.values()
        if not other.options.key and other.rows != predictions.rows
    ]
