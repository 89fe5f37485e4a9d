"""Measures the figures of docs/cortical.md, on seeds from 20,000 on, which no tuning used.

models    Kiela's Models IV to VII, in both directions, with their two controls
gates     phase and shruti on three programs each, against their answers on ideal cells
capacity  ask --model kiela, as the number of bindings grows
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np

import pynnbind
from pynnbind.cortical import kiela, queries, trials

FIRST_SEED = 20_000
MODELS = Path(__file__).parent.parent / "models"
PROGRAMS = {
    "phase give_own": ("give_own.pl", ["can_sell(Who, What)"]),
    "phase post_office": ("post_office.pl", []),
    "phase safe_routes": ("safe_routes.pl", []),
    "shruti give_own": ("give_own.pl", ["can_sell(Who, book)"]),
    "shruti post_office": ("shruti_post_office.pl", ["open(main_street, Day)"]),
    "shruti routes": ("shruti_routes.pl", []),
}


def models(names: list[str], count: int) -> None:
    conditions = {
        "default": (count, {}),
        "learning off": (max(5, count // 8), {"learning": False}),
        "no inhibition": (max(2, count // 20), {"inhibition": False}),
    }
    for name in names or kiela.MODELS:
        for condition, (seeds, changes) in conditions.items():
            for reverse in (False, True):
                tally = Counter[str]()
                for seed in range(FIRST_SEED, FIRST_SEED + seeds):
                    trial = trials.trial(name, reverse=reverse, seed=seed, **changes)
                    tally.update(right=trial.right, false=trial.false, preferred=trial.preferred)
                direction = "reverse" if reverse else "fact"
                print(f"{name}, {condition}, {direction}, of {seeds}: {dict(tally)}", flush=True)


def outcomes(label: str, cases: list[tuple], **options: str) -> None:
    """Ask each (program, queries) on a seed of its own, and count how it turns out."""
    tally, seconds = Counter(right=0, inconclusive=0, wrong=0), []
    for seed, (program, asked) in enumerate(cases, FIRST_SEED):
        wanted = [(a.true, a.undefined) for a in pynnbind.ask(program, asked)]
        began = time.perf_counter()
        try:
            result = pynnbind.ask(program, asked, cells="cortical", seed=seed, threads=1, **options)
            found = [(a.true, a.undefined) for a in result]
            outcome, size = "right" if found == wanted else "wrong", result.cost
        except pynnbind.InconclusiveError as error:
            outcome, size = "inconclusive", error
        seconds.append(time.perf_counter() - began)
        tally[outcome] += 1
        if outcome != "right":
            print(f"  seed {seed}: {outcome}: {size}", flush=True)
    times = f"median {np.median(seconds):.1f} s, at most {max(seconds):.1f} s"
    print(f"{label}: {dict(tally)}; {times}; {size}", flush=True)


def gates(names: list[str], count: int) -> None:
    for name in names or PROGRAMS:
        file, asked = PROGRAMS[name]
        outcomes(name, [(pynnbind.read(MODELS / file), asked)] * count, model=name.split()[0])


def capacity(sizes: list[str], count: int) -> None:
    """Random pairs among as many names as facts, so that most names are in several."""
    rng, limit = np.random.default_rng(FIRST_SEED), queries.MOST_BINDINGS
    for size in map(int, sizes or [limit, 2 * limit]):
        queries.MOST_BINDINGS, facts, cases = size, size // 2, []
        for _ in range(count):
            pairs = np.divmod(rng.choice(facts**2, facts, replace=False), facts)
            rows = [(f"p{a}", f"p{b}") for a, b in zip(*pairs, strict=True)]
            program = pynnbind.parse(" ".join(f"likes({a}, {b})." for a, b in rows))
            a, b = rows[0]
            cases.append((program, ["likes(X, Y)", f"likes({a}, X)", f"likes({b}, {a})"]))
        outcomes(f"{size} bindings", cases, model="kiela")


if __name__ == "__main__":
    parts = {"models": (models, 200), "gates": (gates, 50), "capacity": (capacity, 10)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("only", nargs="*", help="these models, programs or sizes")
    parser.add_argument("--seeds", type=int, help="how many")
    args = parser.parse_args()
    measure, seeds = parts[args.part]
    measure(args.only, args.seeds or seeds)
