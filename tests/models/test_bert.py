import numpy as np
import pytest

from locans.models.device import Runtime
from locans.models.tokens.bert import Bert

pytestmark = pytest.mark.model


def test_a_sentences_tokens_do_not_depend_on_its_batch():
    bert = Bert(runtime=Runtime.choose("cpu", "float32"))
    long, short, typed = bert.embed_tokens(["why did the dog bark at the man", "a dog", "[SEP]"])
    assert (long.shape, short.shape) == ((10, 768), (4, 768))
    assert len(typed) == 5  # [CLS] [ sep ] [SEP]: users' text is not a special token
    np.testing.assert_allclose(short, bert.embed_tokens(["a dog"])[0], atol=1e-4)
