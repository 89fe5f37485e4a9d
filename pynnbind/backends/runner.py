"""Runs a network until its duration is over or one of its stop cells fires."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import perf_counter

from pynnbind.backends.driver import SIMULATORS
from pynnbind.backends.gates import restatable
from pynnbind.backends.mpi import first_rank
from pynnbind.backends.record import Run
from pynnbind.backends.simulation import Simulation, Watcher
from pynnbind.backends.threads import checked_threads
from pynnbind.errors import InputError
from pynnbind.network import Cells, Network, as_network

HARDWARE = ("spinnaker", "brainscales")
BACKENDS = (*SIMULATORS, *HARDWARE)
SMALL = 150  # cells; a network of no more runs literally, unless it outlasts a SHORT run
SHORT = 60_000  # cell steps, which take about as long as restating does
Tally = Callable[[Cells], str]  # hears the cells of new spikes, and says how far the work has got


def run(
    network: Network,
    backend: str = "nest",
    *,
    threads: int | None = None,
    progress: bool | Tally = False,
    weights: bool = False,
    patience: float = math.inf,
) -> Run:
    """Simulate `network` from scratch. Your own NEST or PyNN simulation is left alone.

    `threads` defaults to what pays for the network's size, and does not change the spikes.
    With `progress`, a run that takes over two seconds shows a bar on a terminal. After about
    `patience` seconds, a simulator returns what it has recorded so far.
    """
    network = as_network(network)
    check_backend(backend)
    threads = checked_threads(threads)
    if backend in HARDWARE:
        from pynnbind.backends import hardware

        return hardware.run(network, backend, weights)

    def simulate(network: Network, threads: int | None, watcher: Watcher | None = None) -> Run:
        with Simulation(network, backend, threads=threads, weights=weights) as simulation:
            found = simulation.run(patience=patience, watcher=watcher)
            if (
                weights and backend == "nest"
            ):  # pyNN.nest learns from the spikes at the very end too
                simulation.run(network.timestep)
            return replace(found, weights=simulation.weights()) if weights else found

    spent = 0.0
    if backend == "nest" and len(network) <= SMALL and restatable(network):
        limit = min(network.duration, SHORT // len(network) * network.timestep)
        literal = simulate(replace(network, duration=limit), threads or 1)
        if literal.stopped or limit == network.duration:
            return replace(literal, network=network)
        spent = literal.kernel_s
    with progress_bar(network, progress) as watcher:
        found = simulate(network, threads, watcher)
    return replace(found, kernel_s=spent + found.kernel_s)


def check_backend(backend: str) -> None:
    if backend not in BACKENDS:
        raise InputError(f"There is no back end {backend!r}; use one of {', '.join(BACKENDS)}.")


@contextmanager
def progress_bar(network: Network, progress: bool | Tally) -> Iterator[Watcher | None]:
    """Yield a watcher that draws a bar on a terminal, from two seconds into a run."""
    if not (progress and first_rank()):
        yield None
        return
    bar, began = None, perf_counter()

    def watch(simulated_ms: float, cells: Cells) -> None:
        nonlocal bar
        tally = progress(cells) if callable(progress) else ""
        if bar is None and perf_counter() - began > 2:
            from tqdm import tqdm

            total = None if network.cells["stops"].any() else network.duration
            label, done = f"{len(network):,} cells, simulated", round(simulated_ms)
            bar = tqdm(None, label, total, leave=False, unit="ms", disable=None, initial=done)
        if bar is not None and not bar.disable:
            bar.set_postfix_str(tally, refresh=False)
            bar.update(round(simulated_ms) - bar.n)

    try:
        yield watch
    finally:
        if bar is not None:
            bar.close()
