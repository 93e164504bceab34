"""Pairs the rows of pandas objects by their index, where more than one of them has an index that names its rows."""

from typing import Any

import numpy as np

from audit.common.errors import AuditError


def paired_by_index(arguments: dict[str, Any]) -> list[Any]:
    """The arguments, with the rows of each that has an index in the order of the first that has one."""
    indexed = {name: each for name, each in arguments.items() if hasattr(getattr(each, "index", None), "is_unique")}
    if not indexed:
        return list(arguments.values())
    leader, index = next((name, each.index) for name, each in indexed.items())
    moved = {}
    for name, each in indexed.items():
        if each.index.equals(index) or len(each) != len(index):
            continue
        is_same_set = index.is_unique and each.index.is_unique and each.index.isin(index).all()
        counts_rows = _only_counts(index) or _only_counts(each.index)
        if is_same_set and not counts_rows:
            moved[name] = each.reindex(index)
        elif is_same_set or not counts_rows:
            raise AuditError(
                f"{leader} and {name} have different indexes, so their rows could pair in two ways or none. "
                f"Pass {name}.loc[{leader}.index] to pair them by index, or {name}.set_axis({leader}.index) to pair "
                "them by position."
            )
    if plain := moved and [name for name, each in arguments.items() if each is not None and name not in indexed]:
        raise AuditError(
            f"The frames have their rows in different orders, and nothing says which {plain[0]} follows. "
            "Give it as a pandas object with the same index."
        )
    return list((arguments | moved).values())


def _only_counts(index: Any) -> bool:
    """Such an index may be what a frame gets when it is made from an array."""
    return bool(index.dtype.kind == "i" and (index == np.arange(len(index))).all())
