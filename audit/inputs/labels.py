"""Which labels are audited, and what each input calls them."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from audit.common import limits
from audit.common.errors import Problems
from audit.common.names import Aliases, Names, fold, tidy
from audit.common.wording import quote, quoted, suggestion
from audit.config.schema import Config
from audit.inputs.cell_stats import CellKind, CellStats
from audit.inputs.chunks import too_many_labels
from audit.inputs.sources import Input
from audit.inputs.tree import LabelTree

NONE, LEFT_OUT, UNSURE = -1, -2, -3  # in place of a label's position
Value = TypeVar("Value")

_GARBLED = re.compile("\ufffd|[\xc2-\xf4][\x80-\xbf\u0152-\u2122]")  # the latter is UTF-8 that was read as Windows-1252
_TRUTH_VALUES = (CellKind.YES, CellKind.NO, CellKind.UNKNOWN)
_NOT_TRUTH_VALUES = (CellKind.NUMBER, CellKind.INFINITE, CellKind.TEXT)


@dataclass(frozen=True)
class ParsedInput:
    """An input with the statistics of all its cells."""

    input: Input
    cell_stats: CellStats
    respelled: Mapping[str, list[str]] = field(default_factory=dict)  # names in its lists that stand for others

    @property
    def is_dense(self) -> bool:
        return self.input.layout.is_dense

    @cached_property
    def names(self) -> list[str]:
        """Every name that may be a label. Of several spellings in a list, the commonest comes first."""
        if self.is_dense:
            return list(self.input.options.slots)
        times: Counter[str] = Counter()
        for written, number in self.cell_stats.names.items():
            times.update(dict.fromkeys(self.respelled.get(written, [written]), number))
        names = [name for name in times if tidy(name) and name not in self.cell_stats.unsure_names]
        return sorted(names, key=lambda name: (fold(name), -times[name], name))

    def total(self, name: str, *kinds: CellKind) -> int:
        """How many of a label's cells are of these kinds."""
        return sum(self.cell_stats.seen(name, kind).count for kind in kinds)

    @cached_property
    def likely_labels(self) -> dict[str, None]:
        """The `names` whose columns mostly hold what a label's would, in order. A name in a list always is one."""
        fitting = (*_TRUTH_VALUES, CellKind.NUMBER, CellKind.INFINITE)
        odd = (CellKind.TEXT,)
        usual, unusual = (_TRUTH_VALUES, _NOT_TRUTH_VALUES) if self.input.role == "truth" else (fitting, odd)
        names = self.names
        if self.is_dense:
            names = [name for name in names if self.total(name, *usual) >= max(1, self.total(name, *unusual))]
        return dict.fromkeys(names)


@dataclass(frozen=True)
class LabelSet:
    """The labels that are audited, the none label, and those that `labels` leaves out."""

    names: list[str]
    none_label: str | None
    left_out: list[str]
    aliases: Aliases
    finer: list[str] = field(default_factory=list)  # not audited, but under a parent that is; their positions follow
    tree: LabelTree = field(default_factory=LabelTree)
    implied: int = 0  # the last so many names are parents that no input names, and whose children are audited

    @property
    def averaged(self) -> int:
        """How many of the labels, from the first, count in micro and macro."""
        return len(self.names) - self.implied

    @cached_property
    def with_finer(self) -> "LabelSet":
        """All labels whose cells are read."""
        left_out = [name for name in self.left_out if name not in self.finer]
        return LabelSet(self.names + self.finer, self.none_label, left_out, self.aliases) if self.finer else self

    @property
    def asked(self) -> list[str]:
        """The labels that curators tick."""
        return self.names[: self.averaged]

    def lacking_among(self, present: Container[str]) -> dict[str, list[str]]:
        """For each label: the columns that an input with these still needs. Its children can stand in for a parent."""
        names = self.with_finer.names
        sources = self.tree.sources(lambda at: names[at] in present)
        return {
            label: [names[each] for each in sorted(sources.get(at, [at])) if names[each] not in present]
            for at, label in enumerate(self.names)
        }

    def position_of(self, name: str) -> int | None:
        """That of the label which goes by a name, or once did."""
        return self._known.find(self.aliases[name])

    @cached_property
    def _known(self) -> Names:
        return Names(self.names)

    def positions_in(self, side: ParsedInput, problems: Problems) -> dict[str, int]:
        """Maps each of an input's names to its label's position, NONE or LEFT_OUT. Other columns are omitted."""
        own = Names([*self.names, *([self.none_label] if self.none_label else [])])
        position = {name: at if at < len(self.names) else NONE for at, name in enumerate(own.names)}
        if side.is_dense:
            pairs = own.pair_with(Names(side.names))
        else:
            pairs = {name: own.names[at] for name in side.names if (at := own.find(name)) is not None}
            unclear = [name for name in side.names if name not in pairs and name in own]
            if unclear:
                problems.append(
                    f"{side.input.name} names {quoted(unclear)}, which could be any of several labels that differ "
                    "only in letter case or spaces. Spell it exactly as the label is spelled."
                )
        return {
            name: position[pairs[name]] if name in pairs else LEFT_OUT
            for name in side.names
            if name in pairs or name in side.likely_labels
        }

    def keyed(self, table: Mapping[str, Value], place: str, problems: Problems) -> dict[int, Value]:
        """A table of the config whose keys are labels, keyed by their positions instead."""
        by_position = {}
        for name, value in table.items():
            at = self.position_of(name)
            if at is None:
                is_left_out = name in Names(self.left_out)
                fix = "Add it to `labels`, or drop it here." if is_left_out else hint_at_label(name, self.names)
                problems.append(f"{place} names {quote(name)}, which is not a label of this audit. {fix}")
            elif at in by_position:
                problems.append(f"{place} names the label {quote(self.names[at])} twice. Keep one.")
            else:
                by_position[at] = value
        return by_position


