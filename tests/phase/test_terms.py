"""First-order programs: what they mean, on the interpreter, and that the network agrees."""

import numpy as np
import pytest

import pynnbind
from oracles import needs_prolog
from pynnbind import InconclusiveError, InputError, parse
from pynnbind.logic import parse_query
from pynnbind.logic.checks import hints
from pynnbind.mechanisms.phase import first_order
from term_interpreter import interpret
from term_programs import prolog, random_case

NREV = "nrev([], []). nrev([H|T], R) :- append(S, [H], R), nrev(T, S)."
PEANO = """
    add(z, Y, Y).  add(s(X), Y, s(Z)) :- add(X, Y, Z).
    times(z, _, z).  times(s(X), Y, Z) :- add(W, Y, Z), times(X, Y, W).
    even(z).  even(s(X)) :- \\+ even(X).
"""
SUMS = """
    sum(plus(A, B)) --> sum(A), [+], product(B).  sum(A) --> product(A).
    product(times(A, N)) --> product(A), [*, N].  product(N) --> [N], {integer(N)}.
"""
WALK = """
    edge(a, b). edge(b, a). edge(b, c). edge(a, c).
    walk(X, X, Seen, Seen).
    walk(X, Z, Seen, Way) :- walk(Y, Z, [Y|Seen], Way), \\+ member(Y, Seen), edge(X, Y).
"""
SORT = """
    sorted([], []).  sorted([H|T], S) :- sorted(T, U), put(H, U, S).
    put(X, [], [X]).  put(X, [Y|T], R) :- (X @=< Y -> R = [X, Y|T] ; R = [Y|U], put(X, T, U)).
"""
NIM = "win(N) :- member(K, [1, 2]), M is N - K, M >= 0, \\+ win(M)."
DRAW = "move(a, b). move(b, a). move(c, d). win(at(X)) :- move(X, Y), \\+ win(at(Y))."
FACTORIAL = "f(0, 1). f(N, F) :- F is G * N, f(M, G), M is N - 1, N > 0."
ROUND = """
    e(a, b). e(b, a). e(b, c).
    way(X, X, [X]).  way(X, Z, [X|Way]) :- e(X, Y), way(Y, Z, Way).
"""
QUEENS = """
    safe([]).  safe([X-Y|Others]) :- safe(Others), member(Y, [1, 2, 3, 4]), apart(X-Y, Others).
    apart(_, []).  apart(X-Y, [A-B|T]) :- Y =\\= B, abs(B - Y) =\\= A - X, apart(X-Y, T).
"""
VALUES = "v(2.5). v(1). v(3). p(a). p(b). q(b)."

CASES = [
    ("", "append(X, Y, [1, 2])", "X = [], Y = [1,2] | X = [1], Y = [2] | X = [1,2], Y = []"),
    ("", "append(X, [c], [a, b, c]), append([a], Y, X)", "X = [a,b], Y = [b]"),
    ("", "member(f(X), [f(a), g(b), f([c])])", "X = a | X = [c]"),
    ("", "select(a, L, [b])", "L = [a,b] | L = [b,a]"),
    ("", "reverse(X, [1, 2, 3]), last(X, Y)", "X = [3,2,1], Y = 1"),
    ("", "permutation(P, [a, b])", "P = [a,b] | P = [b,a]"),
    ("", "length([_, _], N), nth1(N, [a, b], X), nth0(I, [a, b], X)", "N = 2, X = b, I = 1"),
    ("", "numlist(1, 4, _L), sum_list(_L, S), max_list(_L, M)", "S = 10, M = 4"),
    ("", "between(1, 3, X), \\+ between(2, 1000000, X)", "X = 1"),
    ("", "f(X, b) = f(a, Y), Z = g(X, 'A b')", "X = a, Y = b, Z = g(a,'A b')"),
    ("", "X is -7 // 2, Y is -7 mod 2, Z is abs(X) * min(4, 9) - Y", "X = -3, Y = 1, Z = 11"),
    ("", "X is 1 + 2, X < 3.5, X @> 3.0, X =:= 3.0", "X = 3"),
    ("", "aggregate_all(count, member(a, [a, b, a]), N)", "N = 2"),
    ("member(only, _).", "member(X, [a]), permutation([a], P)", "X = only, P = [a]"),
    ("select(a, b, c).", "permutation([x], P)", "P = [x]"),
    (VALUES, "aggregate_all(count, (p(_X) ; q(_X)), N)", "N = 3"),
    (VALUES, "aggregate_all(min(_X), (v(_X), _X > 1), N)", "N = 2.5"),
    (VALUES, "aggregate_all(max(_X), (v(_X), _X > 5), N)", "false"),
    (NREV, "nrev([a, b, c], R)", "R = [c,b,a]"),
    (NREV, "nrev(L, [a, b, c])", "L = [c,b,a]"),
    (PEANO, "times(s(s(z)), s(z), Z), even(Z)", "Z = s(s(z))"),
    (SUMS, "phrase(sum(T), [1, +, 2, *, 3])", "T = plus(1,times(2,3))"),
    ("s --> []. s --> [a], s, [b].", "phrase(s, [A, B, _, _])", "A = a, B = a"),
    (ROUND, "way(a, c, [A, B, C])", "A = a, B = b, C = c"),
    (ROUND, "way(a, c, Way), length(Way, 5)", "Way = [a,b,a,b,c]"),
    ("", "length(L, 2), append(L, R, [a, b, c]), length(E, 0)", "L = [a,b], R = [c], E = []"),
    ("", "member(L, [[a], [a, b]]), \\+ length(L, 2)", "L = [a]"),
    ("length(nile, 3).", "length(L, 3), X = [L]", "L = nile, X = [nile]"),
    (QUEENS, "safe([1-2, 2-B, 3-C, 4-D])", "B = 4, C = 1, D = 3"),
    ("r([], T-T). r([H|T], A-B) :- r(T, A-[H|B]).", "r([a, b], R-[])", "R = [b,a]"),
    (WALK, "walk(a, c, [a], Way)", "Way = [c,a] | Way = [c,b,a]"),
    (SORT, "sorted([f(b), b, [a], 2, f(1)], S)", "S = [2,b,f(1),f(b),[a]]"),
    (NIM, "between(1, 6, N), \\+ win(N)", "N = 3 | N = 6"),
    (DRAW, "win(X)", "X = at(c) | X = at(a) (undefined) | X = at(b) (undefined)"),
    ("g(N, 0, N). g(N, M, D) :- g(M, R, D), R is N mod M, M > 0.", "g(12, 18, D)", "D = 6"),
    (FACTORIAL, "f(20, F)", "F = 2432902008176640000"),
]


