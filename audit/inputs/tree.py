"""Which labels lie under which, by position. A label may have several parents."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class LabelTree:
    """Each parent's children. A parent comes after every parent under it."""

    children: Mapping[int, list[int]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.children)

    @cached_property
    def descendants(self) -> dict[int, set[int]]:
        """Every label under each parent."""
        found: dict[int, set[int]] = {}
        for parent, children in self.children.items():
            found[parent] = set(children).union(*(found.get(child, ()) for child in children))
        return found

    def sources(self, is_named: Callable[[int], bool]) -> dict[int, set[int]]:
        """For each parent that an input does not name: the nearest labels under it that it names, or else leaves."""
        found: dict[int, set[int]] = {}
        for parent, children in self.children.items():
            if not is_named(parent):
                found[parent] = set().union(*(found.get(child, [child]) for child in children))
        return found
