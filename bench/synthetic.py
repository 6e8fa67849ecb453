"""Synthetic vectors that are as hard to search as real ones.

Each row is a real embedding moved by Gaussian noise with the real set's covariance. The mixture
keeps the real set's spectrum and its overlapping topics; separate clusters would flatter any index.
"""

import numpy as np

from bench.cache import Array

# The share of a row's variance that is noise.
NOISE = 0.1
CHUNK = 20_000


def imitate(real: Array, anchors: Array, dimensions: int) -> Array:
    """Return a unit vector for each of `real[anchors]`, in a multiple of its dimensions.

    With more dimensions, the real rows take a random subspace, and the noise fills the whole space
    with each real eigenvalue shared among several axes.
    """
    random = np.random.default_rng(dimensions)
    sample = real[:100_000]
    mean = sample.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(sample, rowvar=False))
    stretch = dimensions // real.shape[1]
    deviations = np.sqrt(NOISE * np.repeat(variances.clip(0), stretch) / stretch).astype("f4")
    axes = axes.astype("f4")
    rotation = np.linalg.qr(random.standard_normal((dimensions, dimensions)))[0].astype("f4")

    rows = np.empty((len(anchors), dimensions), dtype="f4")
    for start in range(0, len(anchors), CHUNK):
        signal = mean + (1 - NOISE) ** 0.5 * (real[anchors[start : start + CHUNK]] - mean)
        chunk = random.standard_normal((len(signal), dimensions), dtype="f4") * deviations
        chunk[:, ::stretch] += signal @ axes
        chunk /= np.linalg.norm(chunk, axis=1, keepdims=True)
        rows[start : start + CHUNK] = chunk @ rotation
    return rows
