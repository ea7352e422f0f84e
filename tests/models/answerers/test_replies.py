import pytest

from chat_server import view_of
from locans.models.answerers.chat import ChatAnswerer, Piece
from locans.models.answerers.replies import LONGEST

OPTIONS = ["a dog", "a black dog", "a cat"]


class Scripted:
    def __init__(self, text):
        self.text = text

    def reply(self, frames, request, words=()):
        yield from map(Piece, self.text)
        yield Piece(complete=True)


@pytest.mark.parametrize(
    ("reply", "option"),
    [
        ("C", 2),
        ("(b) a black dog", 1),
        ("**Answer:** C.", 2),
        ("The correct answer is option B", 1),
        ("A cat.", 2),
        ("A black dog is shown.", 1),
        ("A pet sits there, so the answer is C.", 2),
        ("It has whiskers.\n\nC", 2),
        ("<think>A. No, B.</think>\nC", 2),
        ("A seems wrong.</think><answer><|begin_of_box|>B<|end_of_box|></answer>", 1),
        ("Let me see:\nA. a dog\nB. a black dog\nC. a cat", None),
        ("Either a dog or a cat.", None),
        ("It is not a cat.", None),
        ("D", None),
        ("<think>The answer is B.", None),
        ("", None),
    ],
)
def test_the_option_is_read_from_the_reply(reply, option):
    assert ChatAnswerer(Scripted(reply), 1).weigh(view_of((0, 0, 0)), "What is it?", OPTIONS) == option


@pytest.mark.parametrize(
    ("reply", "odds"),
    [("Yes, it is.", "inf"), ("no", "-inf"), ("I looked. Answer: yes", "inf"), ("Not sure.", "0"), ("", "0")],
)
def test_yes_or_no_is_read_from_the_reply(reply, odds):
    assert ChatAnswerer(Scripted(reply), 1).verify(view_of((0, 0, 0)), "Is it?") == float(odds)


def test_thinking_is_never_shown_and_a_long_answer_is_shortened():
    def written(text):
        return [reply.text for reply in ChatAnswerer(Scripted(text), 1).write(view_of((0, 0, 0)), "Why?")]

    assert written("<think>\nHm, red?\n</think>\n\nRed") == ["R", "Re", "Red", "Red"]
    long = written("very " * LONGEST)[-1]
    assert long.endswith(" very…") and len(long) <= LONGEST + 1


def test_more_options_than_letters_are_numbered():
    options = [f"room {n}" for n in range(100, 130)]
    assert ChatAnswerer(Scripted("27."), 1).weigh(view_of((0, 0, 0)), "Where?", options) == 26
