"""What matching the inputs by id revealed, and what to tell the user about it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from audit.common.questions import Question
from audit.common.wording import count, quoted
from audit.config.schema import Config
from audit.inputs.cell_stats import Occurrences
from audit.inputs.semantics import absent_pairs_problem
from audit.model.report import Notice, Notices
from audit.model.terms import Role

_CAUSES = (
    (r"[0-9.,]+[eE]\+?[0-9]+", "A spreadsheet seems to have rounded long ids. Keep that column as text."),
    (r"-?[0-9]+\.0+", "One side seems to have saved its ids as floats."),
    (r"0[0-9]+", "One side seems to have lost its leading zeros. Keep that column as text."),
    (r".*\.[A-Za-z]{2,4}", "Only one side's ids have a file ending."),
    (r"[0-9]+", "One side's ids are bare numbers: they may be row numbers, or lack a prefix."),
    (r"[^A-Z]*[a-z][^A-Z]*", "They seem to differ in letter case, which counts in ids."),
)
_UNSCORED_READINGS = {
    "the model gave them no tag, or failed on them": {"truth.unscored": "missed"},
    "they are no part of the corpus": {"truth.unscored": "skip"},
}
_UNNAMED_CURATORS = " If they are different curators' answers, name the column that says whose as [truth] curator."
_SAME_CURATOR = (
    " These rows are one curator's, so look for a copy of their sheet, or for rows that were handed to them."
)


class JoinTopic(Enum):
    """What can be noted about an input's items when it is matched to the predictions."""

    ITEMS = auto()
    REPEATED = auto()
    CONFLICTING = auto()
    DESCRIBED_TWICE = auto()  # its curators' rows differ in a weight, a slice or a group
    UNSCORED = auto()  # in this input, and not in the predictions
    LACKING = auto()  # in the predictions, and not in this input
    UNFINISHED = auto()
    DELETED = auto()  # unfinished, as a row that the design asks for is gone
    OTHER_WEIGHT = auto()
    ABSENT_PAIRS = auto()
    UNKNOWN_CORRECTION = auto()
    UNSAMPLED_CORRECTION = auto()


