"""Ensembles: random encoders in, least-squares decoders out (Eliasmith and Anderson, 2003)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from pynnbind.circuits.nef.cell import CELL, RHEOBASE, Floats, conductance, current_for, response
from pynnbind.circuits.nef.signals import Port, Signal
from pynnbind.errors import CapacityError, InputError
from pynnbind.network import Builder, builder

Function = Callable[[Floats], ArrayLike]
MOST_CELLS = 4000  # of one ensemble, whose decoders take cubic time
FASTEST = 450  # Hz


@dataclass(frozen=True)
class Tuning:
    """How an ensemble's cells are drawn and fitted, in units of its radius.

    A cell starts to fire at its intercept and reaches its peak rate (Hz) at 1. `positive` turns
    every encoder to +1. Decoders are fitted over a ball of radius `reach`, or a normal
    distribution of deviation `spread`, for rates that are uncertain by `noise` Hz. With
    `mirrored`, cells of opposite encoders are alike in pairs, so that 0 is decoded with no bias.
    """

    intercepts: tuple[float, float] = (-0.5, 0.9)
    peak_rates: tuple[float, float] = (300.0, 400.0)
    positive: bool = False
    spread: float | None = None
    reach: float = 1.0
    noise: float = 20.0
    mirrored: bool = False

    def __post_init__(self) -> None:
        if not (max(self.intercepts) < 1 and self.noise > 0):
            raise InputError(f"{self}: use intercepts below 1, and noise above 0.")
        if not 10 <= min(self.peak_rates) <= max(self.peak_rates) <= FASTEST:
            raise InputError(f"{self}: use peak rates of 10 to {FASTEST} Hz.")


DEFAULT = Tuning()


class Ensemble:
    """`size` cells that stand for a vector of length up to `radius`.

    A list of names makes one copy per name, side by side in `input` and `output`. The copies
    share their tuning curves, and so one fit. All synapses onto the cells last `tau` ms, since
    `IF_cond_exp` has one time constant per receptor; a pair sets the two apart. `bias` is added
    to the input. `veto` takes a number that silences the cells from about 2 on.

    Where the vectors are data, give a row of `directions` per cell in place of random unit
    encoders, and the `points` at which to fit decoders.
    """

    def __init__(
        self,
        net: Builder,
        name: str | Sequence[str],
        size: int,
        dimensions: int = 1,
        *,
        radius: float = 1.0,
        tau: float | tuple[float, float] = 5.0,
        bias: ArrayLike = 0.0,
        tuning: Tuning = DEFAULT,
        directions: Floats | None = None,
        points: Floats | None = None,
        kind: str = "ensemble",
        record: bool = False,
    ) -> None:
        names = [name] if isinstance(name, str) else list(name)
        tau = tau if isinstance(tau, tuple) else (tau, tau)
        _check(names, size, dimensions, (radius, *tau), tuning)
        self.copies, self.tuning = len(names), tuning
        self._timestep, rng = net.timestep, net.rng
        if directions is None:
            directions = (
                np.ones((size, 1)) if tuning.positive else _directions(rng, size, dimensions)
            )
        intercepts = _evenly(rng, size, *tuning.intercepts)
        peaks = current_for(rng.uniform(*tuning.peak_rates, size), net.timestep)
        if tuning.mirrored:
            twin = np.arange(size) // 2 * 2
            intercepts, peaks = intercepts[twin], peaks[twin]
        gains = peaks / (1 - intercepts)
        self.encoders = directions * (gains / radius)[:, None]
        self._offsets = RHEOBASE - gains * intercepts
        self.points = radius * _points(rng, size, dimensions, tuning) if points is None else points
        encoders = self._tiled(self.encoders)
        biases = encoders @ np.full(encoders.shape[1], bias)
        self.cells = net.cells(
            replace(CELL, tau_syn_E=tau[0], tau_syn_I=tau[1]),
            kind,
            [name for name in names for _ in range(size)],
            i_offset=np.tile(self._offsets, self.copies) + biases,
            v_init=rng.uniform(CELL.v_reset, CELL.v_thresh, size * self.copies),
            record=record,
        )
        self.input = Port(self.cells, encoders, tau)
        # An input of 1 here takes away as much current as the radius gives.
        self.veto = Port(self.cells, sparse.csr_array(-np.tile(gains, self.copies)[:, None]), tau)

    def rates(self, points: ArrayLike) -> Floats:
        """Return the tuning curves of one copy in Hz: a row per point, a column per cell."""
        currents = np.reshape(points, (-1, self.encoders.shape[1])) @ self.encoders.T
        opened = conductance(currents)
        return response(
            opened * (currents > 0), opened * (currents < 0), self._offsets, self._timestep
        )

    def output(self, function: Function | None = None) -> Signal:
        """Return the vector, or `function` of it, which gets all points at once, one per row."""
        wanted = np.asarray(function(self.points) if function else self.points, float)
        if wanted.shape[:1] != self.points.shape[:1] or not np.isfinite(wanted).all():
            raise InputError("The function must return a finite number or row for each row of x.")
        rates = self.rates(self.points)
        gram = rates.T @ rates + len(rates) * self.tuning.noise**2 * np.eye(rates.shape[1])
        decoders = np.linalg.solve(gram, rates.T @ wanted.reshape(len(rates), -1))
        return Signal(self.cells, self._tiled(decoders.T))

    def _tiled(self, block: Floats) -> sparse.csr_array:
        return sparse.csr_array(sparse.kron(sparse.eye_array(self.copies), block, "csr"))


def _check(
    names: list[str], size: int, dimensions: int, scales: tuple[float, ...], tuning: Tuning
) -> None:
    if not names:
        raise InputError("An ensemble has no name, and so no cells; give it at least one.")
    where = f"Ensemble {names[0]!r}"
    if min(size, dimensions) < 1 or not all(0 < scale < np.inf for scale in scales):
        raise InputError(f"{where}: use a positive size, dimensions, radius and tau.")
    if tuning.positive and dimensions > 1:
        raise InputError(f"{where} has positive encoders; give it one dimension.")
    if size > MOST_CELLS or size * len(names) > builder.MOST_CELLS:
        raise CapacityError(
            f"{where} has {len(names):,} x {size:,} cells; use at most {MOST_CELLS:,} a copy "
            f"and {builder.MOST_CELLS:,} in all."
        )


def _evenly(rng: np.random.Generator, count: int, low: float, high: float) -> Floats:
    """Return one random value from each of `count` equal stretches, in rising order."""
    return low + (high - low) * (np.arange(count) + rng.uniform(0.25, 0.75, count)) / count


def _directions(rng: np.random.Generator, count: int, dimensions: int) -> Floats:
    """Return random unit vectors, in opposite pairs so that no side is left uncovered."""
    half = rng.standard_normal(((count + 1) // 2, dimensions))
    half /= np.linalg.norm(half, axis=1, keepdims=True)
    return np.stack([half, -half], axis=1).reshape(-1, dimensions)[:count]


def _points(rng: np.random.Generator, size: int, dimensions: int, tuning: Tuning) -> Floats:
    count = max(1000, 2 * size, min(500 * dimensions, 4000))
    if tuning.positive:
        return _evenly(rng, count, min(tuning.intercepts), tuning.reach)[:, None]
    if tuning.spread:
        lengths = tuning.spread * np.sqrt(rng.chisquare(dimensions, count))
    else:
        lengths = tuning.reach * _evenly(rng, count, 0, 1) ** (1 / dimensions)
    return _directions(rng, count, dimensions) * lengths[:, None]
