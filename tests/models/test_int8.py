import copy

import pytest
import torch

from locans.models import int8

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