@dataclass
class JoinStats:
    """The occurrences of each topic in each input, and how many corrections there were."""

    seen: dict[tuple[Role, JoinTopic], Occurrences] = field(default_factory=dict)
    corrected: Counter[str] = field(default_factory=Counter)
    curators: Counter[tuple[str, str]] = field(default_factory=Counter)  # see `count_by_curator`

    def __getitem__(self, key: tuple[Role, JoinTopic]) -> Occurrences:
        return self.seen.get(key, Occurrences())

    def note(self, role: Role, topic: JoinTopic, seen: Occurrences) -> None:
        """Adds occurrences."""
        self.seen[role, topic] = self[role, topic] + seen

    @classmethod
    def merge(cls, parts: Iterable["JoinStats"]) -> "JoinStats":
        """The sum of the statistics of several shards or batches."""
        whole = cls()
        for part in parts:
            whole.corrected += part.corrected
            whole.curators += part.curators
            for (role, topic), seen in part.seen.items():
                whole.note(role, topic, seen)
        return whole

    def shared(self, role: Role) -> int:
        """How many of an input's items the predictions have too."""
        return self[role, JoinTopic.ITEMS].count - self[role, JoinTopic.UNSCORED].count

    def problems(self, config: Config, names: Mapping[Role, str]) -> list[str]:
        """What was found that must stop the audit. `names` are the inputs' names for messages."""
        of_curators = _SAME_CURATOR if any(curator for curator, _ in self.curators) else _UNNAMED_CURATORS
        problems = [
            f"{name} has {count(seen.count, 'id')} more than once, with different values ({seen.examples}). "
            "Keep one row for each, or name every column of the key in `id`." + of_curators * (role == "truth")
            for role, name in names.items()
            if (seen := self[role, JoinTopic.CONFLICTING])
        ]
        if odd := self["truth", JoinTopic.DESCRIBED_TWICE]:
            problems.append(
                f"In {names['truth']}, the curators' rows of {count(odd.count, 'item')} differ in a weight, a slice or "
                f"a group ({odd.examples}). Give all rows of an item the same."
            )
        if "truth" in names and not self["truth", JoinTopic.ITEMS]:
            problems.append(f"No row of {names['truth']} is marked as reviewed. Put yes in that column as you go.")
        problems += [
            f"{name} and {names['predictions']} have no id in common. {self._mismatch(role, names)}"
            for role, name in names.items()
            if role not in ("predictions", "design") and self[role, JoinTopic.ITEMS] and not self.shared(role)
        ]
        unscored = self["truth", JoinTopic.UNSCORED]
        if unscored and self.shared("truth") and config.truth.unscored == "error":
            lacking = (
                f"{count(unscored.count, 'reviewed item')} that {names['predictions']} lacks ({unscored.examples})"
            )
            mismatch = f" {self._mismatch('truth', names)}" if self._few_match("truth") else ""
            cause = f"{names['truth']} has {lacking}.{mismatch} Score them, or say what they are."
            problems.append(Question(cause, _UNSCORED_READINGS))
        if reweighted := self["design", JoinTopic.OTHER_WEIGHT]:
            problems.append(
                f"{names['truth']} has other weights than {names['design']} in {count(reweighted.count, 'row')} "
                f"({reweighted.examples}). Restore them with `sample --extend`, or move the design away if it is "
                "another sample's."
            )
        if items := self["truth", JoinTopic.ABSENT_PAIRS]:
            problems.append(absent_pairs_problem(names["truth"], items))
        if unknown := self["truth", JoinTopic.UNKNOWN_CORRECTION]:
            problems.append(
                f"{unknown.file} corrects {count(unknown.count, 'item')} that no input has ({unknown.examples}). "
                "Check whether a spreadsheet changed the ids, or delete those rows."
            )
        if unsampled := self["truth", JoinTopic.UNSAMPLED_CORRECTION]:
            problems.append(
                f"{unsampled.file} corrects {count(unsampled.count, 'item')} outside the weighted sample's reviewed "
                f"rows ({unsampled.examples}). They have no weight, so move those rows to [publish] answers, where "
                "they still mend the published tags."
            )
        return problems

    def notices(self, config: Config, names: Mapping[Role, str]) -> list[Notice]:
        """What was found that deserves a warning."""
        notices = Notices()
        if unscored := self["truth", JoinTopic.UNSCORED]:
            fate = "Their labels count as missed." if config.truth.unscored == "missed" else "They are left out."
            items = count(unscored.count, "reviewed item")
            notices.add("unscored", f"The predictions lack {items} ({unscored.examples}). {fate}")
        return notices + self.few_matches(names, ["truth", "baseline", "items"])

    def few_matches(self, names: Mapping[Role, str], roles: Iterable[Role]) -> list[Notice]:
        """A warning for each of these inputs that shares few ids with the predictions."""
        notices = Notices()
        for role in roles:
            if role in names and self._few_match(role):
                shared = count(self.shared(role), "id")
                notices.add("few-ids-match", f"Only {shared} of {names[role]} matched. {self._mismatch(role, names)}")
        return notices

    def _few_match(self, role: Role) -> bool:
        return 2 * self.shared(role) < min(
            self[role, JoinTopic.ITEMS].count, self["predictions", JoinTopic.ITEMS].count
        )

    def _mismatch(self, role: Role, names: Mapping[Role, str]) -> str:
        theirs = self[role, JoinTopic.UNSCORED].ids
        ours = self[role, JoinTopic.LACKING].ids
        causes = (
            cause
            for shape, cause in _CAUSES
            if any(re.fullmatch(shape, each) for each in theirs) != any(re.fullmatch(shape, each) for each in ours)
        )
        cause = next(causes, "They may be about different items, or `id` may name the wrong column.")
        return f"{names[role]} has ids like {quoted(theirs)}; {names['predictions']} has {quoted(ours)}. {cause}"
