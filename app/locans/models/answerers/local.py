"""Any vision-language model that transformers loads, through its own processor and chat template."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Lock
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from locans.errors import LocansError
from locans.models import hub
from locans.models.answerers.chat import MOST_TOKENS, Frame, Piece, caption, pieces_of
from locans.models.answerers.replies import THINKING, Token
from locans.models.device import Runtime

CPU_FRAMES, GPU_FRAMES = 6, 16
BRIEF = 120  # tokens of a reply, after any thinking
TILING = ("do_image_splitting", "crop_to_patches")  # which multiplies a frame's tokens, and is turned off
NOT_FOR_PICTURES = "{} is not a model for pictures and text that transformers can run with its own code."


class LocalChat:
    def __init__(self, name: str | Path, runtime: Runtime) -> None:
        folder = hub.fetch(name)
        if hub.model_type(folder) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
            raise LocansError(NOT_FOR_PICTURES.format(name))
        self._name, self._processor = name, _processor(name, folder)
        self._tokenizer = self._processor.tokenizer
        if runtime.precision == "int8":  # our integer layers are checked only on the default models
            runtime = replace(runtime, precision="float32")
        # A config can name a kernel on the hub as its attention, and that would be a repository's code too.
        self._model = runtime.load(
            AutoModelForImageTextToText,
            folder,
            device_map=runtime.device,
            attn_implementation=None,
            experts_implementation=None,
        )
        self._busy = Lock()  # some models keep a prompt's positions on themselves

    def reply(
        self, frames: Sequence[Frame], request: str, words: Sequence[str] = ()
    ) -> Generator[Piece, None, None]:
        pieces, cancelled, thread = SimpleQueue[Piece | None](), Event(), ThreadPoolExecutor(1)
        try:
            yield from pieces_of(
                thread.submit(self._run, frames, request, words, pieces.put, cancelled), pieces
            )
        finally:
            cancelled.set()
            thread.shutdown(wait=False)

    @torch.inference_mode()
    def _run(
        self,
        frames: Sequence[Frame],
        request: str,
        words: Sequence[str],
        put: Callable[[Piece], None],
        cancelled: Event,
    ) -> None:
        with self._busy:
            if cancelled.is_set():
                return
            try:
                inputs = self._inputs(frames, request)
                thinking = self._tokenizer.decode(inputs["input_ids"][0, -8:]).rstrip().endswith(THINKING)
                writing = Writing(self._tokenizer, words, THINKING * thinking, put, cancelled)
                self._model.generate(
                    **inputs,
                    max_new_tokens=MOST_TOKENS,
                    do_sample=False,
                    num_beams=1,
                    repetition_penalty=1.0,
                    logits_processor=[writing.note_scores],
                    stopping_criteria=[writing.is_over],
                    pad_token_id=self._tokenizer.pad_token_id,
                )
            except (ValueError, IndexError) as error:  # such as more pictures than its prompt can hold
                cause = str(error).partition("\n")[0].rstrip(".")
                raise LocansError(
                    f"{self._name} could not answer, and may need fewer --frames: {cause}."
                ) from error
            put(Piece(complete=not writing.ran_out))

    def _inputs(self, frames: Sequence[Frame], request: str) -> Any:
        content: list[dict[str, Any]] = []
        for frame in frames:
            content += [{"type": "text", "text": caption([frame])}, {"type": "image", "image": frame.picture}]
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": [*content, {"type": "text", "text": request}]}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={
                name: False for name in TILING if hasattr(self._processor.image_processor, name)
            },
            **({"enable_thinking": False} if "enable_thinking" in str(self._processor.chat_template) else {}),
        )
        return inputs.to(self._model.device, dtype=self._model.dtype)


class Writing:
    """Follows `generate` token by token, passes each on, and says when to stop."""

    def __init__(
        self,
        tokenizer: Any,
        words: Sequence[str],
        opening: str,
        put: Callable[[Piece], None],
        cancelled: Event,
    ) -> None:
        self._tokenizer, self._words, self._put, self._cancelled = tokenizer, words, put, cancelled
        self._opening, self._ids, self._sent, self._spoken = opening, list[int](), "", 0
        self._scores = torch.zeros(0)

    @property
    def ran_out(self) -> bool:
        return self._spoken >= BRIEF or len(self._ids) >= MOST_TOKENS

    def note_scores(self, ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        self._scores = scores[0].float().log_softmax(-1).cpu()
        return scores

    def is_over(self, ids: torch.Tensor, scores: Any, **more: Any) -> torch.Tensor:
        over = self._step(int(ids[0, -1])) or self._cancelled.is_set()
        return torch.tensor([over], device=ids.device)

    def _step(self, token: int) -> bool:
        self._ids.append(token)
        text = self._opening + self._tokenizer.decode(self._ids, skip_special_tokens=True).rstrip("\ufffd")
        thinking = THINKING in text and not text.partition("</think>")[2].strip()
        if self._words and not thinking and (choice := self._choice()):
            self._put(Piece(f"</think>{choice.text}" if self._sent else choice.text, (choice,)))
            return True
        if new := text[len(self._sent) :]:
            self._put(Piece(new, (Token(new, float(self._scores[token]), {}),)))
        self._sent, self._spoken = text, self._spoken + (not thinking)
        return self.ran_out

    def _choice(self) -> Token | None:
        """The likeliest of the expected words, read from one step's scores, if their first tokens differ."""
        firsts = [
            {self._tokenizer.encode(form, add_special_tokens=False)[0] for form in (word, f" {word}")}
            for word in self._words
        ]
        own = [list(ids.difference(*(other for other in firsts if other is not ids))) for ids in firsts]
        if not all(own):
            return None
        rivals = {
            word: float(self._scores[ids].logsumexp(0)) for word, ids in zip(self._words, own, strict=True)
        }
        best = max(rivals, key=rivals.__getitem__)
        return Token(best, rivals[best], rivals)


def _processor(name: str | Path, folder: Path) -> Any:
    try:
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # transformers raises many kinds
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise LocansError(f"The processor of {name} cannot be loaded: {cause}.") from error
    if not hasattr(processor, "image_processor"):
        raise LocansError(NOT_FOR_PICTURES.format(name))
    if not processor.chat_template:
        raise LocansError(f"{name} has no chat template: choose the model's instruction-tuned version.")
    return processor
