"""Puts a gate network on cortical cells, with a gamma rhythm as its clock.

A slot of the gates becomes one gamma cycle, and a gate becomes two stages of cells. *Detectors*
add up its inputs. *Principal* cells fire if most detectors did, but only with the rhythm's next
pulse, so that every volley is whole and on time. A gate that inhibits has *interneurons* too,
which fire with its principal cells. Basket cells wipe each stage once its turn is over.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from pynnbind.circuits.gates import SLOT
from pynnbind.cortical.lessons import lessons_of, rule, taught
from pynnbind.cortical.nodes import Nodes, nodes_of, taught_until
from pynnbind.cortical.tissue import STEP, Floats, Patch, Tissue, on_grid
from pynnbind.errors import CapacityError
from pynnbind.network import Cells, Network
from pynnbind.readout.schema import RecordingSchema
from pynnbind.readout.volleys import Layout

STRETCH = 6  # cortical ms to one of the gates
CYCLE = SLOT * STRETCH  # ms: 42 Hz
SETTLING = 2  # cycles before the first stimulus

# When things reach a node's cells, in ms from its volley. The volleys that it hears are at -12
# or earlier.
INHIBITED = -10.0
EXCITED = -8.5  # the detectors fire up to 3 ms later
BEAT = -6.0  # the rhythm's source fires
BASKETS = -4.5  # and the basket cells
DETECTORS_WIPED = -3.0
PULSED = -1.0
PRINCIPALS_WIPED = 1.5
LOCAL_DELAY = 4.0
IDLE = (3.5, 5.5)  # ms after a wipe in which a cell's spontaneous spikes do no harm
# A stop cell has fired by now if there was a volley, and the spontaneous spikes are 1 ms away.
STOP_WIPED = CYCLE + EXCITED + PRINCIPALS_WIPED + IDLE[0] - 1

# Conductances in µS, summed over a volley.
UNIT = 0.0497  # takes the average cell to its threshold
CANCELLING = 0.085  # of inhibition, which takes one more unit to overcome
DETECTION = 1.0 * UNIT  # with the pulse, half of the detectors are enough
PULSE = 0.53 * UNIT
SURELY = 2 * UNIT
WIPE = 0.15
KICK = 0.13  # causes a spontaneous spike

# A node whose margin is at least so many thresholds has so many assemblies of detectors.
DETECTORS = ((0.25, 1), (0.18, 3), (0.12, 5), (0.095, 10))
MOST_GATES = 600
MOST_CELL_MS = 2e8  # sets the default time limit
LONGEST_RUN = 60_000  # ms


def on_cortical_cells(
    network: Network,
    tissue: Tissue | None = None,
    *,
    seed: int = 0,
    backend: str = "nest",
    time_limit: float | None = None,
) -> Network:
    """Return a network of cortical cells that does what the gates of `network` do.

    If the gates are taught, a learning stage first runs on `backend`, and the network that is
    returned has the weights that it left. `time_limit` is in cortical ms.

    Raises
    ------
    CapacityError
        If the gates store rows during the run, or are too many.
    """
    if len(network) > MOST_GATES:
        raise CapacityError(
            f"The network has {len(network):,} gates, and cortical cells are limited to "
            f"{MOST_GATES:,}. Use fewer facts, or the default cells."
        )
    nodes, tissue = nodes_of(network), tissue or Tissue()
    lessons = lessons_of(network)
    wiring, teaching = np.random.default_rng(seed).spawn(2)
    circuit = _Circuit(network, nodes, Patch(tissue, wiring))
    untaught = circuit.freeze(time_limit)
    if tissue != Tissue(size=max(tissue.size, Tissue.size)):  # only these are known to be safe
        untaught = untaught.damaged(f"cortical cells as in {tissue}")
    if not untaught.rules:
        return untaught
    lessons = [np.flatnonzero(np.isin(nodes.gates, gates)) for gates in lessons]
    shown = [np.concatenate([circuit.cells_of(node) for node in lesson]) for lesson in lessons]
    return taught(untaught, shown, Patch(tissue, teaching), backend)


class _Circuit:
    """The principal cells of node i are the cells from `i * size` on."""

    def __init__(self, gates: Network, nodes: Nodes, patch: Patch) -> None:
        self._gates, self._nodes, self._patch = gates, nodes, patch
        self._origin = (taught_until(gates) // SLOT - SETTLING) * SLOT  # the gates' time at 0
        size, links = patch.tissue.size, nodes.links
        labels = [(gates.kinds[gate], gates.symbols[gate]) for gate in nodes.gates]
        self._names = [f"{kind} {symbol}" for kind, symbol in labels]
        self._principals = [
            patch.cells(kind, [symbol] * size, record_v=gates.cells["record_v"][gate])
            for gate, (kind, symbol) in zip(nodes.gates, labels, strict=True)
        ]
        self._detectors = [
            patch.cells("detector", [name] * size * _detectors(nodes.margin(i), name))
            for i, name in enumerate(self._names)
        ]
        inhibits = np.isin(np.arange(len(nodes)), links["pre"][links["strength"] < 0])
        self._interneurons = [
            patch.cells(kind, [symbol] * size * int(needed))
            for (kind, symbol), needed in zip(labels, inhibits, strict=True)
        ]
        self._baskets = {
            phase: patch.cells("basket", [f"phase {phase}"] * size)
            for phase in np.unique(nodes.phases).tolist()
        }
        self._link()

    def cells_of(self, node: int) -> Cells:
        return np.concatenate([self._principals[node], self._detectors[node]])

    def _second_stage(self, node: int) -> Cells:
        return np.concatenate([self._principals[node], self._interneurons[node]])

    def _link(self) -> None:
        patch = self._patch
        for node, detectors in enumerate(self._detectors):
            patch.connect(detectors, self._second_stage(node), DETECTION, LOCAL_DELAY)
        for pre, post, strength, latency, plastic in self._nodes.links.tolist():
            senders, detectors = self._principals[pre], self._detectors[post]
            if strength < 0:
                weight, delay = -strength * CANCELLING, latency * STRETCH + INHIBITED
                patch.connect(self._interneurons[pre], detectors, weight, delay, inhibitory=True)
            elif plastic:
                shape, delay = (len(senders), len(detectors)), latency * STRETCH + EXCITED
                stdp = rule(strength * UNIT / len(senders))
                patch.net.excite(
                    senders[:, None], detectors, 0.0, patch.latencies(delay, shape), stdp=stdp
                )
            else:
                patch.connect(senders, detectors, strength * UNIT, latency * STRETCH + EXCITED)

    def freeze(self, time_limit: float | None) -> Network:
        net, gates, nodes = self._patch.net, self._gates, self._nodes
        usual = min(gates.duration * STRETCH + SETTLING * CYCLE, MOST_CELL_MS / len(net))
        duration = max(STEP, float(on_grid(time_limit or min(usual, LONGEST_RUN))))
        self._add_stops()
        self._patch.add_background(np.arange(len(net)))
        self._add_stimuli()
        for phase in self._baskets:
            self._add_rhythm(
                phase, np.arange(CYCLE, max(duration, 2 * CYCLE), CYCLE) + phase * STRETCH
            )
        read = (gates.cells["record"] | gates.cells["stops"])[nodes.gates]
        layout = Layout(
            self._patch.tissue.size, CYCLE, (nodes.phases * STRETCH).tolist(), read.tolist()
        )
        return net.freeze(duration, **_slowed(gates), **layout.annotations())

    def _add_stops(self) -> None:
        """Let a volley end the run, through a cell that never fires on its own."""
        for node in np.flatnonzero(self._gates.cells["stops"][self._nodes.gates]):
            stop = self._patch.cells("stop", [self._names[node]], stops=True)
            self._patch.connect(self._principals[node], stop, SURELY, CYCLE + EXCITED)
            baskets = self._baskets[self._nodes.phases[node]]
            self._patch.connect(baskets, stop, WIPE, STOP_WIPED - BASKETS, inhibitory=True)

    def _add_stimuli(self) -> None:
        net, stimuli = self._patch.net, self._nodes.stimuli
        for node in np.unique(stimuli["cell"]):
            source = net.sources("input", self._names[node])
            volleys = (stimuli["time"][stimuli["cell"] == node] - self._origin) * STRETCH
            net.stimulate(source, volleys + EXCITED - LOCAL_DELAY)
            self._patch.connect(source, self._detectors[node], SURELY, LOCAL_DELAY)

    def _add_rhythm(self, phase: int, volleys: Floats) -> None:
        """Clock the nodes of one phase, whose volleys can come at the times `volleys`."""
        patch, baskets = self._patch, self._baskets[phase]
        members = np.flatnonzero(self._nodes.phases == phase).tolist()
        detectors = np.concatenate([self._detectors[node] for node in members])
        principals = np.concatenate([self._principals[node] for node in members])
        second_stage = np.concatenate([self._second_stage(node) for node in members])
        beat, pulse = (patch.net.sources("rhythm", f"{name} {phase}") for name in ("beat", "pulse"))
        patch.net.stimulate(beat, volleys + BEAT)
        patch.net.stimulate(pulse, volleys[1:] + BEAT)  # only cells that were wiped can take it
        patch.connect(beat, baskets, SURELY, STEP)
        patch.connect(pulse, second_stage, PULSE, PULSED - BEAT)
        for cells, wiped in ((detectors, DETECTORS_WIPED), (second_stage, PRINCIPALS_WIPED)):
            patch.connect(baskets, cells, WIPE, wiped - BASKETS, inhibitory=True)
        # Interneurons get none: the strays of the many that veto one gate would add up.
        self._add_spontaneous(detectors, volleys + DETECTORS_WIPED)
        self._add_spontaneous(principals, volleys + PRINCIPALS_WIPED)

    def _add_spontaneous(self, cells: Cells, wipes: Floats) -> None:
        """Give each cell a Poisson train of strong inputs, whose rate follows the rhythm."""
        net, rng, tissue = self._patch.net, self._patch.rng, self._patch.tissue
        kicks = net.sources("background", ["strong"] * len(cells))
        net.excite(kicks, cells, self._patch.weights(KICK, cells.shape))
        count = rng.poisson(tissue.spontaneous * len(cells) * len(wipes) * CYCLE / 1000)
        times = rng.choice(wipes, count) + on_grid(rng.uniform(*IDLE, count)) - STEP
        net.stimulate(rng.choice(kicks, count), times)
        if tissue.stray:
            net.poisson(kicks, tissue.stray)


def _detectors(margin: float, name: str) -> int:
    for least, assemblies in DETECTORS:
        if margin >= least:
            return assemblies
    raise CapacityError(
        f"The gate {name} must count more inputs than noisy cells can. Use the default cells, "
        "or at most four given arguments in a fact and four goals in a rule of shruti."
    )


def _slowed(gates: Network) -> dict[str, Any]:
    """Return the annotations, with the times of the readout in cortical ms."""
    if "model" not in gates.annotations:
        return dict(gates.annotations)
    schema = RecordingSchema.read(gates.annotations)
    questions = tuple(
        replace(
            question,
            lags={
                truth: tuple(STRETCH * lag for lag in lags) for truth, lags in question.lags.items()
            },
            window=STRETCH * question.window,
        )
        for question in schema.questions
    )
    names = ("period", "slot", "tick", "window", "width")
    times: dict[str, Any] = {name: STRETCH * getattr(schema, name) for name in names}
    slowed = replace(schema, questions=questions, built_timestep=STEP, taught_until=0, **times)
    return {**gates.annotations, **slowed.annotations()}
