"""The words that every layer shares, and the order of severity."""

from collections.abc import Iterable
from typing import Literal, TypeVar

Metric = Literal["precision", "recall", "f1"]
Scope = Literal["label", "micro", "macro", "any"]
Goal = Literal["safe", "precision", "recall", "f1", "cost"]
Status = Literal["pass", "fail", "inconclusive"]
Verdict = Literal["pass", "fail", "inconclusive", "error"]
ReviewDecision = Literal["accepted", "rejected"]
Role = Literal["predictions", "truth", "items", "baseline", "design"]
Obstacle = Literal["minimum", "evidence", "slice", "baseline", "tuning", "truth", "corrections"]  # to a pass
PricePair = tuple[float, float]  # of a miss and of a false alarm
VerdictT = TypeVar("VerdictT", bound=Verdict)

METRICS: tuple[Metric, ...] = ("precision", "recall", "f1")
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}
WEIGHT_COLUMN = "sample_weight"  # of a sample's sheet, and by default of any truth
REVIEWED_COLUMN = "reviewed"  # likewise
CURATOR_COLUMN = "reviewed_by"  # likewise, and of corrections
ANSWER_COLUMN = "label_applies"  # of corrections
NOTE_COLUMN = "note"
ASKED_COLUMN = "asked"
ROUND_COLUMN = "round"  # of the design of a folder of sheets, once that has been extended
WITHDRAWN = "withdrawn"  # the answer that takes an earlier one back
PUBLISHED_SUFFIXES = (".parquet", ".csv", ".jsonl", ".ndjson")
LEDGER_SUFFIX = ".ledger.jsonl"
SHEET_SUFFIXES = (".csv", ".xlsx")

_GRAVEST_FIRST = ("error", "fail", "inconclusive", "pass", None)


def severity_rank(verdict: Verdict | None) -> int:
    """A sort key that puts the gravest verdict or status first, and what was not checked last."""
    return _GRAVEST_FIRST.index(verdict)


def gravest(verdicts: Iterable[VerdictT]) -> VerdictT | None:
    """The gravest of some verdicts or statuses, or None if there are none."""
    return min(set(verdicts), key=severity_rank, default=None)
