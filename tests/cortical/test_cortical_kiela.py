"""Kiela's models and `ask` on cortical cells. No seed here was used in tuning."""

import importlib.util

import numpy as np
import pytest

import pynnbind
from pynnbind import CapacityError, InputError
from pynnbind.cortical import kiela, trials

LOVES = "loves(john, mary). loves(bob, john). dog(X)."


def ask(text, queries, **options):
    return pynnbind.ask(
        pynnbind.parse(text), queries, model="kiela", cells="cortical", seed=500, **options
    )


@pytest.mark.parametrize("name", ["IV", "VI", "VII"])
def test_the_reversed_fact_is_recalled(name):
    trial = trials.trial(name, reverse=True, seed=500)
    first_role = "lover" if name == "VII" else "agent"
    assert trial.right and trial.binds("mary", first_role) and not trial.binds("john", first_role)


def test_the_models_are_cortical_and_only_the_lessons_differ():
    one, other = (trials.network("V", reverse=reverse) for reverse in (False, True))
    cells, synapses = one.cells[~one.cells["source"]], one.synapses
    assert 10 <= cells["tau_m"].min() < cells["tau_m"].max() <= 20 and one.timestep <= 0.5
    assert (
        all(r.tau_plus == r.tau_minus == 20 and r.depression > 0 for r in one.rules) and one.rules
    )
    inhibiting, exciting = (synapses["pre"][synapses["inhibitory"] == x] for x in (True, False))
    assert not np.intersect1d(inhibiting, exciting).size
    differs = synapses != other.synapses
    assert differs.any() and set(one.kinds[synapses["pre"][differs]]) == {"stimulus"}
    assert not len(one.stimuli)  # all input is Poisson


def test_an_unknown_model_is_named():
    with pytest.raises(InputError, match="no cortical model 'III'"):
        trials.network("III")


def test_the_models_map_to_spinnaker(cli):
    assert cli("map", kiela.__file__, "--target", "spinnaker").exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["pynn.nest", "neuron"])
def test_other_simulators_bind_alike(backend):
    if backend == "neuron" and not importlib.util.find_spec("neuron"):
        pytest.skip("NEURON is not installed")
    assert trials.trial("IV", seed=500, backend=backend).right


def test_a_taught_fact_answers_and_an_untaught_one_does_not():
    result = ask("loves(john, mary).", ["loves(john, X)", "loves(mary, john)"])
    assert [answer.true for answer in result] == [(("mary",),), ()]
    assert result[0].evidence[0].p < 0.001
    assert not ask("wet(grass).", "wet(grass)", learning=False)


@pytest.mark.slow
@pytest.mark.parametrize("facts", ["taught", "wired"])
def test_answers_equal_those_of_ideal_cells(facts):
    queries = ["loves(A, B)", "loves(_, john)", "dog(Y)", "dog(rex)", "cat(tom)", "loves(bob, bob)"]
    wanted = pynnbind.ask(pynnbind.parse(LOVES), queries, model="kiela")
    assert str(ask(LOVES, queries, facts=facts)) == str(wanted)


def test_other_facts_change_only_what_the_lessons_reach():
    one, other = (
        pynnbind.build(pynnbind.parse(text), "loves(X, Y)", model="kiela", cells="cortical")
        for text in ("loves(john, mary).", "loves(mary, john).")
    )
    differs = one.synapses != other.synapses
    assert differs.any() and set(one.kinds[one.synapses["pre"][differs]]) == {"stimulus"}
    assert one.rules


def test_more_than_the_capacity_is_refused():
    with pytest.raises(CapacityError, match="18 bindings"):
        ask(" ".join(f"loves(a{i}, b)." for i in range(9)), "loves(X, b)")
