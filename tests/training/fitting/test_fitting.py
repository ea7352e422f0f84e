import json
from dataclasses import replace

import numpy as np
import pytest

from locans import InputError, Pipeline, Settings, Span
from locans.datasets.everyday import Case, read_everyday
from locans.models.fitted import Fitted, Linear, save
from locans.progress import silent
from locans.training.fitting.answers import fit_answers
from locans.training.fitting.linear import Choice, fit_choice, folds
from locans.training.fitting.locator import fit_locator
from scenes import scene_frame, write_video
from tiny_models import write_tiny_models


def test_a_choice_is_fitted_to_the_feature_that_decides_it():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 2, 10))
    choices = [Choice({"good": good, "noise": noise}, np.eye(10)[good.argmax()]) for good, noise in rows]
    weights = fit_choice(choices, 0.01).weights
    assert weights["good"] > 2 and abs(weights["noise"]) < 0.3


def test_a_videos_questions_share_their_fold():
    assert folds(list("abacdefb")).tolist() == [0, 1, 0, 2, 3, 4, 0, 1]


def test_a_users_weights_are_used_for_their_models_alone(tmp_path):
    save("locator", ["mine"], {"span": Linear({"length": 2.0})}, tmp_path)
    assert Fitted.load("locator", ["mine"], tmp_path)["span"].score({"length": 3}) == 6
    assert Fitted.load("locator", [Settings.locator], tmp_path) == Fitted.load("locator", [Settings.locator])
    other = Fitted.load("locator", ["another"], tmp_path)
    assert (other.suits, other.fitted_for) == (False, Settings.locator)
    (tmp_path / "locator.json").write_text("[1]")
    with pytest.raises(InputError, match="not a file of weights"):
        Fitted.load("locator", ["mine"], tmp_path)


def test_everyday_answers_are_graded_by_their_kind(tmp_path):
    spans = (Span(0, 4), Span(10, 14), Span(20, 24))
    every = Case(tmp_path, "", "every", spans)
    assert every.is_right("", True, spans[0], spans[:2]) and not every.is_right("", True, spans[0], spans[:1])
    assert Case(tmp_path, "", "count", number=3).accepts("At 0:05, three of them")
    said = Case(tmp_path, "", "said", phrases=("1350",))
    assert said.accepts("1,350 units") and not said.accepts("13500 units")
    (tmp_path / "questions.jsonl").write_text('{"video": "gone.mp4", "kind": "find", "question": "dog"}')
    with pytest.raises(InputError, match=r"line 1.*gone\.mp4"):
        read_everyday(tmp_path)


@pytest.mark.model
def test_another_locator_and_answerer_get_weights_of_their_own(tmp_path):
    """Random models know nothing of red, so all that can be learnt is that the event is the odd shot out."""
    settings, rows = write_tiny_models(tmp_path, device="cpu", precision="float32"), []
    for start in range(1, 11):
        name = f"{start}.mp4"
        write_video(
            tmp_path / name, lambda t, at=start: scene_frame(13 * (at <= t < at + 2)), seconds=12, fps=2
        )
        rows.append({"video": name, "kind": "find", "question": "red screen", "spans": [[start, start + 2]]})
        rows.append({"video": name, "kind": "yesno", "question": "Is there a cat?", "yes": start % 2 == 0})
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def ask(settings):
        pipeline = Pipeline.load(settings=settings)
        return pipeline.ask(pipeline.open(tmp_path / "4.mp4"), "red screen")

    before = ask(settings)
    assert before.confidence is None and not before.sure
    assert ["locans fit locator" in note for note in before.notes] == [True, False]

    figures = fit_locator([tmp_path], None, settings, out := tmp_path / "weights", silent)[tmp_path.name]
    assert figures["mIoU"] > 3 * figures["mIoU, whole video"]
    fit_answers([tmp_path], None, settings := replace(settings, weights=str(out)), out, silent)
    after = ask(settings)
    assert after.span == pytest.approx((4, 6), abs=0.5) and 0 < after.confidence < 1 and not after.notes
