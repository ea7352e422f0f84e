import pytest

from locans import InputError, Result, Span
from locans.ask.query import Query
from locans.ask.result import Answer, Location


def result(answer, options=()):
    span = Span(0, 1)
    return Result(Query("Which?", options), 1, "pretrained", Location((), span), Answer(answer, span))


def judged(answer, right_answer, options=()):
    return result(answer, options).against([], right_answer).correct


def test_a_mistyped_right_answer_has_a_note_until_it_is_corrected():
    mistyped = result("red", ("red", "blue")).against([], "bleu")
    assert "none of the options" in mistyped.notes[0] and not mistyped.against([], "blue").notes


def test_a_boundary_that_is_not_a_pair_is_bad_input():
    with pytest.raises(InputError, match="pair of seconds"):
        result("red").against((0, 1))


@pytest.mark.parametrize(
    ("right_answer", "correct"),
    [("C++", True), ("c++", True), ("B", True), ("B) C++", True), ("C", False), ("Go", None)],
)
def test_the_right_answer_names_an_option_by_text_or_letter(right_answer, correct):
    assert judged("C++", right_answer, ("C", "C++", "C#")) is correct


def test_a_free_answer_must_hold_the_right_answers_words():
    assert judged("It is one white dog.", "a dog") and not judged("A hotdog.", "dog")
    assert judged("A dog.", "") is None
