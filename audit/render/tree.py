"""Labels in the order of their tree."""

from collections.abc import Sequence

from audit.model.report import LabelFigures


def as_tree(worst_first: Sequence[LabelFigures]) -> list[tuple[LabelFigures, int]]:
    """Each label once, with its depth, below a parent that is among them. The worst family comes first."""
    parents = {child: label for label in reversed(worst_first) for child in label.children}
    if not parents:
        return [(label, 0) for label in worst_first]
    places: dict[str, int] = {}  # of the worst label at or under each
    paths = {}
    for at, label in enumerate(worst_first):
        path = [label.label]
        while path[-1] in parents:
            path.append(parents[path[-1]].label)
        paths[label.label] = [places.setdefault(name, at) for name in reversed(path)]
    return [(label, len(paths[label.label]) - 1) for label in sorted(worst_first, key=lambda each: paths[each.label])]
