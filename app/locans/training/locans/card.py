"""The words and the table of results on a LocAns checkpoint's card."""

from collections.abc import Mapping
from pathlib import Path

from locans.models.checkpoint import Card
from locans.training.locans.data import LoadedCorpus
from locans.training.locans.presets import LocansConfig, Preset

Scores = dict[str, tuple[Mapping[str, float], Mapping[str, float]]]
"""For each set of examples, its measures before and after training."""

NAMES = {
    "located": "midpoint in the true span",
    "labelled": "pseudo label's midpoint in the true span",
    "IoU": "mIoU",
    "IoP": "mIoP",
}


def trained_on(data: LoadedCorpus, preset: Preset, setup: LocansConfig) -> str:
    records = data.corpus.training
    videos = len({record.video_id for record in records})
    joined = f"clips, joined {setup.join} at a time" if setup.join > 1 else "videos"
    source = f"{videos:,} {preset.title} {joined}"
    if setup.design.answers == "none":
        return f"Trained only to locate, on {len(records):,} described spans of {source}."
    return f"Trained on {len(records):,} questions about {source}."


def score_rows(scores: Scores) -> list[tuple[str, str, str]]:
    """Each measure's name, and its percentages before and after training."""
    return [
        (f"{split}: {NAMES.get(name, name)}", f"{100 * before[name]:.1f}", f"{100 * after[name]:.1f}")
        for split, (before, after) in scores.items()
        for name in sorted(after, key=lambda name: ([*NAMES].index(name) if name in NAMES else -1, name))
    ]


def make_card(
    data: LoadedCorpus,
    preset: Preset,
    setup: LocansConfig,
    command: str,
    epoch: int,
    epochs: int,
    scores: Scores,
) -> Card:
    corpus = data.corpus
    video = "from elsewhere, so it cannot answer about a new video"
    if data.recipe:
        video = f"from `locans features --backbone {data.recipe.backbone} --frames {data.recipe.frames}`"
    text = Path(setup.text).name if Path(setup.text).is_absolute() else setup.text
    about = [
        trained_on(data, preset, setup),
        *["It learned from the answers alone, and was never shown a time span."] * (setup.labels == "pseudo"),
        f"The validation split has {len(corpus.validation):,} questions, "
        f"and the test split {len(corpus.test):,}.",
        *corpus.notes,
        f"Video features are {video}. Text features are `{text}`.",
        preset.remark,
    ]
    score = "mIoU" if setup.design.answers == "none" else "accuracy"
    results = [
        f"The weights are those of epoch {epoch} of {epochs}, which had the best validation {score}.",
        "",
        "| Per cent | Before training | After |",
        "|---|---:|---:|",
        *(f"| {' | '.join(row)} |" for row in score_rows(scores)),
    ]
    if setup.design.needs_siglip:
        results += ["", "The untrained network already locates, by SigLIP2's image-text similarity."]
    return Card("LocAns network", "\n".join(about).strip(), preset.licence, command, "\n".join(results))
