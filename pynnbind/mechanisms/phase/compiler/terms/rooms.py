"""Sizes what a first-order run may fill, from the sizes that earlier runs outgrew."""

from collections.abc import Collection, Iterable, Mapping

from pynnbind.mechanisms.phase.compiler.goals import Memory
from pynnbind.mechanisms.phase.compiler.terms.integers import (
    BITS,
    NARROWEST,
    NUMBERS,
    WIDEST,
    Integers,
)

USUAL, FEWEST = 30, 12  # rows of a table, spare terms and spare integers, at first
ALL_ROWS = 500  # at first; many tables start smaller, as each gets a small share of the work
SMALLEST = 2  # rows of a table with no arguments, which is full when its last row is taken
# To spare runs, tables grow together while they are cheap, and then stay within a factor.
CHEAP, CHEAP_SHARES, LAG = 100, 4, 3
HEADROOM = 4  # bits above the widest integer that is written


class Rooms:
    """`depth` is that of the deepest written term: a recursion is likely to go as deep."""

    def __init__(self, outgrown: Mapping[str, int], depth: int, tables: int) -> None:
        self._outgrown = outgrown
        largest = max((size for name, size in outgrown.items() if name != BITS), default=0)
        least = max(depth + depth // 4, largest // LAG)
        self._integers = max(USUAL, least)
        self.terms = max(USUAL, least, min(largest, CHEAP))
        share = ALL_ROWS // max(1, tables)
        self._rows = max(
            FEWEST, min(USUAL, share), least, min(largest, CHEAP, CHEAP_SHARES * share)
        )

    def outgrown(self, names: Iterable[object]) -> int:
        return max(self._outgrown.get(str(name), 0) for name in names)

    def tables(self, memories: Collection[Memory]) -> dict[str, int]:
        """Return one size for tables that fill together."""
        size = max(self._rows, self.outgrown(memories))
        return {str(memory): size if memory.relation.arity else SMALLEST for memory in memories}

    def integers(self, written: Iterable[int], constants: int, recruits: bool) -> Integers:
        """The bits must also hold the rank of each constant."""
        widest = max((value.bit_length() for value in written), default=0)
        needed = max(NARROWEST, widest + HEADROOM, constants.bit_length(), self.outgrown([BITS]))
        count = max(self._integers, self.outgrown([NUMBERS]))
        return Integers(min(needed, WIDEST), count if recruits else 0)
