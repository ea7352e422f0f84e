"""A tiny question-answering data set in which only one fifth of each video holds the answer."""

import json
import os
import subprocess
import sys

import numpy as np

THINGS, COLOURS = ("cat", "dog", "car", "hat", "cup"), ("red", "green", "blue", "white")
WORDS = (*THINGS, *COLOURS, "what", "colour", "is", "the")
SMALL = ("--width", "32", "--heads", "2", "--self-layers", "1", "--clips", "5", "--learning-rate", "0.005")


def toy_videos(count):
    """Each shows the five things in turn, each in a colour. Yields features and (thing, colour) pairs."""
    chance = np.random.default_rng(0)
    for _ in range(count):
        things, colours = chance.permutation(5), chance.integers(4, size=5)
        features = np.hstack([np.eye(5)[things], np.eye(4)[colours]]).astype(np.float32)
        yield features, [(THINGS[t], COLOURS[c]) for t, c in zip(things, colours, strict=True)]


def write_glove(path):
    rows = zip(WORDS, np.eye(len(WORDS)), strict=True)
    path.write_text("".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in rows))
    return path


def write_toy(folder, videos=60):
    """In ActivityNet-QA's layout, with `.npy` features. Returns the arguments that train on it."""
    (folder / "features").mkdir(parents=True)
    entries = {"train": [], "test": []}
    for number, (features, pairs) in enumerate(toy_videos(videos)):
        np.save(folder / "features" / f"v_{number}.npy", features)
        for thing, colour in pairs:
            entry = {"video_name": str(number), "question_id": f"v_{number}_{thing}", "type": 4}
            entry |= {"question": f"What colour is the {thing}?", "answer": colour}
            entries["train" if number % 5 else "test"].append(entry)
    for split, rows in entries.items():
        for part in "qa":
            (folder / f"{split}_{part}.json").write_text(json.dumps(rows))
    glove = write_glove(folder / "glove.txt")
    return [
        "train",
        "locans",
        str(folder),
        "--features",
        str(folder / "features"),
        "--text",
        str(glove),
        *SMALL,
    ]


def in_two_processes(arguments):
    """`locans` under `accelerate launch`, on the CPU. Returns what it printed."""
    launch = [
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_port",
        "0",
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *launch, "-m", "locans", *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def in_this_process(*arguments):
    """`locans`, with its errors raised. Returns what it printed."""
    from typer.testing import CliRunner

    from locans.cli import app

    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
