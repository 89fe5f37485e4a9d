"""kiela's `ask` on cortical cells: Model IV, with a role assembly per argument of a fact.

Each role is taught its filler by a shared Poisson stimulus, and STDP stays on. `scanner` then
drives the roles one at a time and listens to what they recall.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pynnbind import backends
from pynnbind.cortical import gamma, kiela, scanner
from pynnbind.cortical.tissue import Patch, Tissue
from pynnbind.errors import CapacityError
from pynnbind.logic import Program, Query, Term, Var
from pynnbind.logic.constants import standard_order
from pynnbind.mechanisms import Options
from pynnbind.mechanisms.kiela.limits import admitted, terms
from pynnbind.network import Network

MOST_BINDINGS = 16  # `scripts/benchmark_cortical.py capacity` measures it
MOST_QUERIES = 16
LESSON, PAUSE = 1000.0, 60.0  # ms, for each binding
LESSON_RATE = 25.0  # Hz
PACE = 2.5  # times the models' STDP steps, since a lesson is shorter than theirs
TO_OWN, TO_RIVALS = 0.015, 0.008  # µS; less than the models need, since nothing can echo
REST = -67.0  # mV; lower than theirs, so that stray spikes of roles do not add up to a recall
# µS and ms, from a probe's volley to its role. With more, three stray spikes of the probe would
# fire the role, whose filler's inhibition then spoils the next real recall.
DRIVE, DRIVE_DELAY = 0.036, 1.0
RECALL_TIME = 8.2  # ms from a probe's volley to that of the filler
HEARING = 1.4 * gamma.UNIT  # so that 7 of a filler's 10 cells make a volley


def build(program: Program, queries: Sequence[Query], options: Options, tissue: Tissue) -> Network:
    """Return the network that is taught the facts, and then goes through them for each query."""
    facts, goals = admitted(program, queries)
    bindings = {
        scanner.role_name(predicate, number, position): _filler(term)
        for predicate, rows in facts.items()
        for number, row in enumerate(rows)
        for position, term in enumerate(row)
    }
    _check(len(bindings), MOST_BINDINGS, "bindings (arguments of facts)")
    _check(len(queries), MOST_QUERIES, "queries")
    named = {_filler(term) for goal in goals for term in terms(goal.args) if isinstance(term, str)}
    fillers = sorted({*bindings.values(), *named}, key=lambda f: (f[0], standard_order(f[1])))
    wired = options.facts == "wired" and options.learning
    taught_until = 0.0 if wired else len(bindings) * (LESSON + PAUSE)

    counts = {predicate: len(rows) for predicate, rows in facts.items()}
    gates = scanner.build(counts, fillers, goals, queries, taught_until / gamma.STRETCH)
    needed = gates.duration * gamma.STRETCH + gamma.SETTLING * gamma.CYCLE
    limit = min(needed, options.time_limit or needed)
    control = gamma.on_cortical_cells(gates, tissue, seed=options.seed, time_limit=limit)
    patch = Patch(tissue, np.random.default_rng([options.seed, 1]))
    patch.net.include(control)
    if bindings:
        seed = int(patch.rng.integers(2**31))
        model = partial(_memory, bindings=bindings, fillers=fillers, wired=wired, seed=seed)
        memory = patch.net.include(
            backends.from_pynn(model, control.duration, kiela.TIMESTEP, seed=seed)
        )
        heard = scanner.HEARD * gamma.STRETCH + gamma.EXCITED - RECALL_TIME
        for role in bindings:
            patch.connect(control.find("probe", role), memory[role], DRIVE, DRIVE_DELAY)
        for label in map(" ".join, fillers):
            patch.connect(memory[label], control.find("detector", label), HEARING, heard)
    network = patch.net.freeze(control.duration, taught_until=taught_until)
    return network if options.learning else network.without_learning()


def _filler(term: Term) -> scanner.Filler:
    return ("unbound", term.name) if isinstance(term, Var) else ("constant", str(term))


def _memory(
    sim: Any,
    bindings: dict[str, scanner.Filler],
    fillers: list[scanner.Filler],
    wired: bool,
    seed: int,
) -> None:
    """Only roles reach fillers: a filler that fired its old roles would make them forget it."""
    cortex = kiela.Cortex(sim, seed, TO_OWN, REST)
    nodes = {filler: cortex.node("filler", " ".join(filler)) for filler in fillers}
    for node in nodes.values():  # or a lesson would recruit the stray cells of other fillers
        if rivals := [other for other in nodes.values() if other is not node]:
            cortex.inhibit(node, sim.Assembly(*rivals), TO_RIVALS)
    for i, (name, filler) in enumerate(bindings.items()):
        role = cortex.node("role", name)
        for other, node in nodes.items():
            cortex.learn(role, node, PACE, taught=wired and other == filler)
        if not wired:
            cortex.stimulate([role, nodes[filler]], LESSON_RATE, i * (LESSON + PAUSE), LESSON)


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise CapacityError(
            f"Found {count:,} {what}, and kiela takes {limit} on cortical cells; "
            "use the model phase, or the default cells."
        )
