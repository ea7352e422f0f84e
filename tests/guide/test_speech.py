import pytest

from locans.guide.reading.speech import read_narration, spoken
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


def test_a_new_aim_opens_a_section_unless_it_lies_between_first_and_finally():
    said = ["First, press Power.", "To use less water, press Eco.", "Finally, press Start."]
    said += ["To lock it, hold Eco.", "Then press OK.", "To mute it, hold Power."]
    sections = read_narration([Line(text, Span(3 * n, 3 * n + 2)) for n, text in enumerate(said)])
    assert [len(section.sentences) for section in sections] == [3, 2, 1]
