import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from transformers.models.llama.modeling_llama import LlamaConfig, LlamaMLP

from locans.models.loading import int8

pytestmark = pytest.mark.skipif(not int8.available(), reason="needs an x86 CPU")


@pytest.fixture
def layers():
    torch.manual_seed(0)
    exact = torch.nn.Sequential(torch.nn.Linear(256, 64)).requires_grad_(False)
    int8.quantize(quantized := copy.deepcopy(exact))
    return exact, quantized


def test_a_huge_token_and_a_huge_channel_spoil_nothing(layers):
    exact, quantized = layers
    inputs = torch.randn(20, 256)
    inputs[0] *= 1000
    inputs[:, 7] *= 30
    assert isinstance(quantized[0], int8.Int8Linear)
    assert torch.cosine_similarity(exact(inputs), quantized(inputs)).min() > 0.999


def test_a_token_does_not_depend_on_its_batch(layers):
    inputs = torch.randn(9, 256) * torch.logspace(-2, 2, 9)[:, None]
    assert torch.allclose(layers[1](inputs)[3], layers[1](inputs[3:4])[0], atol=1e-6)


def test_the_largest_products_do_not_overflow():
    """After mixing, every weight and every input is at its peak, with one sign."""
    exact = torch.nn.Sequential(torch.nn.Linear(256, 2, bias=False)).requires_grad_(False)
    exact[0].weight.copy_(int8._mixed(torch.tensor([[1.0], [-1.0]]).repeat(1, 256)))
    int8.quantize(quantized := copy.deepcopy(exact))
    inputs = int8._mixed(torch.ones(1, 256))
    assert quantized(inputs)[0].tolist() == pytest.approx([256, -256], rel=0.02)


def test_layers_that_run_as_one_keep_their_own_outputs_across_threads():
    torch.manual_seed(0)
    exact = LlamaMLP(LlamaConfig(hidden_size=64, intermediate_size=128)).requires_grad_(False)
    int8.quantize(quantized := copy.deepcopy(exact))
    inputs = torch.randn(200, 3, 64)
    assert isinstance(quantized.up_proj, int8.Sibling)
    with ThreadPoolExecutor(4) as pool:
        outputs = torch.stack(list(pool.map(quantized, inputs)))
    assert torch.cosine_similarity(exact(inputs), outputs, -1).min() > 0.998


@pytest.mark.parametrize("rows", [1, 5, 200])
def test_all_kernels_give_the_very_same_numbers(layers, rows, monkeypatch):
    inputs = torch.randn(2, rows, 256)
    at_once = layers[1](inputs)
    monkeypatch.setattr(int8, "has_vnni", lambda: False)
    assert torch.equal(at_once, layers[1](inputs))
    int8.pack(layers[1])
    assert torch.equal(at_once, layers[1](inputs))


def test_a_layer_that_writes_many_tokens_packs_itself(layers):
    for _ in range(int8.PACKING_CALLS):
        layers[1](torch.randn(1, 256))
    assert layers[1][0]._packed is None
    layers[1](torch.randn(1, 256))
    assert layers[1][0]._packed is not None
