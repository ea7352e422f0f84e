"""Videos with chosen sound and subtitle tracks. The speech is the shipped washing machine's narration."""

from dataclasses import dataclass
from functools import cache

import av
import numpy as np

from locans.media.speech import sound
from locans.media.speech.sound import RATE
from locans.media.video import VideoFile
from locans.resources import shipped
from locans.spans import Span

POWER = Span(3.8, 6.8)  # one sentence about the power button, which is spoken from 0.25 to 2.8 s of this


@dataclass
class Track:
    content: object  # samples as (n,) or (2, n), or the path of a subtitle file
    language: str = ""
    disposition: int = 0
    title: str = ""


@cache
def narration(span=POWER):
    video = VideoFile.open(shipped("assets") / "guide" / "washer.mp4")
    return sound.read(video, sound.tracks(video)[0], span).mean(0)


def spoken_at(seconds, *starts, span=POWER):
    samples = np.zeros(seconds * RATE, np.float32)
    for start in starts:
        samples[round(start * RATE) :][: len(narration(span))] += narration(span)
    return samples


def background(kind, seconds):
    time, random = np.arange(seconds * RATE) / RATE, np.random.default_rng(0)
    notes = 220 * 2 ** (random.choice([0, 2, 4, 7, 9, 12], 4 * seconds) / 12)[(4 * time).astype(int)]
    tune = sum(np.sin(2 * np.pi * n * notes * time) / n for n in range(1, 5)) * np.exp(-12 * (time % 0.25))
    return {
        "silence": 0 * time,
        "hiss": random.normal(0, 0.01, len(time)),
        "hum": 0.2 * np.sin(2 * np.pi * 220 * time),
        "beeps": 0.3 * np.sin(2 * np.pi * 1000 * time) * (time % 2 < 0.5),
        "music": 0.05 * tune,
    }[kind].astype(np.float32)


def write_tracks(path, *tracks, seconds=None, start=0, codec="flac"):
    """A grey video whose clock begins at `start` seconds."""
    tracks = [track if isinstance(track, Track) else Track(track) for track in tracks]
    sounds = [track for track in tracks if isinstance(track.content, np.ndarray)]
    with av.open(path, "w") as out:
        picture = out.add_stream("libx264", rate=1, options={"g": "10"})
        picture.width = picture.height = 32
        streams = [
            _tagged(out.add_stream(codec, rate=RATE, layout=["mono", "stereo"][t.content.ndim - 1]), t)
            for t in sounds
        ]
        cues = [cue for t in tracks if not isinstance(t.content, np.ndarray) for cue in _cues(out, t)]
        for second in range(seconds or sounds[0].content.shape[-1] // RATE):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 99, np.uint8), "rgb24")
            frame.pts = start + second
            out.mux(picture.encode(frame))
            for track, stream in zip(sounds, streams, strict=True):
                block = np.atleast_2d(track.content)[:, second * RATE :][:, :RATE].astype(np.float32)
                heard = av.AudioFrame.from_ndarray(block, "fltp", stream.layout.name)
                heard.pts, heard.sample_rate = frame.pts * RATE, RATE
                out.mux(stream.encode(heard))
        out.mux([packet for stream in (picture, *streams) for packet in stream.encode()] + cues)
    return VideoFile.open(path)


def _tagged(stream, track):
    stream.metadata.update({"language": track.language or "und", "title": track.title})
    stream.disposition = track.disposition
    return stream


def _cues(out, track):
    with av.open(track.content) as source:
        stream = _tagged(out.add_stream_from_template(source.streams[0]), track)
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets:
            packet.stream = stream
    return packets
