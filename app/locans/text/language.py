"""Whether a text is in English."""

BENEFIT_OF_DOUBT = 17.0  # log-odds for English, since a word or two could belong to many languages


def is_english(text: str) -> bool:
    import py3langid

    letters = [character for character in text if character.isalpha()]
    if 2 * sum(map(str.isascii, letters)) < len(letters):
        return False
    scores = dict(py3langid.rank(text))
    return scores["en"] + BENEFIT_OF_DOUBT >= max(scores.values())
