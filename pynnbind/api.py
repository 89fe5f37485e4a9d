"""The stages in one line each: program, network, recording, answers."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from time import perf_counter
from typing import Any

import numpy as np

from pynnbind import backends
from pynnbind.errors import InconclusiveError, InputError
from pynnbind.files import PathLike
from pynnbind.logic import Program, Query, parse_query, read
from pynnbind.logic.checks import hints
from pynnbind.mechanisms import mechanism
from pynnbind.network import Cells, Network
from pynnbind.readout.answers import rule_label
from pynnbind.readout.markers import MARKER, OUT_OF_ROOM, QUERY, TRUTHS
from pynnbind.readout.schema import RecordingSchema
from pynnbind.result import Cost, Result
from pynnbind.result import decode as decode
from pynnbind.settings import Settings, takes_settings

Queries = str | Query | Iterable[str | Query]
GROWTH = 3  # of a table that ran out of room
MOST_DAMAGED_RUNS = 3  # a damaged table may fill up however large it is
NARROW_IT = (
    "Narrow the query, for example by giving one of its arguments, "
    "or raise the time limit (--time-limit, in simulated ms)."
)
LARGE = 10_000  # cells; the user is told before a larger network runs


@takes_settings
def build(program: Program | PathLike, queries: Queries = (), **options: Any) -> Network:
    """Return the network that `ask` would run first, given the same arguments."""
    settings = Settings.of(options)
    program, asked = question(program, queries)
    return settings.applied(_plain(program, asked, settings))


@takes_settings
def ask(program: Program | PathLike, queries: Queries = (), **options: Any) -> Result:
    """Build a network, run it, and read the answers from its spikes.

    Parameters
    ----------
    program : Program or path
    queries : str, or several
        Asked after the program's own `?-` queries.
    options
        The fields of `pynnbind.settings.Settings`, such as `model`, `backend` and `why`.

    Raises
    ------
    InputError
        For a program that cannot run, or that is beyond a limit.
    InconclusiveError
        If the network did not finish. There are no partial answers.
    """
    settings = Settings.of(options)
    if settings.backend not in backends.HARDWARE:
        backends.warm_up()
    return answer(*question(program, queries), settings)


def answer(program: Program, asked: Sequence[Query], settings: Settings) -> Result:
    """Build and run a network for these queries alone, and a larger one if it runs out of room."""
    notes, cost, spent = hints(program, asked), Cost(), 0.0
    while True:
        began = perf_counter()
        plain = _plain(program, asked, settings)
        network = settings.applied(plain)
        _check_timestep(network)
        if settings.progress:
            announce(network)
        stops = network.cells["stops"].any()
        run = backends.run(
            network,
            settings.backend,
            threads=settings.threads,
            progress=Tally(network) if settings.progress and stops else settings.progress,
            weights=settings.weights,
            patience=_patience(network, settings) - spent if stops else np.inf,
        )
        building = perf_counter() - began - run.kernel_s
        cost, spent = cost.plus(run), spent + building + run.work_s
        unused = [name for name in settings.room if not _room(plain, name)]
        if not (larger := outgrown(plain, run, cost)):
            break
        settings = replace(settings, room={**settings.room, **larger})
    check_finished(run, settings)
    notes += [f"room names {name!r}, which is no table here." for name in unused]
    return concluded(run, cost, program, settings, notes)


def _plain(program: Program, asked: Sequence[Query], settings: Settings) -> Network:
    if settings.cells == "ideal":
        return mechanism(settings.model).build(program, asked, settings.options())
    from pynnbind import cortical

    backend = "nest" if settings.backend in backends.HARDWARE else settings.backend
    options = settings.options()
    return cortical.build(settings.model, program, asked, options, settings.cells, backend)


def _check_timestep(network: Network) -> None:
    built = float(network.annotations.get("built_timestep", network.timestep))
    if not np.isclose(built, network.timestep):
        raise InconclusiveError(
            f"The network was built for a time step of {built:g} ms, "
            f"but would run at {network.timestep:g} ms."
        )


def concluded(
    run: backends.Run, cost: Cost, program: Program, settings: Settings, notes: Sequence[str]
) -> Result:
    """Decode a run, and add what only the host knows: its cost, the rules' text, and notes."""
    run.block.annotate(**asdict(cost))
    result = decode(run.block)
    rules = program.rules if settings.why else ()
    spelt = {rule_label(i, rule): f"{rule} ({rule.where})" for i, rule in enumerate(rules)}
    answers = tuple(replace(a, why=tuple(spelt.get(w, w) for w in a.why)) for a in result)
    kept = run if settings.record else None
    return replace(result, answers=answers, notes=(*notes, *result.notes), run=kept)


