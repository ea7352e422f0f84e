"""How many things are in view, from a detector. So small an answerer says "two" to nearly everything."""

import numpy as np

from locans.ask.answering.looking import frames_in
from locans.ask.evidence.things import label_for, things_in
from locans.ask.inquiry import Inquiry
from locans.ask.result import Answer
from locans.spans import Span

FRAMES = 3


def count_in_view(inquiry: Inquiry, span: Span) -> Answer | None:
    """None if the detector does not know the thing, or sees none of it."""
    models, video = inquiry.tools.models, inquiry.video
    if (label := label_for(inquiry.wording.subject, models, video.cache)) is None:
        return None
    times, counts = things_in(video, frames_in(inquiry, span, FRAMES), label, models, inquiry.progress)
    if not counts.any():
        return None
    number = int(np.ceil(np.median(counts[counts > 0])))
    signals = {
        "things": 1,
        "things: agreement": 2 * float((counts == number).mean()),
        "things: many": np.log(number),
    }
    return Answer(f"{number}.", span, tuple(times.tolist()), kind="count", signals=signals)
