import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import manuals as m
from locans.errors import InputError
from manuals import appliance, pressed

OVEN, DRYER = appliance(m.OVEN, m.OVEN_KEYS), appliance(m.DRYER, m.DRYER_KEYS)
FAN, COOKER = appliance(m.FAN, m.FAN_KEYS), appliance(m.COOKER, m.COOKER_KEYS)
BREWER = appliance(m.BREWER, m.BREWER_KEYS)


@pytest.mark.parametrize(
    ("machine", "question", "buttons"),
    [
        (OVEN, "Set the clock to 7:45", "clock,7,4,5,clock"),
        (OVEN, "How do I cook for 2 minutes 30 seconds?", "cook time,2,3,0,start"),
        (OVEN, "Cook for five minutes at 70% power, then start.", "cook time,5,0,0,power level,7,start"),
        (OVEN, "How do I thaw 12 oz of fish?", "defrost,1,2,start"),
        (OVEN, "How do I heat a slice of pizza?", "pizza,start"),
        (OVEN, "How do I keep my kids from using it?", "stop"),
        (DRYER, "How do I switch it on?", "on off"),
        (DRYER, "How do I make it begin later?", "on off,dial,timer,start pause"),
        (DRYER, "How do I dry wool?", "on off,dial,start pause"),
        (DRYER, "How do I avoid wrinkles?", "anti crease"),
        (DRYER, "How do I mute it?", "dryness,anti crease"),
        (
            DRYER,
            "Start in 3 hours, with anti-crease, on cottons.",
            "on off,dial,timer,anti crease,start pause",
        ),
        (DRYER, "Turn it on and choose synthetics, but don't start it.", "on off,dial"),
        (FAN, "How do I make it blow harder?", "speed"),
        (FAN, "How do I make it oscillate?", "swing"),
        (FAN, "How do I turn on the light?", "light"),
        (FAN, "How do I turn it off?", "power"),
        (FAN, "Turn on the fan and make it stop after two hours.", "power,timer,plus"),
        (COOKER, "How do I cook rice?", "menu,start"),
        (COOKER, "How do I delay the start?", "delay,up,start"),
        (COOKER, "How do I keep it warm?", "keep warm"),
        (COOKER, "How do I stop it?", "cancel"),
        (COOKER, "Turn it on and cook rice in 4 hours.", "power,menu,delay,up,start"),
        (BREWER, "How do I make coffee?", "cups,strength,brew"),
        (BREWER, "How do I set the clock?", "clock,hour,minute"),
        (BREWER, "How do I descale it?", "clean"),
        (BREWER, "How do I turn it on?", "power"),
    ],
)
def test_a_question_gets_its_buttons_in_order(guide, machine, question, buttons):
    assert pressed(guide.ask(machine, question)) == buttons.split(",")


@pytest.mark.parametrize("machine", [OVEN, DRYER, FAN, COOKER, BREWER])
@pytest.mark.parametrize(
    "question", ["How do I connect it to wifi?", "How do I play music?", "What is the capital of France?"]
)
def test_no_step_is_invented(guide, machine, question):
    plan = guide.ask(machine, question)
    assert not plan.found
    assert plan.notes == ("The instructions do not cover this question.",)


def test_a_part_that_is_not_covered_is_named(guide):
    plan = guide.ask(FAN, "Turn it on, make it swing and connect it to wifi.")
    assert pressed(plan) == ["power", "swing"]
    assert "wifi" in plan.notes[0]


def test_a_button_that_is_not_on_the_panel_keeps_its_step(guide):
    first, second = guide.ask(OVEN, "How do I grill?").steps
    assert [(b.name, b.box) for b in first.buttons] == [("grill", None)]
    assert "cannot be placed" in first.note
    assert second.buttons[0].box


def test_a_second_press_needs_no_second_verb(guide):
    machine = appliance("To reheat a drink, press BEVERAGE and then START.", ["start", "bev"])
    steps = guide.ask(machine, "How do I reheat a drink?").steps
    assert [(step.text, step.buttons[0].name) for step in steps] == [
        ("To reheat a drink, press BEVERAGE", "bev"),
        ("Then START.", "start"),
    ]


def test_a_chore_has_steps_without_buttons(guide):
    plan = guide.ask(OVEN, "How do I clean the turntable?")
    assert [step.text.split()[0] for step in plan.steps] == ["Open", "Lift", "Wash"]
    assert not pressed(plan)


def test_steps_quote_the_instructions(guide):
    steps = guide.ask(DRYER, "How do I delay the start?").steps
    assert all(
        step.text in m.DRYER and step.section == "Drying a load" and step.span is None for step in steps
    )
    assert steps[2].detail == "Each press adds one hour."
    assert steps[2].candidates[0].button.name == "timer"
    assert steps[2].candidates[0].score > steps[2].candidates[1].score


def test_a_step_has_the_time_of_its_words_across_cues(guide):
    assert [tuple(step.span) for step in guide.ask(COOKER, "How do I delay the start?").steps] == [
        (17, 22),
        (22, 25),
        (25, 27),
    ]


def test_another_language_is_told_what_is_supported(guide):
    assert "English" in guide.ask(OVEN, "如何设置时钟？").notes[-1]


@pytest.mark.parametrize("question", ["", "  ?", "how " * 300])
def test_a_question_that_is_none_is_refused(guide, question):
    with pytest.raises(InputError):
        guide.ask(OVEN, question)


PIECES = st.sampled_from(
    ["Press", "hold", "the", "button", "Start", "POWER", "this", "one", "and", "or", "then", "to", "set",
     "timer", "1.", "2)", "a.", "**", '"', "+", "-", ",", ".", ":", "5", "min",
     "\n", "\n\n", "| a | b |", "|---|", "#", "Note", "Example:", "▲", "²", "(", "[x]", "<br>"]
)  # fmt: skip


@settings(max_examples=40)
@given(st.lists(PIECES, max_size=40), st.lists(PIECES, max_size=8))
def test_any_text_gives_only_its_own_words(guide, pieces, asked):
    text = "Manual\n" + " ".join(pieces)
    plan = guide.ask(appliance(text, ["start", "power", "timer", "+", "5"]), "start " + " ".join(asked))
    letters = "".join(filter(str.isalpha, text.replace("<br>", "").lower()))
    assert all("".join(filter(str.isalpha, step.text.lower())) in letters for step in plan.steps)
