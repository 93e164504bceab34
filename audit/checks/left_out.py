"""Predictions that list only what the model tagged hide its misses from any sample that is drawn from them."""

from audit.checks.flaws import Flaw
from audit.common.wording import count
from audit.dataset.join_stats import JoinStats, JoinTopic
from audit.dataset.load import Dataset


def left_out_flaw(dataset: Dataset, join_stats: JoinStats, tagged_items: int) -> Flaw | None:
    """The flaw of predictions that seem to lack the items for which the model found no label."""
    model = dataset.spec.model
    names = dataset.shards.names
    scored = join_stats["predictions", JoinTopic.ITEMS].count
    has_uneven_rows = model.layout.has_row_per_label and dataset.prediction_rows % max(1, scored)
    if model.layout.is_dense or dataset.config.truth.is_vouched_for or not (tagged_items == scored or has_uneven_rows):
        return None
    if "items" in names:
        lacking = join_stats["items", JoinTopic.ITEMS].count - join_stats.shared("items")
        sign = f"lacks {count(lacking, 'item')} of {names['items']}" if lacking > 0 else None
    else:
        is_cut = has_uneven_rows or (model.layout.has_row_per_label and not model.has_scores)
        sign = "has rows for only some labels of each item" if is_cut else None
    if sign is None:
        return None
    return Flaw(
        code="untagged-items-left-out",
        doubt="the predictions may leave out the items that got no tag",
        evidence=f"{names['predictions']} {sign}. If it leaves out the items that got no tag, a sample of it cannot "
        "find the model's misses among those, and recall reads too high.",
        remedy="Give every item of the corpus a row, if need be with an empty list or a score of 0. If these are all "
        "the items that you mean to tag, set [truth] random_sample = true.",
        metrics=("recall", "f1"),
    )
