from types import SimpleNamespace

import numpy as np
import pytest

from locans.ask.answering.writing import MOST_TOKENS, choose_frames, write_answer


def written(text):
    words = text.split(" ")

    def write(frames, exchange, most):
        return (" ".join(words[: i + 1]) for i in range(min(most, len(words))))

    return list(write_answer(SimpleNamespace(write=write), None, "Why?", ""))[-1]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (" A dog. It is white.", "A dog."),
        (" Dr. J. Smith weighs 1.5 kg of rice. Then", "Dr. J. Smith weighs 1.5 kg of rice."),
        (" Blue\nThe sky", "Blue"),
        (" A dog runs, and" + " then" * MOST_TOKENS, "A dog runs."),
    ],
)
def test_a_free_answer_is_one_whole_sentence(text, answer):
    assert written(text) == answer


def test_frames_are_chosen_across_the_span_by_relevance_and_change():
    relevance, shots = np.array([0, 1, 1, 0.5]), np.eye(2)[[0, 0, 0, 1]]
    assert choose_frames(relevance, shots, 2) == [1, 3]
    assert choose_frames(relevance, shots, 9) == [0, 1, 2, 3]
