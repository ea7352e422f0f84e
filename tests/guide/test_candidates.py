import numpy as np

import appliances
from locans.datasets.assistq import ChoiceStep, Question, read_assistq
from locans.evaluation.assistq.metrics import BUTTON_ONLY, report
from locans.evaluation.assistq.scorers import Reading, follow_plan, load_scorer
from locans.guide import result
from locans.media.buttons import Box, Button

PRESS = tuple(f"Press <button{n}>" for n in (1, 2, 12))


def choices(question, planned, *steps):
    """The best candidate of each step, when all texts mean the same and only the plan and words can tell."""
    plan = [
        result.Step(text, tuple(Button(name, Box(0, 0, 1, 1)) for name in names)) for text, *names in planned
    ]
    asked = Question(question, tuple(ChoiceStep(candidates, "", None) for candidates in steps))
    scores = follow_plan(
        asked, {"": Reading(plan, {}, np.ones((1, 1)))}, lambda texts: np.ones((len(texts), 1))
    )
    return [candidates[int(np.argmax(row))] for candidates, row in zip(steps, scores, strict=True)]


def test_steps_follow_the_plan_in_order():
    planned = [("Press Power, then Eco.", "Button 12", "button1"), ("Press Start.", "button2")]
    assert choices("How?", planned, PRESS, PRESS, PRESS) == [PRESS[2], PRESS[0], PRESS[1]]


def test_a_planned_step_that_no_candidate_offers_is_skipped():
    planned = [("Close the door.",), ("Press Eco.", "button2"), ("Press Start.", "button1")]
    assert choices("How?", planned, PRESS, PRESS) == [PRESS[1], PRESS[0]]


def test_the_questions_value_beats_the_instructions_example():
    turns = tuple(f"Turn <knob{n}> to {value} degrees" for n in (1, 2) for value in (30, 40, 60))
    planned = [("Turn the dial to 30 degrees, say.", "knob2")]
    assert choices("How do I wash at 60 degrees?", planned, turns) == ["Turn <knob2> to 60 degrees"]


def test_the_pretrained_guide_reads_the_panel_to_tell_numbered_buttons_apart(tmp_path_factory):
    samples = read_assistq(appliances.dataset(tmp_path_factory))[:1]
    results = report(samples, [load_scorer().score(samples[0])])[BUTTON_ONLY]
    assert results["R@1"] >= 2 * results["chance R@1"]
