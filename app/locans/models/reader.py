"""An extractive reader: the stretch of a text that answers a question. It cannot make words up."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer

from locans.models import hub
from locans.models.device import Runtime, loading_explained
from locans.models.loading.weights import reading
from locans.models.networks import bert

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
        self._logits = _network(folder, runtime)
        with loading_explained(folder):
            self._tokenizer = _tokenizer(folder)
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(LONGEST)

    @torch.inference_mode()
    def read(self, question: str, text: str) -> Extract:
        asked = question[:1].upper() + question[1:].rstrip("?. ") + "?"  # as it was trained
        encoded = self._tokenizer.encode(asked, text)
        offsets, in_text = encoded.offsets, torch.tensor([n == 1 for n in encoded.sequence_ids])
        starts, ends = self._logits(bert.inputs([encoded], self.runtime.device))[0].float().cpu().T
        scores = starts[:, None] + ends
        possible = (in_text[:, None] & in_text).triu().tril(LONGEST_ANSWER)
        first, last = divmod(int(scores.where(possible, -torch.inf).argmax()), len(scores))
        return Extract(offsets[first][0], offsets[last][1], float(scores[first, last] - scores[0, 0]))


def _tokenizer(folder: Path) -> Tokenizer:
    if (path := folder / "tokenizer.json").is_file():
        return Tokenizer.from_file(str(path))
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder).backend_tokenizer


def _network(folder: Path, runtime: Runtime) -> Callable[[dict[str, torch.Tensor]], torch.Tensor]:
    """It gives (batch, tokens, 2): how well an answer starts at each token, and how well it ends there."""
    if bert.is_bert(folder):
        with reading(folder, runtime) as weights:
            states, head = bert.Bert(weights), weights.linear("qa_outputs")
        return lambda inputs: head(states(**inputs))
    from transformers import AutoModelForQuestionAnswering

    model = runtime.place(runtime.load(AutoModelForQuestionAnswering, folder))
    return lambda inputs: torch.stack(model(**inputs)[:2], -1)
