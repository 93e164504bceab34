"""What shows that the reviewed items are not a random sample of the corpus."""

import numpy as np

from audit.common.arrays import Ints
from audit.common.wording import percent, quote, quoted
from audit.dataset.load import Dataset
from audit.measure.measurement import Measurement
from audit.measure.tally import Tally, TruthCounts
from audit.stats.bias import (
    BANDS,
    BIASED_BELOW,
    chance_of_fair_bands,
    chance_of_fair_sample,
    is_skewed_across_groups,
    labels_reviewed_where_flagged,
)
from audit.stats.rates import RateTable


def evidence_of_bias(dataset: Dataset, measurement: Measurement, counts: TruthCounts) -> str | None:
    """The first sign of bias, in words. Weights that differ much stand for a design, which cannot be tested."""
    tally, names = measurement.tally, dataset.spec.labels.names
    if not tally.is_evenly_weighted:
        return _by_bands(dataset, measurement)
    return _by_tagged_items(tally, counts) or _by_unknown_cells(tally, counts, names) or _by_bands(dataset, measurement)


def _by_tagged_items(tally: Tally, counts: TruthCounts) -> str | None:
    scored, reviewed, flagged = tally.coverage.scored.total, counts.sample["reviewed"], counts.sample["flagged"]
    if (
        not 0 < reviewed < scored
        or chance_of_fair_sample(scored, tally.flagged_items, reviewed, flagged) >= BIASED_BELOW
    ):
        return None
    share, counted = tally.flagged_items / scored, counts.whole
    if counted.group_size > 1:
        n = counted.items["n"].to_numpy()
        if not is_skewed_across_groups(
            counted.per_group(n), counted.per_group(n * counted.items["flagged"].to_numpy()), share
        ):
            return None
    return f"the model tags {percent(flagged / reviewed)} of the reviewed items, but {percent(share)} of the corpus"


def _by_unknown_cells(tally: Tally, counts: TruthCounts, names: list[str]) -> str | None:
    whole, scored = RateTable(counts.whole, len(names)), tally.coverage.scored.total
    labels = labels_reviewed_where_flagged(whole.confusions["label"], tally.tags[0], scored, whole.audited)
    if not labels:
        return None
    return f"the truth answers for {quoted(names[at] for at in labels)} mostly where the model gave the tag"


def _by_bands(dataset: Dataset, measurement: Measurement) -> str | None:
    tally = measurement.tally
    scored, reviewed = tally.coverage.scored.total, tally.coverage.reviewed.total
    labels = np.flatnonzero(tally.tags[0]).tolist()
    if not (tally.can_test_bands and labels):
        return None
    corpus, sample = np.stack([_bands_of(measurement, label) for label in labels], axis=1)
    # Weights that differ a little can shift the bands a little, and that much is allowed for.
    leeway = 1 + 4 * reviewed * tally.weight_spread**2 / (1 - reviewed / scored)
    chances = chance_of_fair_bands(corpus, sample, tally.counts.whole.group_size * leeway)
    if not (chances * np.count_nonzero(~np.isnan(chances)) < BIASED_BELOW).any():
        return None
    worst = int(np.nanargmin(chances))
    return _bands_in_words(corpus[worst], sample[worst], quote(dataset.spec.labels.names[labels[worst]]))


def _bands_in_words(corpus: Ints, sample: Ints, label: str) -> str:
    """Tells of whichever differs most: the first band that has items, the last, or all between."""
    corpus, sample = corpus[corpus > 0], sample[corpus > 0]
    kinds = {
        f"surest to tag {label}": slice(1),
        f"less sure about for {label}": slice(1, -1),
        f"surest not to tag {label}": slice(-1, None),
    }
    counts = {
        kind: (corpus[bands].sum() * sample.sum() / corpus.sum(), sample[bands].sum()) for kind, bands in kinds.items()
    }
    kind, (expected, found) = max(
        counts.items(), key=lambda pair: abs(pair[1][1] - pair[1][0]) / np.sqrt(pair[1][0] + 1)
    )
    return f"it has {found:,} of the items that the model is {kind}, where a fair one would have about {expected:,.0f}"


def _bands_of(measurement: Measurement, label: int) -> Ints:
    """Yes/no predictions have two bands: the first and the last."""
    analysis, tally = measurement.analyses.get(label), measurement.tally
    if analysis and analysis.bands is not None:
        return analysis.bands
    bands = np.zeros((2, BANDS), np.int64)
    bands[:, 0] = tally.tags[[0, 3], label]
    bands[:, -1] = np.array([tally.coverage.scored.total, tally.coverage.reviewed.total]) - bands[:, 0]
    return bands
