"""Whisper: a video's narration as sentences, each with the time at which it is spoken."""

import copy
import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from locans.errors import LocansError
from locans.media import sound
from locans.media.cache import Cache
from locans.media.files import read_json
from locans.media.script import Line
from locans.media.video import VideoFile
from locans.models import hub
from locans.models.device import Runtime
from locans.progress import Progress, silent
from locans.settings import WHISPER
from locans.spans import Span

WINDOW = 30.0  # seconds that the model hears at once
TICK = 0.02  # seconds for each of the encoder's positions
TOKENS_PER_SECOND = 7  # more than anyone speaks
LONGEST_HINT = 100  # tokens
NO_SPEECH = 0.6  # the model's own probability of no speech, above which a piece is dropped
LEAST_LOG_PROBABILITY = -1.0  # a token's mean; below it the words are a guess
REPETITIVE = 2.4  # a text that compresses by more than this is a loop, not speech
LONGEST_LINE = 12.0  # seconds; speech without punctuation is cut at this length
CONJUNCTIONS = ("and", "or", "but")  # after a comma, these open a clause that gets its own times
QUIET = 0.1  # of a sentence's peak loudness


class Whisper:
    def __init__(self, name: str | Path = WHISPER, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        if read_json(folder / "config.json").get("model_type") != "whisper":
            raise LocansError(f"{name} is not a Whisper model.")
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        self._model = self.runtime.place(self.runtime.load(WhisperForConditionalGeneration, folder))
        self._features = WhisperFeatureExtractor.from_pretrained(folder)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._settings = read_json(folder / "generation_config.json")
        self._end: int = self._settings["eos_token_id"]  # every later token is a special one

        # Only the plain attention returns its weights, and only the decoder's are wanted.
        plain = copy.deepcopy(self._model.config)
        plain._attn_implementation = "eager"
        for module in self._model.model.decoder.modules():
            if hasattr(module, "config"):
                module.config = plain

    def transcribe(
        self, video: VideoFile, cache: Cache, progress: Progress = silent, expected: Sequence[str] = ()
    ) -> list[Line]:
        """The spoken sentences, in the language that they are spoken in. Empty when nobody speaks.

        `expected` are names that may come up, such as a panel's labels. They help with English spelling.
        """
        names = f" The names here are {', '.join(expected)}." if expected else ""
        hint = self._tokenizer.encode(names, add_special_tokens=False).ids[:LONGEST_HINT]

        def listen() -> bytes:
            lines = []
            for piece in sound.pieces(video, WINDOW):
                progress("Listening to the narration", piece.start / video.duration)
                lines += self._hear(piece, hint)
            return json.dumps([(line.text, line.span) for line in lines]).encode()

        stored = cache.remember(("transcript", video.digest, self.key, names), listen)
        return [Line(text, Span(*span)) for text, span in json.loads(stored)]

    def _hear(self, piece: sound.Piece, hint: list[int]) -> list[Line]:
        tokens, attention = self._decode(piece, hint)
        if not tokens:
            return []
        starts = _align(attention[:, :, : max(1, round(piece.span.length / TICK))]) * TICK
        levels = sound.loudness(piece.samples)
        words = [self._tokenizer.decode([token]) for token in tokens]
        lines, first = [], 0
        for after, following in enumerate([*words[1:], ""], 1):
            stop = bool(re.search(r"[.!?。？！]\W*$", words[after - 1]))
            stop = stop or (words[after - 1] == "," and following.strip() in CONJUNCTIONS)
            long = starts[after] - starts[first] > LONGEST_LINE
            if after == len(words) or ((stop or long) and not re.match(r"[!-~]", following)):
                end = starts[after - 1 if stop and after - first > 1 else after]
                start, end = _sounding(levels, Span(starts[first], max(end, starts[first] + TICK)))
                text = self._tokenizer.decode(tokens[first:after]).strip()
                if end > start and re.search(r"\w", text):
                    lines.append(Line(text, Span(round(piece.start + start, 2), round(piece.start + end, 2))))
                first = after
        return lines

    @torch.inference_mode()
    def _decode(self, piece: sound.Piece, hint: list[int]) -> tuple[list[int], np.ndarray]:
        """Greedy tokens, and where the model listened for each and for the end: (heads, n + 1, 1500)."""
        device, settings, model = self.runtime.device, self._settings, self._model
        mel = self._features(piece.samples, sampling_rate=sound.RATE, return_tensors="pt").input_features
        heard = model.model.encoder(mel.to(device, self.runtime.dtype)).last_hidden_state
        layers = model.config.decoder_layers
        heads = settings.get("alignment_heads") or [
            (layer, head)
            for layer in range(layers // 2, layers)
            for head in range(model.config.decoder_attention_heads)
        ]
        past = None

        def step(ids: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
            nonlocal past
            out = model.model.decoder(
                input_ids=torch.tensor([ids], device=device),
                encoder_hidden_states=heard,
                cache=past,
                use_cache=True,
                output_attentions=True,
            )
            past = out.cache
            listened = torch.stack([out.cross_attentions[layer][0, head, -1] for layer, head in heads])
            return model.proj_out(out.last_hidden_state[0, -1:])[0].float(), listened

        logits, _ = step([settings["decoder_start_token_id"]])
        ids = [settings["no_timestamps_token_id"]]
        if logits.softmax(-1)[ids[0] - 1] > NO_SPEECH:  # <|nospeech|> stands just before it
            return [], np.zeros(0)
        if settings.get("is_multilingual"):
            languages = list(settings["lang_to_id"].values())
            ids = [languages[int(logits[languages].argmax())], settings["task_to_id"]["transcribe"], *ids]

        if hint and ids[0] in (
            settings["no_timestamps_token_id"],
            settings.get("lang_to_id", {}).get("<|en|>"),
        ):
            past, ids = None, [settings["prev_sot_token_id"], *hint, settings["decoder_start_token_id"], *ids]

        banned = torch.tensor([t for t in settings["suppress_tokens"] if t < self._end], device=device)
        tokens: list[int] = []
        attention, total = [], 0.0
        for _ in range(TOKENS_PER_SECOND * max(2, round(piece.span.length))):
            logits, listened = step(ids)
            best = logits[: self._end + 1].index_fill(0, banned, -torch.inf).log_softmax(-1).max(-1)
            attention.append(listened)
            total += float(best.values)
            ids = [int(best.indices)]
            if ids[0] == self._end:
                break
            tokens += ids
        tokens = self._before_loop(tokens[: len(attention) - 1])
        if total / len(attention) < LEAST_LOG_PROBABILITY:
            return [], np.zeros(0)
        return tokens, torch.stack(attention[: len(tokens) + 1], dim=1).float().cpu().numpy()

    def _before_loop(self, tokens: list[int]) -> list[int]:
        """Greedy decoding can repeat itself to the limit. The words before that began are kept."""
        text = self._tokenizer.decode(tokens).encode()
        if len(text) <= REPETITIVE * len(zlib.compress(text)):
            return tokens
        for period in range(1, len(tokens) // 3 + 1):
            kept = len(tokens)
            while kept > period and tokens[kept - 1] == tokens[kept - 1 - period]:
                kept -= 1
            if len(tokens) - kept >= max(2 * period, len(tokens) // 4):
                return tokens[:kept] if kept > period else []
        return tokens


def _align(attention: np.ndarray) -> np.ndarray:
    """The position at which each token starts: the best path through (heads, tokens, positions) in order."""
    scaled = (attention - attention.mean(1, keepdims=True)) / (attention.std(1, keepdims=True) + 1e-9)
    gain = scaled.mean(0).T  # (positions, tokens)
    best = np.full(gain.shape[1], -np.inf)
    best[0] = 0
    advanced = np.zeros(gain.shape, bool)
    for position, row in enumerate(gain):
        before = np.concatenate([[-np.inf], best[:-1]])
        advanced[position] = before > best
        best = np.maximum(before, best) + row
    starts, token = np.zeros(len(best)), len(best) - 1
    for position in reversed(range(len(gain))):
        starts[token] = position
        token -= int(advanced[position, token])
    return starts


def _sounding(levels: np.ndarray, span: Span) -> Span:
    """The span without the quiet at its ends. It has no length if it is silent throughout."""
    first = int(span.start / sound.HOP)
    inside = levels[first : int(span.end / sound.HOP) + 1]
    loud = np.flatnonzero(inside > max(sound.SILENCE, QUIET * inside.max(initial=0)))
    if not len(loud):
        return Span(0.0, 0.0)
    return Span(float(first + loud[0]) * sound.HOP, float(first + loud[-1] + 1) * sound.HOP)
