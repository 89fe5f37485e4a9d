"""Seeded random programs with terms and integers, and SWI-Prolog's tabled answers to them.

Values have types, so that no sum goes wrong, and recursion is on a part or on facts, so that every
query ends. SWI-Prolog gets the goals in the order in which they were made; we get them shuffled.
"""

import itertools
import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ATOM, NUMBER, LIST, TERM = TYPES = "atom", "number", "list", "term"
ATOMS = "abcd"
# A goal's text, the types that it takes, and those that it gives.
FACTS = [
    ("edge({}, {})", [ATOM], [ATOM]),
    ("edge({1}, {0})", [ATOM], [ATOM]),
    ("size({}, {})", [ATOM], [NUMBER]),
    ("holds({}, {})", [ATOM], [TERM]),
    ("holds({}, f({}))", [], [ATOM, TERM]),
    ("member({1}, {0})", [LIST], [ATOM]),
]
LIBRARY = [
    ("append({}, {}, {})", [LIST, LIST], [LIST]),
    ("append({1}, {2}, {0})", [LIST], [LIST, LIST]),
    ("append(_, [{1}|_], {0})", [LIST], [ATOM]),
    ("select({1}, {0}, {2})", [LIST], [ATOM, LIST]),
    ("append([{1}], {2}, {0})", [LIST], [ATOM, LIST]),
    ("length({1}, 2), append({2}, {1}, {0})", [LIST], [LIST, LIST]),
    ("reverse({}, {})", [LIST], [LIST]),
    ("reverse({}, [{}, {}])", [LIST], [ATOM, ATOM]),
    ("length({}, {})", [LIST], [NUMBER]),
    ("last({}, {})", [LIST], [ATOM]),
    ("nth1({1}, {0}, {2})", [LIST], [NUMBER, ATOM]),
    ("nth0({}, {}, {})", [NUMBER, LIST], [ATOM]),
    ("sum_list([{}, {}], {})", [NUMBER, NUMBER], [NUMBER]),
    ("between(-1, 1, {})", [], [NUMBER]),
    ("between(5, 8, {1}), {1} - 6 > {0} mod 2", [NUMBER], [NUMBER]),
    ("{} = g({}, {})", [TERM], [TERM, TERM]),
    ("{} = [{}|{}]", [LIST], [ATOM, LIST]),
]
SUMS = ["{} + {}", "{} - {}", "{} * {} mod 7", "min({}, -{})", "max({}, {}) // 2", "abs({} - {})"]
SUMS += ["{} mod (abs({}) - 99) // -40"]
TESTS = [(f"{{}} {op} {{}}", [NUMBER] * 2) for op in ("<", ">=", "=\\=", "+ 1 =:=", "* 2 >")]
TESTS += [(f"{{}} {op} {{}}", [kind] * 2) for op in ("\\==", "==", "@<") for kind in TYPES]
TESTS += [("{} \\= f(_)", [TERM]), ("atom({})", [TERM])]


class Case(NamedTuple):
    text: str
    queries: list[str]
    prolog: str