@pytest.mark.parametrize(("program", "query", "expected"), CASES)
def test_meaning(program, query, expected):
    (answer,) = interpret(parse(program), [query])
    assert str(answer).replace("\n", " | ") == expected


@pytest.mark.parametrize(
    ("program", "query", "message"),
    [
        ("", "length(L, 2)", "the variable L, which stays unbound"),
        ("", "append([a], X, Y)", "the variable X, which stays unbound"),
        ("p(a).\nq(f(X, Y)) :- p(X).", "q(T)", "line 2: found the variable Y.* call q\\(_\\)"),
        ("p(X) :- X is Y + 1.", "p(2)", "the variable Y.* call p\\(known\\)"),
        ("d(N) :- aggregate_all(count, d(_), N).", "d(N)", "depends on its own result"),
    ],
)
def test_refusals_name_the_cause(program, query, message):
    with pytest.raises(InputError, match=message):
        pynnbind.build(parse(program), query)


def _rows(answers):
    return [(set(answer.true), set(answer.undefined)) for answer in answers]


@needs_prolog
@pytest.mark.parametrize(
    ("solve", "seeds"),
    [
        (interpret, range(60)),
        (pynnbind.ask, range(50_000, 50_024)),
        pytest.param(interpret, range(50_000, 50_500), marks=pytest.mark.slow),
        *(
            pytest.param(pynnbind.ask, range(first, first + 100), marks=pytest.mark.slow)
            for first in range(50_000, 50_500, 100)
        ),
    ],
)
def test_random_programs_equal_tabled_prolog(solve, seeds):
    cases = list(map(random_case, seeds))
    expected = prolog(cases)
    assert sum(bool(true) for answers in expected for true, _ in answers) > len(seeds)
    for seed, case, wanted in zip(seeds, cases, expected, strict=True):
        assert _rows(solve(parse(case.text), case.queries)) == wanted, seed


def test_function_free_queries_keep_their_meaning_beside_others():
    program = parse("bird(a). bird(b). flies(a).")
    result = pynnbind.ask(program, ["\\+ flies(X)", "X = f(_Y), bird(_Y)", "flies(X)"])
    assert [answer.true for answer in result] == [(("b",),), (("f(a)",), ("f(b)",)), (("a",),)]


def test_a_term_differs_from_the_atom_that_looks_like_it():
    (answer,) = pynnbind.ask(parse("p('f(a)'). p(f(a)). p('A'-1)."), "p(X)")
    assert str(answer).splitlines() == ["X = 'f(a)'", "X = f(a)", "X = 'A'-1"]
    assert answer.as_json()["true"] == [["f(a)"], ["f(a)"], ["'A'-1"]]


def test_equal_terms_are_one_cell_however_they_were_built():
    queries = ["append([a], [b], X)", "reverse([b, a], X)", "append([b], [a], X)", "X = [b, a]"]
    first, second, third, written = (a.evidence[0].value for a in pynnbind.ask(parse(""), queries))
    assert first == second != third == written


