"""What an input's cells mean, settled from all of them: scores or yes/no, and what a blank stands for."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from audit.common.arrays import Floats, Mask
from audit.common.errors import Problems
from audit.common.questions import Question
from audit.common.wording import count, quote
from audit.config.schema import DecisionSection, TruthSection
from audit.inputs.cell_stats import FAILED_CALLS, CellKind, Occurrences
from audit.inputs.labels import LEFT_OUT, NONE, UNSURE, LabelSet, ParsedInput
from audit.inputs.layouts.protocol import Layout
from audit.inputs.odd_values import ask_about_scale, ask_about_words
from audit.inputs.sheets import is_sample_sheet
from audit.inputs.values import decimal_hint

BlankMeaning = Literal["negative", "unreviewed", "ambiguous"]

_MOST_LABELS_NAMED = 8
_BLANK_READINGS = {"that means no": {"truth.blank": "negative"}, "nobody looked": {"truth.blank": "unreviewed"}}


@dataclass(frozen=True)
class Semantics:
    """How one input's frame maps to the audit's labels."""

    layout: Layout
    positions: dict[str, int]  # of the label, for each of the frame's label columns or each name in its lists
    respelled: Mapping[str, list[str]]  # the names in its lists that stand for others
    merged: list[int]  # the labels for which its lists have several names


@dataclass(frozen=True)
class TruthSemantics(Semantics):
    """What the truth's blanks and gaps mean."""

    blank: BlankMeaning  # a blank cell or a null list
    absent: BlankMeaning  # a pair that a list or long truth does not have
    absent_vote: BlankMeaning  # the same in one curator's rows, where the item has several
    says_no: bool
    unlisted_is_negative: bool
    is_sample_sheet: bool
    sources: Mapping[int, set[int]]  # the labels from which each parent that it does not name follows
    answered: set[int]  # the labels that it must answer for an item to be complete


@dataclass(frozen=True)
class Lineage:
    """How a model's tags give their parents."""

    finer_flagged: Floats  # the lowest score that is a yes, for each finer label
    ceilings: Floats  # for each label: a score that none of its own exceeds, which a child's tag gives it
    unnamed: list[int]  # the parents that the model does not name
    has_scores: bool  # for any label, audited or finer


@dataclass(frozen=True)
class PredictionSemantics(Semantics):
    """How a model's values become tags. The arrays have an entry for each label."""

    doubles: frozenset[str]  # the frame's columns that hold double precision
    has_label: Mask
    is_yes_no: Mask
    is_double: Mask
    cutoffs: Floats
    is_strict: bool
    none_wins: bool
    lineage: Lineage | None = None  # where parents follow from their children

    @property
    def dtype(self) -> type[np.floating]:
        return np.float64 if self.doubles else np.float32

    @property
    def unnamed_parents(self) -> list[int]:
        return self.lineage.unnamed if self.lineage else []

    @property
    def has_scores(self) -> bool:
        """Whether any label has, be it one that only counts towards a parent."""
        return self.lineage.has_scores if self.lineage else not self.is_yes_no.all()

    def lowest_flagged(self) -> Floats:
        """Each label's lowest score that is a yes, in the scores' own type and under the rule."""
        with np.errstate(over="ignore"):
            single = self.cutoffs.astype(np.float32)
            double = self.cutoffs
            if self.is_strict:
                single = np.nextafter(single, np.inf)
                double = np.nextafter(double, np.inf)
            lowest = np.where(self.is_yes_no, 1, np.where(self.is_double, double, single)).astype(self.dtype)
        return np.maximum(lowest, np.finfo(self.dtype).min)  # above an absent pair's minus infinity


