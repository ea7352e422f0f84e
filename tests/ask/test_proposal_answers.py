from dataclasses import replace

from locans.ask.proposal_answers import ProposalAnswers
from locans.ask.query import Query
from locans.ask.result import Answer, Level, Location, Result
from locans.spans import Span, proposals

WHOLE = Span(0, 20)
LEVEL = Level(WHOLE, tuple(proposals(WHOLE, (1, 2))), (0.2, 0.7, 0.1), (), ())
RESULT = Result(
    Query("Which?", ("red", "blue")), 20, "pretrained", Location((LEVEL,), WHOLE), Answer("blue", WHOLE)
)
ANSWERS = {
    p.span: Answer("", p.span, (), (red, 1 - red))
    for p, red in zip(LEVEL.proposals, (0.5, 0.25, 0.75), strict=True)
}


def test_the_pseudo_label_follows_the_right_answer_or_else_the_chosen_one():
    assert ProposalAnswers(RESULT, LEVEL, ANSWERS).pseudo_label.span == (0, 10)
    assert ProposalAnswers(RESULT.against([], "red"), LEVEL, ANSWERS).pseudo_label.span == (10, 20)


def test_there_is_none_before_every_proposal_has_answered_or_without_options():
    some = ProposalAnswers(RESULT, LEVEL, {WHOLE: ANSWERS[WHOLE]})
    assert (some.pseudo_label, list(some.probabilities.values())) == (None, [0.5])
    assert ProposalAnswers(replace(RESULT, query=Query("Which?")), LEVEL, ANSWERS).pseudo_label is None
