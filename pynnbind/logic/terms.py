"""Logic programs as plain frozen values."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pynnbind.logic.compounds import Compound, Nested, Var, subterms
from pynnbind.logic.constants import spelled
from pynnbind.logic.operators import ARGUMENT, STANDARD
from pynnbind.logic.writer import written

Term = Var | str
Row = tuple[str, ...]
# Each is a `Term` in a function-free scope, which is all that a planner sees, and else `Nested`.
Arguments = tuple[Any, ...]


def _show(term: Nested, priority: int = ARGUMENT) -> str:
    return spelled(term) if isinstance(term, str) else written(term, priority)


class Predicate(NamedTuple):
    """The explicit negation of `p` is a predicate of its own, named `-p`."""

    name: str
    arity: int

    @property
    def opposite(self) -> "Predicate":
        return self._replace(name=self.name[1:] if self.name.startswith("-") else f"-{self.name}")

    def __str__(self) -> str:
        return f"{Atom(self.name)}/{self.arity}"


@dataclass(frozen=True)
class Atom:
    name: str
    args: Arguments = ()

    @property
    def predicate(self) -> Predicate:
        return Predicate(self.name, len(self.args))

    def __str__(self) -> str:
        name = "-" * self.name.startswith("-") + spelled(self.name.removeprefix("-"))
        return f"{name}({', '.join(map(_show, self.args))})" if self.args else name


@dataclass(frozen=True)
class Compare:
    """`op` is one of `=`, `=:=`, `<`, `=<`, `@<` and `@=<`; the parser rewrites the others.

    `needs_values` marks one such as `==`, which in Prolog holds or fails of an unbound variable.
    """

    op: str
    args: Arguments
    needs_values: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return _relation(self.op, self.args)


@dataclass(frozen=True)
class Arithmetic:
    """`is`, with a result and an expression; or `=:=`, `<` or `=<` between expressions."""

    op: str
    args: Arguments

    def __str__(self) -> str:
        return _relation(self.op, self.args)


def _relation(op: str, sides: Arguments) -> str:
    return f" {op} ".join(_show(side, STANDARD.infix[op].priority - 1) for side in sides)


@dataclass(frozen=True)
class Aggregate:
    """`aggregate_all`. `function` is `count`, which has no `value`, or `min` or `max`."""

    function: str
    value: Term | None
    body: "Body"
    result: Nested

    @property
    def args(self) -> Arguments:
        return (self.result,)

    def __str__(self) -> str:
        wanted = self.function if self.value is None else f"{self.function}({_show(self.value)})"
        return f"aggregate_all({wanted}, ({show_body(self.body)}), {_show(self.result)})"


_OPPOSITES = {"=": "\\=", "=:=": "=\\="}


@dataclass(frozen=True)
class Not:
    body: "Body"

    def __str__(self) -> str:
        match self.body:
            case (Compare(op, args) | Arithmetic(op, args),) if op in _OPPOSITES:
                return _relation(_OPPOSITES[op], args)
            case (goal,):
                return f"\\+ {goal}"
        return f"\\+ ({show_body(self.body)})"


@dataclass(frozen=True)
class Or:
    """A disjunction. With no branches it is `fail`.

    An if-then-else is a disjunction that holds only if its `inputs` are bound when it is reached.
    """

    branches: tuple["Body", ...]
    inputs: tuple[Var, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"({' ; '.join(map(show_body, self.branches))})" if self.branches else "fail"


Literal = Atom | Compare | Arithmetic | Aggregate
Goal = Literal | Not | Or
Body = tuple[Goal, ...]


def show_body(body: Body) -> str:
    return ", ".join(map(str, body)) or "true"


@dataclass(frozen=True)
class Rule:
    """A clause that is not a ground fact. `where` reads `FILE, line N`.

    `refusal` says why the clause cannot run; it is raised if a query depends on the clause.
    `expanded` are the built-ins, such as `dif/2`, that the parser has rewritten in the body.
    """

    head: Atom
    body: Body
    where: str = ""
    refusal: str = ""
    expanded: frozenset[Predicate] = frozenset()

    def __str__(self) -> str:
        return f"{self.head} :- {show_body(self.body)}." if self.body else f"{self.head}."


@dataclass(frozen=True)
class Query:
    """A goal, with the variables whose values make up an answer."""

    text: str
    body: Body
    variables: tuple[Var, ...]
    where: str = ""
    expanded: frozenset[Predicate] = frozenset()


@dataclass(frozen=True, repr=False)
class Program:
    """Distinct ground facts by predicate, rules, and `?-` queries. Programs add up with `+`.

    `notes` say how its files were read, such as which row of a table was taken as a header.
    """

    facts: Mapping[Predicate, tuple[Arguments, ...]] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    queries: tuple[Query, ...] = ()
    declared: frozenset[Predicate] = frozenset()
    notes: tuple[str, ...] = field(default=(), compare=False)

    def __add__(self, other: "Program") -> "Program":
        facts = dict(self.facts)
        for predicate, rows in other.facts.items():
            facts[predicate] = tuple(dict.fromkeys(facts.get(predicate, ()) + rows))
        return Program(
            facts,
            self.rules + other.rules,
            self.queries + other.queries,
            self.declared | other.declared,
            self.notes + other.notes,
        )

    def __repr__(self) -> str:
        return f"<Program of {self.n_facts:,} facts and {len(self.rules):,} rules>"

    @property
    def n_facts(self) -> int:
        return sum(map(len, self.facts.values()))

    def predicates(self) -> set[Predicate]:
        """Return the predicates that have clauses."""
        return {*self.facts, *(rule.head.predicate for rule in self.rules)}

    def constants(self) -> set[str]:
        """Return the constants of the facts and rules."""
        found = {constant for rows in self.facts.values() for row in rows for constant in row}
        nested = {term for term in found if isinstance(term, Compound)}
        found = (found - nested) | {t for t in leaves(nested) if isinstance(t, str)}
        return found.union(*(constants((rule.head, *rule.body)) for rule in self.rules))


def literals(body: Iterable[Goal], negations: int = 0) -> Iterator[tuple[Literal, int]]:
    """Yield each goal that has arguments, with the number of negations and aggregates around it."""
    for goal in body:
        if isinstance(goal, Not):
            yield from literals(goal.body, negations + 1)
        elif isinstance(goal, Or):
            for branch in goal.branches:
                yield from literals(branch, negations)
        else:
            yield goal, negations
            if isinstance(goal, Aggregate):
                yield from literals(goal.body, negations + 1)


def atoms(body: Iterable[Goal]) -> Iterator[Atom]:
    return (goal for goal, _ in literals(body) if isinstance(goal, Atom))


def leaves(terms: Iterable[Nested]) -> Iterator[Term]:
    """Yield the variables and constants of the terms, however deep."""
    for term in terms:
        if isinstance(term, Compound):
            yield from (part for part in subterms(term) if not isinstance(part, Compound))
        else:
            yield term


def constants(body: Iterable[Goal]) -> set[str]:
    terms = (term for goal, _ in literals(body) for term in goal.args)
    return {term for term in leaves(terms) if isinstance(term, str)}


def variables(body: Iterable[Goal], *, negated: bool = True) -> tuple[Var, ...]:
    """Return the variables in order of appearance; with `negated` off, those outside negations."""
    terms = (term for goal, depth in literals(body) if negated or not depth for term in goal.args)
    return tuple(dict.fromkeys(term for term in leaves(terms) if isinstance(term, Var)))
