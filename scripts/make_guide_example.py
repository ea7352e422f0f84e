"""Draw, film and narrate the Guide's example, a washing machine that does not exist.

pip install piper-tts
python scripts/make_guide_example.py assets/guide
"""

import json
import random
from pathlib import Path

import numpy as np
import typer
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw, ImageFont

from locans.datasets.appliances.camera import Pose, Touch, film, photograph, save_video
from locans.datasets.appliances.catalogue import KINDS, Function, Role
from locans.datasets.appliances.design import Appliance, Control, Rect, Style
from locans.datasets.appliances.drawing import Front, paint
from locans.spans import Span

VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
VIDEO_SIZE, FPS, PHOTO_SIZE = (960, 540), 15, (1600, 1000)
LEAD_IN, PAUSE = 0.8, 0.7  # seconds of silence before the first sentence, and after each
PROGRAMS = ("Cotton", "Eco", "Quick", "Wool", "Bedding")

# Label, icon and centre of each button.
BUTTONS = (
    ("Power", "power", 110, 190),
    ("Temp", "♨", 650, 268),
    ("Spin", "↻", 800, 268),
    ("Extra Rinse", "☂", 950, 268),
    ("Delay Start", "◷", 1100, 268),
    ("Child Lock", "lock", 950, 96),
    ("Option", "★", 1100, 96),
    ("Start", "▶", 1270, 190),
)
# A sentence, the control that is touched during it, and what the display shows after each touch.
NARRATION = (
    ("Here is how to use this washing machine.", None, ()),
    ("First, press the Power button to switch it on.", "Power", ("0:00",)),
    ("Turn the Program dial to choose a wash, such as cotton, quick, or wool.", "Program", PROGRAMS[1:4]),
    ("To change the water temperature, press the Temp button.", "Temp", ("30°C", "40°C")),
    ("To change the spin speed, press the Spin button.", "Spin", ("800", "1200")),
    ("If you have sensitive skin, press Extra Rinse to rinse once more.", "Extra Rinse", ("Rinse+",)),
    ("To wash later, press Delay Start. Each press adds one hour.", "Delay Start", ("1 h", "2 h", "3 h")),
    ("When everything is set, press the Start button to begin the wash.", "Start", ("1:25",)),
    ("To lock the controls, hold Child Lock for three seconds.", "Child Lock", ("Locked",)),
    ("And to turn on the light inside the drum, press this one.", "Option", ("1:24",)),
)
# A question, the controls that its answer must use in this order, and those that it may add.
QUESTIONS = (
    ("How do I delay the start by two hours?", ["Delay Start", "Start"], ["Power", "Program"]),
    (
        "How do I wash wool at 30 degrees with an extra rinse?",
        ["Power", "Program", "Temp", "Extra Rinse", "Start"],
        [],
    ),
    ("How do I turn on the drum light?", ["Option"], ["Power"]),
    ("How do I stop my children from changing the settings?", ["Child Lock"], ["Power"]),
    ("How do I make it spin faster?", ["Spin"], ["Power", "Program", "Start"]),
    ("How do I connect it to Wi-Fi?", [], []),
)


def washing_machine() -> Appliance:
    roles = {"Power": Role.POWER, "Start": Role.START}
    controls = [
        Control(
            label, Function(roles.get(label, Role.OPTION), (label,), icon, ()), Rect.around(x, y, size, size)
        )
        for label, icon, x, y in BUTTONS
        for size in [92 if label in roles else 74]
    ]
    programs = Function(Role.PROGRAM, ("Program",), "", (), PROGRAMS)
    controls.insert(1, Control("Program", programs, Rect.around(375, 200, 180, 180), knob=True))
    style = Style((238, 239, 241), (36, 41, 52), (110, 220, 255), "DejaVuSans.ttf", roundness=1, accents=True)
    return Appliance(KINDS[0], Rect(0, 0, 1380, 390), Rect(606, 52, 244, 104), tuple(controls), style)


def narrate() -> tuple[np.ndarray, int, list[Span]]:
    """The sound, its sample rate, and when each sentence is spoken."""
    from piper import PiperVoice, SynthesisConfig

    repo, model = VOICE
    voice = PiperVoice.load(hf_hub_download(repo, model), hf_hub_download(repo, f"{model}.json"))
    rate, steady = (
        voice.config.sample_rate,
        SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=1.05),
    )
    sound, spans = np.zeros(round(LEAD_IN * rate)), []
    for sentence, _, _ in NARRATION:
        speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence, steady)])
        spans.append(Span(len(sound) / rate, (len(sound) + len(speech)) / rate))
        sound = np.concatenate([sound, 0.8 * speech, np.zeros(round(PAUSE * rate))])
    return np.concatenate([sound, np.zeros(rate)]), rate, spans


def marked(picture: np.ndarray) -> np.ndarray:
    """The picture with a note in its corner, so that a copy of it still says what it is."""
    image = Image.fromarray(picture)
    font = ImageFont.load_default(image.height // 38)
    corner = image.height // 50, image.height * 49 // 50
    ImageDraw.Draw(image).text(
        corner, "Generated example", "white", font, "ls", stroke_width=1, stroke_fill="#444"
    )
    return np.asarray(image)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    appliance = washing_machine()
    by_label = {control.label: control for control in appliance.controls}
    sound, rate, spans = narrate()
    touches = []
    for (_, label, readouts), span in zip(NARRATION, spans, strict=True):
        if label:
            parts = Span(span.start + 0.4 * span.length, span.end + 0.2).split(len(readouts))
            for part, readout in zip(parts, readouts, strict=True):
                touches.append(Touch(by_label[label], Span(part.start, part.end - 0.25), readout))

    front = paint(appliance, scale=3)
    small = Front(appliance, front.image.reduce(3), 1)
    frames = film(small, touches, len(sound) / rate, VIDEO_SIZE, FPS, random.Random(4))
    options = {"crf": "31", "preset": "slow", "g": str(5 * FPS)}
    save_video(folder / "washer.mp4", map(marked, frames), VIDEO_SIZE, FPS, options, (sound, rate))

    pose = Pose(660, 290, 1640, yaw=-22, pitch=13, roll=-2)
    picture, boxes = photograph(Front(appliance, front.image.reduce(2), 1.5), pose, PHOTO_SIZE, "0:00")
    grain = np.random.default_rng(0).normal(0, 2, (*picture.shape[:2], 1))
    Image.fromarray(marked((picture + grain).clip(0, 255).astype(np.uint8))).save(
        folder / "washer.jpg", quality=84
    )

    example = {
        "title": "Washing machine (generated)",
        "video": "washer.mp4",
        "photo": "washer.jpg",
        "questions": [{"question": question, "must": must, "may": may} for question, must, may in QUESTIONS],
        "buttons": [
            {"name": control.label, "box": [round(number) for number in box]}
            for control, box in zip(appliance.controls, boxes, strict=True)
        ],
        "narration": [
            {
                "text": text,
                "span": [round(time, 2) for time in span],
                "button": label,
                "touches": [[round(time, 2) for time in t.span] for t in touches if t.control.label == label],
            }
            for (text, label, _), span in zip(NARRATION, spans, strict=True)
        ],
    }
    lines = [
        f"{json.dumps(key)}: " + (rows(value) if isinstance(value, list) else json.dumps(value))
        for key, value in example.items()
    ]
    (folder / "example.json").write_text("{\n  " + ",\n  ".join(lines) + "\n}\n")


def rows(items: list) -> str:
    return "[\n    " + ",\n    ".join(map(json.dumps, items)) + "\n  ]"


if __name__ == "__main__":
    typer.run(main)
