import json
import subprocess
import sys

import pytest
from PIL import Image

from locans.resources import shipped

pytestmark = pytest.mark.model

ANIMALS = shipped("assets") / "ask" / "animals.mp4"


def locans(*arguments, python=()):
    return subprocess.run(
        [sys.executable, *python, "-m", "locans", *map(str, arguments)], capture_output=True, text=True
    )


def test_json_is_the_apis_result_and_the_figure_is_written(pipeline, tmp_path):
    question, options = "Which animal is on the floor?", ["a cow", "a dog"]
    expected = pipeline.ask(pipeline.open(ANIMALS), question, options).against([(13, 15), (0, 1)])
    flags = ["--option", "a cow", "--option", "a dog", "--boundary", "0:13 – 0:15", "--boundary", "0-1"]
    done = locans("ask", ANIMALS, question, *flags, "--json", "--figure", tmp_path / "out.png")
    printed = json.loads(done.stdout)
    assert printed == expected.to_dict()
    assert (printed["answer"], printed["iou"]) == ("a dog", pytest.approx(0.5, abs=0.05))
    assert Image.open(tmp_path / "out.png").format == "PNG"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([__file__, "Why?"], "is not a video file"),
        ([ANIMALS, " "], "question is empty"),
        ([ANIMALS, "Why?", "--boundary", "30-40"], "outside the video"),
        ([ANIMALS, "Why?", "--figure", "out.bmp"], "must end in .png"),
    ],
)
def test_bad_input_is_one_sentence_before_torch_is_imported(arguments, cause):
    done = locans("ask", *arguments, python=["-X", "importtime"])
    message = [line for line in done.stderr.splitlines() if not line.startswith("import time")]
    assert (done.returncode, done.stdout, len(message)) == (2, "", 1)
    assert cause in message[0] and " torch\n" not in done.stderr
