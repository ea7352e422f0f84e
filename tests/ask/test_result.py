import pytest

from locans import Result, Span
from locans.ask.query import Query
from locans.ask.result import Answer, Location


def judged(answer, right_answer, options=()):
    span = Span(0, 1)
    result = Result(Query("Which?", options), 1, "pretrained", Location((), span), Answer(answer, span))
    return result.against([], right_answer).correct


@pytest.mark.parametrize(
    ("right_answer", "correct"),
    [("C++", True), ("c++", True), ("B", True), ("B) C++", True), ("C", False), ("Go", None)],
)
def test_the_right_answer_names_an_option_by_text_or_letter(right_answer, correct):
    assert judged("C++", right_answer, ("C", "C++", "C#")) is correct


def test_a_free_answer_must_hold_the_right_answers_words():
    assert judged("It is one white dog.", "a dog") and not judged("A hotdog.", "dog")
    assert judged("A dog.", "") is None
