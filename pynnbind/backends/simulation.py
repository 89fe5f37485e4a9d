"""A network that stays in a simulator, and takes input between runs."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pynnbind.backends import worker
from pynnbind.backends.driver import SIMULATORS, Turn
from pynnbind.backends.engine import Floats, recorded
from pynnbind.backends.lessons import Lessons
from pynnbind.backends.record import Run
from pynnbind.backends.threads import checked_threads, useful_threads
from pynnbind.errors import InputError
from pynnbind.network import Cells, Network, as_network
from pynnbind.network.core import LEAD_IN, STATIC

Watcher = Callable[[float, Cells], None]  # hears the ms simulated, and the cells of new spikes


class Simulation:
    """Holds `network` in a simulator of its own until `close`, or the end of a `with` block.

    Each `run` goes on from the last one, and returns only its own spikes, so that time and memory
    stay level. With `weights`, it follows the plastic synapses, for the method of that name.
    """

    def __init__(
        self,
        network: Network,
        backend: str = "nest",
        *,
        threads: int | None = None,
        weights: bool = False,
    ) -> None:
        network = as_network(network)
        if backend not in SIMULATORS:
            raise InputError(
                f"The back end {backend!r} cannot keep a network alive; "
                f"use one of {', '.join(SIMULATORS)}."
            )
        chosen = checked_threads(threads)
        self.network, self._recorded = network, recorded(network)
        self._lessons = Lessons(network) if weights else None
        self._now = 0  # steps; the engine may be a little ahead
        self._ahead = np.empty(0, np.int64), np.empty(0, np.int64)  # its spikes from `_now` on
        self._input: dict[int, set[int]] = {}
        self._busy_until = np.zeros(len(network))
        np.maximum.at(self._busy_until, network.stimuli["cell"], network.stimuli["time"])
        self._busy_until[network.poisson["cell"]] = np.inf
        loaded = with_recorded(network, self._lessons.cells) if self._lessons else network
        self._host: worker.Here | worker.Worker | None
        self._host = worker.host(len(network) + len(network.synapses))
        self.cell_model, self._lag = self._call(
            "open", loaded, backend, chosen or useful_threads(network), chosen is None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        host, self._host = self._host, None
        if host:
            host.release()

    def _call(self, method: str, *args: object) -> Any:
        if not self._host:
            raise InputError("The simulation is closed, or was interrupted; start a new one.")
        try:
            return self._host.call(method, *args)
        except BaseException:
            self.close()
            raise

    @property
    def now(self) -> float:
        """The ms simulated so far. After a stop spike, it goes a little further, unrecorded."""
        return self._now * self.network.timestep

    def stimulate(self, sources: ArrayLike, times: ArrayLike) -> None:
        """Make `sources` fire `times` ms into the next run, three whole steps in or later."""
        step = self.network.timestep
        cells, times = map(np.ravel, np.broadcast_arrays(sources, np.asarray(times, float)))
        cells, steps = cells.astype(np.int64), np.rint(times / step)
        if not (np.abs(times / step - steps) < 1e-6).all() or (steps < LEAD_IN).any():
            raise InputError(f"A stimulus is off the grid or early; use {LEAD_IN} or more steps.")
        if not (((cells >= 0) & (cells < len(self.network))).all()):
            raise InputError(f"A stimulus names a missing cell; use 0 to {len(self.network) - 1}.")
        if not self.network.cells["source"][cells].all():
            raise InputError("A stimulus is given to a cell; give it to a source.")
        if (self._busy_until[cells] >= max(self.now, step)).any():
            raise InputError("A source has not finished its earlier input; run until it has.")
        for cell, at in zip(cells.tolist(), steps.tolist(), strict=True):
            self._input.setdefault(cell, set()).add(self._now + int(at))

    def run(
        self,
        duration: float | None = None,
        *,
        patience: float = math.inf,
        watcher: Watcher | None = None,
    ) -> Run:
        """Simulate until a stop cell fires, for `duration` ms, or for `patience` seconds of work.

        The default duration is the network's. The times in the result count from this call.
        """
        network, step, began = self.network, self.network.timestep, self._now
        duration = network.duration if duration is None else duration
        if not step <= duration < math.inf:
            raise InputError(f"duration is {duration}; use {step:g} ms or more.")
        end, stop, kernel_s, work_s = began + round(duration / step), math.inf, 0.0, 0.0
        heard = [self._ahead]
        while True:
            turn = self._turn(began, end + self._lag - 1)
            kernel_s, work_s = kernel_s + turn.kernel_s, work_s + turn.work_s
            cells, steps = turn.cells, np.rint(turn.times / step).astype(np.int64)
            heard.append((cells, steps))
            if self._lessons:
                self._lessons.hear(cells, steps)
            if watcher:
                watcher((min(turn.now, end) - began) * step, cells)
            stop = min(steps[network.cells["stops"][cells] & (steps > began)], default=stop)
            whole = turn.now - self._lag + 1  # the recording is whole before this step
            if stop < math.inf or whole >= end or work_s > patience:
                break
        end = int(min(end, whole, stop + 1))
        self._now = turn.now if stop < math.inf else end
        cells, steps = map(np.concatenate, zip(*heard, strict=True))
        self._ahead = cells[steps >= self._now], steps[steps >= self._now]
        kept = np.flatnonzero(self._recorded[cells] & (steps >= began) & (steps < end))
        kept = kept[np.lexsort((steps[kept], cells[kept]))]
        watched = network.cells["record_v"].any()
        return Run(
            network,
            cells[kept],
            (steps[kept] - began).astype(float) * step,
            (end - began) * step,
            kernel_s,
            self._call("potentials", began, end - 1) if watched else None,
            cell_model=self.cell_model,
            work_s=work_s,
        )

    def _turn(self, began: int, until: int) -> Turn:
        step, given, self._input = self.network.timestep, self._input, {}
        trains = {cell: np.array(sorted(given[cell])) * step for cell in sorted(given)}
        for cell, times in trains.items():
            self._busy_until[cell] = times[-1]
        return self._call("turn", trains, began, until)

    def weights(self) -> Floats:
        """Return the weight of each of `network.synapses`, with every pair so far applied."""
        weights = self.network.synapses["weight"].copy()
        chosen, learnt = self.plastic_weights()
        weights[chosen] = learnt
        return weights

    def plastic_weights(self, among: Cells | None = None) -> tuple[Cells, Floats]:
        """Return the indices and weights of all plastic synapses, or of those `among` cells."""
        if not self._lessons:
            raise InputError("The weights were not followed; use Simulation(..., weights=True).")
        network = self.network
        inside = self._lessons.cells.copy()
        if among is not None:
            inside &= np.bincount(among, minlength=len(network)) > 0
        synapses = network.synapses
        chosen = np.flatnonzero(synapses["rule"] != STATIC)
        chosen = chosen[inside[synapses["pre"][chosen]] & inside[synapses["post"][chosen]]]
        if not len(chosen):
            return chosen, np.empty(0)
        chosen = chosen[np.lexsort((synapses["post"][chosen], synapses["pre"][chosen]))]
        if among is not None:  # each cell that a simulator is asked about costs it time
            among = np.union1d(synapses["pre"][chosen], synapses["post"][chosen])
        rows, delivered = self._call("weights", among)
        pre, post, above = rows[inside[rows[:, :2].astype(int)].all(axis=1)].T
        weights = (
            above[np.lexsort((post, pre))] + network.of_rules("w_min")[synapses["rule"][chosen]]
        )
        return chosen, self._lessons.settled(synapses[chosen], weights, delivered)


def with_recorded(network: Network, chosen: NDArray[np.bool_]) -> Network:
    """Return the network with more cells recorded. That changes no spike, so it stays checked."""
    cells = network.cells.copy()
    cells["record"] |= chosen
    copy = replace(network, cells=cells)
    return copy.as_checked() if network.checked else copy
