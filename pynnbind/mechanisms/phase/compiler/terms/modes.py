"""Follows calls down from the queries, and has each clause ordered for each mode of call."""

from collections.abc import Iterable
from dataclasses import replace

from pynnbind.logic import Compound, Nested, Var
from pynnbind.logic.compounds import subterms
from pynnbind.logic.constants import NIL
from pynnbind.mechanisms.phase.compiler.rules import (
    Call,
    Relation,
    Rules,
    strata,
)
from pynnbind.mechanisms.phase.compiler.terms.clauses import (
    abstracted,
    specialised,
    variables_in,
)
from pynnbind.mechanisms.phase.compiler.terms.ordering import Draft
from pynnbind.mechanisms.phase.compiler.terms.verdicts import Mode, Ordered, Verdict


class Modes:
    """`clauses[mode]` has the ordered clauses of each mode that has been asked for."""

    def __init__(self, rules: Rules) -> None:
        self.rules = dict(rules)
        self.clauses: dict[Mode, list[Ordered]] = {}
        self.verdicts: dict[Mode, Verdict] = {}
        self._group = {r: i for i, (group, _) in enumerate(strata(rules)) for r in group}
        self._shapes: dict[tuple[Relation, tuple[Nested, ...], tuple[Var, ...]], Relation] = {}
        self._general: dict[Relation, tuple[Relation, int]] = {}  # and the size of the shape
        self._assumed: dict[Mode, Verdict] = {}
        self._open: list[Mode] = []

    def settle(self, modes: Iterable[Mode]) -> None:
        """Assume the best of each recursive call, and start again until that holds."""
        modes = list(modes)
        while True:
            self.verdicts = {}
            for mode in modes:
                self.verdict(mode)
            assumed = {m: v | self.verdicts.get(m, v) for m, v in self._assumed.items()}
            if assumed == self._assumed:
                return
            self._assumed = assumed

    def verdict(self, mode: Mode) -> Verdict:
        if mode in self._open:
            return self._assumed.setdefault(mode, Verdict())
        if mode not in self.verdicts:
            self._open.append(mode)
            verdict, self.clauses[mode] = Verdict(), []
            for clause in self.rules.get(mode.relation, ()):
                order = Draft.start(self, mode, clause).best()
                self.clauses[mode].append(Ordered(clause.head, order.steps))
                verdict |= order.verdict
            self.verdicts[self._open.pop()] = verdict
        return self.verdicts[mode]

    def callees(self, mode: Mode) -> list[tuple[Call, Mode]]:
        steps = (step for clause in self.clauses[mode] for step in clause.body)
        return [(call, callee) for call, callee in steps if callee is not None]

    def reached(self, modes: Iterable[Mode]) -> list[Mode]:
        found = list(dict.fromkeys(modes))
        seen = set(found)
        for mode in found:
            found += dict.fromkeys(m for _, m in self.callees(mode) if m not in seen)
            seen.update(found)
        return found

    def general(self, relation: Relation) -> Relation:
        """Return the relation that this one is specialised from, or else itself."""
        return self._general.get(relation, (relation, 0))[0]

    def predicates_around(self, mode: Mode) -> list[Relation]:
        """Return the program's predicates that call the mode's and are called by it."""
        group = self._group.get(self.general(mode.relation))
        return [
            relation for relation, own in self._group.items() if own == group and not relation.tag
        ]

    def is_recursive(self, caller: Relation, callee: Relation) -> bool:
        """A call with a smaller shape is not: shapes cannot shrink for ever."""
        (outer, size), (inner, less) = (self._general.get(r, (r, 0)) for r in (caller, callee))
        return self._group.get(outer) == self._group.get(inner, -1) and less >= size

    def shaped(self, call: Call, bound: set[Var], lone: set[Var]) -> Call | None:
        """Return a call of rules specialised to the partly bound terms of this one.

        Its arguments are the bound parts, and the variables that are not `lone`. A recursive call
        may not have a larger shape than its caller, so there are finitely many.
        """
        assert isinstance(call.relation, Relation)
        names: dict[Nested, Var] = {}

        def stand_in(term: Nested) -> Nested | None:
            if isinstance(term, Var) or bound.issuperset(variables_in([term])):
                return names.setdefault(term, Var("_", len(names)))
            return None

        def inner(term: Nested) -> Nested | None:
            return NIL if term == NIL else stand_in(term)  # a list's end is part of its shape

        shape = tuple(stand_in(term) or abstracted(term, inner) for term in call.args)
        args = tuple(term for term in names if term in bound or term not in lone)
        size = sum(isinstance(part, Compound) for term in shape for part in subterms(term))
        callers = (self._general.get(m.relation, (m.relation, 0)) for m in self._open)
        if args == call.args or any(size > s for general, s in callers if general == call.relation):
            return None
        key = call.relation, shape, tuple(names[term] for term in args)
        if key not in self._shapes:
            relation = call.relation._replace(arity=len(args), tag=f"shape {len(self._shapes) + 1}")
            self._shapes[key], self._general[relation] = relation, (call.relation, size)
            self.rules[relation] = specialised(self.rules.get(call.relation, ()), *key[1:])
        return replace(call, relation=self._shapes[key], args=args)  # type: ignore[arg-type]
