import numpy as np
import pytest

import pynnbind
from pynnbind import InputError, spaun
from pynnbind.spaun.handwriting import likeness


def replies(exam, *lesion):
    return exam.read(pynnbind.run(exam.network.lesion(*lesion) if lesion else exam.network))


def test_trials_change_the_stimuli_and_nothing_else():
    one, other = (
        spaun.exam([text], 31).network
        for text in ("V [3 1] [1 3] [5 2] [2 5] [7 4] ? 4 7", "F [1] [2] [3] [5] [6] ?")
    )
    assert len(one) < 125_000
    assert np.array_equal(one.cells, other.cells) and np.array_equal(one.synapses, other.synapses)


def test_a_fading_memory_refuses_induction():
    with pytest.raises(InputError, match="fading"):
        spaun.exam(["V [1] [1] [2] ?"], fading=True)


@pytest.mark.slow
def test_one_network_does_the_tasks_on_symbols_in_turn():
    texts = [
        "V [0 0 7 4] [7 4] [0 0 2 4] [2 4] [0 0 1 4] ? 1 4",
        "F [1] [1 1] [1 1 1] [4] [4 4] [4 4 4] [5] [5 5] ? 5 5 5",
        "V [1] [1 0] [4] [4 0] [7] ? 7 0",
        "F [1] [2] [1 2] [3] [7] [3 7] [5] [0] ? 5 0",
        *["R 0 0 9 3 3 1 0 ?", "Q 5 1 8 P 2 ?", "Q 5 1 8 K 8 ?", "C 0 9 ?", "C 4 0 ?"],
    ]
    assert [r.trial.text for r in replies(spaun.exam(texts, 32)) if not r.right] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lesion", "said"),
    [
        ((), [4, 7]),
        (("product", "bind"), []),
        (("product", "unbind"), []),
        (("thalamus",), []),
        (("refuted",), [7, 4]),  # it learns nothing from the examples, and so changes nothing
    ],
)
def test_induction_needs_the_convolutions_and_the_examples(lesion, said):
    exam = spaun.exam(["V [3 1] [1 3] [5 2] [2 5] [7 4] ?"], 33)
    assert replies(exam, *lesion)[0].said == said


@pytest.mark.slow
def test_examples_that_share_no_pattern_get_no_answer():
    assert replies(spaun.exam(["V [1] [2] [3] [9] [5] ?"], 34))[0].said == []


@pytest.mark.slow
def test_a_copy_is_more_like_the_image_than_the_usual_stroke_is():
    pytest.importorskip("sklearn")
    exam = spaun.exam([f"D {digit} ?" for digit in (1, 4, 7, 9)], 35)
    styled, usual = (
        np.mean([likeness(spaun.hand(r.joints[0]), r.images[0]) for r in replies(exam, *lesion)])
        for lesion in ((), ("memory", "style"))
    )
    assert styled > usual + 0.05
    assert not any(reply.right for reply in replies(exam, "vision", "cortex"))


@pytest.mark.slow
def test_the_whole_network_follows_the_best_lever():
    """The best lever can miss a few times in a row, so no fixed pulls are sure to be on it."""
    exam = spaun.exam(["B 3x20 2x20 ?"], 36)

    def follows(reply):
        pulls = "".join(map(str, reply.said))
        assert len(pulls) == 40
        return "33333" in pulls[:20] and "22222" in pulls[20:39]

    assert follows(*replies(exam))
    assert not follows(*replies(exam, "reward"))
