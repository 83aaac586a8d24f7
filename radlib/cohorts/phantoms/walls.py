"""The bones and muscles of the pelvic wall: an atlas drawn from contours, and read by position."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy.interpolate import CubicSpline, make_interp_spline

from radlib.cohorts.phantoms.tissues import Tissue

LEVELS = (-20, 2, 24)  # mm above the gland's centre: below the apex, mid-gland, above the base

# The atlas is an array of tissues. These give its first voxel and its spacing in mm, and its size.
CORNER = (0, -110, -30)
STEP = (0.5, 0.5, 1.5)
SIZE = (370, 450, 45)

# The patient's left half. Later shapes cover earlier ones. A shape has one contour for each level,
# or one for all levels. A contour's "x,y" points are mm to the left of and behind the gland.
CONTOURS = {
    "body": (Tissue.FAT, ["-60,-92 40,-96 130,-78 172,0 140,88 50,108 -60,100 -100,0"]),
    "gluteus maximus": (
        Tissue.MUSCLE,
        [
            "28,70 46,56 74,47 120,10 148,30 120,76 60,90",
            "17,68 40,54 70,43 120,10 148,30 120,76 56,90",
            "7,65 34,51 66,41 120,10 148,30 120,76 50,90",
        ],
    ),
    "lateral hip muscles": (Tissue.MUSCLE, ["84,-30 104,-60 140,-40 148,0 110,24 82,14"]),
    "adductors, then iliopsoas": (
        Tissue.MUSCLE,
        [
            "13,-58 36,-60 68,-46 92,-12 80,14 56,4 43,-18 28,-40",
            "24,-58 42,-61 62,-52 80,-38 74,-28 60,-34 48,-44 34,-52",
            "68,-58 76,-68 92,-64 100,-48 90,-36 76,-40 70,-46 66,-52",
        ],
    ),
    "rectus abdominis": (
        Tissue.MUSCLE,
        [
            "1,-56 3,-57 5,-56 3,-55 1,-55",
            "1,-61 9,-63 19,-61 10,-58 2,-57",
            "1,-66 15,-69 33,-63 17,-59 2,-59",
        ],
    ),
    "obturator internus": (
        Tissue.MUSCLE,
        [
            "19,-32 30,-27 41,-8 50,14 54,40 43,37 31,18 24,-6",
            "32,-33 40,-29 48,-10 53,12 58,42 46,38 35,20 30,-6",
            "45,-26 50,-24 53,-10 56,10 61,43 51,37 43,18 41,-6",
        ],
    ),
    "pubis": (
        Tissue.MARROW,
        [
            "2,-52 11,-54 21,-48 28,-39 22,-34 12,-38 2,-39",
            "3,-54 20,-55 42,-47 62,-34 50,-24 33,-38 6,-46",
            "46,-40 52,-47 62,-47 73,-37 62,-20 51,-22 48,-32",
        ],
    ),
    "ischium and acetabulum": (
        Tissue.MARROW,
        [
            "49,14 54,7 64,14 73,30 69,46 58,45 52,30",
            "49,-10 55,-28 68,-4 80,22 74,40 60,41 53,18",
            "51,-20 60,-36 80,-10 88,22 76,40 61,38 55,10",
        ],
    ),
    "femoral head": (
        Tissue.MARROW,
        [
            "88,-2 100,-14 112,-2 100,10",
            "62,-6 83,-27 104,-6 83,15",
            "61,-6 82,-27 103,-6 82,15",
        ],
    ),
    "femoral vein": (Tissue.VESSEL, ["52,-63 57,-68 62,-63 57,-58"]),
}


def walls(points: np.ndarray) -> np.ndarray:
    """Look up the tissues of a pelvis that has its bones and muscles, but no organs.

    Parameters
    ----------
    points : numpy.ndarray
        Positions in mm from the prostate's centre, with (left, back, up) along the first axis.

    Returns
    -------
    numpy.ndarray
        The `Tissue` at each point.
    """
    x, y, z = points
    column = _atlas_index(np.abs(x), axis=0)  # the right half mirrors the left
    row = _atlas_index(y, axis=1)
    level = _atlas_index(z, axis=2)
    return _atlas().take((level * SIZE[1] + row) * SIZE[0] + column)


def _atlas_index(millimetres: np.ndarray, axis: int) -> np.ndarray:
    """Turn positions along one axis into indices of the atlas, whose edge continues outwards."""
    index = ((millimetres - CORNER[axis]) / STEP[axis]).astype(np.int32)
    return index.clip(0, SIZE[axis] - 1)


@cache
def _atlas() -> np.ndarray:
    """Draw every shape on every slice, with a rim of cortex about each bone."""
    heights = np.clip(CORNER[2] + STEP[2] * np.arange(SIZE[2]), LEVELS[0], LEVELS[-1])
    slices = [Image.new("L", SIZE[:2], Tissue.AIR) for _ in heights]
    for tissue, contours in CONTOURS.values():
        for picture, contour in zip(slices, _smooth(contours, heights), strict=True):
            pixels = ((contour - CORNER[:2]) / STEP[:2]).ravel().tolist()
            pen = ImageDraw.Draw(picture)
            pen.polygon(pixels, fill=tissue)
            if tissue == Tissue.MARROW:
                pen.line(pixels, fill=Tissue.CORTEX, width=3)
    return np.stack([np.asarray(picture) for picture in slices])


def _smooth(contours: list[str], heights: np.ndarray) -> np.ndarray:
    """Interpolate a closed curve through a shape's points, at each height."""
    parsed = []
    for contour in contours:
        parsed.append([point.split(",") for point in contour.split()])
    points = np.array(parsed, float)
    points = np.broadcast_to(points, (len(LEVELS), *points.shape[1:]))
    closed = np.concatenate([points, points[:, :1]], axis=1)
    spline = CubicSpline(np.linspace(0, 1, closed.shape[1]), closed, axis=1, bc_type="periodic")
    curves = spline(np.linspace(0, 1, 80))
    return make_interp_spline(LEVELS, curves, k=1)(heights)