def hint_at_label(name: str, labels: list[str]) -> str:
    """What to do about a name that is no label."""
    return f"{suggestion(name, labels)} If the label was renamed, list its old name under [aliases]."


def choose_labels(config: Config, sides: list[ParsedInput], problems: Problems) -> LabelSet:
    """The labels to audit. `sides` are the predictions and, if there is one, the truth."""
    found = _every_label(sides)
    aliases = Aliases(config.aliases)
    none_label = config.decision.none_label and aliases[config.decision.none_label]
    if none_label:
        found = [name for name in found if fold(name) != fold(none_label)]
    if len(found) > limits.LABELS:
        raise too_many_labels(sides[0].input.name if len(sides[0].names) > limits.LABELS else sides[-1].input.name)
    if config.labels is None:
        labels = LabelSet(found, none_label, [], aliases)
    else:
        names = [name for name in config.labels if fold(name) != fold(none_label or "")]
        listed = Names(names).pair_with(Names(found))
        labels = LabelSet(names, none_label, [name for name in found if name not in listed], aliases)
    if not labels.names:
        problems.append(
            f"No labels were found in {sides[0].input.name}. If a column lists each item's labels, name it as "
            "[predictions] tags; if each row holds one label, name that column as [predictions] label."
        )
    for side in sides:
        problems += _garbled(side)
        problems += side.input.layout.name_problems(side.input.name, side.input.options, side.names, labels.names)
    return labels


def _every_label(sides: list[ParsedInput]) -> list[str]:
    """In the order of the wide files' columns, then of the alphabet, and spelled as the predictions do."""
    found = Names()
    for side in (side for side in sides if side.is_dense):
        columns = list(side.likely_labels)
        known = found.pair_with(Names(columns))
        for name in columns:
            if name not in known:
                found.add(name)
    columns_found = len(found.names)
    spellings: dict[int | None, str] = {}
    for side in (side for side in sides if not side.is_dense):
        for name in side.names:
            if name not in found:
                found.add(name)
            if side is sides[0]:
                spellings.setdefault(found.find(name), name)
    names = [spellings.get(at, name) for at, name in enumerate(found.names)]
    names = [tidy(name) if found.count_alike(name) == 1 else name for name in names]
    return names[:columns_found] + sorted(names[columns_found:], key=fold)


def _garbled(side: ParsedInput) -> list[str]:
    """A name that was decoded wrongly would pass for a label of its own."""
    names = list(filter(_GARBLED.search, side.likely_labels))
    if not names or not side.input.opened.notices:
        return []
    return [
        f"{side.input.name} has the garbled label {quote(names[0])}. Name the encoding that its labels are in as "
        f'[{side.input.options.section}] encoding, such as "utf-8" or "cp1251".'
    ]


def missing_from_some_files(wide: Input, columns: list[str]) -> list[str]:
    """A problem if some file of a dense input lacks one of these label columns."""
    for chunk in wide.chunks:
        absent = [name for name in columns if name not in chunk.columns.labels]
        if absent:
            return [
                f"{chunk.table.name} lacks {quoted(absent)}, which other files of {wide.name} have. Give every file "
                "the same label columns; or list the shared ones in `labels`, or a renamed one under [aliases]."
            ]
    return []
