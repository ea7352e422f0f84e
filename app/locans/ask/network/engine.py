"""The checkpoint engine: the paper's own network, on any video."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import torch

from locans.ask.network.design import Design
from locans.ask.network.inputs import WHOLE, Inputs, clip_masks, clip_range, sequences, to_clips
from locans.ask.network.layers import Encoded
from locans.ask.network.model import LocAns
from locans.ask.query import Query
from locans.ask.result import Answer, Level, Location, Result
from locans.ask.video import Video
from locans.datasets.vocabulary import answer_key
from locans.errors import InputError
from locans.media.video import sample_times
from locans.models.backbone import ImageEncoder, load_backbone
from locans.models.checkpoint import Checkpoint
from locans.models.device import Runtime
from locans.models.tokens.encoders import TextEncoder, load_text_encoder, plain
from locans.progress import Progress, silent
from locans.spans import Scales, Span, proposals


@dataclass(frozen=True, eq=False)
class TrainedEngine:
    name: str
    trained_on: str  # one sentence
    network: LocAns
    vocabulary: Sequence[str]
    backbone: ImageEncoder
    frames: int  # that the backbone sees of a video, however long
    text: TextEncoder
    model_names: Mapping[str, str]
    listens = False

    @classmethod
    def load(cls, name: str | Path, runtime: Runtime | None = None) -> "TrainedEngine":
        """From a folder, a hub id or a shipped name. The frozen encoders are those of its feature recipe."""
        checkpoint, runtime = Checkpoint.find(name, "locans"), runtime or Runtime.choose()
        with checkpoint.reading_config() as config:
            recipe, vocabulary = config["features"], [str(answer) for answer in config["vocabulary"]]
            if recipe["video"] is None:
                raise InputError(
                    f"{checkpoint.name} was trained on features that were made elsewhere, so it cannot watch "
                    "a video: train on those from `locans features`."
                )
            widths = recipe["video_width"], recipe["text_width"]
            network = LocAns(Design(**config["network"]), *widths, len(vocabulary))
            backbone_name, frames = str(recipe["video"]["backbone"]), max(1, recipe["video"]["frames"])
            beside = checkpoint.folder / Path(recipe["text"]).name  # a GloVe file can travel with it
            text_name = str(beside) if beside.is_file() else recipe["text"]
        checkpoint.load_into(network)
        network.eval().requires_grad_(False).to(runtime.device)
        text = load_text_encoder(text_name, runtime)
        both = text_name == backbone_name  # SigLIP2
        backbone = cast(ImageEncoder, text) if both else load_backbone(backbone_name, runtime)
        if (backbone.width, text.width) != widths:
            raise InputError(
                f"{backbone_name} or {text_name} is not what {checkpoint.name} was trained with."
            )
        names = {"backbone": backbone_name, "text": recipe["text"]}
        return cls(checkpoint.name, checkpoint.trained_on, network, vocabulary, backbone, frames, text, names)

    def prepare(self, video: Video, progress: Progress) -> None:
        self._clips(video, progress)

    def anticipate(self, video: Video, progress: Progress) -> None:
        """Every question reads the same clips."""

    def ask(
        self, video: Video, query: Query, scales: Scales | None, after: Result | None, progress: Progress
    ) -> Iterator[tuple[Location, Answer]]:
        """The network reads each question on its own, so `after` is not used."""
        location = self.locate(video, query, scales, progress)
        yield location, Answer("", location.span, kind="choice" if query.options else "open")
        yield location, self._answer_from(video, query, location.span)

    def locate(self, video: Video, query: Query, scales: Scales | None, progress: Progress) -> Location:
        design, whole = self.network.design, video.file.whole
        scales = scales or design.scales
        if design.has_proposals and design.scorer == "eq6":
            if sorted(scales) != sorted(design.scales):
                own = ", ".join(f"1/{parts}" for parts in design.scales)
                raise InputError(f"{self.name} can score only the proposals that it was trained with: {own}.")
            scales = design.scales
        masks = self._masks([proposal.span for proposal in proposals(WHOLE, scales)])
        scores = self.network.locator(self._encode(video, query.question, (), progress), masks)[0].softmax(0)
        level = Level(
            whole,
            tuple(proposals(whole, scales)),
            tuple(scores.tolist()),
            tuple(sample_times(whole, design.clips)),
            tuple((scores @ masks.float()).clamp(0, 1).tolist()),  # the chance of being in the chosen span
        )
        span = level.winner.span if design.has_proposals else whole
        return Location((level,), span, matches=(span,))

    def answers(
        self, video: Video, query: Query, spans: Sequence[Span], after: Result | None, progress: Progress
    ) -> Iterator[Answer]:
        return (self._answer_from(video, query, span) for span in spans)

    def _answer_from(self, video: Video, query: Query, span: Span) -> Answer:
        if self.network.design.answers == "none":
            if query.options:
                raise InputError(f"{self.name} was trained only to locate: ask without options.")
            return Answer(str(span), span, kind="find")
        part = Span(span.start / video.duration, span.end / video.duration)
        scores = self._answer_scores(video, query, part)
        clips = self.network.design.clips
        times = tuple(sample_times(video.file.whole, clips)[clip_range(part, clips)])
        best = int(scores.argmax())
        if query.options:
            return Answer(query.options[best], span, times, tuple(scores.softmax(0).tolist()), kind="choice")
        return Answer(self.vocabulary[best], span, times)

    @torch.inference_mode()
    def _answer_scores(self, video: Video, query: Query, part: Span) -> torch.Tensor:
        """Logits of the options if there are any, and else of the vocabulary."""
        network, answers = self.network, self.network.design.answers
        if answers == "choice" and not query.options:
            raise InputError(f"{self.name} was trained on multiple choice: give it two or more options.")
        encoded = self._encode(video, query.question, query.choices if answers == "choice" else ())
        segments = network.segments(encoded, self._masks([part])[None])
        if query.options and answers == "embedded":
            options = np.stack([tokens[0] for tokens in self._tokens(video, [*map(plain, query.choices)])])
            return network.predictor(encoded, segments, torch.from_numpy(options).to(self._device))[0, 0]
        scores = network.predictor(encoded, segments)[0, 0]
        return self._by_words(scores, query.choices) if query.options and answers == "vocabulary" else scores

    def _by_words(self, scores: torch.Tensor, options: Sequence[str]) -> torch.Tensor:
        """An option that is not itself in the vocabulary gets the mean score of its words that are."""
        indices = {answer: index for index, answer in enumerate(self.vocabulary)}
        keys = [answer_key(plain(option)) for option in options]
        words = [[key] if key in indices else re.findall(r"\w+", key) for key in keys]
        known = [[indices[word] for word in option if word in indices] for option in words]
        if not any(known):
            raise InputError(f"{self.name} knows no word of these options: ask without them.")
        return torch.stack([scores[option].mean() if option else scores.min() for option in known])

    def _encode(
        self, video: Video, question: str, options: Sequence[str], progress: Progress = silent
    ) -> Encoded:
        tokens = self._tokens(video, sequences(plain(question), [plain(option) for option in options]))
        return self.network.encode(Inputs.of([self._clips(video, progress)], [tokens], self._device))

    def _clips(self, video: Video, progress: Progress) -> np.ndarray:
        backbone, times = self.backbone, video.file.frame_times
        shown = times[
            video.file.numbers(sample_times(video.file.whole, self.frames))
        ]  # a short video repeats
        key = ("features", *backbone.key)
        read, rows = video.encoded(shown.tolist(), key, backbone.embed_images, backbone.batch, progress)
        if not len(read):
            raise InputError(f"Too little of {video.file.path.name} can be decoded.")
        nearest = abs(shown[:, None] - read).argmin(1)  # the network needs a row for unreadable times too
        return to_clips(rows[nearest], self.network.design.clips)

    def _tokens(self, video: Video, texts: Sequence[str]) -> list[np.ndarray]:
        """Through the cache, so that locating and each answer encode a question once between them."""
        return video.cache.remember_each(("tokens", *self.text.key), texts, self.text.embed_tokens)

    def _masks(self, parts: Sequence[Span]) -> torch.Tensor:
        return clip_masks(parts, self.network.design.clips).to(self._device)

    @property
    def _device(self) -> torch.device:
        return self.network.masks.device
