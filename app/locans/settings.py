"""What Ask and the Guide can be told when they are loaded, and the only place that names default models."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from locans.errors import InputError

ZERO_GPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")  # on such a Space

SIGLIP = "google/siglip2-base-patch16-224"
SMOLVLM = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
WHISPER = "openai/whisper-base"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DETR = "facebook/detr-resnet-50"
ROBERTA = "deepset/tinyroberta-squad2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
RERANKER = "mixedbread-ai/mxbai-rerank-xsmall-v1"

# What the papers' networks are trained on.
BERT = "google-bert/bert-base-uncased"
RESNET = "timm/resnet50.a1_in1k"
VIT = "timm/vit_base_patch16_384.augreg_in21k_ft_in1k"

# The commits that the documented results were measured with.
REVISIONS = {
    SIGLIP: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    SMOLVLM: "4cde9d208e19519c36917aa170fffc7e381aa0ad",
    WHISPER: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    DETR: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ROBERTA: "12b287c9df677e28b07f0a023850dba68c997dbf",
    MPNET: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    RERANKER: "b5c6e9da73abc3711f593f705371cdbe9e0fe422",
    BERT: "86b5e0934494bd15c9632b12f734a8a67f723594",
    RESNET: "767268603ca0cb0bfe326fa87277f19c419566ef",
}


@dataclass(frozen=True)
class Settings:
    """Models are hub names (`owner/name`, or `owner/name@revision`) or folders. None chooses by device."""

    locator: str = SIGLIP
    answerer: str = SMOLVLM
    transcriber: str = WHISPER
    device: str | None = None  # cuda, mps or cpu
    precision: str | None = None  # int8, bfloat16, float16 or float32
    frames: int | None = None  # that the answerer sees
    frame_side: int | None = None  # of those frames, in pixels
    encoder: str = MINILM  # compares sentences by their meaning
    reader: str = ROBERTA  # finds the answer in what is said or written
    retriever: str = MPNET  # finds the passages of a manual that are like a question
    reranker: str = RERANKER  # reads a question and a passage of a manual together
    detector: str = DETR  # counts things in view
    weights: str | None = None  # a folder that `locans fit` wrote, whose weights go before the shipped ones
    answerer_url: str | None = field(default=None, repr=False)  # of its server; it may hold a password

    def __post_init__(self) -> None:
        if any(value is not None and value < 1 for value in (self.frames, self.frame_side)):
            raise InputError("The number of frames and their size must be at least 1.")
        if "://" in str(self.answerer):
            raise InputError("The answerer is a model's name: give its server's address with --answerer-url.")
        if self.answerer_url is not None and not _is_url(self.answerer_url):
            raise InputError("The answerer's URL must look like http://127.0.0.1:11434/v1.")

    @property
    def server(self) -> str | None:
        """`answerer_url` as it may be shown and saved: without a user, a password or a query."""
        if self.answerer_url is None:
            return None
        url = urlsplit(self.answerer_url.strip())
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"

    @property
    def answerer_name(self) -> str:
        """Tells answerers apart. Two servers may run different weights under one name."""
        return f"{self.answerer} at {self.server}" if self.server else str(self.answerer)


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text.strip())
        stray = "@" in url.path + url.query + url.fragment  # a password with a slash would pass for a host
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0 and not stray
    except ValueError:
        return False
