"""Orders the goals of a clause so that each can run.

An order is safe if it leaves no variable unbound. Whether it ends cannot be decided, so among the
safe orders a guess of the risk chooses: recursion that takes its input apart is the least risky.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from pynnbind.logic import Compound, Nested, Var
from pynnbind.logic.compounds import elements, subterms
from pynnbind.logic.constants import NIL
from pynnbind.mechanisms.phase.compiler.rules import (
    FACTS,
    PROOF,
    Call,
    Clause,
    Relation,
)
from pynnbind.mechanisms.phase.compiler.terms.clauses import (
    COUNTED,
    LONGEST_UNROLLED,
    VALUE,
    Aggregation,
    is_ground,
    terms_of,
    variables_in,
)
from pynnbind.mechanisms.phase.compiler.terms.integers import COMPARISONS, KINDS
from pynnbind.mechanisms.phase.compiler.terms.verdicts import (
    LooseEnd,
    Mode,
    Risk,
    Step,
    Verdict,
)

if TYPE_CHECKING:
    from pynnbind.mechanisms.phase.compiler.terms.modes import Modes

MOST_ORDERS = 30  # tried for one clause


class Origin(IntEnum):
    """Where a value comes from, as seen from the clause's input."""

    SMALLER = 0  # a part, a fact's argument, or a sum that a comparison bounds
    SAME = 1
    RETURNED = 2  # built by a call
    BUILT = 3


class _Choice(NamedTuple):
    """A goal that can run now. The one with the lowest `cost` is tried first."""

    cost: tuple[int, ...]
    call: Call
    step: Step
    verdict: Verdict = Verdict()
    idles: bool = False  # it is recursive, and gets nothing but the clause's own input


