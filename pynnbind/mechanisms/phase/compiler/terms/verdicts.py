"""A mode of calling a relation, and what is known of it: whether it is safe, and how risky."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from pynnbind.logic import Nested
from pynnbind.mechanisms.phase.compiler.rules import (
    Call,
    Relation,
)


class Mode(NamedTuple):
    """A relation, and for each argument whether a call gives it."""

    relation: Relation
    given: tuple[bool, ...]

    def __str__(self) -> str:
        return f"{self.relation} ({''.join('+' if given else '-' for given in self.given)})"


class Risk(IntEnum):
    NONE = 0
    FED_BACK = 1  # a recursive call gets a term that another call built
    GROWING = 2  # it gets a larger term, or a sum that nothing bounds
    ENDLESS = 3  # it gets the same input, and each of its answers makes another
    UNSAFE = 4


class LooseEnd(NamedTuple):
    """Why a mode is unsafe: a variable, and the clause and mode in which nothing binds it."""

    variable: str
    where: str
    mode: Mode


@dataclass(frozen=True)
class Verdict:
    """`built` has the outputs that may be new terms; `idle` the modes called with no progress.

    A mode that `makes` nothing only looks at facts, and at terms that are there already. One that
    `roams` has a recursive call that gets no part of its caller's input, and so may go in circles.
    """

    risk: Risk = Risk.NONE
    built: frozenset[int] = frozenset()
    idle: frozenset[Mode] = frozenset()
    makes: bool = False
    roams: bool = False
    unbound: LooseEnd | None = field(default=None, compare=False)

    def __or__(self, other: "Verdict") -> "Verdict":
        risk, unbound = max(self.risk, other.risk), self.unbound or other.unbound
        built, idle = self.built | other.built, self.idle | other.idle
        makes, roams = self.makes or other.makes, self.roams or other.roams
        return Verdict(risk, built, idle, makes, roams, unbound)


class Step(NamedTuple):
    """A goal, and its mode if it calls rules."""

    call: Call
    mode: Mode | None = None


class Ordered(NamedTuple):
    head: tuple[Nested, ...]
    body: tuple[Step, ...]
