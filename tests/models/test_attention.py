"""Our attention under transformers' models, and the sharing out of cores."""

import numpy as np
import pytest
import torch
from transformers import SiglipModel

from locans.models import attention, cores
from locans.models.device import Runtime
from locans.models.siglip import Siglip
from scenes import scene_frame
from tiny_models import write_tiny_models


@torch.inference_mode()
def test_siglip_agrees_with_the_librarys_own_attention(tmp_path):
    folder, runtime = write_tiny_models(tmp_path).locator, Runtime.choose("cpu", "float32")
    ours, theirs = Siglip(folder, runtime), SiglipModel.from_pretrained(folder)
    pictures = [scene_frame(0), scene_frame(13), scene_frame(0)[::-1] // 2]
    ids = torch.tensor([encoding.ids for encoding in ours._encode(["red", "a dog"])])
    both = theirs(ids, runtime.pixels(pictures, ours._preprocessing, ours.size))
    assert ours.embed_images(pictures) == pytest.approx(both.image_embeds.numpy(), abs=1e-5)
    assert ours.embed_texts(["red", "a dog"]) == pytest.approx(both.text_embeds.numpy(), abs=1e-5)


def test_rounded_attention_is_close_even_where_all_keys_share_a_large_part():
    torch.manual_seed(0)
    parts = torch.randn(3, 2, 3, 900, 16)
    parts[1] += 50
    exact = torch.nn.functional.scaled_dot_product_attention(*parts).transpose(1, 2)
    assert torch.cosine_similarity(attention._rounded(None, *parts, scaling=0.25)[0], exact, -1).min() > 0.999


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
    alone = locator.embed_regions(pictures[1:2])[0]  # on more threads, which only moves the last bit
    assert locator.embed_regions(pictures)[1] == pytest.approx(alone, abs=1e-6)
