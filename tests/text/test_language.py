import pytest

from locans.text.language import is_english


@pytest.mark.parametrize("text", ["Any dogs on screen?", "Where is the café?", "red car", "descale", "42"])
def test_english(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text", ["¿Qué come el perro?", "狗在做什么？", "Was macht der Hund?", "Что это?", "Où est le chien ?"]
)
def test_other_languages(text):
    assert not is_english(text)