class Tally:
    """Counts the markers among the spikes that it is shown, and says how far a run has got."""

    def __init__(self, network: Network) -> None:
        self._network, self._counts = network, Counter[str]()

    def __call__(self, cells: Cells) -> str:
        network, counts = self._network, self._counts
        counts.update(network.symbols[cells[network.kinds[cells] == MARKER]])
        size = int(network.annotations.get("assembly", 1))
        if not (opened := counts[QUERY] // size):
            return "not yet at the first query"
        schema = RecordingSchema.read(network.annotations)
        shown = sum(max(0, counts[t] // size - (t in schema.self_test)) for t in TRUTHS)
        return f"query {opened:,} of {len(schema.questions):,}, {shown:,} answers or sets so far"


def check_finished(run: backends.Run, settings: Settings) -> None:
    """Say how far a run got, if a limit cut it off while it was still at work."""
    network = run.network
    if run.stopped or not network.cells["stops"].any():
        return
    if run.simulated_ms < network.duration:
        waited = _patience(network, settings)
        cause = f"Gave up after {waited:g} s of work, with {run.simulated_ms:,.0f} ms simulated"
    elif len(run.times) and "damage" not in network.annotations:
        cause = f"The network was not done at the time limit of {network.duration:,.0f} ms"
    else:
        return  # the decoder knows more of silent and damaged networks
    advice = network.annotations.get("suspect", NARROW_IT)
    raise InconclusiveError(f"{cause} ({Tally(network)(run.cells)}). {advice}")


def _patience(network: Network, settings: Settings) -> float:
    """A mechanism that suspects an endless program may ask for less than the usual."""
    return min(settings.patience, float(network.annotations.get("patience", np.inf)))


def announce(network: Network) -> None:
    cells, synapses = len(network), len(network.synapses)
    if cells + synapses / 20 > LARGE and backends.first_rank():
        print(f"Running a network of {cells:,} cells and {synapses:,} synapses.", file=sys.stderr)


def outgrown(plain: Network, run: backends.Run, cost: Cost) -> dict[str, int]:
    """Return a larger size for each table whose `out of room` cell fired, if that can help."""
    if "damage" in run.network.annotations and cost.runs > MOST_DAMAGED_RUNS:
        return {}
    fired = np.unique(run.cells)
    names = run.network.symbols[fired[run.network.kinds[fired] == OUT_OF_ROOM]]
    return {name: GROWTH * _room(plain, name) for name in names}


def _room(network: Network, name: str) -> int:
    """Return the size of a table, or of another store, which an annotation states."""
    stated = network.annotations.get(name.replace(" ", "_"), 0)
    return int(stated) or int((network.symbols[network.kinds == "table"] == name).sum())


def question(program: Program | PathLike, queries: Queries) -> tuple[Program, Sequence[Query]]:
    """Return the program, and its own queries followed by `queries`."""
    program = program_of(program)
    if not (asked := [*program.queries, *parsed(queries)]):
        raise InputError("There is no query; give one, or put a line '?- goal.' in the file.")
    return program, asked


def program_of(given: Program | PathLike | Iterable[PathLike]) -> Program:
    if isinstance(given, Program):
        return given
    paths: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"The program is a {type(given).__name__}; give a Program or paths.")
    return read(*paths)


def parsed(queries: Queries) -> list[Query]:
    several = isinstance(queries, Iterable) and not isinstance(queries, str)
    given: list[Any] = list(queries) if several else [queries]  # type: ignore[arg-type]
    if odd := [query for query in given if not isinstance(query, str | Query)]:
        raise InputError(f"A query is a {type(odd[0]).__name__}; give text, such as 'p(a, X)'.")
    return [parse_query(query) if isinstance(query, str) else query for query in given]