class _Maker:
    def __init__(self, seed):
        self.rng, self.names = random.Random(seed), (f"V{i}" for i in itertools.count())
        self.calls, self.clauses = [], []

    def ground(self, kind, depth=2):
        rng = self.rng
        if kind == NUMBER:
            return f"({rng.randint(-2, 5)})"
        if kind == LIST:
            return f"[{', '.join(rng.choices(ATOMS, k=rng.randint(0, 3)))}]"
        if kind == ATOM or not depth or rng.random() < 0.2:
            return rng.choice(ATOMS)
        parts = [self.ground(TERM, depth - 1) for _ in range(rng.randint(1, 2))]
        return f"{' fg'[len(parts)]}({', '.join(parts)})"

    def value(self, kind, bound, builds=0.3):
        """Return a term of this type that needs only the `bound` variables."""
        rng, own = self.rng, [name for name, of in bound if of == kind]
        if kind == LIST and rng.random() < builds:
            return f"[{self.value(ATOM, bound)}|{self.value(LIST, bound, 0.1)}]"
        if kind == TERM and rng.random() < builds:
            parts = [self.value(rng.choice(TYPES), bound, 0.1) for _ in range(rng.randint(1, 2))]
            return f"{' fg'[len(parts)]}({', '.join(parts)})"
        return rng.choice(own[-2:]) if own and rng.random() < 0.9 else self.ground(kind)

    def new(self, kind, bound):
        bound.append((next(self.names), kind))
        return bound[-1][0]

    def call(self, goal, bound, given=()):
        text, takes, gives = goal
        args = [*given, *(self.value(kind, bound) for kind in takes[len(given) :])]
        return text.format(*args, *(self.new(kind, bound) for kind in gives))

    def test(self, bound):
        if self.rng.random() < 0.6:
            return self.call((*self.rng.choice(TESTS), []), bound)
        own = list(bound)
        return ", ".join(self.goal(own, 0) for _ in range(self.rng.randint(1, 2)))

    def goal(self, bound, depth=1):
        rng, dice = self.rng, self.rng.random() * (1 if depth else 0.62)
        if dice < 0.52:
            return self.call(rng.choice(rng.choice([FACTS, LIBRARY, self.calls or FACTS])), bound)
        if dice < 0.62:
            return self.call(
                (f"{{2}} is {rng.choice(SUMS).format('{0}', '{1}')}", [NUMBER] * 2, [NUMBER]), bound
            )
        if dice < 0.68:
            return self.call((*rng.choice(TESTS), []), bound)
        if dice < 0.78:
            return f"\\+ ({self.test(bound)})"
        if dice < 0.92:
            kind, choice = rng.choice(TYPES), f"{self.test(bound)} -> " * (dice < 0.86)
            first, second = self.value(kind, bound), self.value(kind, bound)
            name = self.new(kind, bound)
            return f"({choice}{name} = {first} ; {name} = {second})"
        own = list(bound)
        goals = self.call(rng.choice(FACTS + self.calls), own)
        numbers = [name for name, kind in own[len(bound) :] if kind == NUMBER]
        wanted = f"{rng.choice(['min', 'max'])}({numbers[0]})" if numbers else "count"
        return f"aggregate_all({wanted}, {goals}, {self.new(NUMBER, bound)})"

    def clause(self, goal, pattern, bound, own_goals=(), most=2):
        """Add a clause. Each of `own_goals` makes a goal from the bound variables."""
        text, takes, gives = goal
        inputs = [pattern, *(self.new(kind, bound) for kind in takes[1:])]
        makers = [*own_goals, *[self.goal] * self.rng.randint(0, most)]
        self.rng.shuffle(makers)
        body = [make(bound) for make in makers]
        self.clauses.append(
            (text.format(*inputs, *(self.value(kind, bound, 0.6) for kind in gives)), body)
        )

    def predicate(self, name):
        rng = self.rng
        takes, gives = (rng.choices(TYPES, k=rng.randint(1, 2)) for _ in range(2))
        goal = f"{name}({', '.join(['{}'] * len(takes + gives))})", takes, gives
        bound, first = [], takes[0]
        if first == ATOM and rng.random() < 0.5:  # left recursion over facts that may have a cycle
            goal = f"{name}({{}}, {{}}, {{}})", [ATOM], [ATOM, NUMBER]
            self.clauses.append((f"{name}(X, X, 0)", []))
            steps = [f"{name}(X, Y, N)", "edge(Y, Z)", "N < 3", "M is N + 1"]
            self.clauses.append((f"{name}(X, Z, M)", steps))
        elif first == ATOM or rng.random() < 0.2:
            for _ in range(rng.randint(1, 3)):
                self.clause(goal, self.new(first, bound := []), bound, most=3)
        else:
            self.clause(goal, {LIST: "[]", NUMBER: "0", TERM: "_"}[first], [], most=1)
            self.recursive(goal)
        self.calls.append(goal)

    def recursive(self, goal):
        bound, first = [], goal[1][0]
        if first == NUMBER:
            pattern, less = self.new(NUMBER, bound), next(self.names)
            guard = f"{pattern} > 0, {pattern} < 5, {less} is {pattern} - 1, "
            return self.clause(
                goal, pattern, bound, [lambda b: guard + self.call(goal, b, [less])], 1
            )
        shapes = (
            [("f({})", [TERM]), ("g({}, {})", [TERM] * 2)]
            if first == TERM
            else [("[{}|{}]", [ATOM, LIST])]
        )
        for shape, kinds in shapes:
            bound = []
            parts = [self.new(kind, bound) for kind in kinds]
            calls = [lambda b, p=p: self.call(goal, b, [p]) for p, kind in bound if kind == first]
            self.clause(goal, shape.format(*parts), bound, calls, 1)

    def game(self):
        """Add a loop through negation, on terms that it builds, and return a query."""
        last, own = self.calls[-1], [("X", ATOM)]
        self.clauses += [
            ("move(at(X), at(Y))", ["edge(X, Y)"]),
            ("move(at(X), end(X))", [self.call(last, own)]),
            ("win(P)", ["move(P, Q)", "NOT(win(Q))"]),
            ("status(X, won(X))", ["win(at(X))"]),
            ("status(X, lost(X))", ["NOT(win(at(X)))"]),
        ]
        return "member(A, [a, b, c]), status(A, B)"

    def query(self, goal):
        text, takes, gives = goal
        outputs = [self.output(kind, name) for kind, name in zip(gives, "AB", strict=False)]
        return text.format(*map(self.ground, takes), *outputs)

    def output(self, kind, name):
        dice = self.rng.random()
        if dice < 0.1:
            return self.ground(kind).replace("-", "")  # SWI-Prolog's `length` rejects those
        return f"[{name}{', _' * self.rng.randint(0, 2)}]" if kind == LIST and dice < 0.4 else name


