"""Working memory: a list is one pointer, the sum of its digits, each bound to its place."""

from dataclasses import dataclass

import numpy as np

from pynnbind.circuits.nef import Convolution, Pointer, Port, Signal, connect
from pynnbind.circuits.nef.cell import Floats
from pynnbind.network import Builder
from pynnbind.spaun.switches import drive, switches
from pynnbind.spaun.valves import store, valve

LONGEST = 7  # digits in a list
PLACES = 2 * LONGEST  # of two lists
DIGITS = 10
RANDOM_DIMENSIONS = 64
# The two stores of a fading memory. Per second of storing, each grows by a share of what it holds
# and takes in so much of the new item. The third number is the length that it may reach.
STORES = {"recent": (-17.0, 24.0, 1.0), "rehearsed": (9.5, 7.0, 1.4)}


@dataclass(frozen=True)
class Code:
    """The pointers of the digits and of the places, a row each, as neurons hold them.

    An orthogonal code also has `pairs`: every digit alone, then bound to each place in turn.
    """

    digits: Floats
    places: Floats
    pairs: Floats | None = None


def orthogonal_code(rng: np.random.Generator) -> Code:
    """Return a code whose pairs are an orthonormal basis, and in which `one` adds 1, modulo 10."""
    spacing = PLACES + 1
    unit = np.eye(DIGITS * spacing)
    one, places = Pointer.from_vector(unit[spacing]), []
    for place in range(1, spacing):
        # A random blend of shifts keeps a list of equal digits from piling up in few frequencies.
        blend = np.kron(_unitary(rng, DIGITS).vector, unit[0, :spacing])
        places.append(Pointer.from_vector(np.roll(blend, place)))
    pairs = np.array([p * one**digit for p in [one**0, *places] for digit in range(DIGITS)])
    return Code(pairs[:DIGITS], np.array(places), pairs)


def random_code(rng: np.random.Generator) -> Code:
    """Return random unitary pointers, whose pairs overlap by chance."""
    pointers = np.array([_unitary(rng, RANDOM_DIMENSIONS) for _ in range(DIGITS + PLACES)])
    return Code(pointers[:DIGITS], pointers[DIGITS:])


def _unitary(rng: np.random.Generator, dimensions: int) -> Pointer:
    spectrum = np.fft.rfft(rng.standard_normal(dimensions))
    return Pointer(spectrum / np.abs(spectrum))


@dataclass(frozen=True)
class WorkingMemory:
    """`found` is the list unbound by `probe`: a place finds its digit, and a digit its place.

    What goes in at `extra` counts as part of the list.
    """

    probe: Port
    extra: Port
    found: Signal


def list_memory(
    net: Builder, code: Code, digit: Signal, place: Signal, clear: Signal
) -> WorkingMemory:
    """Add a memory that stores `digit` while a `place` is on, and is emptied by `clear`.

    With an orthogonal code it holds the list until then. With a random one the list fades.
    """
    dimensions = code.digits.shape[1]
    bind = Convolution(net, "bind", dimensions, 20 if code.pairs is None else 8)
    connect(net, code.digits.T @ digit, bind.a)
    connect(net, code.places.T @ place, bind.b)
    if code.pairs is None:
        stored, length = _fading(net, bind.output, np.ones(PLACES) @ place, clear), 2.0
    else:
        stored, length = _lasting(net, code.pairs[DIGITS:], bind.output, clear), 2.8
    unbind = Convolution(net, "unbind", dimensions, 16, unbind=True, length=length)
    connect(net, stored, unbind.a)
    return WorkingMemory(unbind.b, unbind.a, unbind.output)


def _lasting(net: Builder, basis: Floats, item: Signal, clear: Signal) -> Signal:
    """Keep each component of `item` that is ever large."""
    held = switches(net, "memory", len(basis), threshold=0.6, hold=1.2)
    drive(net, held.input, basis @ item, -2.5 * clear)
    return basis.T @ held.on


def _fading(net: Builder, item: Signal, storing: Signal, clear: Signal) -> Signal:
    """Add `item` to two stores: one decays with each new item, and one rehearses what it has."""
    stores, span = [], 3 / np.sqrt(item.dimensions)  # of one dimension of a unit pointer
    for name, (growth, intake, length) in STORES.items():
        kept = store(net, name, item.dimensions, span * length, 40, clear)
        change, most = intake * item + growth * kept.output, np.hypot(intake, growth * length)
        connect(net, valve(net, change, storing, span * most), kept.input)
        stores.append(kept.output)
    return stores[0] + stores[1]
