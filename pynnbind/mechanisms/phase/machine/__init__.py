"""A plan to cells: units that declare their timing, and a scheduler that checks it.

The machine is re-entrant. A routine starts on a spike, fires `done`, and leaves the ring empty.
"""

from dataclasses import dataclass

from pynnbind.mechanisms.phase.compiler.operations import Bind, Plan, Show
from pynnbind.mechanisms.phase.machine.forwarding import forwarded
from pynnbind.mechanisms.phase.machine.memories import Contents, Memories, Usage
from pynnbind.mechanisms.phase.machine.picker import replaced_slots
from pynnbind.mechanisms.phase.machine.scheduler import Scheduler
from pynnbind.mechanisms.phase.machine.sequencer import Lags, Sequencer
from pynnbind.mechanisms.phase.machine.signals import cells_of
from pynnbind.mechanisms.phase.machine.units import POWER_UP, Lexicon, Units
from pynnbind.mechanisms.phase.machine.witness import witnessed
from pynnbind.network import Builder, Cells

__all__ = ["POWER_UP", "Contents", "Lexicon", "Machine", "assemble"]

# A simulator keeps a buffer as long as the longest latency for every cell.
LARGE, SHORT_REACH, LONG_REACH = 10_000, 12, 64  # cells, ms, ms


@dataclass(frozen=True)
class Machine:
    """The ports of an assembled machine. Times are in ms.

    Attributes
    ----------
    power : a source
        It fires once, `POWER_UP` before `ready`, and so sets the phase of the slots.
    starts : a gate per routine
        Fire one at the start of a slot: from `ready` on, and not before the last `done`.
    markers, ports, flags : a gate per name
        A port fires for each `Signal`, and `signals.REPLY` before the bus must fire for a `Given`.
    constants, bus : a gate per constant
        `number` has each symbol's place in them.
    lags : by question and truth value
        From a marker to the window of each variable.
    pass_ms : by the slot of a `ForEach`, or the cursor of a `Scan`
        Its shortest pass.
    """

    power: Cells
    starts: dict[str, Cells]
    markers: dict[str, Cells]
    ports: dict[str, Cells]
    flags: dict[str, Cells]
    constants: Cells
    bus: Cells
    number: dict[str, int]
    memories: Memories
    lags: Lags
    pass_ms: dict[int, int]
    period: int
    taught_until: int
    ready: int


def assemble(
    net: Builder, plan: Plan, words: Lexicon, contents: Contents, *, stops: bool = True
) -> Machine:
    """Add the circuit that runs `plan`. With `stops`, the marker `done` ends the simulation."""
    plan, contents = witnessed(plan, contents)
    usage = Usage(plan)
    plan = forwarded(plan, lambda memory: usage.path(memory, contents.taught), len(words.ordered))
    steps = list(plan.walk())
    shown = {slot for step in steps if isinstance(step, Show) for slot in step.slots}
    names = {step.variable for step in steps if isinstance(step, Bind) and step.slot in shown}
    replaced = replaced_slots(plan, len(words.ordered))
    units = Units(plan, usage, words, contents, bool(replaced))
    scheduler, starts = Scheduler(units.ring.period), {}
    sequencer = Sequencer(scheduler, units, names, replaced)
    for name, routine in plan.routines.items():
        starts[name] = scheduler.begin("start")
        sequencer.routine(routine)
    power, taught_until, ready = units.wire(net, scheduler.pulsed, stops)
    scheduler.wire(net, max(SHORT_REACH, units.ring.period) if len(net) > LARGE else LONG_REACH)
    signals = units.signals
    return Machine(
        power=power,
        starts=cells_of(starts),
        markers=cells_of(signals.markers),
        ports=cells_of(signals.ports),
        flags=cells_of(signals.flags),
        constants=units.ring.constants.cells,
        bus=units.bus.layer.cells,
        number=units.ring.number,
        memories=units.memories,
        lags=sequencer.lags,
        pass_ms=sequencer.pass_ms,
        period=units.ring.period,
        taught_until=taught_until,
        ready=ready,
    )
