"""Which frames of a video are looked at, and how relevant each one is to a question."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from locans.ask.evidence import background
from locans.ask.locating.belief import SOFTNESS, Evidence, cuts_between
from locans.ask.query import Query
from locans.ask.video import Video
from locans.ask.wording import Wording
from locans.media.cache import Cache
from locans.media.video import sample_times
from locans.models.loader import Models
from locans.progress import Progress, silent

# The survey takes DENSITY * seconds ** GROWTH frames: 24 of 35 s, 156 of ten minutes, 517 of an hour.
DENSITY, GROWTH, FEWEST = 2.2, 2 / 3, 12
GPU_DENSITY = 4  # times as many
SNAP = 0.4  # of the gap between frames: how far one may move to land on a key frame
STILL_RUN = 8  # frames; a CPU embeds at least one in so many, however still the picture is
STILL_SIDE, STILL_LEVELS = 48, 6  # a still picture: no pixel of a copy this small changes by more

GENERIC = 0.5  # the share of a frame's match with everyday sentences that is taken off
SPEECH_SCALE, SPEECH_ZERO = 30.0, 0.4  # from the cosine of a spoken line and the question, to logits
LINES_LOOKED_AT = 3  # the best-matching lines get a frame of their own


class Watcher:
    def __init__(self, models: Models) -> None:
        self.models, self.model = models, models.locator
        self._everyday: np.ndarray | None = None

    def survey(self, video: Video, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """The times and embeddings of the frames that every question starts from."""
        on_cpu = self.model.runtime.on_cpu
        count = round(max(FEWEST, DENSITY * video.duration**GROWTH) * (1 if on_cpu else GPU_DENSITY))
        kind, batch = ("survey", count, *self.model.key), max(STILL_RUN, self.model.batch)
        if kind not in video.surveys:
            times = video.file.snap(sample_times(video.file.whole, count), SNAP * video.duration / count)
            video.surveys[kind] = video.encoded(times, kind, self._embed_changes, batch, progress)
        return video.surveys[kind]

    def look(
        self, video: Video, times: Sequence[float], progress: Progress = silent
    ) -> tuple[np.ndarray, np.ndarray]:
        """The times and embeddings of further frames, without those that cannot be read."""
        kind, model = ("embedding", *self.model.key), self.model
        return video.encoded(times, kind, model.embed_images, model.batch, progress, "Looking closer")

    def read(self, texts: Sequence[str], cache: Cache) -> np.ndarray:
        """The embeddings of sentences, each computed once."""

        def embed(missing: list[str]) -> list[np.ndarray]:  # one at a time, so no result depends on the batch
            return [self.model.embed_texts([text])[0] for text in missing]

        return np.stack(cache.remember_each(("sentence", *self.model.key), texts, embed))

    def logits(self, embeddings: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """(frames, texts) as SigLIP2 scores them."""
        return embeddings @ texts.T * self.model.scale + self.model.bias

    def pictured(self, video: Video, embeddings: np.ndarray, query: Query) -> np.ndarray:
        """(frames, options): each frame's logit for the question together with each option."""
        texts = self.read([f"{query.question} {choice}" for choice in query.choices], video.cache)
        return np.stack([self.logits(embeddings, text) for text in texts], 1)

    def relevance(self, video: Video, embeddings: np.ndarray, query: Query, wording: Wording) -> np.ndarray:
        """How much more each frame resembles the question than it resembles just any sentence."""
        texts = [wording.subject] if wording.apart else [query.question, wording.subject or query.question]
        target = self.read(texts, video.cache).sum(0)
        match = self.logits(embeddings, target / np.linalg.norm(target))
        # The answer guides the location: a frame that shows a likely option counts for more. That
        # tells scenes apart, and within one scene it only added noise.
        if query.options and not wording.apart and (cuts_between(embeddings) == 1).any():
            match = (match + _soft_peak(np.sort(self.pictured(video, embeddings, query)))) / 2
        return match - GENERIC * _soft_peak(self.logits(embeddings, self.everyday(video.cache)))

    def evidence(
        self, video: Video, query: Query, wording: Wording, closer: Sequence[float], progress: Progress
    ) -> Evidence:
        """The survey and the `closer` frames, each as relevant as its picture or what is said over it."""
        times, embeddings = self.survey(video, progress)
        spoken = self.hear(video, query)
        best = [line for line in np.argsort(-spoken)[:LINES_LOOKED_AT] if spoken[line] > 0]
        closer = [*closer, *(span.middle for line in best if (span := video.lines[line].span))]
        extra, more = self.look(video, sorted(set(video.file.snap(closer)) - set(times.tolist())), progress)
        if len(extra):
            times, order = np.unique(np.concatenate([times, extra]), return_index=True)
            embeddings = np.concatenate([embeddings, more])[order]
        relevance = self.relevance(video, embeddings, query, wording)
        for line, logit in zip(video.lines, spoken, strict=True):
            if line.span:
                during = slice(*np.searchsorted(times, line.span))
                relevance[during] = np.logaddexp(relevance[during], logit)
        return Evidence(times, relevance, embeddings, video.duration)

    def hear(self, video: Video, query: Query) -> np.ndarray:
        """Each spoken line's relevance, on the same scale as a picture's."""
        if not video.lines:
            return np.zeros(0)
        cosines = self.heard(video) @ self.models.encoder.embed_once((query.question,), video.cache)[0]
        return SPEECH_SCALE * (cosines - SPEECH_ZERO)

    def heard(self, video: Video) -> np.ndarray:
        return self.models.encoder.embed_once(tuple(line.text for line in video.lines), video.cache)

    def everyday(self, cache: Cache) -> np.ndarray:
        if self._everyday is None:
            self._everyday = self.read(background.SENTENCES, cache)
        return self._everyday

    def _embed_changes(self, pictures: list[np.ndarray]) -> np.ndarray:
        """A picture that has not changed, as in slides or a screen recording, shares the last embedding."""
        changed: list[np.ndarray] = []
        rows, last = [], None
        for picture in pictures:
            small = np.asarray(Image.fromarray(picture).resize((STILL_SIDE,) * 2, Image.Resampling.BOX), int)
            if last is None or abs(small - last).max() > STILL_LEVELS:
                changed.append(picture)
                last = small
            rows.append(len(changed) - 1)
        return self.model.embed_images(changed)[rows]


def _soft_peak(logits: np.ndarray) -> np.ndarray:
    """For each row, a value between its mean and its largest."""
    return SOFTNESS * np.log(np.exp(logits / SOFTNESS).mean(1))
