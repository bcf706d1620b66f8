"""Generated images and recordings."""

import numpy as np
import pandas as pd
import scipy.ndimage


def pictures(rows, height=8, width=8, seed=0):
    """A lying or standing bar, anywhere in a blank frame."""
    random = np.random.default_rng(seed)
    standing = random.random(rows) < 0.5
    images = 0.3 * random.random((rows, height, width))
    for image, upright in zip(images, standing, strict=True):
        view = image.T if upright else image
        row, column = random.integers(1, view.shape[0] - 1), random.integers(1, view.shape[1] - 4)
        view[row, column : column + 4] = 2
    images = scipy.ndimage.gaussian_filter(images, (0, 0.6, 0.6))
    images[:, [0, -1]] = images[:, :, [0, -1]] = 0
    table = pd.DataFrame((200 * images).round().reshape(rows, -1)).add_prefix("pixel")
    return table.assign(bar=np.where(standing, "standing", "lying"))


def recordings(rows, steps=30, seed=0):
    """Two channels of waves in any phase, at one of three speeds."""
    random = np.random.default_rng(seed)
    speed = random.integers(0, 3, rows)
    angles = (0.15 + 0.3 * speed[:, None, None]) * np.arange(steps) + random.uniform(0, 7, (rows, 2, 1))
    waves = (np.sin(angles) + random.normal(0, 0.15, angles.shape)) * [[1], [50]]
    names = [f"{channel}_t{step}" for channel in ("ax", "wx") for step in range(steps)]
    table = pd.DataFrame(waves.round(3).reshape(rows, -1), columns=names)
    return table.assign(pace=np.array(["stroll", "walk", "run"])[speed])
