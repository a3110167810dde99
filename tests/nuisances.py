"""What real cohorts have and the model lacks, and how the defaults fare under each."""

from functools import partial
from itertools import product

import numpy as np
from models import distance, frame, view_of

import ajive_cli

#: Samples, and the views' widths.
SHAPES = [(40, (500, 300)), (48, (2000, 120, 40)), (120, (300, 60)), (300, (150, 80)), (300, (900, 400, 60))]


def signal_and_noise(rng, n, widths, r):
    """Each view's signal and noise, and the joint basis. Individual scores are independent, not orthogonal.

    Half the data sets are the paper's model. The others have no gap in their spectra: features differ in noise, and
    ever weaker individual components run down into it.
    """
    joint = frame(rng, n, r, np.ones((n, 1)))
    signals, noises, gradual, strength = [], [], rng.random() < 0.5, rng.choice([2, 3, 5])
    for place, d in enumerate(widths):
        scores = np.hstack([joint, frame(rng, n, 2 + place % 2, np.column_stack([np.ones(n), joint]))])
        signals.append(view_of(rng, scores, d, strength, kind="none"))
        noises.append(rng.standard_normal((n, d)) * (rng.lognormal(-0.09, 0.3, d) if gradual else 1))
        if gradual:
            values = strength * (np.sqrt(n) + np.sqrt(d)) * np.arange(2, 32) ** -0.7
            signals[-1] += rng.standard_normal((n, 30)) * values / np.sqrt(n) @ frame(rng, d, 30).T
    return signals, noises, joint


def with_noise_times(factors, rng, n, widths, r):
    signals, noises, joint = signal_and_noise(rng, n, widths, r)
    scales = factors(rng, n)[:, None]
    return [signal + scales * noise for signal, noise in zip(signals, noises, strict=True)], joint


def with_zeros(rng, n, widths, r):
    """One sample failed, and holds 0 where the others have values around 8."""
    views, joint = with_noise_times(lambda rng, n: np.ones(n), rng, n, widths, r)
    return [(view + rng.normal(8, 2, view.shape[1])) * (np.arange(n) != 5)[:, None] for view in views], joint


def with_cauchy_noise(rng, n, widths, r):
    signals, _, joint = signal_and_noise(rng, n, widths, r)
    return [signal + rng.standard_cauchy(signal.shape) for signal in signals], joint


def in_triplicate(rng, n, widths, r):
    signals, noises, joint = signal_and_noise(rng, n // 3, widths, r)
    order, spread = rng.permutation(np.repeat(np.arange(n // 3), 3)), rng.choice([0.1, 0.3, 0.6])
    views = [(signal + noise)[order] for signal, noise in zip(signals, noises, strict=True)]
    return [view + spread * rng.standard_normal(view.shape) for view in views], joint[order]


def without_means(count_groups, rng, n, widths, r):
    """Rounded, as a file would be."""
    views, joint = with_noise_times(lambda rng, n: np.ones(n), rng, n, widths, r)
    members = np.eye(count := count_groups(rng, n))[rng.permutation(np.arange(n) % count)]
    return [(view - members @ np.linalg.lstsq(members, view)[0]).round(4) for view in views], joint


NUISANCES = {
    "sample noise lognormal (0.3)": partial(with_noise_times, lambda rng, n: rng.lognormal(0, 0.3, n)),
    "sample noise lognormal (0.6)": partial(with_noise_times, lambda rng, n: rng.lognormal(0, 0.6, n)),
    "three samples at three times the noise": partial(with_noise_times, lambda _, n: np.where(np.arange(n) < 3, 3, 1)),
    "a sample of zeros": with_zeros,
    "Cauchy noise": with_cauchy_noise,
    "triplicates": in_triplicate,
    "the means of pairs removed": partial(without_means, lambda rng, n: n // 2),
    "the means of 4 to 16 groups removed": partial(without_means, lambda rng, n: rng.integers(4, 17)),
}


def joint_ranks(nuisance, r, repeats, shapes=SHAPES):
    """Shapes × repeats."""
    runs = product(enumerate(shapes), range(repeats))
    data = (NUISANCES[nuisance](np.random.default_rng([place, seed]), *shape, r)[0] for (place, shape), seed in runs)
    return np.reshape([ajive_cli.fit(views).joint_rank for views in data], (len(shapes), repeats))


def weighted_error_ratio(repeats, shapes=SHAPES):
    """The default's mean error under lognormal (0.6) sample noise, over that of plain AJIVE with the true ranks."""
    errors = []
    for (place, (n, widths)), seed in product(enumerate(shapes), range(repeats)):
        views, joint = NUISANCES["sample noise lognormal (0.6)"](np.random.default_rng([place, seed]), n, widths, 2)
        own = [2 + view % 2 for view in range(len(widths))]
        fits = ajive_cli.fit(views), ajive_cli.fit(views, weights="none", r=2, individual_ranks=own)
        errors.append([distance(fit.joint_scores, joint) for fit in fits])
    return np.divide(*np.mean(errors, axis=0))
