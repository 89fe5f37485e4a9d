"""Triangle nodes: a cell per fact, which hears its arguments and gives them back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pynnbind.circuits import gates
from pynnbind.circuits.gates import AND, PLASTIC_HOP, SLOT, STORE_LEAD, SURE, VETO
from pynnbind.network import Builder, Cells

Layers = Mapping[int, Cells]  # by argument position: a cell per constant
ALL_KEYS = 0.8  # the strength of all a node's keys together


def key_strength(keys: int) -> float:
    return min(AND, ALL_KEYS / max(1, keys))


def go_strength(key: float, cued: int) -> float:
    """Return the go pulse that lies midway between `cued` matching keys and one fewer."""
    return 1 - (cued - 0.5) * key if cued else SURE


@dataclass(frozen=True)
class Triangles:
    """Cells that fire when every cued argument matches and a go pulse makes up the rest.

    `keys` are the layers that cue them, and `values` those that they fire. All keys together
    stay below threshold, so nothing is recalled without a go pulse.
    """

    cells: Cells
    keys: Layers
    values: Layers

    @property
    def key(self) -> float:
        return key_strength(len(self.keys))

    def go(self, cued: int) -> float:
        """Return the strength of the go pulse for a look-up with `cued` arguments given."""
        return go_strength(self.key, cued)

    def wire(self, net: Builder, rows: Cells, latency: int = PLASTIC_HOP) -> None:
        """Store a row of constant numbers per cell, at the weights that teaching would reach."""
        for position, layer in self.keys.items():
            gates.link(net, layer[rows[:, position]], self.cells, self.key, latency)
        for position, layer in self.values.items():
            gates.link(net, self.cells, layer[rows[:, position]], SURE, latency)

    def make_plastic(self, net: Builder) -> None:
        for layer in self.keys.values():
            gates.learn(net, layer, self.cells, self.key)
        for layer in self.values.values():
            gates.learn(net, self.cells, layer, SURE)


def teach(
    net: Builder,
    symbols: Sequence[str],
    lessons: Sequence[tuple[Triangles, Cells]],
    slots: int = 2,
    fault: Cells | None = None,
) -> int:
    """Show each row once to its plastic triangle node, and return the time when all are stored.

    A fact's arguments are shown in successive slots, and delays bring them together. The value
    layers fire 1 ms before the node and the key layers 1 ms after: a lag of +1 for both. The
    layers are vetoed a slot later, in case they are latches. Only the stimuli depend on the rows.
    A lesson takes at least `slots`, for whatever listens to the value layers. `fault` fires
    if a node or an argument misses its time.
    """
    keys = {p: layer for nodes, _ in lessons for p, layer in nodes.keys.items()}
    values = {p: layer for nodes, _ in lessons for p, layer in nodes.values.items()}
    positions = sorted({*keys, *values})
    period = SLOT * max(2, slots, len(positions))
    shown, lesson = net.sources("stimulus", symbols), net.sources("stimulus", "lesson")
    for layers, lead in ((values, -STORE_LEAD), (keys, STORE_LEAD)):
        for position, layer in layers.items():
            latency = period + lead
            gates.link(net, shown, layer, AND, latency - SLOT * positions.index(position))
            gates.link(net, lesson, layer, AND, latency)
            gates.link(net, lesson, layer, VETO, latency + SLOT)
    cells = np.concatenate([nodes.cells for nodes, _ in lessons])
    starts = SLOT + period * np.arange(len(cells))
    net.stimulate(lesson, starts)
    _call_in_turn(net, cells, starts + period)
    times = np.split(starts, np.cumsum([len(rows) for _, rows in lessons]))
    for rank, position in enumerate(positions):
        having = [i for i, (_, rows) in enumerate(lessons) if position < rows.shape[1]]
        due = np.concatenate([times[i] for i in having])
        constants = np.concatenate([lessons[i][1][:, position] for i in having])
        net.stimulate(shown[constants], due + SLOT * rank)
        layers, lead = (values, -STORE_LEAD) if position in values else (keys, STORE_LEAD)
        _expect(net, layers[position], due + period + lead, fault)
    _expect(net, cells, starts + period, fault)
    return int(starts[-1]) + period + SLOT * max(2, slots)


def _call_in_turn(net: Builder, cells: Cells, times: Cells) -> None:
    """Fire each cell at its time, by the row and the column of a square of sources."""
    side = math.isqrt(len(cells) - 1) + 1
    for address in np.divmod(np.arange(len(cells)), side):
        callers = net.sources("stimulus", ["teacher"] * (address.max() + 1))[address]
        gates.link(net, callers, cells, AND, PLASTIC_HOP)
        net.stimulate(callers, times - PLASTIC_HOP)


def _expect(net: Builder, layer: Cells, times: Cells, fault: Cells | None) -> None:
    """Fire `fault` unless a cell of the layer fires at each of the times."""
    if fault is not None:
        due, missed = net.sources("stimulus", "due"), gates.layer(net, "control", "missed")
        net.stimulate(due, times)
        gates.link(net, due, missed, SURE)
        gates.link(net, layer, missed, VETO)
        gates.link(net, missed, fault, SURE)
