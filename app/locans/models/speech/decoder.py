"""One pass of Whisper over up to 30 s of sound: its tokens, each with a time and a probability."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from locans.media.files import read_json
from locans.media.speech.sound import RATE
from locans.models.attention import FUSED
from locans.models.device import Runtime
from locans.models.loading import int8
from locans.spans import Span

WINDOW = 30.0  # seconds that the model hears at once
TICK = 0.02  # seconds for each of the encoder's positions
TOKENS_PER_SECOND = 12  # more than anyone speaks, in a language that takes many
LONGEST_HINT = 100  # tokens
NO_SPEECH = 0.6  # the model's own probability of no speech, above which it must be sure of its words
SURE = -0.5  # a token's mean log-probability
LIKELY_LANGUAGE = 2.0  # log-odds for the expected language, since a few noisy words could be in any
LOOP_TOKENS, LOOP_TURNS = 24, 4  # a repetition that is this long, and this many times over, is no speech


class Token(NamedTuple):
    id: int
    span: Span  # seconds from the start of the sound; a pause falls to a token beside it
    log_probability: float


class Decoder:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self._runtime = runtime
        # Rounded attention would change words. The decoder's own is in `_Steps`.
        self._model = runtime.place(
            runtime.load(WhisperForConditionalGeneration, folder, attn_implementation=FUSED)
        )
        int8.pack(self._model.model.decoder)
        int8.pack(self._model.proj_out)
        self._features = WhisperFeatureExtractor.from_pretrained(folder)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._settings = settings = read_json(folder / "generation_config.json")
        self._end: int = settings["eos_token_id"]  # every later token is a special one
        banned = [token for token in settings["suppress_tokens"] if token < self._end]
        self._banned = torch.tensor(banned, dtype=torch.long, device=runtime.device)
        config = self._model.config
        self._heads = settings.get("alignment_heads") or [
            (layer, head)
            for layer in range(config.decoder_layers // 2, config.decoder_layers)
            for head in range(config.decoder_attention_heads)
        ]

    def text(self, tokens: list[Token]) -> str:
        return self._tokenizer.decode([token.id for token in tokens])

    @torch.inference_mode()
    def decode(self, samples: np.ndarray, language: str = "en", hint: str = "") -> list[Token]:
        """Greedy tokens, up to any loop. `language` is only the likeliest, and `hint` is in English."""
        seconds, settings = len(samples) / RATE, self._settings
        steps = _Steps(self._model, self._encode(samples), self._heads)
        logits, _ = steps.take([settings["decoder_start_token_id"]])
        doubted = logits.softmax(-1)[settings["no_timestamps_token_id"] - 1] > NO_SPEECH  # <|nospeech|>
        ids, english = self._task(logits, language)
        if hint and english:
            steps.restart()
            hinted = self._tokenizer.encode(hint, add_special_tokens=False).ids[:LONGEST_HINT]
            ids = [settings["prev_sot_token_id"], *hinted, settings["decoder_start_token_id"], *ids]

        room = self._model.config.max_target_positions - len(ids) - 1
        chosen: list[int] = []
        scores, attention, looped = [], [], 0
        while len(chosen) < min(room, TOKENS_PER_SECOND * (seconds + 1)) and not looped:
            logits, listened = steps.take(ids)
            best = logits[: self._end + 1].index_fill(0, self._banned, -torch.inf).log_softmax(-1).max(-1)
            attention.append(listened[:, : max(1, round(seconds / TICK))])
            scores.append(float(best.values))
            chosen += (ids := [int(best.indices)])
            if ids == [self._end]:
                break
            looped = _loop(chosen)
        kept = len(chosen) - (looped or 1)
        if not kept or (doubted and np.mean(scores[:kept]) < SURE):
            return []
        starts = (_align(torch.stack(attention[: kept + 1], 1).float().cpu().numpy()) * TICK).tolist()
        return [Token(chosen[n], Span(starts[n], starts[n + 1]), scores[n]) for n in range(kept)]

    def _encode(self, samples: np.ndarray) -> torch.Tensor:
        mel = self._features(samples, sampling_rate=RATE, return_tensors="pt").input_features
        return self._model.model.encoder(mel.to(self._runtime.device, self._runtime.dtype)).last_hidden_state[
            0
        ]

    def _task(self, logits: torch.Tensor, likely: str) -> tuple[list[int], bool]:
        """The tokens that ask for a transcript in the language that is heard, and whether that is English."""
        settings, plain = self._settings, self._settings["no_timestamps_token_id"]
        if not settings.get("is_multilingual"):
            return [plain], True
        ids = settings["lang_to_id"]
        odds = dict(zip(ids, logits[list(ids.values())].tolist(), strict=True))
        heard = max(odds, key=lambda name: odds[name] + LIKELY_LANGUAGE * (name == f"<|{likely}|>"))
        return [ids[heard], settings["task_to_id"]["transcribe"], plain], heard == "<|en|>"


class _Steps:
    """The decoder's layers run over one sound, keeping what earlier tokens left and where they listened."""

    def __init__(self, model: Any, heard: torch.Tensor, heads: list[tuple[int, int]]) -> None:
        self._decoder, self._words, self._heads = model.model.decoder, model.proj_out, heads
        self._sound = [_keys_and_values(layer.encoder_attn, heard) for layer in self._decoder.layers]
        self.restart()

    def restart(self) -> None:
        self._past = [both[:, :, :0] for both in self._sound]

    def take(self, ids: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """The next token's logits, and the alignment heads' attention: (heads, positions)."""
        decoder, done, device = self._decoder, self._past[0].shape[2], self._past[0].device
        state = decoder.embed_tokens.weight[ids] + decoder.embed_positions.weight[done : done + len(ids)]
        later = torch.full((len(ids), done + len(ids)), -torch.inf, device=device, dtype=state.dtype)
        later, listened = later.triu(done + 1), []
        for n, layer in enumerate(decoder.layers):
            normed = layer.self_attn_layer_norm(state)
            self._past[n] = torch.cat([self._past[n], _keys_and_values(layer.self_attn, normed)], 2)
            state = state + _attend(layer.self_attn, normed, self._past[n], later)[0]
            mixed, weights = _attend(layer.encoder_attn, layer.encoder_attn_layer_norm(state), self._sound[n])
            state = state + mixed
            state = state + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(state))))
            listened.append(weights[:, -1])
        logits = self._words(decoder.layer_norm(state[-1:]))[0].float()
        return logits, torch.stack([listened[layer][head] for layer, head in self._heads])


def _by_head(attention: Any, states: torch.Tensor) -> torch.Tensor:
    return states.unflatten(-1, (attention.num_heads, -1)).transpose(0, 1)


def _keys_and_values(attention: Any, states: torch.Tensor) -> torch.Tensor:
    """(2, heads, positions, width)"""
    return torch.stack([_by_head(attention, part(states)) for part in (attention.k_proj, attention.v_proj)])


def _attend(
    attention: Any, states: torch.Tensor, both: torch.Tensor, mask: torch.Tensor | float = 0.0
) -> tuple[torch.Tensor, torch.Tensor]:
    queries = _by_head(attention, attention.q_proj(states) * attention.scaling)
    weights = (queries @ both[0].mT + mask).softmax(-1)
    return attention.out_proj((weights @ both[1]).transpose(0, 1).flatten(1)), weights


def _loop(ids: list[int]) -> int:
    """How many of the last tokens only repeat those before them, once that has become a loop."""
    for period in range(1, len(ids) // LOOP_TURNS + 1):
        repeated = max(LOOP_TOKENS, LOOP_TURNS * period) - period
        if ids[-repeated:] == ids[-repeated - period : -period] and len(ids) >= repeated + period:
            return repeated
    return 0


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
