"""A checkpoint on real files joined from MSR-VTT's test clips, asked by caption as an upload would be.

python benchmarks/locans_joined.py MSRVTT [--checkpoint locans-msrvtt] [--videos 32]
"""

import tempfile
from pathlib import Path

import av
import typer

from locans import Pipeline, Span
from locans.datasets.folders import Folder
from locans.datasets.msrvtt import read_captions
from locans.evaluation.intervals import estimate
from locans.media.video import VideoFile, sample_times

CLIPS = 5  # in each video
SIZE = (320, 240)  # pixels


def join(clips: list[Path], path: Path) -> list[Span]:
    """Write the clips end to end at a frame a second. Returns where each one is."""
    spans, start = [], 0
    with av.open(str(path), "w") as out:
        stream = out.add_stream("libx264", rate=1, options={"crf": "18", "preset": "ultrafast"})
        stream.width, stream.height = SIZE
        for clip in map(VideoFile.open, clips):
            seconds = max(1, round(clip.duration))
            for picture in clip.frames(sample_times(clip.whole, seconds), SIZE):
                out.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            spans.append(Span(start, start + seconds))
            start += seconds
        out.mux(stream.encode())
    return spans


def main(msrvtt: Path, checkpoint: str = "locans-msrvtt", videos: int = 32) -> None:
    captions, files = read_captions(msrvtt, "test"), Folder(msrvtt).videos()
    pipeline, hits = Pipeline.load(checkpoint=checkpoint), []
    with tempfile.TemporaryDirectory() as folder:
        for number in range(min(videos, len(captions) // CLIPS)):
            group, path = captions[number * CLIPS :][:CLIPS], Path(folder, f"{number}.mp4")
            spans = join([files[caption.video_id] for caption in group], path)
            video = pipeline.open(path)
            for caption, span in zip(group, spans, strict=True):
                hits.append(span.holds(pipeline.ask(video, caption.question).span.middle))
    print(f"Midpoint in the right clip, of {len(hits)} captions: {estimate(hits)} per cent")


if __name__ == "__main__":
    typer.run(main)
