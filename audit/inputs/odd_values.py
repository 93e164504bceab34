"""What cells could mean that are neither yes nor no, or that are scores on another scale."""

from collections.abc import Mapping
from itertools import permutations

from audit.common.questions import Keys, Question
from audit.common.wording import listing, quote, quoted
from audit.config.schema import SourceSection, TruthSection
from audit.inputs.cell_stats import EXAMPLES, Occurrences

_MEANINGS = {"words.yes": "yes", "words.no": "no", "unknown": "not reviewed"}
_NEARLY_ONE = 1.01


def ask_about_words(found: Mapping[str, Occurrences], source: SourceSection, has_yes: bool, has_no: bool) -> Question:
    """The ways to share the odd values of some labels out among yes, no and not reviewed."""
    section = "truth" if isinstance(source, TruthSection) else "predictions"
    values = sorted({value.strip().removesuffix(".0").lower() for seen in found.values() for value in seen.values})
    keys = [key for key in ("words.no", "unknown", "words.yes") if section == "truth" or key != "unknown"]
    if len(values) > EXAMPLES or any(value.replace(".", "", 1).isdigit() and "." in value for value in values):
        return Question(
            f"Correct that, or list what means yes, no and not reviewed in [{section}] words and [truth] unknown. "
            "If it is no label, leave it out of `labels`."
        )
    shares = [dict(zip(own, ([value] for value in values), strict=True)) for own in permutations(keys, len(values))]
    if has_yes and values[1:]:
        shares = [{key: values} for key in keys[:-1]] + ([] if has_no else shares)
    shares = [share for share in shares if has_yes or "words.yes" in share]
    if has_no and values == ["-1"] and section == "truth":
        shares[-1] = {"words.no": values, "unknown": ["0"]}
    readings: dict[str, Keys] = {
        listing([f"{quoted(own)} {'mean' if own[1:] else 'means'} {_MEANINGS[key]}" for key, own in share.items()]): {
            f"{section}.{key}": own for key, own in share.items()
        }
        for share in shares
    }
    return Question("Correct that, or say what is meant.", readings)


def ask_about_scale(found: Mapping[str, Occurrences], has_negatives: bool, others: list[str]) -> Question:
    """The cut-offs that could suit the scores `found` outside 0 to 1. `others` are the columns within that."""
    examples = [value for seen in found.values() for value in seen.values]
    highest = max((float(value) for value in examples if value.replace(".", "", 1).isdigit()), default=100)
    cutoffs = {"they run from 0 to 10": 5.0} if highest <= 10 else {}
    cutoffs |= {"they are percentages": 50.0}
    if has_negatives or highest < _NEARLY_ONE:
        cutoffs = {"they are logits": 0.0} if has_negatives else {"that is rounding": 0.5}
    readings: dict[str, Keys] = {meaning: {"decision.cutoff": cutoff} for meaning, cutoff in cutoffs.items()}
    is_some = bool(others) and highest >= _NEARLY_ONE
    if is_some:
        no_label = f"{quote(next(iter(found)))} is no label" if len(found) == 1 else "those are no labels"
        readings = {no_label: {"labels": others}} | readings
    is_evident = len(readings) == 1 and (has_negatives or highest <= 100)
    return Question("The cut-off of 0.5 may not suit them.", readings, is_evident=is_evident)
