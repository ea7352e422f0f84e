"""What is seen: which frames of a video are looked at, and how well each one matches a question."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from locans.ask.evidence import background
from locans.ask.evidence.timeline import Timeline, pooled, soft_peak
from locans.ask.query import Query
from locans.ask.video import Video
from locans.ask.wording import Wording
from locans.errors import InputError
from locans.media.cache import Cache
from locans.media.video import VideoFile, sample_times
from locans.models.loading.stored import stored
from locans.models.siglip import Siglip
from locans.progress import Progress, silent

# The survey takes DENSITY * seconds ** GROWTH frames: 24 of 35 s, 156 of ten minutes, 517 of an hour.
DENSITY, GROWTH, FEWEST = 2.2, 2 / 3, 12
SNAP = 0.4  # of the gap between frames: how far one may move to land on a key frame
STILL_RUN = 8  # frames; a CPU embeds at least one in so many, however still the picture is
STILL_SIDE, STILL_LEVELS = 48, 6  # a still picture: no pixel of a copy this small changes by more
GENERIC = 0.25  # the share of a frame's match with everyday sentences that is taken off


def survey_times(file: VideoFile) -> list[float]:
    count = _survey_count(file)
    return file.snap(sample_times(file.whole, count), SNAP * file.duration / count)


def _survey_count(file: VideoFile) -> int:
    return round(max(FEWEST, DENSITY * file.duration**GROWTH))


class Watcher:
    """Embeddings here are (frames, 1 + regions, width): each whole picture, and then its parts."""

    def __init__(self, model: Siglip) -> None:
        self.model = model
        self._constant: dict[Sequence[str], np.ndarray] = {}

    def survey(self, video: Video, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """The times and embeddings of the frames that every question starts from."""
        kind, batch = ("survey", _survey_count(video.file), *self.model.key), max(STILL_RUN, self.model.batch)
        if kind not in video.surveys:
            times = survey_times(video.file)
            read, embeddings = video.encoded(times, kind, self._embed_changes, batch, progress)
            if not len(read):
                raise InputError(f"Too little of {video.file.path.name} can be decoded.")
            video.surveys[kind] = read, embeddings.astype(np.float32)
        return video.surveys[kind]

    def look(
        self, video: Video, times: Sequence[float], progress: Progress = silent
    ) -> tuple[np.ndarray, np.ndarray]:
        """The survey, together with the frames at further times."""
        known, embeddings = self.survey(video, progress)
        wanted, model = sorted(set(video.file.snap(times)) - set(known.tolist())), self.model
        extra, more = video.encoded(
            wanted, ("regions", *model.key), model.embed_regions, model.batch, progress, "Looking closer"
        )
        if not len(extra):
            return known, embeddings
        merged, order = np.unique(np.concatenate([known, extra]), return_index=True)
        return merged, np.concatenate([embeddings, more])[order]

    def timeline(
        self,
        video: Video,
        query: Query,
        wording: Wording,
        closer: Sequence[float] = (),
        progress: Progress = silent,
    ) -> Timeline:
        """The survey and the `closer` frames, each with its match to the question."""
        times, embeddings = self.look(video, closer, progress)
        subject, sign = wording.subject or query.question, -1 if wording.negated else 1
        generic = soft_peak(self.logits(embeddings, self.constant(background.EVERYDAY, video.cache)))
        logits, *halves = (
            sign * (self.logits(embeddings, text) - GENERIC * generic)
            for text in self.read([subject, *_halves(subject)], video.cache)
        )
        return Timeline(times, _edges(video, times), embeddings, logits, np.stack([*map(pooled, halves)], 1))

    def pictured(self, video: Video, embeddings: np.ndarray, query: Query) -> np.ndarray:
        """Each embedding's logit for the question together with each option, on a new last axis."""
        texts = self.read([f"{query.question} {choice}" for choice in query.choices], video.cache)
        return np.stack([self.logits(embeddings, text) for text in texts], -1)

    def writing(self, video: Video, embeddings: np.ndarray) -> np.ndarray:
        """For each frame, how much more some part of it looks like writing than like anything else."""
        written, other = (
            self.logits(embeddings, self.constant(texts, video.cache)).max(-1)
            for texts in (background.WRITING, background.EVERYDAY)
        )
        return (written - other).max(1)

    def read(self, texts: Sequence[str], cache: Cache) -> np.ndarray:
        """The embeddings of sentences, each computed once."""

        def embed(missing: list[str]) -> list[np.ndarray]:  # one at a time, so no result depends on the batch
            return self.model.runtime.each(lambda text: self.model.embed_texts([text])[0], missing)

        return np.stack(cache.remember_each(("sentence", *self.model.key), texts, embed))

    def constant(self, texts: tuple[str, ...], cache: Cache) -> np.ndarray:
        """`read` for the program's own sentences, which stay in memory, and on disk with the models."""
        if texts not in self._constant:
            key = "sentences", *self.model.key, texts
            kept = stored(key, lambda: {"all": torch.from_numpy(self.read(texts, cache))})
            self._constant[texts] = kept["all"].numpy()
        return self._constant[texts]

    def logits(self, embeddings: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """As SigLIP2 scores each embedding with one text, or with several on a new last axis."""
        return embeddings @ texts.T * self.model.scale + self.model.bias

    def _embed_changes(self, pictures: list[np.ndarray]) -> np.ndarray:
        """A picture that has not changed, as in slides or a screen recording, shares the last embedding."""
        if not self.model.runtime.on_cpu:  # there, comparing would take longer than embedding
            return self.model.embed_regions(pictures).astype(np.float16)
        changed: list[np.ndarray] = []
        rows, last = [], None
        for picture in pictures:
            small = np.asarray(Image.fromarray(picture).resize((STILL_SIDE,) * 2, Image.Resampling.BOX), int)
            if last is None or abs(small - last).max() > STILL_LEVELS:
                changed.append(picture)
                last = small
            rows.append(len(changed) - 1)
        return self.model.embed_regions(changed)[rows].astype(np.float16)


def _halves(subject: str) -> list[str]:
    """Who or what, and then doing what or where. A frame may match the whole well by showing only one."""
    words = subject.split()
    middle = (len(words) + 1) // 2
    return [" ".join(words[:middle]), " ".join(words[middle:])] if len(words) > 2 else [subject] * 2


def _edges(video: Video, times: np.ndarray) -> np.ndarray:
    """Where each sampled frame takes over: halfway from the moment that the one before left the screen."""
    every = video.file.frame_times
    replaced = every[np.searchsorted(every, times[:-1], "right")]
    return np.concatenate([[0], (replaced + times[1:]) / 2, [video.duration]])
