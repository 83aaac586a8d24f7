"""2D images that have no place in a patient, such as PNG files and mammograms."""

from typing import Any

import numpy as np

NO_POSITION = "radlib_no_position"  # a metadata key that marks a DICOM image with no position


def grey_channel(channels: np.ndarray) -> np.ndarray | None:
    """Recover a grey picture that is stored with colour channels.

    Parameters
    ----------
    channels : ndarray of shape (rows, columns, channels)
        The picture as RGB or RGBA.

    Returns
    -------
    ndarray of shape (rows, columns) or None
        The grey values. None if red, green and blue differ anywhere, or if the opacity varies,
        since either would hold information that one channel lacks.

    Examples
    --------
    >>> grey_channel(np.array([[[7, 7, 7], [9, 9, 9]]])).tolist()
    [[7, 9]]
    >>> grey_channel(np.array([[[255, 0, 0]]])) is None
    True
    """
    if channels.ndim != 3 or channels.shape[2] not in (3, 4):
        return None
    red = channels[..., 0]
    opacity = channels[..., 3:]
    is_grey = (channels[..., :3] == red[..., None]).all()
    return red if is_grey and (opacity == opacity[0, 0]).all() else None


def grey_of_pillow(picture: Any) -> np.ndarray | None:
    """Recover the grey values of a Pillow image of up to 8 bits, as `grey_channel` does.

    Parameters
    ----------
    picture : PIL.Image.Image
        The picture. A palette is looked up.

    Returns
    -------
    ndarray of shape (rows, columns) or None
        The grey values, or None for a colour picture.
    """
    return grey_channel(np.asarray(picture.convert("RGBA")))
