"""Flat rules whose arguments may be terms, and their rewriting by shape.

No rewriting here puts a constant for a variable, so none builds a term that a rule derives.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pynnbind.logic import Aggregate, Arithmetic, Atom, Compare, Compound, Nested, Or, Scope, Var
from pynnbind.logic.compounds import listed, rebuilt, subterms
from pynnbind.logic.constants import NIL
from pynnbind.logic.terms import Body, Rule, variables
from pynnbind.mechanisms.phase.compiler.rules import FACTS, Call, Clause, Flattener, Relation, fresh

VALUE = "value"  # an operator that marks the variable of a minimum or maximum
COUNTED = ("count", "or")  # the tags of relations whose every solution may be counted
LONGEST_UNROLLED = 12  # items of a list whose length is written; each widens the tables
FEWEST_ALIKE = 3  # clauses that differ only in constants; so many become one, with facts


@dataclass(frozen=True)
class Aggregation(Call):
    """`function` over all solutions of the relation, whose `args` are bound, is `result`."""

    function: str = "count"
    result: Nested = ""
    where: str = ""


def is_ground(term: Nested) -> bool:
    return term.ground if isinstance(term, Compound) else isinstance(term, str)


def variables_in(terms: Iterable[Nested]) -> list[Var]:
    """Return each occurrence of a variable."""
    open_terms = (term for term in terms if not is_ground(term))
    return [part for term in open_terms for part in subterms(term) if isinstance(part, Var)]


def terms_of(call: Call) -> tuple[Nested, ...]:
    return (*call.args, call.result) if isinstance(call, Aggregation) else call.args


def changed(clause: Clause, change: Callable[[Nested], Any]) -> Clause:
    """Return the clause with `change` applied to each argument, from left to right."""

    def each(call: Call) -> Call:
        call = replace(call, args=tuple(map(change, call.args)))
        return replace(call, result=change(call.result)) if isinstance(call, Aggregation) else call

    return replace(clause, head=tuple(map(change, clause.head)), body=tuple(map(each, clause.body)))


def abstracted(term: Nested, stand_in: Callable[[Nested], Nested | None]) -> Nested:
    """Replace the largest parts for which `stand_in` returns something, from left to right."""
    done: list[Nested] = []
    waiting: list[Nested | tuple[Compound]] = [term]
    while waiting:
        part = waiting.pop()
        if isinstance(part, tuple):
            first = len(done) - len(part[0].args)
            done[first:] = [Compound(part[0].name, tuple(done[first:]))]
        elif (other := stand_in(part)) is not None or not isinstance(part, Compound):
            done.append(part if other is None else other)
        else:
            waiting += [(part,), *reversed(part.args)]
    return done[0]


class TermFlattener(Flattener):
    """Also takes terms, arithmetic and aggregates."""

    def __init__(self, scope: Scope) -> None:
        self._visible: list[set[Var]] = []
        super().__init__(scope)

    def _define(
        self, relation: Relation, head: tuple[Any, ...], body: Body, origin: Rule | None = None
    ) -> None:
        plain = tuple(fresh() if isinstance(term, Compound) else term for term in head)
        shapes = (
            Compare("=", pair) for pair in zip(plain, head, strict=True) if pair[0] != pair[1]
        )
        body = (*shapes, *map(self._unrolled, body))
        self._visible.append({*variables_in(plain), *variables(body, negated=False)})
        own = origin is None or origin.head.predicate not in self._scope.library
        super()._define(relation, plain, body, origin if own else None)
        self._visible.pop()

    def _is_library(self, goal: Any, name: str) -> bool:
        library = self._scope.library
        return isinstance(goal, Atom) and goal.name == name and goal.predicate in library

    def _unrolled(self, goal: Any) -> Any:
        """Write the library's `length(L, 2)` as `L = [_, _]`, which other goals can fill in."""
        if self._is_library(goal, "length"):
            items, count = goal.args
            if isinstance(items, Var) and count in map(str, range(LONGEST_UNROLLED + 1)):
                return Compare("=", (items, listed(fresh(items.name) for _ in range(int(count)))))
        return goal

    def _call(self, goal: Any) -> Call:
        if isinstance(goal, Arithmetic):
            return Call(goal.op, goal.args)
        if not isinstance(goal, Aggregate):
            return super()._call(goal)
        if goal.value is None:
            body = self._counted(goal.body)
        else:
            body = (*goal.body, Arithmetic(VALUE, (goal.value,)))
        call = self._name(goal.function, [body], self._visible[-1])
        return Aggregation(
            call.relation, call.args, function=goal.function, result=goal.result, where=self._where
        )

    def _counted(self, body: Body) -> Body:
        """Let the library's `member` hold once for each place in the list, as Prolog's does.

        Its `between` gives each value once, and so needs no table to tell them apart.
        """

        def counted(goal: Any) -> Any:
            if isinstance(goal, Or):
                return Or(tuple(map(self._counted, goal.branches)))
            if self._is_library(goal, "member"):
                return Atom("$member", (*goal.args, fresh()))
            return Arithmetic("between", goal.args) if self._is_library(goal, "between") else goal

        return tuple(map(counted, body))


