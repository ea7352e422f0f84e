"""Everything that decides how the context grounding network is trained, and the two presets."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from locans.errors import InputError
from locans.guide.network.features import AqtcFeatureRecipe
from locans.guide.network.model import Architecture
from locans.settings import RESNET


@dataclass(frozen=True)
class AqtcConfig:
    """The defaults are the paper's."""

    recipe: AqtcFeatureRecipe = field(default_factory=AqtcFeatureRecipe)
    architecture: Architecture = field(default_factory=Architecture)
    optimizer: str = "sgd"  # or "adamw"
    learning_rate: float = 0.002
    epochs: int = 100
    batch_size: int = 16  # questions, rounded to whole appliances
    seed: int = 0
    train_on_all: bool = False  # the validation appliances too, as for the paper's last run

    def __post_init__(self) -> None:
        if not self.learning_rate > 0 or self.epochs < 1 or self.batch_size < 1 or self.seed < 0:
            raise InputError(
                "The learning rate, epochs and batch size must be above 0, and the seed at least 0."
            )

    def changed(self, **changes: Any) -> "AqtcConfig":
        """With any fields of this, its recipe or its architecture changed. None changes nothing."""
        left = {name: value for name, value in changes.items() if value is not None}

        def own(part: Any) -> Any:
            return replace(part, **{f.name: left.pop(f.name) for f in fields(part) if f.name in left})

        recipe, architecture = own(self.recipe), own(self.architecture)
        return replace(self, recipe=recipe, architecture=architecture, **left)


PRESETS = {
    "paper": AqtcConfig(),
    "small": AqtcConfig(  # minutes on a CPU
        AqtcFeatureRecipe(RESNET, frame_size=64, mask_size=96, close_up_size=128),
        Architecture(width=96, dropout=0.2),
        optimizer="adamw",
        learning_rate=0.0006,
        epochs=12,
    ),
}