class _LabelCells:
    """The statistics of the cells of the labels that count."""

    def __init__(self, side: ParsedInput, positions: dict[str, int], problems: Problems) -> None:
        self.side = side
        self.cell_stats = side.cell_stats
        self.problems = problems
        self.names = [name for name, at in positions.items() if at != LEFT_OUT]

    def has(self, kind: CellKind, name: str | None = None) -> bool:
        if not self.side.is_dense:
            return bool(self.cell_stats.seen(None, kind))
        return any(self.cell_stats.seen(each, kind) for each in ([name] if name else self.names))

    def find(self, kinds: list[CellKind], names: list[str] | None = None) -> dict[str, Occurrences]:
        """The cells of these kinds, for each label that has some."""
        names = self.names if names is None else names
        present = {name for name, kind in self.cell_stats.cells if kind in kinds}
        return {
            name: sum((self.cell_stats.seen(name, kind) for kind in kinds), Occurrences())
            for name in names
            if name in present
        }

    def refuse(self, found: Mapping[str, Occurrences], what: Callable[[int], str], fix: str) -> None:
        """Adds one problem about the cells of all these labels. If `fix` is a question, so is that."""
        if not found:
            return
        named = list(found.items())[:_MOST_LABELS_NAMED]
        more = list(found.values())[_MOST_LABELS_NAMED:]
        parts = [f"{quote(name)} has {what(seen.count)} ({seen.examples})" for name, seen in named]
        parts += [f"{count(len(more), 'more label')} have {what(sum(seen.count for seen in more))}"] if more else []
        hint = decimal_hint(named[0][1].values, self.side.input.options.section)
        fix = fix if isinstance(fix, Question) else Question(fix)
        cause = f"In {named[0][1].file}, {'; '.join(parts)}.{hint} {fix.cause}".strip()
        self.problems.append(Question(cause, fix.readings, is_evident=fix.is_evident))

    def merged(self, positions: dict[str, int]) -> list[int]:
        spellings = Counter(positions.get(label, LEFT_OUT) for label, _ in self.cell_stats.written_as)
        return [at for at, number in spellings.items() if at >= 0 and number > 1]

    def null_lists_beside_noes(self, positions: dict[str, int]) -> str | None:
        nulls = self.cell_stats.null_lists
        chunk = self.side.input.chunks[0]
        if not nulls:
            return None
        at = chunk.columns.named["tags"]
        place = f"In {nulls.file}, {quote(chunk.table.header[at])}"
        if self.cell_stats.empty_lists or NONE in positions.values():
            others = "empty lists" if self.cell_stats.empty_lists else "the none_label"
            return f"{place} has {count(nulls.count, 'blank cell')} beside {others} ({nulls.examples})."
        if "." in chunk.table.header[at] and self.side.input.role == "truth":  # as where an item has no annotation
            return f"{place} leads to nothing for {count(nulls.count, 'item')} ({nulls.examples})."
        return None

    def frame_positions(self, positions: dict[str, int]) -> dict[str, int]:
        if not self.side.is_dense:
            return positions
        return {str(slot): positions[name] for slot, name in enumerate(self.side.names) if name in positions}


def truth_semantics(
    side: ParsedInput, positions: dict[str, int], labels: LabelSet, truth: TruthSection, problems: Problems
) -> TruthSemantics:
    """Settles what the truth's cells mean, and adds a problem for each that is unclear."""
    cells = _LabelCells(side, positions, problems)
    odd = cells.find([CellKind.NUMBER, CellKind.INFINITE, CellKind.TEXT])
    cells.refuse(
        odd,
        lambda times: f"{count(times, 'value')} that {'is' if times == 1 else 'are'} neither yes nor no",
        ask_about_words(
            odd, truth, *(any(cells.has(kind, name) for name in odd) for kind in (CellKind.YES, CellKind.NO))
        ),
    )
    blank: BlankMeaning | None = "negative" if side.input.has("reviewed") else truth.blank
    says_no = cells.has(CellKind.NO)
    if blank is None and says_no and side.is_dense:
        cells.refuse(cells.find([CellKind.BLANK]), _blanks_beside_noes, Question("", _BLANK_READINGS))
    if blank is None and (ambiguity := cells.null_lists_beside_noes(positions)):
        problems.append(Question(ambiguity, _BLANK_READINGS))
    absent = (blank or "ambiguous") if says_no else "negative"
    absent_vote = "unreviewed" if says_no and truth.blank is None and not side.is_dense else absent
    says_no = says_no or not side.is_dense or blank != "unreviewed"
    positions = cells.frame_positions(positions) | dict.fromkeys(sorted(side.cell_stats.unsure_names), UNSURE)
    is_negative = truth.unlisted == "negative"
    is_sheet = is_sample_sheet(side.input.chunks[0].table)
    meanings = blank or "negative", absent, absent_vote
    shared = side.input.layout, positions, side.respelled, cells.merged(positions)
    sources = labels.tree.sources(set(positions.values()).__contains__)
    answered = set().union(*(sources.get(at, [at]) for at in range(len(labels.names))))
    return TruthSemantics(*shared, *meanings, says_no, is_negative, is_sheet, sources, answered)


def _blanks_beside_noes(times: int) -> str:
    return f"{count(times, 'blank cell')}, while others say no"


def absent_pairs_problem(name: str, items: Occurrences) -> str:
    """The problem of a truth that says no to some labels of an item and nothing about others."""
    lack = f"lacks an answer for others on {count(items.count, 'item')} ({items.examples})"
    return Question(f"{name} says no to some labels, but {lack}.", _BLANK_READINGS)


