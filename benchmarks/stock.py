"""The stock way to ask SmolVLM2 about a video: decord at 1 fps, the model's own processor, and `generate`.

    python benchmarks/stock.py NEXTQA_FOLDER

prints its accuracy on a folder in NExT-QA's layout. speed.py times it.
"""

import argparse
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, DynamicCache

from locans import Settings
from locans.datasets.nextqa import read_nextqa
from locans.evaluation.metrics import estimate
from locans.models import hub

MOST_FRAMES = 64
LETTERS = "ABCDE"


class Stock:
    def __init__(self, folder: Path | None = None, processor: Path | None = None) -> None:
        """In its best precision: bfloat16 wherever there are instructions for it."""
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        half = self.device == "cuda" or torch.cpu._is_avx512_bf16_supported()
        self.dtype, folder = torch.bfloat16 if half else torch.float32, folder or hub.fetch(Settings.answerer)
        self.processor = AutoProcessor.from_pretrained(processor or folder)
        model = AutoModelForImageTextToText.from_pretrained(folder, dtype=self.dtype, use_kernels=False)
        self.model = model.to(self.device).eval()

    def inputs(self, path: Path, text: str) -> Any:
        import decord  # after CUDA has started, which it would otherwise crash

        reader = decord.VideoReader(str(path))
        count, fps = len(reader), reader.get_avg_fps()
        indices = np.linspace(0, count - 1, min(MOST_FRAMES, round(count / fps))).astype(int).tolist()
        metadata = {"total_num_frames": count, "fps": fps, "duration": count / fps, "frames_indices": indices}
        messages = [{"role": "user", "content": [{"type": "video"}, {"type": "text", "text": text}]}]
        return self.processor(
            text=self.processor.apply_chat_template(messages, add_generation_prompt=True),
            videos=[[reader.get_batch(indices).asnumpy()]],
            video_metadata=[metadata],
            do_sample_frames=False,
            return_tensors="pt",
        ).to(self.device, self.dtype)

    def ask(self, path: Path, question: str, tokens: int) -> str:
        written = self.model.generate(
            **self.inputs(path, question),
            do_sample=False,
            min_new_tokens=tokens,
            max_new_tokens=tokens,
            use_cache=True,
        )
        return str(self.processor.decode(written[0, -tokens:], skip_special_tokens=True))


@torch.inference_mode()
def accuracy(folder: Path) -> list[float]:
    """The likeliest letter. A video's frames are read once for all its questions, which changes no answer."""
    stock, rights = Stock(), []
    tokenizer = stock.processor.tokenizer
    letters = [tokenizer.encode(f" {letter}", add_special_tokens=False)[0] for letter in LETTERS]
    for path, records in groupby(
        sorted(read_nextqa(folder), key=lambda r: r.video_id), key=lambda r: r.video
    ):
        inputs, cache = stock.inputs(path or Path(), "Question"), DynamicCache()
        shared = inputs["input_ids"][0].tolist().index(tokenizer.encode("Question")[-1])
        inputs["input_ids"], inputs["attention_mask"] = inputs["input_ids"][:, :shared], None
        stock.model.model(**inputs, cache=cache, use_cache=True)
        for record in records:
            choices = "".join(f"{a}. {b}\n" for a, b in zip(LETTERS, record.options, strict=True))
            text = f"Question: {record.question.capitalize()}?\nChoices:\n{choices}Answer with the letter."
            ids = tokenizer(f"{text}<end_of_utterance>\nAssistant: Answer:", return_tensors="pt").input_ids
            logits = stock.model(input_ids=ids.to(stock.device), cache=cache, use_cache=True).logits[0, -1]
            cache.crop(-ids.shape[1])
            rights.append(float(record.options[logits[letters].argmax()] == record.answer))
    return rights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    results = accuracy(parser.parse_args().folder)
    print(f"The stock recipe's accuracy: {estimate(results)}, n = {len(results)}")
