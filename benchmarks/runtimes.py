"""SigLIP2's picture tower, the largest cost of an answer, in other runtimes. Run it on an idle machine.

    pip install torchao openvino nncf onnx onnxscript
    python benchmarks/runtimes.py VIDEO

It prints the time for one frame, and how close the embeddings stay to float32's.
"""

import argparse
import copy
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel

from locans import Settings
from locans.media.video import VideoFile, sample_times
from locans.models import hub
from locans.models.device import Runtime
from locans.models.siglip import CORE_BATCH, Siglip

FRAMES = 12

Variants = Iterator[tuple[str, Callable[[torch.Tensor], Any]]]


class Tower(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.vision = AutoModel.from_pretrained(hub.fetch(Settings.locator)).vision_model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.vision(pixel_values=pixels).pooler_output


def in_torch(tower: Tower) -> Variants:
    from torchao import quantization

    yield "PyTorch, float32", tower
    ours = Siglip(runtime=Runtime.choose("cpu", "int8"))
    yield "PyTorch, our int8", lambda pixels: ours._pool(ours._vision(pixels)[0], ours._regions[:1])[:, 0]
    recipe = quantization.Int8DynamicActivationInt8WeightConfig()
    quantization.quantize_((theirs := copy.deepcopy(tower)).vision.encoder, recipe)
    yield "torchao, int8", theirs


def in_onnx_runtime(graph: Path) -> Variants:
    import onnxruntime
    from onnxruntime.quantization import matmul_nbits_quantizer, quantize_dynamic

    whole, blocks = graph.with_stem("whole"), graph.with_stem("blocks")
    quantize_dynamic(graph, whole, ["MatMul"], per_channel=True, reduce_range=True)
    quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        str(graph), bits=8, block_size=128, is_symmetric=True, accuracy_level=4
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(blocks))
    for name, path in {"float32": graph, "int8": whole, "int8 in blocks": blocks}.items():
        run = onnxruntime.InferenceSession(path).run
        yield f"ONNX Runtime, {name}", lambda pixels, run=run: run(None, {"pixels": pixels.numpy()})[0]


def in_openvino(graph: Path, samples: list[torch.Tensor]) -> Variants:
    import nncf
    import openvino

    core = openvino.Core()
    calibration = nncf.Dataset([batch.numpy() for batch in samples])
    for name, convert in {
        "float32": lambda model: model,
        "int8 weights": nncf.compress_weights,
        "int8, calibrated": lambda m: nncf.quantize(m, calibration, model_type=nncf.ModelType.TRANSFORMER),
    }.items():
        run = core.compile_model(convert(core.read_model(graph)), "CPU")
        yield f"OpenVINO, {name}", lambda pixels, run=run: run(pixels.numpy())[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    video = VideoFile.open(parser.parse_args().video)
    frames = np.array(list(video.frames(sample_times(video.whole, 2 * FRAMES), (224, 224))))
    pixels = (torch.from_numpy(frames).permute(0, 3, 1, 2) / 127.5 - 1).contiguous()
    batches, samples = (list(part.contiguous().split(CORE_BATCH)) for part in (pixels[::2], pixels[1::2]))
    tower, exact = Tower().eval().requires_grad_(False), None
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        torch.onnx.export(tower, (batches[0],), graph := Path(folder, "tower.onnx"), external_data=False)
        for variants in (in_torch(tower), in_onnx_runtime(graph), in_openvino(graph, samples)):
            for name, run in variants:
                run(batches[0])
                start = time.perf_counter()
                vectors = torch.cat([torch.as_tensor(run(batch)) for batch in batches])
                seconds = (time.perf_counter() - start) / FRAMES
                exact = vectors if exact is None else exact
                cosine = torch.cosine_similarity(vectors, exact).mean()
                print(f"| {name} | {seconds:.2f} s | {cosine:.3f} |", flush=True)


if __name__ == "__main__":
    main()
