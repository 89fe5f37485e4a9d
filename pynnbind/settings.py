"""The options that `ask`, `build` and `Reasoner` share."""

import difflib
import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

import numpy as np

from pynnbind.backends.runner import check_backend
from pynnbind.backends.simulation import with_recorded
from pynnbind.backends.threads import checked_threads
from pynnbind.errors import CapacityError, InputError
from pynnbind.mechanisms import Options
from pynnbind.network import Network, redundant, rehearse

if TYPE_CHECKING:
    from pynnbind.cortical import Tissue

Label = str | tuple[str, str]
Function = TypeVar("Function", bound=Callable[..., Any])
RECORDABLE = ("spikes", "v", "weights")
PATIENCE = 120  # s of work, after which a question without a time limit is given up
MOST_SAMPLES = 50_000_000  # of recorded potentials, which take about 100 bytes each to collect


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to build and run a network.

    Attributes
    ----------
    cells : "ideal", "cortical" or a `pynnbind.cortical.Tissue`
        Cortical cells are slow and noisy, and come in assemblies.
    facts : "taught" or "wired"
        By default small programs are taught.
    why : bool or "shortest"
        Also find, in the network, the facts and rules that the true answers rest on: all of them,
        or those of one proof of the least depth for each answer.
    time_limit : float
        In simulated ms. Without one, a simulator gives up after two minutes of real time.
    room : mapping
        The rows of each named table, in place of its first size.
    lesions : a kind, a (kind, symbol) pair, or several
        The cells to silence.
    redundancy, profile, transform
        Applied in this order: cells per node, the hardware to rehearse, and any change of yours.
    record : "spikes", "v", "weights", a kind, a (kind, symbol) pair, or several
        The spikes or the potentials of every cell, the final weights, or both the spikes and the
        potentials of the cells with a label.
    progress : bool
        Tell standard error the size and progress of a long run.
    """

    model: str = "phase"
    backend: str = "nest"
    cells: "Literal['ideal', 'cortical'] | Tissue" = "ideal"
    facts: Literal["taught", "wired"] | None = None
    learning: bool = True
    why: bool | Literal["shortest"] = False
    seed: int = 0
    threads: int | None = None
    time_limit: float | None = None
    room: Mapping[str, int] = field(default_factory=dict)
    lesions: Label | Iterable[Label] = ()
    redundancy: int = 1
    profile: str | None = None
    transform: Callable[[Network], Network] | None = None
    record: Label | Iterable[Label] = ()
    progress: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        names = [f.name for f in fields(cls)]
        for name in given.keys() - names:
            close = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Options: {', '.join(names)}."
            raise TypeError(f"There is no option {name!r}. {hint}")
        return cls(**given)

    def __post_init__(self) -> None:
        check_backend(self.backend)
        checked_threads(self.threads)
        if isinstance(self.why, str) and self.why != "shortest":
            raise InputError(f"why is {self.why!r}; use True, False or 'shortest'.")
        if self.why and self.model != "phase":
            raise InputError(f"The {self.model} model cannot say why; use the phase model.")
        if self.cells != "ideal" and self.redundancy != 1:
            raise InputError(
                "Cortical cells are assemblies already; "
                "set their size with cells=pynnbind.cortical.Tissue(size=N)."
            )
        if not (self.transform is None or callable(self.transform)):
            raise InputError("transform is not a function; give one from a Network to a Network.")
        for name in ("lesions", "record"):
            object.__setattr__(self, name, _labels(name, getattr(self, name)))
        self.options()

    def options(self) -> Options:
        """Return the part that a mechanism needs."""
        # SpiNNaker learns from a cell's last 15 spikes, so it would forget early lessons.
        facts = self.facts or (
            "wired" if (self.model, self.backend) == ("phase", "spinnaker") else None
        )
        shared = ("learning", "seed", "time_limit", "room", "why")
        return Options(facts, **{name: getattr(self, name) for name in shared})

    @property
    def patience(self) -> float:
        return PATIENCE if self.time_limit is None else math.inf

    @property
    def weights(self) -> bool:
        return "weights" in self.record

    def applied(self, network: Network) -> Network:
        """Return a mechanism's network with the changes and recordings that were asked for."""
        if self.time_limit is not None:  # hardware shortens only a limit that nobody chose
            network = network.relabelled(network.symbols, time_limit=self.time_limit)
        for label in _paired(self.lesions, network):
            network = network.lesion(*label)
        if self.redundancy != 1:
            network = redundant(network, self.redundancy)
        if self.profile:
            network = rehearse(network, self.profile, self.seed)
        if self.transform:
            network = _transformed(network, self.transform)
        return _recording(network, self.record) if self.record else network


def takes_settings(function: Function) -> Function:
    """Show the fields of `Settings` in place of `**options`, to `help` and to completion."""
    own = inspect.signature(function)
    shown = [p for p in own.parameters.values() if p.kind != p.VAR_KEYWORD]
    shown += inspect.signature(Settings).parameters.values()
    function.__signature__ = own.replace(parameters=shown)  # type: ignore[attr-defined]
    return function


def _labels(option: str, given: Any) -> tuple[Label, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    labels = () if given is None else tuple(given) if several else (given,)
    for label in labels:
        parts = label if isinstance(label, tuple | list) else (label,)
        if not (1 <= len(parts) <= 2 and all(isinstance(part, str) for part in parts)):
            raise InputError(f"{option} has {label!r}; give kinds, or (kind, symbol) pairs.")
    return labels


def _paired(labels: Iterable[Label], network: Network) -> list[tuple[str, ...]]:
    """Return arguments for `Network.find`. A kind and one of its symbols are a single label."""
    match labels:
        case (str(kind), str(symbol)) if (
            symbol not in (*RECORDABLE, *set(network.kinds))
            and symbol in network.symbols[network.kinds == kind]
        ):
            return [(kind, symbol)]
    return [(label,) if isinstance(label, str) else tuple(label) for label in labels]


def _transformed(network: Network, transform: Callable[[Network], Network]) -> Network:
    changed = transform(network)
    if not isinstance(changed, Network):
        raise InputError(f"transform returned a {type(changed).__name__}; return a Network.")
    reported = changed.annotations.get("damage", "") not in ("", network.annotations.get("damage"))
    if changed is network or reported:
        return changed
    kept = {**network.annotations, **changed.annotations}  # so that earlier damage stays known
    return replace(changed, annotations=kept).damaged("changed by a transform")


def _recording(network: Network, record: Iterable[Label]) -> Network:
    spikes, watched = (
        np.full(len(network), "spikes" in record),
        np.full(len(network), "v" in record),
    )
    for label in _paired(record, network):
        if label[0] not in RECORDABLE:
            chosen = network.find(*label)
            spikes[chosen] = watched[chosen] = True
    network, watched = with_recorded(network, spikes), watched & ~network.cells["source"]
    if not watched.any():
        return network
    cells = network.cells.copy()
    cells["record_v"] |= watched
    longest = MOST_SAMPLES // int(cells["record_v"].sum()) * network.timestep
    if longest < network.duration and not cells["stops"].any():
        raise CapacityError(f"That is over {MOST_SAMPLES:,} potentials; record fewer cells.")
    return replace(network, cells=cells, duration=min(network.duration, longest))
