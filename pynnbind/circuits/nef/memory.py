"""Parts that carry and keep vectors: a relay and an integrator."""

import numpy as np

from pynnbind.circuits.nef.builder import connect
from pynnbind.circuits.nef.ensemble import DEFAULT, Ensemble, Tuning
from pynnbind.network import Builder

RELAY = Tuning(intercepts=(-0.2, 0.7), spread=1 / 3)
SLOW = 100.0  # ms, the synapses of an integrator


def relay(
    net: Builder,
    name: str,
    dimensions: int,
    size: int = 10,
    *,
    length: float = 1.0,
    record: bool = False,
) -> Ensemble:
    """Return `size` cells per dimension that carry a pointer of about `length`."""
    radius = 3 * length / np.sqrt(dimensions)
    names = [name] * dimensions
    return Ensemble(net, names, size, radius=radius, tuning=RELAY, kind="relay", record=record)


class Integrator:
    """`output` changes by `input` per second, and stays without it, up to `radius` a dimension.

    Through a synapse of time constant tau, dx/dt = u needs x fed back and u scaled by tau. The
    longer `tau` is, in ms, the less the value drifts.
    """

    def __init__(
        self,
        net: Builder,
        name: str,
        size: int = 100,
        dimensions: int = 1,
        *,
        radius: float = 1.0,
        tau: float = SLOW,
        tuning: Tuning = DEFAULT,
        record: bool = False,
    ) -> None:
        cells = Ensemble(
            net,
            [name] * dimensions,
            size,
            radius=radius,
            tau=tau,
            tuning=tuning,
            kind="memory",
            record=record,
        )
        self.cells, self.input, self.output = (
            cells.cells,
            cells.input * (tau / 1000),
            cells.output(),
        )
        connect(net, self.output, cells.input)