@dataclass(frozen=True)
class Draft:
    """A clause whose goals are ordered as far as `steps`."""

    modes: "Modes"
    mode: Mode
    clause: Clause
    lone: set[Var]  # variables that occur once
    origins: dict[Nested, Origin]  # of each bound variable, and each term that is at hand
    waiting: tuple[Call, ...]
    steps: tuple[Step, ...] = ()
    verdict: Verdict = field(default_factory=Verdict)

    @classmethod
    def start(cls, modes: "Modes", mode: Mode, clause: Clause) -> "Draft":
        terms = (*clause.head, *(term for call in clause.body for term in terms_of(call)))
        lone = {variable for variable, count in Counter(variables_in(terms)).items() if count == 1}
        if modes.general(mode.relation).tag in COUNTED:
            lone = set()
        given = [term for term, given in zip(clause.head, mode.given, strict=True) if given]
        origins = _matched({}, given, Origin.SAME)
        return cls(modes, mode, clause, lone, origins, clause.body)

    def best(self) -> "Draft":
        """Return the first order with no risk, or else the least risky of those tried."""
        tried, partial = list[Draft](), [self]
        while partial and len(tried) < MOST_ORDERS:
            order = partial.pop()
            choices = order._choices() if order.waiting else []
            if choices and choices[0].verdict.risk < Risk.UNSAFE:
                safe = (choice for choice in choices if choice.verdict.risk < Risk.UNSAFE)
                partial += reversed(list(map(order._after, safe)))
                continue
            tried.append(order._finished(choices))
            if tried[-1].verdict.risk in (Risk.NONE, Risk.UNSAFE):
                break
        return min(tried, key=lambda order: order.verdict.risk)

    def _has(self, *terms: Nested) -> bool:
        return all(variable in self.origins for variable in variables_in(terms))

    def _origin(self, term: Nested) -> Origin:
        return Origin.SAME if is_ground(term) else self.origins.get(term, Origin.BUILT)

    def _choices(self) -> list[_Choice]:
        """Return a test or look-up if there is one, and else the goals that could come next."""
        if cheap := next(filter(self._is_cheap, self.waiting), None):
            return [_Choice((), cheap, Step(cheap))]
        choices = self._in_turn(sorted(self._searches(), key=lambda choice: choice.cost))
        first = choices[0] if choices else None
        for call in sorted(filter(self._can_compute, self.waiting), key=_hazard):
            # Arithmetic can go wrong, so it stays behind a goal that may have been put to guard it.
            guarded = (
                first and not any(first.cost[:3]) and first.cost[-1] < self.waiting.index(call)
            )
            feeds = first and {*variables_in(call.args)} & {*variables_in(first.call.args)}
            if not guarded or (feeds and not self._has(*feeds)):
                return [_Choice((), call, Step(call))]
        return choices

    def _in_turn(self, choices: list[_Choice]) -> list[_Choice]:
        """A goal whose values narrow none of the others does not overtake them: it multiplies."""
        safe = [choice for choice in choices if choice.verdict.risk < Risk.UNSAFE]
        if len(safe) < 2:
            return choices
        (risk, *_, place), others = safe[0].cost, safe[1:]
        listed = {v for v in variables_in(safe[0].call.args) if v not in self.origins}
        if not listed or any(listed.intersection(variables_in(c.call.args)) for c in others):
            return choices
        return sorted(choices, key=lambda c: not (c.cost[0] == risk and c.cost[-1] < place))

    def _is_cheap(self, call: Call) -> bool:
        if isinstance(call.relation, Relation):
            narrowed = any(map(self._has, call.args)) or any(
                map(self._has, variables_in(call.args))
            )
            ready = self._has(*call.args) or (narrowed and not call.negated)
            return call.relation.tag == FACTS and ready
        if call.relation == "=" and not call.negated:
            return any(map(self._has, call.args))
        return (
            call.relation in ("=", "=:=", VALUE, *KINDS)
            and self._has(*call.args)
            and (call.relation != "=:=" or not any(isinstance(t, Compound) for t in call.args))
        )

    def _can_compute(self, call: Call) -> bool:
        if call.relation == "is":
            return self._has(call.args[1])
        return call.relation in (*COMPARISONS, "between") and self._has(*call.args)

    def _searches(self) -> Iterator[_Choice]:
        """Yield the calls of rules, and the goals that list facts or integers."""
        for place, call in enumerate(self.waiting):
            if call.relation == "between":
                if self._has(*call.args[:2]) and not self._has(call.args[2]):
                    yield _Choice((0, 0, 0, 1, 1, place), call, Step(call))
            elif not isinstance(call.relation, Relation):
                continue
            elif call.relation.tag == FACTS:
                if not call.negated:
                    yield _Choice((0, 1, 0, 0, 0, place), call, Step(call))
            elif not (call.negated or isinstance(call, Aggregation)) or self._has(*call.args):
                yield self._whole_proof(call, place) or self._plain_or_shaped(call, place)

    def _whole_proof(self, call: Call, place: int) -> _Choice | None:
        """What a proof uses is finite, so it is listed whole. Asked from above, it might not be."""
        if not (isinstance(call.relation, Relation) and call.relation.tag.startswith(PROOF)):
            return None
        mode = Mode(call.relation, (False,) * len(call.args))
        verdict = self.modes.verdict(mode)
        if verdict.risk is Risk.UNSAFE:
            return None
        return _Choice(
            (-1, 0, 0, 0, 0, place), call, Step(call, mode), Verdict(makes=verdict.makes)
        )

    def _plain_or_shaped(self, call: Call, place: int) -> _Choice:
        plain = self._call(call, call, place)
        bound = {term for term in self.origins if isinstance(term, Var)}
        # A known length ends a recursion that builds the list, even round a cycle of facts.
        lists = (_is_short_list(call.args[i]) for i in plain.verdict.built)
        measured = plain.verdict.roams and any(lists)
        doubtful = measured or (plain.verdict.risk and not self._has(*call.args))
        if not (doubtful and (shaped := self.modes.shaped(call, bound, self.lone))):
            return plain
        special = self._call(call, shaped, place)
        choices = (special, plain) if measured else (plain, special)
        return min(choices, key=lambda choice: choice.verdict.risk)

    def _call(self, written: Call, call: Call, place: int) -> _Choice:
        assert isinstance(call.relation, Relation)
        mode = Mode(call.relation, tuple(map(self._has, call.args)))
        verdict = self.modes.verdict(mode)
        recursive = self.modes.is_recursive(self.mode.relation, mode.relation)
        origins = {self._origin(term) for term in call.args if self._has(term)}
        idles = recursive and origins <= {Origin.SAME}
        if recursive and not idles and Origin.SMALLER not in origins:
            verdict |= Verdict(Risk.GROWING if Origin.BUILT in origins else Risk.FED_BACK)
        if recursive and not self._has_part_of_input(call):
            verdict |= Verdict(roams=True)
        blind = bool(call.args) and not origins
        cost = verdict.risk, blind, recursive, len(verdict.built), mode.given.count(False), place
        return _Choice(cost, written, Step(call, mode), verdict, idles)

    def _has_part_of_input(self, call: Call) -> bool:
        given = compress(self.clause.head, self.mode.given)
        parts = {part for term in given for part in subterms(term) if part != term}
        return any(term in parts and not is_ground(term) for term in call.args)

    def _after(self, choice: _Choice) -> "Draft":
        call, origins = choice.step.call, dict(self.origins)
        if isinstance(call, Aggregation):
            origins = _matched(origins, [call.result], Origin.SMALLER)
        elif choice.step.mode is not None:
            for i, term in enumerate(call.args):
                if not choice.step.mode.given[i]:
                    found = Origin.SAME if choice.idles else Origin.SMALLER
                    origin = Origin.RETURNED if i in choice.verdict.built else found
                    origins = _matched(origins, [term], origin)
        elif call.relation == "is":
            origins = _matched(origins, call.args[:1], self._origin_of_sum(call))
        elif call.relation == "=" and not call.negated:
            known, other = call.args if self._has(call.args[0]) else call.args[::-1]
            origins = _matched(origins, [other], self._origin(known))
        elif not call.negated:
            origins = _matched(origins, [t for t in call.args if not self._has(t)], Origin.SMALLER)
        callee, mode = choice.verdict, choice.step.mode
        idle = callee.idle | {mode} if mode and choice.idles else frozenset()
        own = Verdict(callee.risk, idle=idle, makes=self._makes(choice), roams=callee.roams)
        verdict = self.verdict | own
        waiting = tuple(other for other in self.waiting if other is not choice.call)
        steps = (*self.steps, choice.step)
        return replace(self, origins=origins, waiting=waiting, steps=steps, verdict=verdict)

    def _makes(self, choice: _Choice) -> bool:
        call = choice.step.call
        if isinstance(call, Aggregation) or (
            isinstance(call.relation, str) and call.relation != "="
        ):
            return True
        needed = call.args if call.negated or choice.step.mode else ()
        built = (self._origin(term) is Origin.BUILT for term in needed if self._has(term))
        return choice.verdict.makes or any(built)

    def _origin_of_sum(self, call: Call) -> Origin:
        tests = (c for c in self.clause.body if c.relation in COMPARISONS or c.negated)
        tested = {variable for test in tests for variable in variables_in(test.args)}
        return Origin.SMALLER if tested.intersection(variables_in(call.args)) else Origin.BUILT

    def _finished(self, unsafe: list[_Choice]) -> "Draft":
        """Judge the whole order. `unsafe` has the calls that were left."""
        calls = [choice.call for choice in unsafe] or self.waiting
        left = (*(t for call in calls for t in _inputs_first(call)), *self.clause.head)
        if self.waiting or not self._has(*left):
            free = [v.name for v in variables_in(left) if v not in self.origins] or ["_"]
            # A cause in the library, or in a goal with no name, has no line to point at.
            cause = next((c.verdict.unbound for c in unsafe if c.verdict.unbound), None)
            where = self.clause.origin.where if self.clause.origin else ""
            own = LooseEnd(min(free, key=lambda name: name.startswith("_")), where, self.mode)
            verdict = Verdict(Risk.UNSAFE, unbound=cause if cause and cause.where else own)
            return replace(self, verdict=verdict)
        outputs = {
            i: self._origin(t) for i, t in enumerate(self.clause.head) if not self.mode.given[i]
        }
        built = frozenset(i for i, origin in outputs.items() if origin >= Origin.RETURNED)
        endless = (
            self.mode in self.verdict.idle and built and Origin.SMALLER not in outputs.values()
        )
        verdict = Verdict(Risk.ENDLESS if endless else Risk.NONE, built, makes=bool(built))
        return replace(self, verdict=self.verdict | verdict)


def _is_short_list(term: Nested) -> bool:
    items, tail = elements(term)
    return tail == NIL and 0 < len(items) <= LONGEST_UNROLLED


def _hazard(call: Call) -> tuple[bool, bool]:
    """Put tests before sums, and divisions last, so that a guard comes before what it guards."""
    parts = (part for term in call.args for part in subterms(term) if isinstance(part, Compound))
    return any(part.name in ("//", "mod") for part in parts), call.relation == "is"


def _inputs_first(call: Call) -> tuple[Nested, ...]:
    return call.args[::-1] if call.relation == "is" else call.args


def _matched(
    origins: dict[Nested, Origin], patterns: Iterable[Nested], origin: Origin
) -> dict[Nested, Origin]:
    """Return the origins once values of this origin have matched the patterns."""
    patterns = [term for term in patterns if not is_ground(term)]
    parts = (part for term in patterns for part in subterms(term) if not is_ground(part))
    return dict.fromkeys(parts, Origin.SMALLER) | dict.fromkeys(patterns, origin) | origins
