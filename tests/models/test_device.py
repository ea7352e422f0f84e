"""Every device and precision against float32 on the CPU. Random weights, so these run offline."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from locans import InputError, Pipeline
from locans.media.video import VideoFile
from locans.models.answerers.smolvlm import Exchange
from locans.models.device import Runtime, _resized
from locans.models.loading import int8
from scenes import scene_frame
from serving import ROOT
from tiny_models import write_tiny_models


def needs(present, *values):
    return pytest.param(*values, marks=pytest.mark.skipif(not present, reason=f"needs {' '.join(values)}"))


RUNTIMES = [
    ("cpu", "bfloat16"),
    needs(int8.available(), "cpu", "int8"),
    needs(torch.cuda.is_available(), "cuda", "bfloat16"),
    needs(torch.cuda.is_available(), "cuda", "float16"),
    needs(torch.backends.mps.is_available(), "mps", "float16"),
]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return write_tiny_models(tmp_path_factory.mktemp("tiny"), device="cpu", precision="float32")


def outputs(pipeline):
    answerer, locator = pipeline.models.answerer.model, pipeline.models.locator
    frames = [scene_frame(0), scene_frame(13)]
    exchanges = [Exchange("Which?", reply=" red"), Exchange("Which?", reply=" blue")]
    likelihoods = answerer.log_likelihoods(answerer.see(frames), exchanges)
    return (
        locator.embed_images(frames),
        locator.embed_texts(["red"]),
        np.concatenate(likelihoods),
    )


@pytest.mark.parametrize(("device", "precision"), RUNTIMES)
@pytest.mark.model
def test_it_agrees_with_float32_and_with_itself(settings, scene, device, precision):
    pipeline = Pipeline.load(settings=replace(settings, device=device, precision=precision))
    exact = outputs(Pipeline.load(settings=settings))
    for got, wanted, tolerance in zip(outputs(pipeline), exact, (0.03, 0.03, 0.2), strict=True):
        assert got == pytest.approx(wanted, abs=tolerance)
    for options in (None, ["red", "blue"]):
        first, again = (pipeline.ask(pipeline.open(scene), "Which colour?", options) for _ in range(2))
        assert first.answer and first == again


@pytest.mark.parametrize("resample", [Image.Resampling.BILINEAR, Image.Resampling.LANCZOS])
def test_resizing_in_batches_is_close_to_pil(resample):
    picture = next(VideoFile.open(ROOT / "assets" / "ask" / "home.mp4").frames([4]))
    batch = torch.tensor(picture[None]).permute(0, 3, 1, 2)
    got = _resized(batch, (224, 96), resample)[0].permute(1, 2, 0).numpy()
    assert abs(got - Image.fromarray(picture).resize((224, 96), resample)).mean() < 1.5


def test_cuda_is_preferred_in_half_precision(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: including_emulation)
    assert str(Runtime.choose()) == "cuda float16"


@pytest.mark.parametrize("choice", [{"device": "tpu"}, {"precision": "int3"}])
def test_an_unknown_choice_is_refused(choice):
    with pytest.raises(InputError, match=next(iter(choice.values()))):
        Runtime.choose(**choice)