def random_case(seed):
    maker = _Maker(seed)
    rng, ground = maker.rng, maker.ground
    facts = {f"edge({ground(ATOM)}, {ground(ATOM)})." for _ in range(6)}
    facts |= {f"size({ground(ATOM)}, {ground(NUMBER)})." for _ in range(5)}
    facts |= {f"holds({ground(ATOM)}, {ground(TERM)})." for _ in range(5)}
    for i in range(rng.randint(1, 3)):
        maker.predicate(f"p{i}")
    queries = [
        maker.query(maker.calls[-1]),
        maker.game() if seed % 7 == 0 else maker.query(rng.choice(maker.calls)),
    ]

    def text(negation, order):
        rules = (f"{head} :- {', '.join(order(body)) or 'true'}." for head, body in maker.clauses)
        return "\n".join([*sorted(facts), *rules]).replace("NOT", negation)

    tables = [f"{t.split('(')[0]}/{len(takes + gives)}" for t, takes, gives in maker.calls]
    declared = f":- table {', '.join([*tables, 'win/1', 'status/2'])}.\n"
    ours = text("not", lambda body: rng.sample(body, len(body)))
    if "->" in ours or "aggregate_all" in ours:  # what these share must be bound before them
        ours = text("not", list)
    return Case(ours, queries, declared + text("tnot", list))


_SUPPORT = r"""
:- use_module(library(http/json)).
text(Term, Text) :- format(string(Text), "~q", [Term]).
show(Module, Query) :-
    term_string(Goal, Query, [variable_names(Names)]),
    findall([Truth, Row], (call_delays(Module:Goal, Delays),
        (Delays == true -> Truth = t ; Truth = u),
        findall(Text, (member(_ = Value, Names), text(Value, Text)), Row)), Rows),
    json_write(current_output, Rows, [width(0)]), nl.
"""


def prolog(cases):
    """Return, for each case and query, the sets of true and of undefined rows."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [_SUPPORT]
        for i, case in enumerate(cases):
            quiet = ":- style_check(-singleton), style_check(-discontiguous).\n"
            Path(folder, f"m{i}.pl").write_text(f":- module(m{i}, []).\n{quiet}{case.prolog}\n")
            lines += [f":- use_module(m{i})."]
            lines += [f":- show(m{i}, {json.dumps(query)})." for query in case.queries]
        Path(folder, "all.pl").write_text("\n".join(lines) + "\n")
        command = ["swipl", "-q", "-t", "halt", "all.pl"]
        run = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=100)
    found = list(map(_truths, run.stdout.splitlines()))
    assert len(found) == sum(len(case.queries) for case in cases), run.stderr[-2000:]
    answers = iter(found)
    return [[next(answers) for _ in case.queries] for case in cases]


def _truths(line):
    rows = json.loads(line)
    true = {tuple(row) for truth, row in rows if truth == "t"}
    return true, {tuple(row) for _, row in rows} - true
