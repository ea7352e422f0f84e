import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans import InputError
from locans.ask.query import Query


@pytest.mark.parametrize(
    "options",
    [
        ["a cat", "a dog"],
        "a cat\r\n\r\n  a dog \r\n",
        "\ufeffA) a cat\nB) a dog",
        "(a) a cat\n(b) a dog",
        "1. a cat\n2. a dog",
        ["A: a cat", "", "B: a dog"],
        "- a cat\n- a dog",
    ],
)
def test_options_as_people_type_them(options):
    assert Query.of("Which?", options).choices == ("a cat", "a dog")


@pytest.mark.parametrize(
    "options", [("J. Smith", "K. Jones"), ("1.5 kg", "2.5 kg"), ("-1", "-2"), ("A", "B")]
)
def test_what_only_looks_like_a_list_is_kept(options):
    assert Query.of("Which?", options).choices == options


@pytest.mark.parametrize(
    ("question", "options", "cause"),
    [
        (" \n", None, "empty"),
        ("?", None, "empty"),
        ("Which?", ["a cat", " "], "only one option"),
        (5, None, "must be text"),
        *[
            ("Which?", options, "list of texts")
            for options in (5, 0, True, [1, 2], ["a", None], {"a": 1}, b"ab")
        ],
        ("why " * 300, None, "1000 characters"),
        ("Which?", list(map(str, range(21))), "20 options"),
    ],
)
def test_refusals_name_the_cause(question, options, cause):
    with pytest.raises(InputError, match=cause):
        Query.of(question, options)


@given(st.lists(st.text(max_size=12), max_size=5))
def test_any_options_keep_their_exact_text_and_leave_something_to_read(options):
    try:
        query = Query.of("Which?", options)
    except InputError:
        return
    assert set(query.options) <= set(options)
    assert len(query.choices) == len(query.options) and all(query.choices)
