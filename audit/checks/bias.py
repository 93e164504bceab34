"""What shows that the reviewed items are not a random sample of the corpus."""

import numpy as np

from audit.common.arrays import Floats
from audit.common.wording import percent, quote, quoted
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.measure.coverage import ALL_ITEMS
from audit.measure.measurement import Measurement
from audit.measure.tally import Tally, TruthCounts
from audit.stats.bias import (
    BANDS,
    BIASED_BELOW,
    BandSums,
    chance_of_fair_bands,
    chance_of_fair_sample,
    chance_of_fair_weights,
    chance_of_so_little_doubt,
    is_skewed_across_groups,
    labels_reviewed_where_flagged,
)
from audit.stats.rates import RateTable


def evidence_of_bias(dataset: Dataset, measurement: Measurement) -> str | None:
    """The first sign of bias, in words."""
    tally = measurement.tally
    names = dataset.spec.labels.names
    if _is_drawn_evenly(dataset, tally):
        for counts in filter(None, (tally.counts, tally.uncorrected)):
            if evidence := _by_tagged_items(tally, counts) or _by_unknown_cells(tally, counts, names):
                return evidence
    elif tally.join_stats["truth", JoinTopic.UNFINISHED]:
        return None  # its weights do not hold yet
    return _by_bands(dataset, measurement) or _by_doubts(dataset, tally)


def _is_drawn_evenly(dataset: Dataset, tally: Tally) -> bool:
    """A design that has drawn nearly every item has nearly even weights, but left out only untagged ones."""
    return tally.is_evenly_weighted and not dataset.has_design


def _by_tagged_items(tally: Tally, counts: TruthCounts) -> str | None:
    scored = tally.coverage.scored.total
    reviewed = counts.sample["reviewed"]
    flagged = counts.sample["flagged"]
    if (
        not 0 < reviewed < scored
        or chance_of_fair_sample(scored, tally.flagged_items, reviewed, flagged) >= BIASED_BELOW
    ):
        return None
    share = tally.flagged_items / scored
    counted = counts.whole
    if counted.group_size > 1:
        n = counted.items["n"].to_numpy()
        if not is_skewed_across_groups(
            counted.per_group(n), counted.per_group(n * counted.items["flagged"].to_numpy()), share
        ):
            return None
    return f"the model tags {percent(flagged / reviewed)} of the reviewed items, but {percent(share)} of the corpus"


def _by_unknown_cells(tally: Tally, counts: TruthCounts, names: list[str]) -> str | None:
    whole = RateTable(counts.whole, len(names))
    scored = tally.coverage.scored.total
    labels = labels_reviewed_where_flagged(whole.confusions["label"], tally.tags[0], scored, whole.audited)
    if not labels:
        return None
    return f"the truth answers for {quoted(names[at] for at in labels)} mostly where the model gave the tag"


def _by_bands(dataset: Dataset, measurement: Measurement) -> str | None:
    tally = measurement.tally
    labels = np.flatnonzero(tally.tags[0]).tolist()
    if not (tally.is_partial and labels):
        return None
    bands = BandSums(*np.stack([_bands_of(measurement, label) for label in labels], axis=1))
    group_size = tally.counts.whole.group_size
    if _is_drawn_evenly(dataset, tally):
        chances = chance_of_fair_bands(bands.corpus, bands.reviewed, group_size)
    else:
        chances = chance_of_fair_weights(bands, dataset.has_design, group_size)
    if not (chances * np.count_nonzero(~np.isnan(chances)) < BIASED_BELOW).any():
        return None
    worst = int(np.nanargmin(chances))
    label = quote(dataset.spec.labels.names[labels[worst]])
    if _is_drawn_evenly(dataset, tally):
        kind, found, expected = _oddest_band(bands.corpus[worst], bands.reviewed[worst], label)
        fair = f"where a fair one would have about {expected:,.0f}"
        return f"it has {found:,.0f} of the items that the model is {kind}, {fair}"
    corpus = bands.corpus[worst]
    weights = bands.weights[worst]
    kind, found, expected = _oddest_band(corpus, weights * corpus.sum() / weights.sum(), label)
    return f"it stands for about {found:,.0f} items that the model is {kind}, where the corpus has {expected:,.0f}"


def _by_doubts(dataset: Dataset, tally: Tally) -> str | None:
    """Taking all labels together shows what is too slight in any one label's bands."""
    sums = tally.doubts
    group_size = tally.counts.whole.group_size
    if not tally.is_partial or chance_of_so_little_doubt(sums, dataset.has_design, group_size) >= BIASED_BELOW:
        return None
    ratio = sums.weights[1] / sums.weights[0] * sums.corpus[0] / sums.corpus[1]
    return f"the model is in doubt only {percent(ratio)} as often on the reviewed items as in the corpus"


def _oddest_band(corpus: Floats, sample: Floats, label: str) -> tuple[str, float, float]:
    """Of the first band that has items, the last, and all between: which differs most, its sum, and a fair one."""
    corpus, sample = corpus[corpus > 0], sample[corpus > 0]
    kinds = {
        f"surest to tag {label}": slice(1),
        f"less sure about for {label}": slice(1, -1),
        f"surest not to tag {label}": slice(-1, None),
    }
    fair = corpus * sample.sum() / corpus.sum()
    bands = [(kind, sample[part].sum(), fair[part].sum()) for kind, part in kinds.items()]
    return max(bands, key=lambda band: abs(band[1] - band[2]) / np.sqrt(band[2] + 1))


def _bands_of(measurement: Measurement, label: int) -> Floats:
    """Yes/no predictions have two bands: the first and the last."""
    analysis = measurement.analyses.get(label)
    if analysis and analysis.bands:
        return np.array(analysis.bands)
    tagged, everything = np.array([sums[[label, ALL_ITEMS]] for sums in measurement.tally.band_sums]).T
    bands = np.zeros((len(tagged), BANDS))
    bands[:, 0] = tagged
    bands[:, -1] = everything - tagged
    return bands
