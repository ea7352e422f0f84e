"""Control panels with known keys, drawn in the ways that panels are made."""

import cv2
import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from locans.media.buttons import Box

SIZE = (900, 600)


def draw_panel(names, style, columns=4):
    """The picture, and each name's box. Styles: `below` and `above` a round key, `on` a key, `right` of it,
    `flat` print with no outline, and `icon`, a symbol over its label."""
    dark = style in ("flat", "icon")
    paper, ink = ((28, 30, 34), (235, 235, 235)) if dark else ((222, 222, 216), (30, 30, 30))
    image = Image.new("RGB", SIZE, paper)
    pen = ImageDraw.Draw(image)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 21)
    pen.text((30, 24), "NORTHFIELD", ink, font)
    boxes = {}
    for n, name in enumerate(names):
        x, y = (n % columns + 0.5) * SIZE[0] / columns, 130 + n // columns * 125
        box = Box(x - 75, y - 30, 150, 60) if style in ("on", "flat") else Box(x - 30, y - 30, 60, 60)
        box = box._replace(x=box.x - 55) if style == "right" else box
        corners = (box.x, box.y, box.right, box.bottom)
        if style == "on":
            pen.rounded_rectangle(corners, 10, (240, 240, 238), (110, 110, 110), 2)
        elif style == "icon":
            pen.text((x, y), "☀❄♨☾★⚙♪✿"[n % 8], ink, font.font_variant(size=52), anchor="mm")
        elif style != "flat":
            pen.ellipse(corners, (180, 184, 190), (90, 90, 90), 2)
        if name in SYMBOLS:
            pen.text(box.centre, SYMBOLS[name], ink, font.font_variant(size=34), anchor="mm")
        elif style == "right":
            pen.text((box.right + 12, y), name.upper(), ink, font, anchor="lm")
        else:
            pen.text(
                (x, y + {"below": 48, "icon": 48, "above": -48}.get(style, 0)),
                name.upper(),
                ink,
                font,
                anchor="mm",
            )
        boxes[name] = box
    grain = np.random.default_rng(0).normal(0, 2, (*SIZE[::-1], 1))
    return (np.asarray(image) + grain).clip(0, 255).astype(np.uint8), boxes


SYMBOLS = {"plus": "+", "minus": "−", "up": "▲", "down": "▼"}


def from_the_side(pixels, boxes):
    """Another view, and where each box's centre is in it."""
    height, width = pixels.shape[:2]
    corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    matrix = cv2.getPerspectiveTransform(
        corners, corners * 0.86 + np.float32([(70, 10), (40, 70), (60, 20), (30, 60)])
    )
    view = cv2.warpPerspective(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    centres = cv2.perspectiveTransform(np.array([[box.centre for box in boxes.values()]], float), matrix)[0]
    return (view * 0.85).astype(np.uint8), dict(zip(boxes, centres.tolist(), strict=True))
