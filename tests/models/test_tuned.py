from types import SimpleNamespace

import numpy as np
import pytest

from locans.models.answerers.tuned import MOST_TOKENS, TunedAnswerer


def written(text):
    words = text.split(" ")

    def write(frames, exchanges, most):
        return [((" ".join(words[: i + 1]), -0.5) for i in range(min(most, len(words))))]

    model = SimpleNamespace(write=write, runtime=SimpleNamespace(on_cpu=True), key=(), see=None, batch=1)
    view = SimpleNamespace(speech="", encoded=lambda *_: np.zeros((1, 2, 2)))
    return list(TunedAnswerer(model).write(view, "Why?"))[-1].text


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
