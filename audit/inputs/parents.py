"""[parents]: which parents are audited, and which finer labels only count towards them."""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from audit.common.errors import AuditError, Problems
from audit.common.names import Names
from audit.common.wording import quote, suggestion
from audit.config.schema import Config
from audit.inputs.labels import LabelSet, ParsedInput
from audit.inputs.tree import LabelTree


def with_parents(flat: LabelSet, config: Config, sides: Sequence[ParsedInput]) -> LabelSet:
    """The labels with their tree. `sides` are the predictions and, if there is one, the truth."""
    if not config.parents:
        return flat
    known = Names([*flat.names, *flat.left_out])
    tree = _read_tree(config, flat, known)
    named = [{at for name in side.likely_labels if (at := known.find(name)) is not None} for side in sides]
    unnamed = tree.children.keys() - set().union(*named)

    audited = dict.fromkeys(range(len(flat.names)))
    if config.labels is None and named[1:]:
        too_fine = _unknown_to(named[1], tree)
        audited = {at: None for at in audited if at not in too_fine}
    implied = set()
    for parent, children in tree.children.items():
        if parent in unnamed and all(child in audited for child in children):
            audited[parent] = None
            implied.add(parent)
    order = sorted(audited, key=lambda at: at in implied)
    finer = sorted(set().union(*(tree.descendants.get(at, ()) for at in audited)) - audited.keys())

    place = {at: new for new, at in enumerate([*order, *finer])}
    children_of = {place[at]: [place[child] for child in own] for at, own in tree.children.items() if at in place}
    return replace(
        flat,
        names=[known.names[at] for at in order],
        left_out=[*flat.left_out, *(name for at, name in enumerate(flat.names) if at not in audited)],
        finer=[known.names[at] for at in finer],
        tree=LabelTree(children_of),
        implied=len(implied),
    )


def _unknown_to(truth: set[int], tree: LabelTree) -> set[int]:
    """The labels under a parent that the truth names without naming any of them."""
    return set().union(*(under for parent, under in tree.descendants.items() if parent in truth and not under & truth))


def _read_tree(config: Config, flat: LabelSet, known: Names) -> LabelTree:
    """Adds the parents to the `known` names. Raises for an unknown name or a circle."""
    for parent in (flat.aliases[name] for name in config.parents):
        if parent not in known:
            known.add(parent)
    problems = Problems()

    def position(name: str) -> int:
        at = known.find(flat.aliases[name])
        if flat.aliases[name] in Names([flat.none_label or ""]):
            problems.append(f"[parents] names {quote(name)}, which stands for no label. Remove it there.")
        elif at is None:
            problems.append(
                f"[parents] names {quote(name)}, which no input has. {suggestion(name, known.names)} "
                "A label that no file has named yet must be listed in `labels`."
            )
        return at or 0

    children: dict[int, list[int]] = {}
    for parent, names in config.parents.items():
        own = children.setdefault(position(parent), [])
        own += (at for at in dict.fromkeys(map(position, names)) if at not in own)
    problems.raise_any()
    try:
        return LabelTree({at: children[at] for at in TopologicalSorter(children).static_order() if at in children})
    except CycleError as error:
        circle = ", which is under ".join(quote(known.names[at]) for at in error.args[1][1:])
        first = quote(known.names[error.args[1][0]])
        raise AuditError(f"[parents] goes in a circle: {first} is under {circle}. Remove one of those.") from None