def test_the_host_builds_no_term_and_computes_no_number():
    program = parse("p(a). wrap(X, box(X, N)) :- N is 20 + 22.")
    network = pynnbind.build(program, "X = a, wrap(X, T)")
    assert not [s for s in network.symbols if "box(" in s or "42" in s.split("<")[0]]


@pytest.mark.parametrize("query", ["append([a], [b], X)", "X is 20 + 22"])
def test_with_learning_off_no_new_term_appears(query):
    """The facts stay wired, so only what the run itself would store is lost."""
    network = pynnbind.build(parse(""), query, facts="wired")
    assert pynnbind.decode(pynnbind.run(network).block).answers[0].true
    try:
        answers = pynnbind.decode(pynnbind.run(network.without_learning()).block).answers
    except InconclusiveError:
        answers = ()
    assert not any(answers)


def test_other_facts_leave_the_wiring_as_it_is():
    rules = "way(X, [X]). way(X, [X|T]) :- edge(X, Y), way(Y, T)."
    one, other = (
        pynnbind.build(parse(rules + facts), "way(a, W)", facts="taught")
        for facts in (" edge(a, b). edge(b, c).", " edge(c, b). edge(c, a).")
    )
    assert np.array_equal(one.synapses, other.synapses)


def test_why_lists_the_users_facts_and_rules():
    program = parse(
        "cost(a, f(2)).\ncost(b, f(3)).\nsum(L, N) :- member(X, L), cost(X, f(M)), N is M * 2."
    )
    (answer,) = pynnbind.ask(program, "sum([a], N)", why=True)
    assert answer.true == (("4",),)
    assert [line.split(" ")[0] for line in answer.why] == ["cost(a,", "sum(L,"]
    assert answer.why[0] == "cost(a, f(2))."


def test_why_ends_on_facts_with_a_cycle():
    rules = "way(X, X, [X]).\nway(X, Z, [X|T]) :- edge(X, Y), way(Y, Z, T)."
    program = parse(f"edge(a, b). edge(b, a). edge(b, c).\n{rules}")
    (answer,) = interpret(program, ["way(a, Z, [a, b])"], why=True)
    assert answer.why[:1] == ("edge(a, b).",) and len(answer.why) == 3


def test_integers_grow_wider_and_are_never_wrapped():
    assert pynnbind.ask(parse(""), "X is 1000 * -1000 * 1000").answers[0].true == (
        ("-1000000000",),
    )
    with pytest.raises(InconclusiveError, match="more than 64 bits"):
        pynnbind.ask(parse(""), f"X is {2**63} + {2**63}")


def test_a_search_recruits_only_the_integers_that_it_keeps():
    result = pynnbind.ask(parse(""), "between(1, 45, X), X + X > 86")
    assert result.answers[0].true == (("44",), ("45",))
    assert result.cost.runs == 1


def test_a_network_that_ran_out_of_spare_terms_gets_more():
    program = parse("nat(z). nat(s(N)) :- nat(N).")
    network = pynnbind.build(program, "nat(X)", room={"spare constants": 300})
    assert network.annotations["spare_constants"] >= 300


def test_the_caller_of_a_growing_predicate_is_named_too():
    program = parse("grow([]). grow(L) :- grow(M), append(M, [a], L).")
    network = pynnbind.build(program, "grow(L)", room={"append/3 (++-)/2 calls": 90})
    assert "grow/1 and append/3 kept growing" in network.annotations["suspect"]


@pytest.mark.parametrize("limit", ["PATIENCE", "MOST_PAIRS"])
def test_an_endless_program_names_the_predicate(monkeypatch, limit):
    monkeypatch.setattr(first_order, limit, 0)
    program = parse("top(X) :- nat(X). nat(z). nat(s(N)) :- nat(N).")
    with pytest.raises(InconclusiveError, match="nat/1 kept growing"):
        pynnbind.ask(program, "top(X)")


def test_only_a_constant_that_is_looked_up_in_facts_gets_a_note():
    program = parse("says(ann, loves(mary, [tom])). twice(N, M) :- M is 2 * N.")
    queries = ["says(_, loves(mray, _))", "twice(21, M)", "member(X, [q, r])"]
    (note,) = hints(program, map(parse_query, queries))
    assert note.endswith("mray is not in the program. Did you mean mary?")


def test_a_reasoner_learns_and_forgets_terms():
    with pynnbind.Reasoner(parse("says(a, f(b)). pair(X, [Y, Y]) :- says(X, f(Y)).")) as mind:
        mind.tell("says(c, f([1]))")
        mind.forget("says(a, f(_))")
        assert mind.ask("pair(X, P)").answers[0].true == (("c", "[[1],[1]]"),)
