"""How a model's own labels give the parents above them."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from audit.common.wording import quoted
from audit.inputs.cell_stats import CellKind
from audit.inputs.labels import LabelSet, ParsedInput
from audit.inputs.semantics import Lineage, PredictionSemantics

_ABOVE_ANY_SCORE = 1e9


def with_lineage(own: PredictionSemantics, side: ParsedInput, labels: LabelSet) -> PredictionSemantics:
    """Narrows what was settled for all labels that are read to the audited ones, whose parents follow from those."""
    if not labels.tree:
        return own
    audited = slice(len(labels.names))
    has_label = own.has_label.copy()
    for parent, children in labels.tree.children.items():
        has_label[parent] |= has_label[children].any()
    unnamed = [at for at in labels.tree.children if at < audited.stop and not own.has_label[at]]
    is_yes_no = own.is_yes_no.copy()
    is_yes_no[unnamed] = True
    is_share = not any(kind is CellKind.OUTSIDE for _, kind in side.cell_stats.cells)
    ceilings = np.where(is_yes_no | is_share, 1, _ABOVE_ANY_SCORE).astype(own.dtype)
    has_scores = not own.is_yes_no[own.has_label].all()
    return replace(
        own,
        has_label=has_label[audited],
        is_yes_no=is_yes_no[audited],
        is_double=own.is_double[audited],
        cutoffs=own.cutoffs[audited],
        lineage=Lineage(own.lowest_flagged()[audited.stop :], ceilings[audited], unnamed, has_scores),
    )


def lineage_problems(own: PredictionSemantics, labels: LabelSet, cutoffs: Container[int], is_auto: bool) -> list[str]:
    """Cut-offs that would have no effect, and those that nothing could choose."""
    names = labels.with_finer.names
    problems = []
    if idle := [names[at] for at in labels.tree.children if at in cutoffs and not own.has_label[at]]:
        problems.append(
            f"[decision] cutoffs names {quoted(idle)}, which the model does not score: a parent is given where a label "
            "under it is. Set the cut-offs of those instead."
        )
    scored = np.flatnonzero(own.has_label & ~own.is_yes_no)
    if is_auto and (blind := [names[at] for at in scored[scored >= len(labels.names)] if at not in cutoffs]):
        problems.append(
            f'cutoff = "auto" cannot choose for {quoted(blind)}, which only count towards a parent. '
            "Give them their own in [decision] cutoffs, or set `cutoff` to a number."
        )
    return problems
