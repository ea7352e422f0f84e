"""A right hand that points, drawn over a frame."""

from functools import lru_cache

import cv2
import numpy as np

from locans.datasets.appliances.design import Colour

SKINS: tuple[Colour, ...] = ((226, 176, 146), (198, 140, 104), (148, 98, 70), (240, 196, 170))
CANVAS = (460, 1400)  # width and height, in design units
TIP = (120, 42)  # the pad of the index finger
# Each part is a tapered capsule: (x, y, radius) at either end. Later parts lie on top.
PARTS = (
    ((150, 470, 50), (70, 330, 31)),  # thumb
    ((310, 290, 29), (305, 400, 38)),  # little finger
    ((252, 252, 33), (255, 390, 42)),
    ((188, 226, 35), (195, 380, 44)),
    ((120, 46, 27), (134, 330, 38)),  # index finger
)
BACK = (
    ((150, 345, 52), (195, 500, 82)),
    ((280, 370, 60), (250, 510, 74)),
    ((225, 520, 92), (262, 1400, 122)),
)


def draw_hand(
    frame: np.ndarray, skin: Colour, tip: np.ndarray, scale: float, tilt: float, lift: float
) -> None:
    """Paint over `frame` a hand with its fingertip at `tip`, `lift` design units from the surface.

    `scale` is pixels to a design unit, and `tilt` the degrees by which the arm swings to the right.
    """
    sprite, shadow = _sprite(skin)
    size = frame.shape[1], frame.shape[0]
    place = cv2.getRotationMatrix2D(TIP, tilt, scale * (1 + lift / 600))
    place[:, 2] += tip - TIP
    fallen = place + np.array([[0, 0, -0.5], [0, 0, 0.8]]) * (8 + lift) * scale
    light = 255 - cv2.warpAffine(shadow, fallen, size)
    hand = cv2.warpAffine(sprite, place, size)  # premultiplied
    seen = cv2.multiply(light, 255 - hand[..., 3], scale=1 / 255)
    behind = cv2.multiply(frame, cv2.cvtColor(seen, cv2.COLOR_GRAY2RGB), scale=1 / 255)
    cv2.add(behind, cv2.cvtColor(hand, cv2.COLOR_RGBA2RGB), frame)


@lru_cache(maxsize=len(SKINS))
def _sprite(skin: Colour) -> tuple[np.ndarray, np.ndarray]:
    """The hand in premultiplied RGBA, and how dark its shadow is."""
    y, x = np.mgrid[: CANVAS[1], : CANVAS[0]].astype(np.float32)
    height = np.zeros_like(x)
    for (x0, y0, r0), (x1, y1, r1) in (*PARTS, *BACK):
        along = (((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2)).clip(0, 1)
        inside = (
            (r0 + along * (r1 - r0)) ** 2
            - (x - x0 - along * (x1 - x0)) ** 2
            - (y - y0 - along * (y1 - y0)) ** 2
        )
        height = np.maximum(height, np.sqrt(inside.clip(0)) * 0.7)
    alpha = cv2.GaussianBlur((height > 0).astype(np.float32), (0, 0), 1.2)
    down, across = np.gradient(cv2.GaussianBlur(height, (0, 0), 6))
    facing = (0.85 - 0.3 * across + 0.42 * down) / np.sqrt(1 + across**2 + down**2)
    colour = np.array(skin, np.float32) * (0.56 + 0.5 * facing[..., None].clip(0)) ** np.array(
        [0.8, 1.0, 1.1]
    )
    details = colour.astype(np.float32)
    nail, crease = (
        [0.55 * c + 0.45 * n for c, n in zip(skin, (255, 222, 216), strict=True)],
        [0.78 * c for c in skin],
    )
    cv2.ellipse(details, (120, 52), (16, 22), -3, 0, 360, nail, -1)
    for row in (104, 168, 177, 186):
        cv2.ellipse(details, (118 + row // 20, row), (15, 4), 0, 10, 170, crease, 1)
    colour = cv2.GaussianBlur(details, (0, 0), 1.1).clip(0, 255)
    sprite = np.dstack([colour * alpha[..., None], alpha * 255]).astype(np.uint8)
    return sprite, (cv2.GaussianBlur(alpha, (0, 0), 11) * 95).astype(np.uint8)
