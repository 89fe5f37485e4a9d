"""Takes a set's values one at a time. The rest waits in a second ring, the pool, in the same slot.

Time 0 of each action is a turn of the slot.
"""

from collections.abc import Collection

from pynnbind.circuits import gates
from pynnbind.circuits.gates import AND, FORCE, HOP, SLOT, VETO
from pynnbind.circuits.pick import PICK, pick_first
from pynnbind.mechanisms.phase.compiler.operations import ForEach, Plan, Show, walk
from pynnbind.mechanisms.phase.machine.actions import Action, Layer, Use, gate
from pynnbind.mechanisms.phase.machine.bus import Bus
from pynnbind.mechanisms.phase.machine.ring import Ring, Slot
from pynnbind.network import Builder

POOL_LEAD = PICK + HOP  # ms by which a pool fires before its slot
REPLACE = POOL_LEAD  # ms from a volley of the bus to the turn whose set it replaces
SHARED = 0.4  # the strength of the pool and of the bus, if both reach the `picked` cells
HURRIED = 20  # constants, from which the time that replacing saves is worth its narrower margin


def replaced_slots(plan: Plan, constants: int) -> set[int]:
    """Return the slots in which each pass of a loop shows its set as soon as the last was read."""
    loops = (step for step in plan.walk() if isinstance(step, ForEach) and constants >= HURRIED)
    return {step.values for loop in loops for step in walk(loop.body) if isinstance(step, Show)}


class Picker:
    """The `picked` cells force a value into the ring, in the turn in which the old set is vetoed.

    So with `replaces` they serve the bus too, which then need not wait for a slot to be cleared.
    """

    def __init__(self, ring: Ring, bus: Bus, replaces: bool) -> None:
        self._ring, self._bus, self.replaces = ring, bus, replaces
        self._pool = Layer("the pool", len(ring.symbols), (-POOL_LEAD % SLOT,))
        self._picked = Layer("the picked value", len(ring.symbols), (-HOP % SLOT,))
        self.occupied = Layer("any left", 1, (0,))  # fires a hop after a pool with a value
        self._signal = SHARED if replaces else AND
        self._pass = gate(self._picked, -HOP, self._signal, 1 - self._signal / 2)

    def load(self, slot: Slot) -> Action:
        period = self._ring.period
        return slot.read.plus(Use(slot.pool, 0, period), gate(self._pool, period - POOL_LEAD))

    def pick(self, slot: Slot) -> Action:
        """Move the pool's first value to the slot."""
        action = slot.replace.plus(Use(slot.pool, 0, 1), self._pass)
        silence = self._bus.volley(-REPLACE, -REPLACE).uses
        return action.plus(*silence) if self.replaces else action

    def replace(self, slot: Slot) -> Action:
        """Make the slot hold just the volley of `REPLACE` ms earlier."""
        return slot.replace.plus(Use(slot.pool, None, 1), self._pass)

    def wire(self, net: Builder, pulsed: Collection[Layer]) -> None:
        if self._picked not in pulsed:
            return
        ring, constants = self._ring, self._ring.constants.cells
        picked = self._picked.cells = gates.layer(net, "picked", ring.symbols)
        gates.link(net, picked, constants, FORCE)
        if self.replaces:
            gates.link(net, self._bus.layer.cells, picked, SHARED, REPLACE - HOP)
        if self._pool in pulsed:
            pool = self._pool.cells = gates.latch(net, "pool", ring.symbols, ring.period)
            gates.link(net, constants, pool, AND, ring.period - POOL_LEAD)
            pick_first(net, pool, picked, strength=self._signal)
            gates.link(net, picked, pool, VETO, ring.period - PICK)
            self.occupied.cells = gates.any_of(net, pool, "any left")
