import pytest

from locans.guide.reading.speech import spoken
from locans.media.script import Line
from locans.spans import Span


def sentences(*cues):
    return list(spoken([Line(text, Span(6 * i, 6 * i + 5)) for i, text in enumerate(cues)]))


def test_a_sentence_with_two_aims_is_two_instructions():
    cues = "To boil, press Heat,", "and to keep it warm, hold Eco."
    assert [(each.text, each.span) for each in sentences(*cues)] == [(cues[0], (0, 5)), (cues[1], (6, 11))]


@pytest.mark.parametrize(
    "text", ["Press Start to begin, and to pause.", "Press Eco to save power, and to be quiet, if you like."]
)
def test_two_aims_of_one_order_stay_together(text):
    assert [sentence.text for sentence in sentences(text)] == [text]
