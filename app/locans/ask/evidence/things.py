"""Everyday things in a frame, such as people, cars and dogs, by a detector."""

from collections.abc import Sequence

import numpy as np

from locans.ask.video import Video
from locans.media.cache import Cache
from locans.models.detector import labels
from locans.models.loader import Models
from locans.progress import Progress

PEOPLE = "people man woman child baby boy girl adult worker player speaker student customer guest".split()
PICTURED = "a photo of a {}"  # bare words lie as close to what goes with them as to their plurals
NAMING_WORDS = 3  # the thing is named by one of the subject's first words, as in "the red cars on the road"
ALIKE = 0.8  # cosine between that word and a detector's label, from which on they mean the same


def label_for(subject: str, models: Models, cache: Cache) -> str | None:
    """The detector's name for the thing that a subject is about, if it has one."""
    names = {label: label for label in labels(models.settings.detector) if label != "N/A"}
    names |= dict.fromkeys(PEOPLE, "person")
    words = [PICTURED.format(word) for word in subject.split()[:NAMING_WORDS]]
    known = models.encoder.embed_once([PICTURED.format(name) for name in names], cache)
    label = None
    for cosines in models.encoder.embed(words) @ known.T:
        if cosines.max() >= ALIKE:  # of neighbouring names the last counts, as in "orange car" or "dog bowl"
            label = list(names.values())[cosines.argmax()]
        elif label:
            break
    return label


def things_in(
    video: Video, times: Sequence[float], label: str, models: Models, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the ascending times that can be read, and how many such things are in view at each."""
    detector = models.detector
    read, counts = video.encoded(
        times, ("things", *detector.key), detector.count, 1, progress, "Looking closer"
    )
    return read, counts[:, labels(models.settings.detector).index(label)] if len(read) else counts
