"""Random programs against solvers. The seeds here are not those that the planner was tuned on."""

import random

import pytest

import pynnbind
from interpreter import interpret
from oracles import needs_prolog, prolog, rows, stable, well_founded
from programs import random_program
from pynnbind.mechanisms.phase import machine
from pynnbind.mechanisms.phase.compiler import planner
from pynnbind.mechanisms.phase.machine import actions, forwarding, picker


def spiking(text, queries, seed):
    facts = ("taught", "wired")[seed % 2]
    return [rows(a) for a in pynnbind.ask(pynnbind.parse(text), queries, facts=facts, seed=seed)]


@pytest.mark.parametrize("seed", range(5000, 5012))
def test_programs_without_recursion_equal_clingo(seed):
    text, queries = random_program(seed, recursion=False, order=False)
    assert spiking(text, queries, seed) == [stable(pynnbind.parse(text), q) for q in queries]


@needs_prolog
@pytest.mark.parametrize(
    "seed",
    [
        *range(40_000, 40_036),
        *(pytest.param(s, marks=pytest.mark.slow) for s in range(40_036, 41_000)),
    ],
)
def test_programs_with_recursion_and_negation_equal_tabled_prolog(seed):
    text, queries = random_program(seed)
    program = pynnbind.parse(text)
    for query, (true, undefined) in zip(queries, spiking(text, queries, seed), strict=True):
        sure, unsure = prolog(program, query)
        if (true, undefined) != (sure, unsure):
            # SWI-Prolog sometimes leaves a row undefined that the definition decides.
            assert sure <= true and true | undefined <= sure | unsure
            assert (true, undefined) == well_founded(program, query)
            pytest.xfail("SWI-Prolog departs from the well-founded model; the network does not")


@pytest.mark.parametrize("first", range(20_000, 20_200, 50))
def test_plans_give_the_well_founded_model(first):
    for seed in range(first, first + 50):
        text, queries = random_program(seed)
        program = pynnbind.parse(text)
        assert interpret(program, queries) == [well_founded(program, q) for q in queries], seed


@pytest.mark.parametrize(
    "seeds",
    [range(50_000, 50_016), pytest.param(range(50_016, 50_200), marks=pytest.mark.slow)],
    ids=["few", "many"],
)
def test_the_circuits_of_large_networks_give_the_well_founded_model(seeds, monkeypatch):
    """Small programs, built with the drivers, relays, forwarders and tables that large ones get."""
    monkeypatch.setattr(actions, "LARGEST_DIRECT", 1)
    monkeypatch.setattr(machine, "LARGE", 0)
    monkeypatch.setattr(picker, "HURRIED", 0)
    monkeypatch.setattr(forwarding, "MANY", 0)
    monkeypatch.setattr(planner, "LARGEST_MATRIX", 0)
    for seed in seeds:
        text, queries = random_program(seed)
        program = pynnbind.parse(text)
        assert spiking(text, queries, seed) == [well_founded(program, q) for q in queries], seed


@pytest.mark.parametrize("seed", range(6))
def test_wide_facts_are_scanned_with_their_filters_and_joins(seed):
    rng = random.Random(seed)
    wide = {tuple(rng.choices("abcd", k=6)) for _ in range(25)}
    text = (
        "".join(f"w({', '.join(row)}). " for row in sorted(wide)) + "ok(a, b). ok(c, b). ok(d, d)."
    )
    queries = ["w(A, B, C, D, E, F)", "w(A, b, C, _, E, A)"]
    queries += ["w(A, B, _, D, E, _), ok(B, G), \\+ ok(A, D)"]
    pairs = {("a", "b"), ("c", "b"), ("d", "d")}
    expected = [
        wide,
        {(a, c, e) for a, b, c, _, e, f in wide if b == "b" and a == f},
        {
            (a, b, d, e, g)
            for a, b, _, d, e, _ in wide
            for h, g in pairs
            if h == b and (a, d) not in pairs
        },
    ]
    assert "cursor" in pynnbind.build(pynnbind.parse(text), queries[0]).kinds
    assert spiking(text, queries, seed) == [(true, set()) for true in expected]
