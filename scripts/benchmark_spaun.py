"""Measures Spaun's accuracy on random trials, and prints each one that it gets wrong.

python scripts/benchmark_spaun.py induction --seed 100 --networks 8
"""

import argparse
from collections import defaultdict

import numpy as np

import pynnbind
from pynnbind import spaun
from pynnbind.circuits import nef
from pynnbind.circuits.nef.cleanup import onsets
from pynnbind.spaun.handwriting import digits, likeness
from pynnbind.spaun.timetable import BLANK, LOOK, SHOWN
from pynnbind.spaun.vision import vision

BLOCK = 20  # pulls between changes of the best lever


def replies(texts, seed, *lesion):
    exam = spaun.exam(texts, seed)
    return exam.read(pynnbind.run(exam.network.lesion(*lesion) if lesion else exam.network))


def marked(names, texts, seed):
    for name, reply in zip(names, replies(texts, seed), strict=True):
        if not reply.right:
            print(f"seed {seed}: {reply.trial.text} {reply.trial.answer}, said {reply.said}")
        yield f"{name} right", reply.right


def induction(seed, rng):
    kinds = [(task, pattern) for task in "VF" for pattern in spaun.PATTERNS]
    texts = [spaun.random_trial(task, rng, pattern) for task, pattern in kinds]
    return marked(map(" ".join, kinds), texts, seed)


def lists(seed, rng):
    return marked("RQQC" * 3, [spaun.random_trial(task, rng) for task in "RQQC" * 3], seed)


def recognition(seed, rng):
    return marked("I" * 20, [f"I {digit} ?" for digit in [*range(10)] * 2], seed)


def eye(seed, rng):
    """Show every unseen image to the visual cortex alone."""
    unseen, pace = digits(unseen=True), SHOWN + LOOK + BLANK
    pixels = unseen.images[:, None].repeat(SHOWN + LOOK, axis=1)
    pixels = np.pad(pixels, [(0, 0), (BLANK, 0), (0, 0)]).reshape(-1, pixels.shape[-1])
    net = nef.NefBuilder(seed)
    sight = vision(net, net.input("pixels", pixels), digits(unseen=False))
    seen = onsets(sight.digit, list(range(10)), pynnbind.run(net.freeze(len(pixels))))
    for number, label in enumerate(unseen.labels):
        yield "image right", [digit for time, digit in seen if time // pace == number] == [label]


def drawing(seed, rng):
    """Compare each copy with what the arm writes for the same image without its style memory."""
    texts = [f"D {digit} ?" for digit in range(10)]
    plains = replies(texts, seed, "memory", "style")
    for copy, plain in zip(replies(texts, seed), plains, strict=True):
        styled, usual = (
            likeness(spaun.hand(reply.joints[0]), reply.images[0]) if reply.said else 0
            for reply in (copy, plain)
        )
        yield from {"D right": copy.right, "likeness": styled, "without style": usual}.items()
        yield "copy is nearer", styled > usual


def bandit(seed, rng):
    text = f"B {' '.join(f'{lever}x{BLOCK}' for lever in rng.permutation(3) + 1)} ?"
    [reply] = replies([text], seed)
    print(f"seed {seed}: {text}", "".join(map(str, reply.said)))
    for hits in np.equal(reply.said, reply.trial.levers).reshape(-1, BLOCK)[1:]:
        start = next((n + 1 for n in range(BLOCK - 4) if hits[n : n + 5].all()), BLOCK)
        yield "pull that starts five on the new lever", start
        yield "which is within 15", start <= 15
        yield "share of pulls 16 to 20 on it", hits[15:].mean()


MEASURES = {f.__name__: f for f in (induction, lists, recognition, eye, drawing, bandit)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("measure", choices=MEASURES)
parser.add_argument("--seed", type=int, default=100, help="of the first network")
parser.add_argument("--networks", type=int, default=1)
args = parser.parse_args()
scores = defaultdict(list)
for seed in range(args.seed, args.seed + args.networks):
    for name, score in MEASURES[args.measure](seed, np.random.default_rng(seed)):
        scores[name].append(score)
for name, values in scores.items():
    print(f"{name}: mean {np.mean(values):.3f} of {len(values)}")
