"""What answers rest on: every proof, or a shortest one."""

import random

import networkx as nx
import pytest

from oracles import well_founded
from programs import random_program
from pynnbind import CapacityError, ask, parse

PATHS = {
    "right": "r(X, Y) :- road(X, Y). r(X, Y) :- road(X, Z), r(Z, Y).",
    "left": "r(X, Y) :- road(X, Y) ; r(X, Z), road(Z, Y).",
}


def facts(answer):
    return [line for line in answer.why if ":-" not in line and "line" not in line]


def roads(seed):
    graph = nx.gnm_random_graph(12, 22, seed=seed, directed=True)
    start = max(graph, key=lambda node: len(nx.descendants(graph, node)))
    distances = nx.shortest_path_length(graph, start)
    return graph, start, max(distances, key=distances.get)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rules", PATHS.values(), ids=PATHS)
def test_the_shortest_proof_is_a_shortest_path_and_all_proofs_are_all_walks(rules, seed):
    graph, start, end = roads(seed)
    program = parse("".join(f"road({a}, {b}). " for a, b in graph.edges) + rules)
    (shortest,), (every,) = (ask(program, f"r({start}, {end})", why=w) for w in ("shortest", True))
    path = nx.DiGraph(parse(" ".join(facts(shortest))).facts["road", 2])
    assert len(path.edges) == nx.shortest_path_length(graph, start, end) > 2
    assert nx.has_path(path, str(start), str(end))
    walked = [
        (a, b)
        for a, b in graph.edges
        if nx.has_path(graph, start, a) and nx.has_path(graph, b, end)
    ]
    assert facts(every) == [f"road({a}, {b})." for a, b in sorted(walked)]


def test_a_fact_beats_a_rule_and_a_negation_blocks_the_short_way():
    program = parse(
        "r(a, c). road(a, b). road(b, c). road(b, d). road(c, e). road(e, d). shut(b).\n"
        "r(X, Y) :- road(X, Y), \\+ shut(X).\nr(X, Y) :- r(X, Z), r(Z, Y)."
    )
    near, far, none = ask(program, ["r(a, c)", "r(a, d)", "r(b, d)"], why="shortest")
    assert near.why == ("r(a, c).",)
    assert facts(far) == ["r(a, c).", "road(c, e).", "road(e, d)."]
    assert none.why == ()


def test_the_listed_facts_prove_the_answers_of_random_programs():
    compared = 0
    for seed in random.Random(1).sample(range(10**6), 12):
        text, (query, *_) = random_program(seed, negation=False, order=False)
        (answer,) = ask(program := parse(text), query, why="shortest")
        assert set(answer.why) <= set(ask(program, query, why=True)[0].why)
        names = "".join(f"known({constant}). " for constant in sorted(program.constants()))
        kept = parse(names + " ".join([*facts(answer), *map(str, program.rules)]))
        assert set(answer.true) == well_founded(program, query)[0] == well_founded(kept, query)[0]
        compared += bool(facts(answer))
    assert compared >= 5


def test_no_proof_is_found_without_the_fact_cells():
    program = parse("road(a, b). road(b, c). " + PATHS["right"])
    assert ask(program, "r(a, c)", why="shortest", lesions="fact")[0].why == ()


def test_terms_have_no_shortest_proofs():
    with pytest.raises(CapacityError, match="use --why"):
        ask(parse("p([a])."), "p([X])", why="shortest")


def test_an_inequality_is_shown_as_it_is_written():
    rule = "s(X, Y) :- p(X), p(Y), X \\= Y."
    (answer,) = ask(parse(f"p(a). p(b).\n{rule}"), "s(a, b)", why=True)
    assert answer.why[-1].startswith(rule)
