import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.ask.wording import Wording, read


@pytest.mark.parametrize(
    ("question", "wording"),
    [
        ("What is this video about?", Wording("", summary=True)),
        ("Summarize the clip", Wording("", summary=True)),
        ("What's going on here?", Wording("", summary=True)),
        ("Where is this place?", Wording("")),
        ("When does the giraffe appear?", Wording("the giraffe", when=True)),
        ("a man rides a horse", Wording("a man rides a horse", when=True)),
        ("When the bell rings, who leaves?", Wording("the bell rings leaves")),
        ("Who waves at the very end of the video?", Wording("waves", place=1)),
        ("What is at the end of the road?", Wording("at the end of the road")),
        ("How does the video start?", Wording("", place=0)),
        ("When does the cat first appear?", Wording("the cat", order=-1, when=True)),
        ("What happens at 1:30?", Wording("", during=(88, 92), summary=True)),
        ("Who sings between 10 and 20 seconds?", Wording("sings", during=(10, 20))),
        ("Who sings in the last 2 minutes?", Wording("sings", during=(-120, math.inf))),
        ("Who sings after 0:10?", Wording("sings", during=(10, math.inf))),
        ("Who sings before the end?", Wording("sings", place=1)),
        ("When does the person appear?", Wording("the person", when=True)),
        ("What is the person doing?", Wording("")),
        ("When was this filmed?", Wording("")),
        ("A man enters. What does he carry", Wording("a man enters he carry")),
        ("Who arrives at 5:30 pm?", Wording("arrives at 5:30 pm")),
        ("What is shown after the train?", Wording("the train", side=1, apart=True)),
        ("Before the vase falls, where is the cat?", Wording("the cat the vase falls", side=-1)),
        ("Who looks after the sheep?", Wording("looks after the sheep")),
    ],
)
def test_reading(question, wording):
    assert read(question) == wording


@given(st.lists(st.sampled_from("at the end of video after before 1:30 5 s , ? first dog when is".split())))
def test_the_subject_only_drops_words(words):
    assert set(read(" ".join(words)).subject.split()) <= set(words)
