"""How the commands that follow a fit fare: on labels and sets that mean nothing, and on real cohorts."""

import cohorts
import designs
import numpy as np
import pandas as pd
from models import frames

import ajive_cli


def meaningless_labels(rng, subjects, count):
    """Columns that owe nothing to the data: drawn by subject, or drifting within each at a rate of its own."""
    whose, columns = pd.factorize(subjects)[0], {}
    visit = pd.Series(whose).groupby(whose).cumcount().to_numpy()
    for number in range(count):
        level = rng.standard_normal(whose.max() + 1)[whose]
        columns[f"two{number}"] = rng.choice(["a", "b"], whose.max() + 1)[whose]
        columns[f"three{number}"] = rng.choice(["a", "b", "c"], whose.max() + 1)[whose]
        columns[f"level{number}"] = rng.lognormal(size=whose.max() + 1)[whose]
        columns[f"drift{number}"] = level + 0.3 * visit * rng.standard_normal(whose.max() + 1)[whose]
    return pd.DataFrame(columns, subjects.index)


def subject_level(repeats, subjects=(12, 30, 100), **options):
    """By kind of label, the share of tests with p below 0.05, in cohorts with two to six samples a subject."""
    found = []
    for count in subjects:
        for seed in range(repeats):
            rng = np.random.default_rng([count, seed])
            views, table = designs.repeated(rng, count, (400, 150), 2)
            result = ajive_cli.fit(views, annotations=table, subject="subject")
            found.append(ajive_cli.associate(result, meaningless_labels(rng, table.subject, 15), **options))
    found = pd.concat(found, ignore_index=True)
    return (found.p < 0.05).groupby(found.covariate.str.rstrip("0123456789")).mean()


def gene_modules(rng, n, d=2000, size=25):
    """Two views, and 60 sets of the first whose members are correlated, from 0.05 to 0.3, for reasons of their own.

    The first joint component raises one more set, by one standard deviation of the loadings, and lowers another.
    """
    joint, noise = rng.standard_normal((n, 2)), rng.standard_normal((n, d))
    loadings = rng.standard_normal((2, d))
    members = {name: np.arange(size) + size * place for place, name in enumerate(["up", "down", *range(60)])}
    for columns in members.values():
        share = rng.uniform(0.05, 0.3)
        noise[:, columns] = np.sqrt(1 - share) * noise[:, columns] + np.sqrt(share) * rng.standard_normal((n, 1))
    loadings[0, members["up"]] += 1
    loadings[0, members["down"]] -= 1
    first = joint * [0.5, 0.3] @ loadings + noise * rng.lognormal(0, 0.3, d)
    views = frames([first, joint * [0.8, 0.4] @ rng.standard_normal((2, 150)) + rng.standard_normal((n, 150))])
    return views, {str(name): views["a"].columns[columns] for name, columns in members.items()}, joint[:, 0]


def set_level(repeats, sizes=(30, 100, 400), with_data=True):
    """On the joint components: the share of idle sets with p below 0.05, and of planted ones, rightly signed."""
    idle, planted = [], []
    for n in sizes:
        for seed in range(repeats):
            views, sets, truth = gene_modules(np.random.default_rng([n, seed]), n)
            result = ajive_cli.fit(views)
            found = ajive_cli.enrich(result, sets, views if with_data else None).set_index("set")
            found = found[found.component.str.startswith("joint")]
            idle += list(found.drop(["up", "down"]).p < 0.05)
            follows = result.scores().corrwith(pd.Series(truth, result.samples))
            own = found[found.component == follows.abs().idxmax()].loc[["up", "down"]]
            planted += list((own.p < 0.05) & (own.effect * follows[follows.abs().idxmax()] * [1, -1] > 0))
    return np.mean(idle), np.mean(planted)


def imputed_variance(views, folds):
    """What `impute` explains in held-out samples, and what it said that it would."""
    expected = []

    def by_imputation(training, result):
        def predict(name, values):
            others = {other: view[~training] for other, view in views.items() if other != name}
            try:
                predicted = ajive_cli.impute(result, others, target=name)
            except ajive_cli.DataError:  # A view without signal.
                expected.append(0)
                return 0
            known = views[name][training]
            variances = known[predicted.columns].var()
            expected.append(variances @ pd.Series(predicted.attrs["r2"]) / variances.sum())
            return (predicted - known.mean()).reindex(columns=known.columns).fillna(0).to_numpy()

        return training, predict

    fits = [by_imputation(*fit) for fit in cohorts.refits(views, folds, transform="none")]
    return cohorts.held_out_variance(views, fits), float(np.mean(expected))


def swapped_pairs(result):
    found = ajive_cli.qc(result).query("flag == 'swapped'")
    return set(map(frozenset, zip(found["sample"], found.partner, strict=True)))


def swaps_named(views, repeats, pairs=4):
    """With pairs swapped in each view in turn: the share that is named, and the other pairs named in a run.

    Those that are named with nothing swapped are counted apart, and come last.
    """
    before, right, wrong = swapped_pairs(ajive_cli.fit(views)), 0, 0
    for seed in range(repeats):
        name = list(views)[seed % len(views)]
        chosen = np.random.default_rng(seed).choice(views[name].index, (pairs, 2), replace=False)
        relabelled = views[name].rename(index=dict([*chosen, *chosen[:, ::-1]]))
        named, true = swapped_pairs(ajive_cli.fit(views | {name: relabelled})), set(map(frozenset, chosen))
        right, wrong = right + len(named & true), wrong + len(named - true - before)
    return right / (pairs * repeats), wrong / repeats, before
