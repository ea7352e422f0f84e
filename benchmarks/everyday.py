"""Ask labelled everyday questions as a user would, and grade the answers.

    python benchmarks/everyday.py benchmarks/held-out --videos DATA

Nothing is fitted on `benchmarks/held-out`, so it shows what to expect on new videos.
"""

import argparse
from pathlib import Path

import numpy as np

from locans import Pipeline
from locans.datasets.everyday import read_everyday
from locans.training.fitting.answers import Outcome, report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="the folder that holds questions.jsonl")
    parser.add_argument("--videos", type=Path, help="a folder with its videos anywhere inside")
    arguments = parser.parse_args()
    pipeline, outcomes = Pipeline.load(), []
    for case in read_everyday(arguments.folder, arguments.videos):
        video = pipeline.open(case.video, subtitles=case.subtitles)
        previous = pipeline.ask(video, case.after) if case.after else None
        result = pipeline.ask(video, case.question, after=previous)
        right = case.is_right(result.answer, result.found, result.span, result.matches)
        outcomes.append(Outcome(case, result.reply, result.found, right))
    for name, figures in report(outcomes, np.array([bool(each.answer.sure) for each in outcomes])).items():
        print(f"{name:20}", *(f"{key} {value:.0f};" for key, value in figures.items()))


if __name__ == "__main__":
    main()
