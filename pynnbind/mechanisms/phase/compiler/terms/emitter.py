"""Writes steps as operations on slots, in which each variable holds one value at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from pynnbind.logic import Term, Var
from pynnbind.mechanisms.phase.compiler import operations as ops
from pynnbind.mechanisms.phase.compiler.goals import Goal, Goals, Memory, Same, Stored
from pynnbind.mechanisms.phase.compiler.joins import Joiner
from pynnbind.mechanisms.phase.compiler.terms import integers as unit
from pynnbind.mechanisms.phase.compiler.terms import steps as flat
from pynnbind.mechanisms.phase.compiler.terms.steps import (
    Branch,
    Build,
    Check,
    Compute,
    Distinct,
    Exists,
    Fold,
    Put,
    Range,
    Steps,
)
from pynnbind.readout.spelling import INTEGER


@dataclass(frozen=True)
class _Then:
    """A last step, which writes what a solution does."""

    write: Callable[["Emitter"], None]
    args: tuple[Term, ...] = ()


@dataclass(frozen=True)
class _Name:
    """Make a constant of the integer whose bits the variable holds."""

    args: tuple[Term, ...]


@dataclass(frozen=True)
class Emitter:
    """`joiner.picked` has each variable's slot, and `flags` those that a table's new row raises.

    The `reusable` slots are needed by nothing but the steps at hand. `found` is the flag of the
    test that those steps are part of, if one solution is enough.
    """

    joiner: Joiner
    integers: unit.Integers
    flags: Callable[[Memory], Iterable[str]] = lambda _: ()
    reusable: frozenset[int] = frozenset()
    found: str | None = None

    @property
    def slots(self) -> dict[Var, int]:
        return self.joiner.picked

    def binding(self, slots: dict[Any, int], reusable: bool = True) -> "Emitter":
        joiner = replace(self.joiner, picked=self.slots | slots)
        return replace(
            self, joiner=joiner, reusable=self.reusable.union(slots.values() if reusable else ())
        )

    def _emit(self, *operations: ops.Operation) -> None:
        for operation in operations:
            self.joiner.script.emit(operation)

    @contextmanager
    def _if(self, test: ops.Source | ops.Raised, holds: bool = True) -> Iterator[None]:
        self._emit(branch := ops.If(test))
        with self.joiner.script.into(branch.body if holds else branch.otherwise):
            yield

    def _knows(self, term: Term) -> bool:
        return not isinstance(term, Var) or term in self.slots

    def _keeping(self, steps: Iterable[Any]) -> "Emitter":
        """Return an emitter that leaves alone what `steps` need."""
        needed = {self.slots.get(variable) for variable in flat.named_in(steps)}
        return replace(self, reusable=self.reusable - needed)

    @contextmanager
    def _new(self, variable: Term, later: Iterable[Any]) -> Iterator[tuple["Emitter", int]]:
        """Yield an empty slot for the variable: if possible, one that is not needed `later`."""
        with ExitStack() as stack:
            if idle := self._keeping(later).reusable:
                self._emit(ops.Clear(slot := min(idle)))
            else:
                slot = stack.enter_context(self.joiner.script.slot())
            kept = {v: s for v, s in self.slots.items() if s != slot}
            yield (
                replace(self, joiner=replace(self.joiner, picked=kept)).binding({variable: slot}),
                slot,
            )

    def write(self, steps: tuple[Any, ...]) -> None:
        """Write what runs the steps for each of their solutions."""
        if not steps:
            return
        step, rest = steps[0], steps[1:]
        match step:
            case Branch(branches):
                for i, branch in enumerate(branches):
                    later = (Branch(branches[i + 1 :]), *rest) if branches[i + 1 :] else ()
                    self._keeping(later).write(branch + rest)
            case Build():
                self._build(step, rest)
            case Compute((result, *operands), function):
                self._signal(
                    unit.named(function) if _needs_name(result, rest) else function, *operands
                )
                with self._new(result, rest) as (inner, slot):
                    self._emit(ops.Move(ops.Given(unit.RESULT), "add", slot))
                    inner.write(rest)
            case Check(operands, test, holds):
                self._signal(test, *operands)
                with self._if(ops.Given(unit.RESULT), holds):
                    self.write(rest)
            case Exists(body, holds):
                self._exists(body, holds, rest)
            case Range():
                self._range(step, rest)
            case Fold():
                self._fold(step, rest)
            case Put():
                self._put(step, rest)
            case _Name((Var() as variable,)):
                self.compute(self.slots[variable], unit.named("same"), self.slots[variable])
                self.write(rest)
            case Distinct():
                self.write(rest)
            case _Then(write):
                write(self)
            case _:
                goals = tuple(takewhile(lambda step: isinstance(step, Goal), steps))
                self._join(goals, steps[len(goals) :])

    def _join(self, goals: Goals, rest: Steps) -> None:
        """Test and take apart what is known. The joiner finds the rest, value by value."""
        later = flat.named_in(rest)
        needed = [v for v in flat.named_in(goals) if v in later and v not in self.slots]
        if not needed:
            with self.joiner.when(goals):
                self.write(rest)
            return
        uses = Counter(term for goal in goals for term in goal.args) + Counter(needed)
        wanted = [[t for t in g.args if not self._knows(t) and uses[t] > 1] for g in goals]
        for i in sorted(
            range(len(goals)),
            key=lambda i: (not isinstance(goals[i], Same | Stored), bool(wanted[i])),
        ):
            goal, others = goals[i], (*goals[:i], *goals[i + 1 :], *rest)
            if not wanted[i]:
                with self.joiner.when((goal,)):
                    return self.write(others)
            if isinstance(goal, Same) and any(map(self._knows, goal.args)):
                return self._alias(wanted[i][0], next(filter(self._knows, goal.args)), others)
            if (
                flat.takes_apart(goal)
                and self._knows(goal.args[0])
                and len({*wanted[i]}) == len(wanted[i])
            ):
                assert isinstance(goal, Stored)
                return self._take_apart(goal, wanted[i], others)
        variable = self.joiner.rarest(needed, goals)
        with self.joiner.pick(variable, goals, [v for v in needed if v != variable]) as (
            joiner,
            left,
        ):
            replace(self, joiner=joiner, reusable=frozenset()).write((*left, *rest))

    def _alias(self, variable: Term, term: Term, rest: Steps) -> None:
        if isinstance(term, Var):
            return self.binding({variable: self.slots[term]}, reusable=False).write(rest)
        with self._new(variable, rest) as (inner, slot):
            self._emit(ops.Move(ops.Constant(term), "add", slot))
            inner.write(rest)

    @contextmanager
    def _columns(self, args: Iterable[tuple[int, Term]]) -> Iterator[ops.Columns]:
        with ExitStack() as stack:
            yield tuple((i, stack.enter_context(self.joiner.values(term))) for i, term in args)

    def _take_apart(self, goal: Stored, parts: list[Term], rest: Steps) -> None:
        """A term has one value for each part. The first look-up tests all that is known of it."""
        emitter, known = self, [(i, term) for i, term in enumerate(goal.args) if self._knows(term)]
        with ExitStack() as stack:
            for part in parts:
                later = (Distinct(tuple(term for _, term in known)), Distinct(tuple(parts)), *rest)
                emitter, slot = stack.enter_context(emitter._new(part, later))
                with emitter._columns(known) as cues:
                    self._emit(
                        ops.Move(ops.Lookup(goal.memory, cues, goal.args.index(part)), "add", slot)
                    )
                if part is parts[0]:
                    stack.enter_context(self._if(ops.Copy(slot)))
                    known = known[:1]
            emitter.write(rest)

    def _build(self, step: Build, rest: Steps) -> None:
        with self._new(step.args[0], (step, *rest)) as (inner, slot):
            with inner._columns(list(enumerate(step.args))[1:]) as cues:
                self._emit(ops.Move(ops.Lookup(step.memory, cues, 0), "add", slot))
                with self._if(ops.Copy(slot), holds=False):
                    self._emit(ops.Move(ops.Spare(), "add", slot))
                    self._emit(ops.Store(step.memory, (slot, *(s for _, s in cues))))
            inner.write(rest)

    def _put(self, step: Put, rest: Steps) -> None:
        with self._columns(enumerate(step.args)) as row:
            steps: ops.Steps = [ops.Store(step.memory, tuple(slot for _, slot in row))] * bool(row)
            steps += () if step.quiet else map(ops.Raise, self.flags(step.memory))
            if row and not step.is_new:
                old = self.flags(step.if_old) if step.if_old else ()
                there = ops.Lookup(step.memory, row, len(row) - 1)
                steps = [ops.If(there, list(map(ops.Raise, old)), steps)]
            self._emit(*steps)
        self.write(rest)

    def _exists(self, body: Steps, holds: bool, rest: Steps) -> None:
        flag = self.joiner.script.flag()
        solution = _Then(lambda inner: inner._emit(ops.Raise(flag)))
        replace(self._keeping(rest), found=flag).write((*body, solution))
        with self._if(ops.Raised(flag), holds):
            self.write(rest)

    def _signal(self, op: str, *operands: Term | int) -> None:
        """Start the arithmetic unit on variables, constants or slots, and wait for it."""
        for name, operand in zip([unit.LEFT, op][-len(operands) :], operands, strict=True):
            busy = 0 if name == unit.LEFT or unit.loops(op) else self.integers.latency(op)
            if isinstance(operand, str):
                self._emit(ops.Signal(unit.port(name, operand), None, busy))
            else:
                slot = self.slots[operand] if isinstance(operand, Var) else operand
                self._emit(ops.Signal(unit.port(name), slot, busy))
        if unit.loops(op):
            self._emit(ops.Await(unit.FINISHED))

    def compute(self, slot: int, op: str, *operands: Term | int) -> None:
        self._signal(op, *operands)
        if slot in operands:
            self._emit(ops.Clear(slot))
        self._emit(ops.Move(ops.Given(unit.RESULT), "add", slot))

    def _range(self, step: Range, rest: Steps) -> None:
        variable, low, high = step.args
        untested, rest = _named_after_tests(variable, rest)
        as_needed = unit.named if untested else str
        with self._new(variable, (step, *rest)) as (inner, slot):
            self._signal("same", high)  # only to refuse what is no integer
            with self._if(ops.Given(unit.RESULT)):
                self.compute(slot, as_needed("same"), low)
            with self.joiner.script.repeat() as again:
                self._signal("=<", slot, high)
                with self._if(ops.Given(unit.RESULT)):
                    replace(inner, reusable=frozenset()).write(rest)
                    self.compute(slot, as_needed("+"), slot, "1")
                    if self.found is None:
                        self._emit(ops.Raise(again))
                    else:  # testing a flag lowers it
                        self._emit(
                            ops.If(
                                ops.Raised(self.found), [ops.Raise(self.found)], [ops.Raise(again)]
                            )
                        )

    def _fold(self, step: Fold, rest: Steps) -> None:
        (result,) = step.args

        def count(_: Emitter) -> None:
            self.compute(slot, "+", slot, "1")

        def compare(inner: Emitter) -> None:
            value = inner.slots[step.value]
            with self._if(ops.Copy(slot)):
                self._signal("@<", *[value, slot][:: 1 if step.function == "min" else -1])
                with self._if(ops.Given(unit.RESULT)):
                    self._emit(ops.Clear(slot))
            with self._if(ops.Copy(slot), holds=False):
                self._emit(ops.Move(ops.Copy(value), "add", slot))

        with self._new(result, (step, *rest)) as (after, slot):
            inner = replace(after._keeping((Distinct((result,)), *rest)), found=None)
            if step.function == "count":
                self._emit(ops.Move(ops.Constant(INTEGER), "add", slot))  # the bits of 0
                inner.write((*step.body, _Then(count)))
                self.compute(slot, unit.named("same"), slot)
            else:
                inner.write((*step.body, _Then(compare, (step.value,))))
            with self._if(ops.Copy(slot)):
                after.write(rest)


def _needs_name(variable: Term, steps: Steps) -> bool:
    """Say whether an integer must become a constant, or can stay a set of bits."""
    on_bits = Compute | Check | Range | Distinct | _Name
    return any(variable in step.args for step in flat.every(steps) if not isinstance(step, on_bits))


def _named_after_tests(variable: Term, steps: Steps) -> tuple[bool, tuple[Any, ...]]:
    """Return whether an integer is named at once, and steps that name it if it passes their tests.

    So `between` takes a spare cell only for the values that are kept.
    """
    before = tuple(takewhile(lambda step: not _needs_name(variable, (step,)), steps))
    if not (after := steps[len(before) :]):
        return False, steps
    if not any(isinstance(step, Check | Exists) for step in before):
        return True, steps
    return False, (*before, _Name((variable,)), *after)
