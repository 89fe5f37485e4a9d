"""Prepares a program with terms or integers, and attaches the arithmetic unit to its machine."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from pynnbind.circuits import gates
from pynnbind.circuits.gates import SURE
from pynnbind.errors import CapacityError, InconclusiveError
from pynnbind.logic import Compound, Nested, Program, Query, scope
from pynnbind.logic.constants import number, standard_order
from pynnbind.logic.terms import Row
from pynnbind.mechanisms import Why
from pynnbind.mechanisms.phase import MAIN
from pynnbind.mechanisms.phase.compiler import operations as ops
from pynnbind.mechanisms.phase.compiler.goals import Memory
from pynnbind.mechanisms.phase.compiler.joins import Joiner
from pynnbind.mechanisms.phase.compiler.planner import Counts, plan
from pynnbind.mechanisms.phase.compiler.questions import Inquiry, pose
from pynnbind.mechanisms.phase.compiler.rules import FACTS, Relation, Rules
from pynnbind.mechanisms.phase.compiler.script import Script
from pynnbind.mechanisms.phase.compiler.terms import integers as unit
from pynnbind.mechanisms.phase.compiler.terms.clauses import TermFlattener
from pynnbind.mechanisms.phase.compiler.terms.emitter import Emitter
from pynnbind.mechanisms.phase.compiler.terms.parts import show_parts
from pynnbind.mechanisms.phase.compiler.terms.planner import TermPlanner, rewritten, terms_in
from pynnbind.mechanisms.phase.compiler.terms.rooms import USUAL, Rooms
from pynnbind.mechanisms.phase.compiler.terms.steps import parts_memory, symbol
from pynnbind.mechanisms.phase.machine import Lexicon, Machine
from pynnbind.mechanisms.phase.machine.arithmetic import Unit
from pynnbind.mechanisms.phase.machine.cursor import whole_lines
from pynnbind.mechanisms.phase.machine.units import SPARES
from pynnbind.network import Builder
from pynnbind.readout import spelling

SUSPECT = (
    "The tables of {} kept growing, so the program may have infinitely many terms or answers. "
    "Bound the recursion or, if it does end, give a time limit (--time-limit, in simulated ms)."
)
# Unless the user sets a time limit, these end an endless program within a minute.
MOST_PAIRS = 4_000_000  # of a constant and an argument of a free row
PATIENCE = 40  # s of building and simulating
DEEPEST = 2000  # of a written term; each part is named by its text


class FirstOrder:
    """A plan, with what its network is to hold. `outgrown` has the sizes that earlier runs need."""

    def __init__(
        self, program: Program, queries: Sequence[Query], why: Why, outgrown: Mapping[str, int]
    ) -> None:
        self.questions, plain, self.reached = pose(program, queries, why, TermFlattener)
        nested = {Relation(*p, FACTS): rows for p, rows in self.reached.facts.items()}
        rules = rewritten(plain, nested)
        self._atomic, compounds = _written(terms_in(rules, nested))
        self._compounds = [symbol(term) for term in compounds]
        self.facts = _stored(nested, compounds)
        needy = _needing_terms(program, queries, self.questions)
        self._planner = TermPlanner(rules, needy)
        depth = max((term.depth for term in compounds), default=0)
        self._rooms = Rooms(outgrown, depth, sum(map(len, self._planner.tables.values())))
        self._grower = self._planner.growing(self._rooms.outgrown)
        self._suspect = SUSPECT.format(self._grower) if self._grower and outgrown else ""
        self._choose_spares(len(program.constants()) if len(needy) < len(self.questions) else 0)
        self.domain: set[str] = set()  # empty, unless a function-free question ranges over it
        self.plan = self._plan(program, plain, needy)
        ordered = sorted(self._atomic | self.domain, key=standard_order)
        others = self._compounds + (self.integers.symbols if self._planner.computes else [])
        self.words = Lexicon(ordered, self.domain, others, self._spares)
        self.symbols = [*ordered, *others, *self._spares]

    def _choose_spares(self, domain: int) -> None:
        """`domain` is the most constants that function-free questions may add."""
        planner, rooms = self._planner, self._rooms
        # Each spare takes a row of its functor, so more spares need more rows.
        least = max(rooms.terms, math.ceil(rooms.outgrown([SPARES]) / max(1, len(planner.built))))
        self.room = {str(memory): max(least, rooms.outgrown([memory])) for memory in planner.built}
        needed = max([2 * USUAL, rooms.outgrown([SPARES]), *self.room.values()])
        count = whole_lines(min(needed, sum(self.room.values()))) if planner.built else 0
        self._spares = [spelling.spare("term", i) for i in range(count)]
        for memories in planner.tables.values():
            self.room |= rooms.tables(memories)
        self._atomic |= {"1"} if planner.computes else set()  # counting needs it
        written = (value for value in map(number, self._atomic) if isinstance(value, int))
        self.integers = rooms.integers(written, len(self._atomic) + domain, planner.recruits)

    def _plan(self, program: Program, plain: Rules, needy: list[Inquiry]) -> ops.Plan:
        """Function-free questions keep their own planner, and its meaning of unbound variables."""
        written, script, matrices = {*self._atomic, *self._compounds}, Script(), set[Memory]()
        cells = frozenset([*written, *self._spares, *self.integers.spares])
        counts = Counts({memory: len(rows) for memory, rows in self.facts.items()}, len(cells) + 1)
        names = {name for question in self.questions for name in question.variables}
        joiner = Joiner(script, counts.size, counts.constants, ops.Everything(cells), shown=names)
        emitter = Emitter(joiner, self.integers)
        self._planner.fill(emitter)
        for needs, group in groupby(enumerate(self.questions), lambda pair: pair[1] in needy):
            numbers, questions = zip(*group, strict=True)
            if needs:
                for i, question in zip(numbers, questions, strict=True):
                    self._planner.show(joiner, i, question)
            else:
                found = plan(plain, {"": questions}, counts, script=script, first=numbers[0])
                script.steps += found.routines[""]
                matrices |= found.matrices
                if any(isinstance(source, ops.Everything) for source in found.sources()):
                    self.domain = program.constants()
        show_parts(emitter, self.questions, self._planner.answers, self._planner.built, written)
        return ops.Plan({MAIN: script.steps}, frozenset(matrices))

    def check_size(self) -> None:
        """Give up where a recursion's tables have grown too large to build within the patience."""
        stores = (step.memory for step in self.plan.walk() if isinstance(step, ops.Store))
        columns = sum(self.room.get(str(memory), 0) * memory.width for memory in set(stores))
        if self._suspect and columns * len(self.symbols) > MOST_PAIRS:
            raise InconclusiveError(f"Gave up, for lack of room. {self._suspect}")

    def annotations(self, patient: bool) -> dict[str, str | int]:
        """Return what the host needs to know to start again larger, or to give up."""
        sizes: dict[str, str | int] = {"spare_constants": len(self._spares)}
        if patient or not self._suspect:
            return sizes
        return sizes | {"patience": PATIENCE, "suspect": self._suspect}

    def attach(self, net: Builder, machine: Machine) -> None:
        """Add the arithmetic unit, if the plan uses it."""
        if unit.RESULT in machine.ports:
            symbols = list(machine.number)
            made = Unit(
                net,
                symbols,
                self.integers,
                machine.ports,
                machine.constants,
                machine.bus,
                self._grower,
            )
            if unit.FINISHED in machine.flags:
                gates.link(net, made.finished, machine.flags[unit.FINISHED], SURE)


