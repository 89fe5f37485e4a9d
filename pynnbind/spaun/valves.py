"""Ensembles that pass or keep a vector only when they are told to."""

import numpy as np

from pynnbind.circuits.nef import Ensemble, Integrator, Port, Signal, Tuning, connect
from pynnbind.network import Builder
from pynnbind.spaun.switches import all_of, drive

PASSING = Tuning(intercepts=(-0.03, 0.6), spread=0.4, noise=10.0, mirrored=True)
KEEPING = Tuning(mirrored=True)  # rehearsal would amplify a bias, which all dimensions share
LASTING = 1000.0  # ms, the synapses of a memory that must hold for seconds
FORGET = 80.0  # per second of clearing


def valve(net: Builder, signal: Signal, opened: Signal, radius: float, size: int = 16) -> Signal:
    """Return `signal` while `opened` is on, else 0. It is one number, or one a dimension."""
    count = signal.dimensions
    cells = Ensemble(net, ["valve"] * count, size, radius=radius, tuning=PASSING, kind="valve")
    connect(net, signal, cells.input)
    vetoes = cells.veto.encoders.multiply(np.eye(count).repeat(size, axis=0)).tocsr()
    shut = all_of(net, "valve", unless=[opened])
    drive(net, Port(cells.cells, vetoes, cells.veto.tau), 2.5 * shut)
    return cells.output()


def store(
    net: Builder, name: str, dimensions: int, radius: float, size: int, clear: Signal
) -> Integrator:
    """Add an integrator that holds its value for seconds, and that `clear` empties."""
    memory = Integrator(net, name, size, dimensions, radius=radius, tau=LASTING, tuning=KEEPING)
    connect(net, -FORGET * valve(net, memory.output, clear, radius / 2, 8), memory.input)
    return memory


def follow(
    net: Builder, memory: Integrator, target: Signal, opened: Signal, rate: float, radius: float
) -> None:
    """Move `memory` towards `target`, at `rate` a second, while `opened` is on."""
    connect(net, rate * valve(net, target - memory.output, opened, radius), memory.input)