def solved(clause: Clause) -> list[Clause]:
    """Work in each equation between terms that both have variables. Drop a clause that clashes."""
    while equation := next(filter(_is_between_shapes, clause.body), None):
        rest = tuple(call for call in clause.body if call is not equation)
        sides: tuple[Any, ...] = equation.args
        left, right = sorted(sides, key=lambda term: not isinstance(term, Var))
        clause = replace(clause, body=rest)
        if isinstance(left, Var):
            if left != right and left in variables_in([right]):
                return []
            if isinstance(right, Var) and right.name.startswith("_"):  # messages keep the name
                left, right = right, left
            clause = _substituted(clause, left, right)
        elif (left.name, len(left.args)) != (right.name, len(right.args)):
            return []
        else:
            parts = (Call("=", pair) for pair in zip(left.args, right.args, strict=True))
            clause = replace(clause, body=(*parts, *rest))
    return [clause]


def _is_between_shapes(call: Call) -> bool:
    return call.relation == "=" and not call.negated and not any(map(is_ground, call.args))


def _substituted(clause: Clause, variable: Var, value: Nested) -> Clause:
    def change(term: Nested) -> Nested:
        return term if is_ground(term) else rebuilt(term, lambda t: value if t == variable else t)

    return changed(clause, change)


def specialised(
    clauses: Iterable[Clause], shape: Sequence[Nested], head: tuple[Var, ...]
) -> list[Clause]:
    """Return the clauses for calls with the arguments `shape`, as a relation of its variables."""
    found = []
    for clause in clauses:
        names = defaultdict[Nested, Nested](fresh, {NIL: NIL})
        apart: tuple[Any, ...] = tuple(rebuilt(term, names.__getitem__) for term in (*head, *shape))
        equations = (Call("=", pair) for pair in zip(apart[len(head) :], clause.head, strict=True))
        found += solved(Clause(apart[: len(head)], (*equations, *clause.body), clause.origin))
    return found


def factored(
    relation: Relation,
    clauses: Iterable[Clause],
    facts: dict[Relation, tuple[tuple[Nested, ...], ...]],
) -> Iterator[Clause]:
    """Merge clauses that differ only in constants, as a grammar's words do, and add to `facts`.

    Each clause gives one fact. So they are all tried at once, and not in turn.
    """
    alike = defaultdict(list)
    for clause in clauses:
        skeleton, row = _skeleton(clause)
        alike[skeleton].append((clause, row))
    for number, (skeleton, group) in enumerate(alike.items()):
        originals, rows = zip(*group, strict=True)
        if len(group) < FEWEST_ALIKE or not rows[0] or relation.tag in COUNTED:
            yield from originals
            continue
        stored = Relation(f"'{relation}' clauses {number + 1}", len(rows[0]), FACTS)
        facts[stored] = tuple(dict.fromkeys(rows))
        words = Call(stored, tuple(Var("_constant", i) for i in range(stored.arity)))
        yield Clause(skeleton.head, (*skeleton.body, words), originals[0].origin)


def _skeleton(clause: Clause) -> tuple[Clause, tuple[Nested, ...]]:
    """Return the clause with its variables and ground terms numbered, and those terms."""
    row: list[Nested] = []
    names: dict[Nested, Var] = {}
    computes = any(isinstance(call.relation, str) and call.relation != "=" for call in clause.body)

    def stand_in(term: Nested) -> Nested | None:
        if isinstance(term, Var):
            return names.setdefault(term, Var("_", len(names) + 1))
        if is_ground(term) and not computes:
            row.append(term)
            return Var("_constant", len(row) - 1)
        return None

    return changed(replace(clause, origin=None), lambda t: abstracted(t, stand_in)), tuple(row)


def standard_order_rules(functors: Iterable[tuple[str, int]]) -> dict[Relation, list[Clause]]:
    """Return rules for `BEFORE`, the standard order, on terms with these functors in this order."""
    x, y, i, j = (fresh(name) for name in "XYIJ")
    compound, rank = Relation("@<", 2, "compound"), Relation("@<", 2, "functor")
    rules = {
        BEFORE: [
            Clause((x, y), (Call("atomic", (x,)), Call("atomic", (y,)), Call("@<", (x, y)))),
            Clause((x, y), (Call("atomic", (x,)), Call("compound", (y,)))),
            Clause(
                (x, y), (Call("compound", (x,)), Call("compound", (y,)), Call(compound, (x, y)))
            ),
        ],
        compound: [Clause((x, y), (Call(rank, (x, i)), Call(rank, (y, j)), Call("<", (i, j))))],
        rank: [],
    }
    for number, (name, arity) in zip(itertools.count(), functors):
        left, right = (tuple(fresh() for _ in range(arity)) for _ in range(2))
        rules[rank].append(Clause((Compound(name, left), str(number)), ()))  # type: ignore[arg-type]
        for place in range(arity):
            pair: Any = Compound(name, left), Compound(name, left[:place] + right[place:])
            rules[compound].append(Clause(pair, (Call(BEFORE, (left[place], right[place])),)))
    return rules


BEFORE = Relation("@<", 2, "any")