def _needing_terms(
    program: Program, queries: Sequence[Query], questions: list[Inquiry]
) -> list[Inquiry]:
    """Return the questions of first-order queries, and all checks for contradiction."""
    asked, found, needs = iter(queries), [], False
    for question in questions:
        if question.purpose == "answer":
            needs = bool(scope(program, [next(asked)], first_order=True).first_order)
        if needs or question.purpose == "contradiction":
            found.append(question)
    return found


def _written(terms: Iterable[Nested]) -> tuple[set[str], list[Compound]]:
    """Return the atoms and numbers, and the ground compound terms, among the terms' parts."""
    seen = dict.fromkeys(terms)
    waiting = [term for term in seen if isinstance(term, Compound)]
    if (depth := max((term.depth for term in waiting), default=0)) > DEEPEST:
        raise CapacityError(
            f"A list or term is {depth:,} long or deep, and the limit is {DEEPEST:,}. "
            "Write its items as facts."
        )
    for term in waiting:
        new = [part for part in dict.fromkeys(term.args) if part not in seen]
        seen |= dict.fromkeys(new)
        waiting += (part for part in new if isinstance(part, Compound))
    return {term for term in seen if isinstance(term, str)}, [t for t in waiting if t.ground]


def _stored(
    facts: Mapping[Relation, Iterable[Sequence[Nested]]], compounds: Iterable[Compound]
) -> dict[Memory, tuple[Row, ...]]:
    """Return the rows of the facts, and a row for each written term with its arguments."""
    rows = defaultdict(list, {Memory(relation): list(own) for relation, own in facts.items()})
    for term in compounds:
        rows[parts_memory(term.name, len(term.args))].append((term, *term.args))
    return {memory: tuple(tuple(map(symbol, row)) for row in own) for memory, own in rows.items()}
