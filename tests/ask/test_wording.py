import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.ask.wording import Wording, read, split, take_times
from locans.models.loader import Models
from locans.training.fitting.wording import FOLDER


@pytest.fixture(scope="module")
def models():
    return Models()


@pytest.mark.parametrize(
    ("question", "rest", "stretch"),
    [
        ("who sings at 1:30?", "who sings ?", (88, 92)),
        ("who sings between 10 and 20 seconds", "who sings ", (10, 20)),
        ("who sings between 30s and 2 minutes", "who sings ", (30, 120)),
        ("who sings from 0:10 to 1:00", "who sings ", (10, 60)),
        ("who sings at 1 minute 30 seconds", "who sings ", (88, 92)),
        ("who sings in the first half a minute", "who sings ", (0, 30)),
        ("who sings in the last two minutes", "who sings ", (-120, math.inf)),
        ("after a quarter of an hour, who sings", ", who sings", (900, math.inf)),
        ("who arrives at 5:30 pm", "who arrives at 5:30 pm", None),
        ("does one bake it for ten minutes", "does one bake it for ten minutes", None),
    ],
)
def test_times_on_the_videos_clock(question, rest, stretch):
    assert take_times(question) == (rest, stretch)


@pytest.mark.model
@pytest.mark.parametrize(
    ("question", "wording"),
    [
        ("Summarise the lesson", Wording("", "summary")),
        ("Sum up this video", Wording("", "summary")),
        ("When does the giraffe appear?", Wording("the giraffe", "find")),
        ("a man rides a camel", Wording("a man rides a camel", "find")),
        ("zebra", Wording("zebra", "find")),
        ("the first aid kit", Wording("the first aid kit", "find")),
        ("When does the otter first appear?", Wording("the otter", "find", order=-1)),
        ("What is at the end of the road?", Wording("at the end of the road")),
        ("Who waves at the very end of the video?", Wording("waves", place=1)),
        ("What is shown after the tram?", Wording("the tram", side=1, apart=True)),
        ("Who looks after the sheep?", Wording("looks after the sheep")),
        ("What colour is the kite?", Wording("the kite")),
        ("white horse", Wording("white horse", "find")),
        ("when are there no boats", Wording("boats", "find", negated=True)),
        ("When is the office empty?", Wording("a person", "find", negated=True)),
        ("When is the bottle empty?", Wording("the bottle empty", "find")),
        ("When does she leave?", Wording("a person leave", "find")),
        ("when do they mention pensions", Wording("pensions", "find", heard=True)),
        ("How many times does the bell ring?", Wording("the bell ring", "times")),
        ("Is there a lamp?", Wording("a lamp", "yesno")),
        ("¿Qué come el perro?", Wording("¿Qué come el perro?")),
    ],
)
def test_reading_questions_that_it_was_not_fitted_on(models, question, wording):
    fitted_on = {
        tuple(split(line.split(" ", 1)[1]))
        for path in FOLDER.iterdir()
        for line in path.read_text().splitlines()
    }
    assert tuple(split(question)) not in fitted_on
    assert replace(read(question, models), follows=False) == wording


@pytest.mark.model
@given(st.lists(st.sampled_from("red small wooden old striped".split()), max_size=3))
def test_the_subject_keeps_every_word_that_describes_it(models, words):
    described = " ".join([*words, "boat"])
    assert read(f"when does the {described} appear", models).subject in (described, f"the {described}")
