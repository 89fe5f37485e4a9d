"""Where a simulator runs: in a worker process, unless this process is known to be ours alone.

NEST and NEURON have one kernel per process. In the user's process it may hold their own model,
or be wanted by two threads. Workers are plain subprocesses, so they need no `__main__` guard.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import traceback
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any

from pynnbind.backends import mpi, nest_kernel
from pynnbind.backends.driver import Driver
from pynnbind.errors import InconclusiveError, InputError, PynnbindError

MOST_IDLE = 4  # workers kept for later runs
LARGEST_KEPT = 2_000_000  # cells and synapses; only a process that ends gives all its memory back
# NEST gets slower with each network that a process has held, twofold after a dozen large ones.
LONGEST_SERVICE = 10.0  # s of work, beside which starting another worker costs little
_SERVE = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    f"from {__name__} import serve; serve(int(sys.argv[2]))"
)
_claimed = False
_kernel = threading.Lock()  # of this process
_idle: list["Worker"] = []
_workers: weakref.WeakSet["Worker"] = weakref.WeakSet()


def claim_process() -> None:
    """Promise that nothing else in this process uses NEST or NEURON, so that they may run here."""
    global _claimed
    _claimed = True


def warm_up() -> None:
    """Start the worker that a coming run will need, without waiting for it."""
    if not (_claimed or mpi.launched() or _idle):
        _idle.append(Worker())


def host(size: int) -> "Here | Worker":
    """Return a place for one simulation of `size` cells and synapses. `release` it afterwards."""
    if (_claimed or mpi.launched()) and _kernel.acquire(blocking=False):
        return Here()
    if mpi.launched():
        raise InputError("Under mpirun, one network runs at a time; close the open one first.")
    worker = None
    with suppress(IndexError):
        while not (worker and worker.alive):
            worker = _idle.pop()
    worker = worker if worker and worker.alive else Worker()
    worker.reusable = size <= LARGEST_KEPT
    return worker


class Here:
    def __init__(self) -> None:
        self._driver = Driver()

    def call(self, method: str, *args: Any) -> Any:
        return getattr(self._driver, method)(*args)

    def release(self) -> None:
        try:
            self._driver.close()
        finally:
            _kernel.release()


class Worker:
    """A process that holds a `Driver`. It ends with its parent, and does not hear Ctrl-C."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            paths = json.dumps([path for path in sys.path if isinstance(path, str)])
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, paths, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=os.environ,  # without what an MPI library has added behind Python's back
            )
        ours.setblocking(True)  # whatever socket.setdefaulttimeout says
        self.connection, self.reusable = Connection(ours.detach()), True
        self._served = 0.0  # s
        self.end = weakref.finalize(self, _end, self._process, self.connection)
        _workers.add(self)

    @property
    def alive(self) -> bool:
        return self.end.alive and self._process.poll() is None

    def call(self, method: str, *args: Any) -> Any:
        began = perf_counter()
        try:
            self.connection.send((method, args))
            failed, value = self.connection.recv()
        except (EOFError, OSError):
            self.end()
            raise InconclusiveError(
                f"The simulator's process ended with status {self._process.returncode}. "
                "If memory ran out, use fewer facts or a narrower query."
            ) from None
        except BaseException:  # Ctrl-C
            self.end()
            raise
        self._served += perf_counter() - began
        self.reusable &= self._served < LONGEST_SERVICE
        if failed:
            self.reusable &= isinstance(value, PynnbindError)
            raise value
        return value

    def release(self) -> None:
        if self.alive and self.reusable and len(_idle) < MOST_IDLE:
            with suppress(OSError):
                self.connection.send(("close", ()))
                _idle.append(self)
        else:
            self.end()


def _end(process: "subprocess.Popen[bytes]", connection: Connection) -> None:
    connection.close()
    process.kill()
    process.wait()


def _disown() -> None:
    """After a fork, the workers are still the parent's, and its kernel would hang in OpenMP."""
    global _claimed, _kernel
    for worker in _workers:
        worker.end.detach()
        worker.connection.close()
    _idle.clear()
    _claimed, _kernel = False, threading.Lock()


os.register_at_fork(after_in_child=_disown)


def serve(descriptor: int) -> None:
    """Be a worker: answer calls until the parent hangs up."""
    os.set_blocking(descriptor, True)
    connection, driver = Connection(descriptor), Driver()
    with suppress(PynnbindError, ImportError):  # the run that needs NEST will say what is wrong
        nest_kernel.imported()
        nest_kernel.empty_ahead()
    with suppress(EOFError, ConnectionError):
        while True:
            method, args = connection.recv()
            if method == "close":  # the parent does not wait for this
                driver.close()
                nest_kernel.empty_ahead()
            else:
                connection.send(_answer(driver, method, args))
    os._exit(0)  # much quicker than freeing a kernel


def _answer(driver: Driver, method: str, args: tuple[Any, ...]) -> tuple[bool, Any]:
    try:
        return False, getattr(driver, method)(*args)
    except (PynnbindError, MemoryError) as error:
        return True, error
    except Exception:  # a simulator's own exceptions cannot be unpickled without it
        return True, RuntimeError(f"The simulator failed:\n{traceback.format_exc()}")
