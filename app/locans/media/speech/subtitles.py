"""The subtitles that can stand in for a video's speech: a file beside it, or one of its own tracks."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from locans import limits
from locans.errors import InputError
from locans.media import cues
from locans.media.container import open_container
from locans.media.script import Line, read_script
from locans.media.speech import sound
from locans.media.speech.voice import has_speech
from locans.media.video import VideoFile
from locans.spans import Span
from locans.text.language import is_english

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv", ".ttml", ".dfxp")
FOLDERS = ("subs", "subtitles")  # beside the video, where players also look
STORED_AS_TEXT = ("subrip", "srt", "webvtt", "text")  # FFmpeg's decoders would drop `<Start>` from these
PARTIAL = re.compile(r"\b(?:forced|foreign|signs|commentary)\b", re.IGNORECASE)  # in a title or file name
KINDS = ("sdh", "cc", "hi", "default", "forced", "foreign", "signs", "auto", "orig")  # in a file's name


@dataclass(frozen=True)
class Subtitles:
    lines: list[Line]
    language: str | None  # as tagged
    partial: bool  # only signs, foreign dialogue or a commentary

    def stand_in_for(self, spoken: str) -> bool:
        """Tags are often missing or left at a default, so the words must agree with them."""
        if self.partial or self.language not in (None, spoken):
            return False
        return is_english(" ".join(line.text for line in self.lines[:200])) == (spoken == "en")


def subtitles_of(video: VideoFile, look_beside: bool = True) -> list[Line]:
    """Subtitles of all the speech, in its own language, or [] if the speech should be listened to.

    Speech whose track names no language is taken to be English. Where nobody speaks, any subtitles will do.
    """
    spoken = sound.language(video) or "en"
    others = []
    for subtitles in _candidates(video, look_beside):
        if subtitles.stand_in_for(spoken):
            return subtitles.lines
        others.append(subtitles)
    if not others or has_speech(video):
        return []
    return min(others, key=lambda one: (one.partial, one.language != "en")).lines


def read_subtitles(path: str | Path) -> list[Line]:
    """The lines of a subtitle file that the user names. Each has a span."""
    lines = read_script(path)
    if not all(line.span for line in lines):
        raise InputError(f"{Path(path).name} has no times: give subtitles as SRT, WebVTT, ASS or SBV.")
    return lines


def to_srt(lines: Iterable[Line]) -> str:
    timed = [(line.span, " ".join(line.text.split())) for line in lines if line.span]
    return "".join(
        f"{n}\n{_stamp(span.start)} --> {_stamp(span.end)}\n{text}\n\n"
        for n, (span, text) in enumerate(timed, 1)
    )


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"


def _candidates(video: VideoFile, look_beside: bool) -> Iterator[Subtitles]:
    """In the order that a player prefers, each cut to the video's length."""
    for source in (_beside, _tracks) if look_beside else (_tracks,):
        for found in source(video):
            inside = [Line(line.text, line.span.within(video.whole)) for line in found.lines if line.span]
            if lines := [line for line in inside if line.span and line.span.length]:
                yield Subtitles(lines, found.language, found.partial)


def _beside(video: VideoFile) -> Iterator[Subtitles]:
    """For `talk.mp4`: `talk.srt`, `talk.en.vtt`, `Subs/talk.eng.sdh.srt`. Not `talk.2.srt` or `talk2.srt`."""
    named = []
    for path in neighbours(video.path.parent):
        stem = f"{path.stem.lower()}."
        for own in (f"{video.path.name.lower()}.", f"{video.path.stem.lower()}."):
            if stem.startswith(own) and path.suffix.lower() in SUFFIXES:
                named.append((stem.removeprefix(own).split(".")[:-1], path))
                break
    for words, path in sorted(named, key=lambda pair: (len(pair[0]), pair[1])):
        languages = [sound.language_code(word) for word in words if word not in KINDS]
        if all(languages):
            with suppress(InputError, OSError):  # nobody asked for this file, and the speech is still there
                partial = bool(PARTIAL.search(" ".join(words)))
                yield Subtitles(read_subtitles(path), next(iter(languages), None), partial)


def neighbours(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for path in folder.iterdir():
            yield from path.iterdir() if path.name.lower() in FOLDERS and path.is_dir() else [path]


def _tracks(video: VideoFile) -> Iterator[Subtitles]:
    """Every text track, from one pass through the file. What comes before any damage is kept."""
    with open_container(video.path) as container:
        tracks = [
            s for s in container.streams.subtitles if s.codec_context and s.codec_context.codec.text_sub
        ]
        found: dict[int, list[cues.Cue]] = {track.index: [] for track in tracks}
        characters = dict.fromkeys(found, 0)
        with suppress(av.FFmpegError):
            for packet in video.retimed(container.demux(tracks)) if tracks else ():
                if packet.size and packet.pts is not None:
                    start = float(packet.pts * packet.time_base)
                    end = start + float((packet.duration or 0) * packet.time_base)
                    text, index = _text(packet), packet.stream_index
                    characters[index] += len(text)
                    limits.SCRIPT.check(characters[index], f"The text of {video.path.name}")
                    found[index].append((text, Span(start, end)))
        for track in sorted(tracks, key=lambda track: not track.disposition & Disposition.default):
            flagged = track.disposition & (Disposition.forced | Disposition.comment)
            yield Subtitles(
                [Line(*cue) for cue in cues.cleaned(found[track.index])],
                sound.language_code(track.language),
                bool(flagged or PARTIAL.search(track.metadata.get("title", ""))),
            )


def _text(packet: av.Packet) -> str:
    track = packet.stream
    assert isinstance(track, SubtitleStream)
    if track.codec_context.name in STORED_AS_TEXT:
        return bytes(packet).decode(errors="replace")
    with suppress(av.FFmpegError):
        events = [
            part.ass.split(b",", 8)[-1] for part in track.decode(packet) if isinstance(part, AssSubtitle)
        ]
        return cues.from_ass(b"\n".join(events).decode(errors="replace"))
    return ""
