"""Steps an `Engine`, in the process that holds it. Times here are whole steps."""

import importlib
from collections.abc import Mapping
from contextlib import ExitStack
from time import perf_counter, process_time
from typing import NamedTuple

from pynnbind.backends import mpi
from pynnbind.backends.engine import Engine, Floats
from pynnbind.backends.threads import free_cores
from pynnbind.network import Cells, Network

# Each module has start(network, threads), a context manager that yields an Engine.
SIMULATORS = {"nest": "nest", "pynn.nest": "pynn_engine", "neuron": "neuron"}
TURN = 0.25  # s of simulating, after which the caller hears of the progress
LONGEST_STRETCH = 2_000_000  # cell steps between two looks at the clock
SHORTEST_STRETCH = 30_000  # cell steps, which take a few times as long as a look for a stop spike
OVERRUN = 1 / 32  # of a long run: how far it may go past its stop spike


class Turn(NamedTuple):
    """What happened since the last turn. `now` is the engine's time."""

    now: int
    kernel_s: float
    work_s: float
    cells: Cells
    times: Floats


class Driver:
    def __init__(self) -> None:
        self._stack = ExitStack()

    def open(self, network: Network, backend: str, threads: int, at_most: bool) -> tuple[str, int]:
        """Build the network. Return the engine's `cell_model` and `lag`.

        With `at_most`, it takes fewer threads on a busy machine, unless ranks must agree on them.
        """
        if at_most and not mpi.launched():
            threads = min(threads, free_cores())
        module = importlib.import_module(f"{__package__}.{SIMULATORS[backend]}")
        self._engine: Engine = self._stack.enter_context(module.start(network, threads))
        self._size, self._step, self._now = len(network), network.timestep, 0
        self._stops = bool(network.cells["stops"].any())
        self._gather = mpi.gatherer(self._engine.ranks)
        return self._engine.cell_model, self._engine.lag

    def close(self) -> None:
        self._stack.close()
        vars(self).pop("_engine", None)

    def turn(self, trains: Mapping[int, Floats], began: int, until: int) -> Turn:
        """Give input, then simulate until a step, a stop spike or the end of the turn."""
        engine, start, spent, stopped = self._engine, perf_counter(), 0.0, False
        used = process_time()
        engine.stimulate(trains)
        while self._now < until and spent < TURN and not stopped:
            self._advance(min(self._stretch(self._now - began), until - self._now))
            stopped = self._stops and engine.stopped()
            spent = max(self._gather(perf_counter() - start))  # all ranks must end the turn at once
        if stopped:
            self._advance(engine.lag + engine.ahead)  # to have the recording whole up to the stop
        work = min(spent, max(self._gather(process_time() - used)))
        return Turn(self._now, spent, work, *engine.spikes())

    def _stretch(self, done: int) -> int:
        longest = max(8, min(LONGEST_STRETCH // self._size, 10_000))
        shortest = max(4, min(SHORTEST_STRETCH // self._size, 50))
        return max(shortest, min(int(done * OVERRUN), longest)) if self._stops else longest

    def _advance(self, steps: int) -> None:
        steps += -steps % self._engine.lag
        self._engine.advance(steps * self._step)
        self._now += steps

    def potentials(self, after: int, until: int) -> Floats:
        return self._engine.potentials()[after:until]

    def weights(self, among: Cells | None) -> tuple[Floats, int]:
        """Return the engine's weights, and the last step whose spikes have reached them."""
        return self._engine.weights(among), self._now + self._engine.ahead - self._engine.lag
