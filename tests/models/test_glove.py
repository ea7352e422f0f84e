import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.errors import InputError
from locans.models.tokens.glove import Glove

CLEAN = "is 1 2\nn't 3 4\ncafé 5 6\n"


@pytest.mark.parametrize(
    "text", [CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"), "3 2\n" + CLEAN.replace(" ", "\t")]
)
def test_words_get_their_vectors_however_the_file_was_saved(tmp_path, text):
    (tmp_path / "glove.txt").write_bytes(text.encode())
    words, nothing = Glove(tmp_path / "glove.txt").embed_tokens(["Isn’t the Café?", "?"])
    assert words.tolist() == [[1, 2], [3, 4], [0, 0], [5, 6]]
    assert nothing.tolist() == [[0, 0]]


def test_a_short_line_is_named(tmp_path):
    (tmp_path / "glove.txt").write_text(CLEAN + "dog 7\n", "utf-8")
    with pytest.raises(InputError, match="line 4"):
        Glove(tmp_path / "glove.txt").embed_tokens(["dog"])


@given(st.one_of(st.binary(), st.text("ab 12.\n-n").map(str.encode)))
def test_any_file_gives_finite_vectors_or_a_refusal(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "glove.txt").write_bytes(content)
    try:
        glove = Glove(path)
        (words,) = glove.embed_tokens(["a b"])
    except InputError:
        return
    assert words.shape == (2, glove.width) and np.isfinite(words).all()
