"""Statistical properties of the defaults on model data. The tests run them small, and the benchmarks large."""

from itertools import product

import numpy as np
from models import distance, frame, frames, model, noise, view_of

import ajive_cli

LAYOUTS = [((300, 60), (2, 4)), ((500, 120, 40), (3, 1, 2))]


def joint_rank_grid(repeats, rule="auto"):
    """Share of data sets with the right joint rank: of all, of those with r > 0, of those with orthogonal parts."""
    rows = []
    grid = product((0, 1, 3), LAYOUTS, (1, 0.5, 0.1), (1.5, 4), ("normal", "heavy", "unequal"), range(repeats))
    for seed, (r, (widths, own), mixing, strength, kind, _) in enumerate(grid):
        views, _ = model(seed, 120, widths, r, own, mixing, strength, kind)
        rows.append((ajive_cli.fit(views, joint_rule=rule).joint_rank == r, r > 0, mixing == 1))
    right, positive, orthogonal = np.array(rows).T
    return right.mean(), right[positive].mean(), right[orthogonal].mean()


def paper_model(seed, n, d, sigmas, theta=0.5, gamma=0.5, hard=False):
    """Section 6 of Yang and Ma with r = r_k = 2, and a noise level for each view."""
    rng = np.random.default_rng(seed)
    shared, fixed = frame(rng, n, 4, np.ones((n, 1))), frame(rng, d, 4)
    joint, common, views = shared[:, :2], shared[:, 2:], []
    for sigma in sigmas:
        own = np.sqrt(1 - theta) * common + np.sqrt(theta) * frame(rng, n, 2, np.column_stack([shared, np.ones(n)]))
        v, w = (fixed[:, :2], 0.6 * fixed[:, :2] + 0.8 * fixed[:, 2:]) if hard else (frame(rng, d, 2), frame(rng, d, 2))
        views.append(joint @ v.T + gamma * own @ w.T + sigma * rng.standard_normal((n, d)))
    return views, joint


def method_errors(methods, trials, **setting):
    """Trials × methods × (true error, estimated error), at the true ranks."""
    errors = []
    for seed in range(trials):
        views, joint = paper_model(seed, **setting)
        fits = [ajive_cli.fit(views, r=2, signal_ranks=4, method=method) for method in methods]
        errors.append([(distance(fit.joint_scores, joint), fit.diagnostics["error"]["estimate"]) for fit in fits])
    return np.array(errors, dtype=float)


def refined_ratio(trials, **setting):
    ajive, refined = method_errors(("ajive", "refined"), trials, **setting)[..., 0].mean(axis=0)
    return refined / ajive


def settings(shapes, counts, thetas, strengths):
    """`strengths` are the weakest signal over the noise's edge."""
    for (n, d), count, theta, strength, hard in product(shapes, counts, thetas, strengths, (False, True)):
        weakest = 0.38 if hard else 0.5
        sigma = weakest / strength / (np.sqrt(n) + np.sqrt(d))
        yield {"n": n, "d": d, "sigmas": [sigma] * count, "theta": theta, "hard": hard}


def damaged(kind, views, rng):
    """The views as a real cohort might have them, and the options that then apply."""
    tables = frames(views)
    if kind == "missing cells":
        return {name: table.mask(rng.random(table.shape) < 0.3) for name, table in tables.items()}, {}
    if kind == "missing samples":
        absent = np.array_split(rng.permutation(len(views[0])), 5)
        return {name: t.drop(t.index[rows]) for (name, t), rows in zip(tables.items(), absent, strict=False)}, {
            "samples": "all"
        }
    share = {"outliers": 0.02, "clean": 0}[kind]
    spikes = [(rng.random(view.shape) < share) * rng.choice([-50, 50], view.shape) for view in views]
    return {name: table + spike for (name, table), spike in zip(tables.items(), spikes, strict=True)}, {"robust": True}


def damage_ratio(kind, trials):
    """Mean error on the damaged views over mean error on the clean ones, with all ranks chosen."""
    errors = []
    for seed in range(trials):
        views, joint = model(seed, 200, (400, 250, 150), 2, (2, 3, 1), strength=3)
        tables, options = damaged(kind, views, np.random.default_rng(seed))
        fit = ajive_cli.fit(tables, **options)
        rows = [int(sample[1:]) for sample in fit.samples]
        errors.append((distance(fit.joint_scores, joint[rows]), distance(ajive_cli.fit(views).joint_scores, joint)))
    return np.divide(*np.mean(errors, axis=0))


def subset_model(seed, ranks, count=4, n=150, strength=3):
    """`ranks` gives the rank shared by each subset of the views a, b, c, ..."""
    rng = np.random.default_rng(seed)
    owners = [subset for subset, rank in ranks.items() for _ in range(rank)]
    scores = frame(rng, n, len(owners), np.ones((n, 1)))
    own = [scores[:, [name in subset for subset in owners]] for name in "abcdefghijklmnop"[:count]]
    return frames([view_of(rng, part, 120 + 60 * (place % 4), strength) for place, part in enumerate(own)])


def subset_ranks(result):
    return {"".join(part["views"]): part["rank"] for part in result.diagnostics["partial"]}


def partial_recovery(trials, partial):
    ranks = {"abcd": 1, **partial, "a": 2, "b": 1, "c": 1, "d": 2}
    fits = [ajive_cli.fit(subset_model(seed, ranks), partial=True) for seed in range(trials)]
    return np.mean([fit.joint_rank == 1 and subset_ranks(fit) == partial for fit in fits])


def feature_level(trials, d, null_sd=1.0, missing=0.0):
    """Share of p values below 0.05 for pure-noise features (the second half of a view), and power for the others."""
    null, planted = [], []
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        views, _ = model(seed, 100, (d // 2, 100), 2, (1, 2), strength=3 * null_sd)
        views[0] = np.hstack([views[0], null_sd * noise(rng, 100, d - d // 2)])
        views[0][rng.random(views[0].shape) < missing] = np.nan
        tables = frames(views)
        found = ajive_cli.features(ajive_cli.fit(tables, r=2, individual_ranks=(1, 2)), tables).query("view == 'a'")
        is_null = found.feature.str[1:].astype(int) >= d // 2
        null += list(found.p[is_null] < 0.05)
        planted += list(found[~is_null].groupby("feature").q.min() < 0.05)
    return np.mean(null), np.mean(planted)


def bootstrap_coverage(trials, n, widths, strength):
    """Coverage of the joint loadings and of each view's variance shares, for samples drawn from a population."""
    loadings, shares = [], []
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        joint = rng.standard_normal((n, 1))
        truth = [frame(rng, d, 3) * strength * (1 + np.sqrt(d / n)) * [1.5, 2, 1] for d in widths]
        views = [np.hstack([joint, rng.standard_normal((n, 2))]) @ w.T + noise(rng, n, len(w)) for w in truth]
        fit = ajive_cli.fit(views, r=1, individual_ranks=2, bootstrap=100, seed=seed)
        centred = joint[:, 0] - joint.mean()
        length = np.linalg.norm(centred) * np.sign(centred @ fit.joint_scores[:, 0])
        for view, w in zip(fit.views.values(), truth, strict=True):
            loadings += list(np.abs(view.joint_loadings[:, 0] - length * w[:, 0]) < 1.96 * view.loading_errors[:, 0])
            share = (w**2).sum(axis=0) / ((w**2).sum() + len(w))
            shares += list(np.abs(view.variance[:3] - share) < 1.96 * view.variance_errors[:3])
    return np.mean(loadings), np.mean(shares)
