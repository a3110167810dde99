"""ScreeNOT (Donoho, Gavish and Romanov 2023): the threshold of least squared error under correlated noise."""

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.record import Rank, RankReason
from ajive_cli.ranks.signal import gavish_donoho
from ajive_cli.ranks.signal.scree import ALL_SIGNAL, Scree

_FIRST_BOUND = 50
#: A rank above the bound in use is believed only if the spectrum drops by this factor after it.
_CLEAR_GAP = 1.5
_SHEER, _LEVEL = 8, 4


def choose(scree: Scree) -> Rank:
    values = scree.values / scree.values[0]
    if len(values) <= ALL_SIGNAL:
        # Too few values leave nothing to extrapolate the edge of the noise from.
        rank = Rank(gavish_donoho.choose(scree), RankReason.FEW_SAMPLES)
    else:
        rank = Rank(_under_growing_bounds(values, scree.aspect), RankReason.RULE)
    cliff = _cliff(values)
    return Rank(cliff, RankReason.SHEER_DROP) if cliff > rank.value else rank


def _cliff(values: Array) -> int:
    """A rank above half the values, which no bound reaches: a sheer drop, to values that are as level as noise's."""
    ranks = np.arange((len(values) - 1) // 2, len(values) - 2)
    # Noise's smallest values fall towards 0 in a square matrix, where a drop among them means nothing.
    level = values[ranks] <= _LEVEL * values[-1]
    sheer = (values[ranks - 1] >= _SHEER * values[ranks]) & level
    return int(ranks[sheer][0]) if sheer.any() else 0


def _under_growing_bounds(values: Array, aspect: float) -> int:
    """ScreeNOT needs a bound on the rank, and finds too little if the truth exceeds it; so try larger ones too."""
    bound = trial = min(_FIRST_BOUND, (len(values) - 1) // 4)
    rank = rank_within(values, aspect, bound)
    while trial < (last := (len(values) - 2) // 2):
        trial = min(2 * trial, last)
        if not (values[bound:-1] >= _CLEAR_GAP * values[bound + 1 :])[:trial].any():
            continue
        larger = rank_within(values, aspect, trial)
        if larger > bound and values[larger - 1] >= _CLEAR_GAP * values[larger]:
            rank, bound = larger, trial
    return rank


def rank_within(values: Array, aspect: float, bound: int) -> int:
    """Count the values above T, where T·D′(T)/D(T) = −4 for the noise's D-transform.

    That function increases with T, so it is enough to evaluate it at the values themselves.
    """
    noise = _imputed_noise(values, bound)
    above = values[values > noise[0], None]
    inverse = 1 / (1 - (noise / above) ** 2)
    # φ and −φ′, scaled by T and T², on the short side and on the long one.
    phi, slope = inverse.mean(axis=1), (2 * inverse**2 - inverse).mean(axis=1)
    long_phi, long_slope = aspect * phi + 1 - aspect, aspect * slope + 1 - aspect
    return int((slope / phi + long_slope / long_phi < 4).sum())


def _imputed_noise(values: Array, bound: int) -> Array:
    """The spectrum with its first `bound` values replaced by the square-root edge that the next ones suggest."""
    steps = (1 - (np.arange(bound) / bound) ** (2 / 3)) / (2 ** (2 / 3) - 1)
    return np.concatenate([values[bound] + steps * (values[bound] - values[2 * bound]), values[bound:]])
