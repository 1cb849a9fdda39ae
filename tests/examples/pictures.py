"""Pictures through Pillow, which shares no code with the examples."""

import numpy as np
from PIL import Image


def halves(path):
    """The target and the result in a picture that an example wrote."""
    return np.hsplit(np.asarray(Image.open(path).convert("RGB"), float), 2)


def psnr(target, result):
    return -10 * np.log10(np.mean((target - result) ** 2) / 255**2)
