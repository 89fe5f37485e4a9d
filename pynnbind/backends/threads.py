"""How many threads a run takes. They wait for each other every step, so each needs a free core."""

import math
import os
from pathlib import Path

import numpy as np

from pynnbind.backends.gates import restatable
from pynnbind.errors import InputError
from pynnbind.network import Network

MOST_THREADS = 1024
THREAD_COST = 25  # n threads pay from about 25 n² cells
GATE_COST = 0.06  # what a restated cell counts for, in literal cells
LOAD = Path("/proc/loadavg")  # on Linux; its fourth field is the tasks that run now / all tasks


def checked_threads(threads: int | None) -> int | None:
    if threads is not None and not (
        isinstance(threads, int | np.integer) and 1 <= threads <= MOST_THREADS
    ):
        raise InputError(f"threads is {threads!r}; use 1 to {MOST_THREADS}.")
    return threads and int(threads)


def useful_threads(network: Network) -> int:
    """Return as many as pay for the network's size, up to the cores or `OMP_NUM_THREADS`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or cores or 1)
    work = len(network) * (GATE_COST if restatable(network) else 1)
    return max(1, min(wanted, math.isqrt(int(work) // THREAD_COST)))


def free_cores() -> int:
    """Return the cores that no other task is using, and at least the caller's own."""
    running = int(LOAD.read_text("ascii").split()[3].partition("/")[0]) if LOAD.exists() else 1
    return max(1, (os.cpu_count() or 1) - running + 1)
