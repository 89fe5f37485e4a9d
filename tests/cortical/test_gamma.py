"""phase and shruti on cortical cells. No seed here was used in tuning."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pynnbind
from pynnbind import CapacityError, InconclusiveError, InputError
from pynnbind.circuits import gates
from pynnbind.circuits.gates import AND, DAMP, FORCE, SURE, VETO
from pynnbind.cortical import Tissue, gamma, lessons, on_cortical_cells
from pynnbind.cortical.nodes import nodes_of

MODELS = Path(__file__).parents[2] / "models"
PETS = "pet(ann, rex). pet(ann, tom). pet(bob, kit)."


def ask(text=PETS, query="pet(ann, X)", **options):
    return pynnbind.ask(
        pynnbind.parse(text), query, **{"cells": "cortical", "seed": 500, **options}
    )


def build(text=PETS, query="pet(ann, X)", **options):
    return pynnbind.build(pynnbind.parse(text), query, **{"cells": "cortical", **options})


@pytest.fixture(scope="module")
def pets():
    return ask()


def test_each_sum_of_inputs_does_what_it_does_in_a_gate():
    sums = {
        (AND,): False,
        (AND, AND): True,
        (SURE,): True,
        (SURE,) * 12: True,
        (SURE, DAMP): False,
        (SURE, AND, DAMP): True,
        (SURE, AND, VETO): False,
        (FORCE, VETO, VETO): True,
        (0.4, 0.4): False,
        (0.4, 0.8): True,
        (0.27, 0.27, 0.33): False,
        (0.27, 0.27, 0.27, 0.33): True,
    }
    net, times = pynnbind.Builder(), [8, 12, 22]  # at two phases of the slot
    sources = net.sources("stimulus", ["input"] * 12)
    net.stimulate(sources[:, None], times)
    for inputs in sums:
        gate = gates.layer(net, "control", str(inputs))
        for source, strength in zip(sources, inputs, strict=False):
            gates.link(net, source, gate, strength, 3)
    network = on_cortical_cells(net.freeze(30), Tissue(spontaneous=0), seed=501)
    run = pynnbind.run(network)
    due = (np.array(times) + 3) * gamma.STRETCH + gamma.SETTLING * gamma.CYCLE
    for inputs, fires in sums.items():
        spikes = run.times[network.symbols[run.cells] == str(inputs)]
        volleys = (np.abs(spikes - due[:, None]) < 4).sum(axis=1)
        assert volleys.tolist() == [Tissue.size * fires] * 3, inputs


def test_the_cells_are_cortical():
    network = build(facts="wired")
    neurons, synapses = ~network.cells["source"], network.synapses
    cells = network.cells[neurons]
    assert network.timestep <= 0.5
    assert 10 <= cells["tau_m"].min() < cells["tau_m"].max() <= 20
    assert min(cells["tau_syn_E"].min(), cells["tau_syn_I"].min()) >= 1.5
    assert cells["v_thresh"].std() > 0.5 and cells["record"].all()
    inhibiting, exciting = (synapses["pre"][synapses["inhibitory"] == x] for x in (True, False))
    assert not np.intersect1d(inhibiting, exciting).size
    noisy = synapses["post"][np.isin(synapses["pre"], network.poisson["cell"])]
    assert np.array_equal(np.unique(noisy), np.flatnonzero(neurons))
    rule = lessons.rule(1.0)
    assert rule.tau_plus == rule.tau_minus == 20 and rule.depression > 0


def test_taught_facts_are_recalled_from_raw_trains(pets):
    assert pets[0].true == (("rex",), ("tom",)) and not pets.damage
    assert all(0 < binding.p < 0.02 for binding in pets[0].evidence)
    unbound = pets.block.filter(kind="constant", symbol="kit")
    assert len(unbound) == Tissue.size and sum(map(len, unbound)) > 0  # spontaneous spikes


def test_a_saved_recording_gives_the_same_answer_in_any_order(pets, tmp_path):
    pets.save(tmp_path / "run.mat")
    block = pynnbind.decode(tmp_path / "run.mat").block
    block.segments[0].spiketrains = list(block.segments[0].spiketrains)[::-1]
    assert pynnbind.decode(block)[0].true == pets[0].true


@pytest.mark.parametrize("harm", ["scatter", "shift", "thin"])
def test_harmed_volleys_are_inconclusive(pets, harm):
    import neo

    rng, segment, block = np.random.default_rng(0), neo.Segment(), neo.Block()
    block.annotate(**pets.block.annotations)
    for train in pets.block.segments[0].spiketrains:
        times, notes, end = train.magnitude, train.annotations, float(train.t_stop)
        if harm == "scatter" and notes["kind"] == "constant":
            times = np.sort(rng.uniform(0, end, len(times)))
        elif harm == "shift" and (notes["kind"], notes["symbol"]) == ("constant", "rex"):
            times = times[times > 12] - 12
        elif harm == "thin" and (notes["kind"], notes["symbol"]) == ("constant", "rex"):
            times = times[: len(times) * (notes["member"] % 2)]
        segment.spiketrains.append(neo.SpikeTrain(times, end, "ms", **notes))
    block.segments.append(segment)
    with pytest.raises(InconclusiveError):
        pynnbind.decode(block)


@pytest.mark.parametrize("control", [{"learning": False}, {"lesions": "fact"}])
def test_nothing_is_recalled_without_learning_or_fact_cells(control):
    result = ask(**control)
    assert not result and result.damage


def test_without_the_rhythm_there_is_no_answer():
    with pytest.raises(InconclusiveError):
        ask(facts="wired", lesions="basket", time_limit=600)


def test_other_facts_change_only_the_learnt_weights():
    one, other = build(), build("pet(bob, rex). pet(ann, kit). pet(bob, tom).")
    for column in ("pre", "post", "latency", "inhibitory"):
        assert np.array_equal(one.synapses[column], other.synapses[column])
    changed = one.synapses[one.synapses["weight"] != other.synapses["weight"]]
    ends = zip(one.kinds[changed["pre"]], one.symbols[changed["post"]], strict=True)
    assert len(changed) and all(
        pre in ("fact", "witness") or post.startswith(("fact", "witness")) for pre, post in ends
    )


def test_the_query_s_constants_leave_out_no_wired_fact():
    ideal = [build(query=q, cells="ideal", facts="wired") for q in ("pet(ann, X)", "pet(kit, X)")]
    one, other = map(nodes_of, ideal)
    assert np.array_equal(one.gates, other.gates) and len(one.links) == len(other.links)


def test_harsher_cells_are_reported_as_damage():
    assert "noise=3" in build(cells=Tissue(noise=3), facts="wired").annotations["damage"]
    assert "damage" not in build(cells=Tissue(size=9), facts="wired").annotations


def test_what_cannot_work_is_refused_with_the_reason():
    with pytest.raises(CapacityError, match="stores rows of win/1"):
        pynnbind.build(MODELS / "win_move.pl", cells="cortical")
    with pytest.raises(CapacityError, match="more inputs than noisy cells"):
        build("p(a, b, c, d, e, f).", "p(a, b, c, d, e, f)", facts="wired")
    with pytest.raises(CapacityError, match="gates, and cortical cells are limited"):
        build(" ".join(f"pet(p{i}, q{i})." for i in range(400)))
    with pytest.raises(CapacityError, match="spa model has no cortical"):
        build(model="spa")
    with pytest.raises(InputError, match="use ideal or cortical"):
        build(cells="cortex")
    with pytest.raises(InputError, match="size is 1"):
        Tissue(size=1)
    with pytest.raises(InputError, match="unchanged gates"):
        on_cortical_cells(replace(build(cells="ideal"), timestep=0.5))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "file", "queries"),
    [
        ("phase", "give_own.pl", ["can_sell(Who, What)"]),
        ("phase", "post_office.pl", []),
        ("phase", "safe_routes.pl", []),
        ("shruti", "give_own.pl", ["can_sell(Who, book)"]),
        ("shruti", "shruti_post_office.pl", ["open(main_street, Day)"]),
    ],
)
def test_programs_give_the_answers_of_ideal_cells(model, file, queries):
    found = pynnbind.ask(MODELS / file, queries, model=model, cells="cortical", seed=502)
    assert str(found) == str(pynnbind.ask(MODELS / file, queries, model=model))


def test_spontaneous_spikes_do_not_end_the_run():
    net = pynnbind.Builder()
    start, done = net.sources("stimulus", "start"), gates.layer(net, "control", "done", stops=True)
    net.stimulate(start, 500)
    gates.link(net, start, done, gates.SURE)
    run = pynnbind.run(on_cortical_cells(net.freeze(600), Tissue(spontaneous=6), seed=3))
    assert run.stopped and run.simulated_ms > 500 * gamma.STRETCH
