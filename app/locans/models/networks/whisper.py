"""Whisper's encoder of sound, and its decoder, which also tells where it listens."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import conv1d, gelu, pad

from locans.media.speech.sound import RATE
from locans.models.loading.weights import Layer, Weights
from locans.models.networks.encoder import Encoder, Names

PROJECTIONS = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
NAMES = Names("self_attn_layer_norm", PROJECTIONS, "self_attn.out_proj", "final_layer_norm", "fc1", "fc2")
EPSILON = 1e-5
FRAME, HOP = 400, 160  # samples of each spectrum, and from one to the next
RANGE = 8.0  # powers of ten below the loudest, which are heard


class Listener:
    def __init__(self, weights: Weights) -> None:
        config, name = weights.config, "model.encoder"
        self._first, self._second = (
            (weights[f"{name}.conv{number}.weight"], weights[f"{name}.conv{number}.bias"])
            for number in (1, 2)
        )
        self._bands, self._places = (
            _mel_bands(config["num_mel_bins"]),
            weights[f"{name}.embed_positions.weight"],
        )
        heads, activation = config["encoder_attention_heads"], config["activation_function"]
        self._encoder = Encoder(weights, f"{name}.layers", NAMES, heads, EPSILON, activation)
        self._norm = weights.norm(f"{name}.layer_norm", EPSILON)

    def __call__(self, samples: np.ndarray) -> torch.Tensor:
        """(positions, width), for mono samples, which are padded or cut to the model's window."""
        sound = pad(torch.from_numpy(samples).float(), (0, 2 * HOP * len(self._places) - len(samples)))
        spectra = torch.stft(sound, FRAME, HOP, window=torch.hann_window(FRAME), return_complex=True)[:, :-1]
        loudness = (self._bands @ (spectra.real**2 + spectra.imag**2)).clamp_min(1e-10).log10()
        scaled = (loudness.clamp_min(loudness.max() - RANGE) / 4 + 1).to(
            self._places.device, self._places.dtype
        )
        states = gelu(conv1d(gelu(conv1d(scaled[None], *self._first, 1, 1)), *self._second, 2, 1))
        return self._norm(self._encoder(states.mT.contiguous() + self._places))[0]


def _mel_bands(count: int) -> torch.Tensor:
    """Triangles of equal area on Slaney's scale, which is linear up to 1000 Hz, its 15th step."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / growth, count + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(growth * (mels - 15)))
    hertz = np.fft.rfftfreq(FRAME, 1 / RATE)
    bands = [np.interp(hertz, edges[n : n + 3], [0, 2 / (edges[n + 2] - edges[n]), 0]) for n in range(count)]
    return torch.from_numpy(np.array(bands, np.float32))


class _Layer(NamedTuple):
    own_norm: Layer
    own: Layer  # to queries, keys and values
    own_output: Layer
    sound_norm: Layer
    sound_queries: Layer
    sound: Layer  # to keys and values
    sound_output: Layer
    inner_norm: Layer
    up: Layer
    down: Layer


class Writer:
    def __init__(self, weights: Weights) -> None:
        config, name = weights.config, "model.decoder"
        self.words, self.places = (weights[f"{name}.embed_{kind}.weight"] for kind in ("tokens", "positions"))
        self.width = config["d_model"] // config["decoder_attention_heads"]  # of a head
        self.layers = [
            _Layer(
                weights.norm(f"{layer}.{NAMES.attention_norm}", EPSILON),
                weights.linear(*(f"{layer}.{part}" for part in PROJECTIONS)),
                weights.linear(f"{layer}.{NAMES.output}"),
                weights.norm(f"{layer}.encoder_attn_layer_norm", EPSILON),
                weights.linear(f"{layer}.encoder_attn.q_proj"),
                weights.linear(f"{layer}.encoder_attn.k_proj", f"{layer}.encoder_attn.v_proj"),
                weights.linear(f"{layer}.encoder_attn.out_proj"),
                weights.norm(f"{layer}.{NAMES.inner_norm}", EPSILON),
                weights.linear(f"{layer}.{NAMES.up}"),
                weights.linear(f"{layer}.{NAMES.down}"),
            )
            for layer in weights.numbered(f"{name}.layers")
        ]
        self.activation = weights.activation(config["activation_function"])
        self.norm, self.head = (
            weights.norm(f"{name}.layer_norm", EPSILON),
            weights.linear(f"{name}.embed_tokens"),
        )


class Steps:
    """The decoder's layers run over one sound, keeping what earlier tokens left and where they listened."""

    def __init__(self, writer: Writer, heard: torch.Tensor, heads: list[tuple[int, int]]) -> None:
        self._writer, self._heads = writer, heads
        self._sound = [self._by_head(layer.sound(heard), 2).contiguous() for layer in writer.layers]
        self.restart()

    def restart(self) -> None:
        self._past = [both[:, :, :0] for both in self._sound]

    def take(self, ids: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """The next token's logits, and the alignment heads' attention: (heads, positions)."""
        writer, done = self._writer, self._past[0].shape[2]
        states = writer.words[ids] + writer.places[done : done + len(ids)]
        later, listened = states.new_full((len(ids), done + len(ids)), -torch.inf).triu(done + 1), []
        for n, layer in enumerate(writer.layers):
            own = self._by_head(layer.own(layer.own_norm(states)), 3)
            self._past[n] = torch.cat([self._past[n], own[1:]], 2)
            states = layer.own_output(_attend(own[0], self._past[n], later)[0]).add_(states)
            queries = self._by_head(layer.sound_queries(layer.sound_norm(states)), 1)[0]
            mixed, weights = _attend(queries, self._sound[n])
            states = layer.sound_output(mixed).add_(states)
            states = layer.down(writer.activation(layer.up(layer.inner_norm(states)))).add_(states)
            listened.append(weights[:, -1])
        logits = writer.head(writer.norm(states[-1:]))[0].float()
        return logits, torch.stack([listened[layer][head] for layer, head in self._heads])

    def _by_head(self, states: torch.Tensor, parts: int) -> torch.Tensor:
        """(parts, heads, positions, width)"""
        return states.view(len(states), parts, -1, self._writer.width).permute(1, 2, 0, 3)


def _attend(
    queries: torch.Tensor, both: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    scores = torch.bmm(queries * queries.shape[-1] ** -0.5, both[0].mT)
    weights = (scores if mask is None else scores + mask).softmax(-1)
    return torch.bmm(weights, both[1]).transpose(0, 1).flatten(1), weights
