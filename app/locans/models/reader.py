"""An extractive reader: the stretch of a text that answers a question. It cannot make words up."""

from pathlib import Path
from typing import NamedTuple

import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from locans.models import hub
from locans.models.attention import of_any_length
from locans.models.device import Runtime

LONGEST = 384  # tokens of question and text together
LONGEST_ANSWER = 30  # tokens


class Extract(NamedTuple):
    start: int  # characters into the text
    end: int
    margin: float  # log-odds against the text holding no answer


class Reader:
    def __init__(self, name: str | Path, runtime: Runtime) -> None:
        folder = hub.fetch(name)
        self.runtime = runtime
        self._model = runtime.place(runtime.load(AutoModelForQuestionAnswering, folder))
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)

    @torch.inference_mode()
    def read(self, question: str, text: str) -> Extract:
        asked = question[:1].upper() + question[1:].rstrip("?. ") + "?"  # as it was trained
        inputs = self._tokenizer(
            asked, text, truncation=True, max_length=LONGEST, return_offsets_mapping=True, return_tensors="pt"
        )
        offsets, in_text = (
            inputs.pop("offset_mapping")[0],
            torch.tensor([n == 1 for n in inputs.sequence_ids()]),
        )
        with of_any_length(self.runtime.device):
            output = self._model(**inputs.to(self.runtime.device))
        scores = (output.start_logits[0, :, None] + output.end_logits[0]).float().cpu()
        possible = (in_text[:, None] & in_text).triu().tril(LONGEST_ANSWER)
        first, last = divmod(int(scores.where(possible, -torch.inf).argmax()), len(scores))
        return Extract(
            int(offsets[first, 0]), int(offsets[last, 1]), float(scores[first, last] - scores[0, 0])
        )