def prediction_semantics(
    side: ParsedInput,
    positions: dict[str, int],
    labels: LabelSet,
    decision: DecisionSection,
    cutoffs: dict[int, float],
    problems: Problems,
) -> PredictionSemantics:
    """Settles whether each label has scores or yes/no, and adds a problem for each bad value."""
    cells = _LabelCells(side, positions, problems)
    has_scores = cells.has(CellKind.NUMBER) or (cells.has(CellKind.BLANK) and not cells.has(CellKind.YES))
    in_words = [name for name in cells.names if cells.has(CellKind.WORD, name) and not cells.has(CellKind.NUMBER, name)]
    yes_no = set(in_words if has_scores else cells.names)
    scored = [name for name in cells.names if name not in yes_no]
    _refuse_bad_predictions(cells, positions, scored, [name for name in cells.names if name in yes_no])
    if decision.cutoff is None:
        by_default = [name for name in scored if positions[name] != NONE and positions[name] not in cutoffs]
        outside = cells.find([CellKind.OUTSIDE], by_default)
        others = [name for name in cells.names if name not in outside] if side.is_dense else []
        scale = ask_about_scale(outside, cells.has(CellKind.NEGATIVE), others)
        rows = {(seen.count, seen.ids) for seen in outside.values()}
        is_one_row = len(rows) == 1 and all(times == 1 for times, _ in rows)
        if is_one_row and side.input.rows > 4:
            scale = Question("If that row holds totals, delete it. For scores on another scale, set [decision] cutoff.")
        cells.refuse(outside, lambda times: f"{count(times, 'score')} outside 0 to 1", scale)
    if decision.none_wins and NONE not in positions.values():
        problems.append(f"{side.input.name} has no scores for {quote(decision.none_label)}, which `none_wins` needs.")

    positions = {
        name: at for name, at in positions.items() if at >= 0 or (decision.none_wins and _is_rival(cells, name, at))
    }
    doubles = {name: at for name, at in positions.items() if cells.has(CellKind.DOUBLE, name)}
    return PredictionSemantics(
        side.input.layout,
        cells.frame_positions(positions),
        side.respelled,
        cells.merged(positions),
        doubles=frozenset(cells.frame_positions(doubles) if side.is_dense else ["values"] * cells.has(CellKind.DOUBLE)),
        has_label=_mask(labels, positions),
        is_yes_no=_mask(labels, {name: positions[name] for name in yes_no & positions.keys()}) | (not has_scores),
        is_double=_mask(labels, doubles) if side.is_dense else np.full(len(labels.names), cells.has(CellKind.DOUBLE)),
        cutoffs=np.array([cutoffs.get(at, decision.general_cutoff) for at in range(len(labels.names))], np.float64),
        is_strict=decision.rule == ">",
        none_wins=decision.none_wins,
    )


def _refuse_bad_predictions(
    cells: _LabelCells, positions: dict[str, int], scored: list[str], yes_no: list[str]
) -> None:
    again = "Score those items again."
    failed = Question("Score those items again, or say what they are.", FAILED_CALLS)
    words = cells.find([CellKind.WORD], scored)
    cells.refuse(words, lambda times: f"a yes or no in place of {count(times, 'score')}", again)
    cells.refuse(cells.find([CellKind.INFINITE]), lambda times: count(times, "infinite score"), again)
    texts = cells.find([CellKind.TEXT])
    source = cells.side.input.options.source
    has_values = cells.has(CellKind.NUMBER) or cells.has(CellKind.YES)
    if not (has_values and cells.side.input.options.failures_are_missed):
        fix = failed if has_values else ask_about_words(texts, source, has_yes=False, has_no=cells.has(CellKind.NO))
        cells.refuse(texts, lambda times: f"text in place of {count(times, 'score')}", fix)
        cells.refuse(cells.find([CellKind.BLANK], scored), lambda times: count(times, "blank or NaN score"), failed)
        if cells.has(CellKind.NO):
            cells.refuse(cells.find([CellKind.BLANK], yes_no), _blanks_beside_noes, failed)
    if (ambiguity := cells.null_lists_beside_noes(positions)) and not cells.side.input.options.failures_are_missed:
        cells.problems.append(Question(f"{ambiguity} {failed.cause}", FAILED_CALLS))
    bare = cells.cell_stats.bare_names
    if bare and any(name is None for name, _ in cells.cell_stats.cells):
        cells.problems.append(f"{bare.file} has {count(bare.count, 'list')} without scores ({bare.examples}). {again}")


def _is_rival(cells: _LabelCells, name: str, position: int) -> bool:
    """Labels that are not audited still compete with the none label, unless the column holds no such scores."""
    if position == NONE or not cells.side.is_dense:
        return True
    is_like_the_others = cells.has(CellKind.OUTSIDE) and cells.has(CellKind.FRACTION, name) == cells.has(
        CellKind.FRACTION
    )
    is_odd = cells.has(CellKind.OUTSIDE, name) and not is_like_the_others
    return not is_odd and not cells.has(CellKind.TEXT, name) and not cells.has(CellKind.WORD, name)


def _mask(labels: LabelSet, positions: dict[str, int]) -> Mask:
    mask = np.zeros(len(labels.names), bool)
    mask[[at for at in positions.values() if at >= 0]] = True
    return mask
