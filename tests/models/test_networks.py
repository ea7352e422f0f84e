"""Each network against transformers' own, on random weights."""

import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from tokenizers import processors

from locans import LocansError
from locans.models import cores
from locans.models.device import Runtime
from locans.models.networks.encoder import _in_bfloat16
from locans.models.reader import Reader
from locans.models.sentences import Sentences
from locans.models.siglip import Siglip
from scenes import scene_frame
from serving import ROOT
from tiny_models import MARKS, WORDS, byte_tokenizer, write_tiny_models

EXACT = Runtime.choose("cpu", "float32")
FAMILIES = ["bert", "roberta", "electra"]  # the last is left to transformers


def unit(vectors):
    return torch.nn.functional.normalize(vectors, dim=-1).numpy()


def saved(model, folder):
    """With biases and norms that are not as they start, so that one left out would show."""
    for parameter in model.eval().requires_grad_(False).parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return model


def text_model(kind, family, folder):
    torch.manual_seed(0)
    tokenizer = byte_tokenizer(MARKS)
    pair = "<image> $A <image> $B" + ":1" * (family != "roberta")
    tokenizer.post_processor = processors.TemplateProcessing("<image> $A", pair, [("<image>", 261)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return saved(kind.from_config(transformers.AutoConfig.for_model(family, **WORDS)), folder), tokenizer


def test_siglip(tmp_path):
    folder = write_tiny_models(tmp_path).locator
    theirs = saved(transformers.SiglipModel.from_pretrained(folder), folder)
    ours, pictures = Siglip(folder, EXACT), [scene_frame(0), scene_frame(13), scene_frame(0)[::-1] // 2]
    seen = theirs.vision_model(EXACT.pixels(pictures, ours._preprocessing, ours.size))
    assert ours.embed_images(pictures) == pytest.approx(unit(seen.pooler_output), abs=1e-5)
    part = theirs.vision_model.head(seen.last_hidden_state[:, ~ours._regions[4]])
    assert ours.embed_regions(pictures)[:, 4] == pytest.approx(unit(part), abs=1e-5)
    ids = torch.tensor([encoding.ids for encoding in ours._encode(["red", "a dog"])])
    assert ours.embed_texts(["red", "a dog"]) == pytest.approx(unit(theirs.text_model(ids)[1]), abs=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_sentences(tmp_path, family):
    theirs, tokenizer = text_model(transformers.AutoModel, family, tmp_path)
    texts = ["a dog runs far", "red"]
    sums = torch.cat([theirs(torch.tensor([tokenizer.encode(text).ids]))[0].sum(1) for text in texts])
    assert Sentences(tmp_path, EXACT).embed(texts) == pytest.approx(unit(sums), abs=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_reader(tmp_path, family):
    theirs, tokenizer = text_model(transformers.AutoModelForQuestionAnswering, family, tmp_path)
    encoded = tokenizer.encode("Who?", "the dog")
    starts, ends = theirs(torch.tensor([encoded.ids]), token_type_ids=torch.tensor([encoded.type_ids]))[:2]
    scores = starts[0, :, None] + ends[0]
    first, last = max(((a, b) for a in range(7) for b in range(a, 7)), key=lambda at: scores[-7:, -7:][at])
    margin = float(scores[first - 7, last - 7] - scores[0, 0])
    assert Reader(tmp_path, EXACT).read("who", "the dog") == pytest.approx(
        (first, last + 1, margin), abs=1e-4
    )


def test_a_model_without_a_part_is_refused_by_that_parts_name(tmp_path):
    text_model(transformers.AutoModel, "bert", tmp_path)
    with pytest.raises(LocansError, match="it lacks 'qa_outputs"):
        Reader(tmp_path, EXACT)


def test_rounded_attention_is_close_even_where_all_keys_share_a_large_part():
    torch.manual_seed(0)
    parts = torch.randn(3, 2, 3, 900, 16)
    parts[1] += 50
    exact = torch.nn.functional.scaled_dot_product_attention(*parts).transpose(1, 2)
    assert torch.cosine_similarity(_in_bfloat16(parts), exact, -1).min() > 0.999


@pytest.mark.parametrize(("threads", "each"), [(1, [1] * 5), (2, [1, 1, 1, 1, 2]), (16, [2] * 5)])
def test_cores_are_shared_out_and_given_back(threads, each):
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        assert cores.side_by_side(lambda n: (n, torch.get_num_threads()), range(5)) == list(enumerate(each))
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)


@pytest.mark.model
def test_a_pictures_embedding_does_not_depend_on_the_others(pipeline):
    pictures = list(np.random.default_rng(0).integers(0, 255, (7, 20, 20, 3), np.uint8))
    locator = pipeline.models.locator
    if locator.runtime.precision != "int8":
        pytest.skip("needs int8")
    assert (locator.embed_regions(pictures)[1] == locator.embed_regions(pictures[1:2])[0]).all()


@pytest.mark.model
def test_the_usual_models_load_without_importing_transformers():
    code = (
        "import sys; from locans import Pipeline; pipeline = Pipeline.load(lazy=True); "
        "pipeline.models.answerer, pipeline.models.transcriber.decoder, pipeline.models.reader, "
        "pipeline.models.encoder; print('transformers' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT / "app", capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
