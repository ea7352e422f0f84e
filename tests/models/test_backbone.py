import numpy as np
import pytest
import timm
import torch
from PIL import Image

from locans.models import hub
from locans.models.backbone import load_backbone
from locans.models.device import Runtime

pytestmark = pytest.mark.model

RESNET = "timm/resnet50.a1_in1k"


def test_features_equal_those_of_timms_own_preprocessing():
    picture = np.random.default_rng(0).integers(0, 256, (90, 160, 3), np.uint8)
    backbone = load_backbone(RESNET, Runtime.choose("cpu", "float32"))
    model = timm.create_model(f"local-dir:{hub.fetch(RESNET)}", pretrained=True, num_classes=0).eval()
    config = timm.data.resolve_model_data_config(model) | {"crop_pct": 1.0, "crop_mode": "squash"}
    with torch.no_grad():
        expected = model(timm.data.create_transform(**config)(Image.fromarray(picture))[None])
    assert (backbone.width, backbone.embed_images([]).shape) == (2048, (0, 2048))
    np.testing.assert_allclose(backbone.embed_images([picture]), expected, atol=1e-3)
