"""The defaults on real cohorts, beside ridge regression: `python tests/benchmarks/panel.py`."""

import sys
import warnings
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import cohorts
from support import PLAIN

import ajive_cli

SHUFFLES = 100


def explained(views, fits):
    return cohorts.held_out_variance(views, [cohorts.by_joint_scores(views, *fit) for fit in fits])


def prediction():
    print("| cohort | samples | joint rank | ridge | default | `screenot`, `calibrated` | shuffled: rank above 0 |")
    print("|---|---|---|---|---|---|---|")
    sums = np.zeros(3)
    for name in cohorts.cohort_names():
        views, folds = cohorts.load(name)
        ridge = cohorts.held_out_variance(views, [cohorts.by_ridge(views, folds != fold) for fold in np.unique(folds)])
        shares = [ridge, *(explained(views, cohorts.refits(views, folds, **options)) for options in ({}, PLAIN))]
        sums += shares
        invented = (cohorts.shuffled_ranks(views, SHUFFLES) > 0).mean()
        cells = [name, len(folds), ajive_cli.fit(views).joint_rank, *map("{:.3f}".format, shares), f"{invented:.0%}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print("| sum, as a share of ridge's | | | |", " | ".join(map("{:.1%}".format, sums[1:] / sums[0])), "| |")


def stability():
    print("\n| cohort | agreement: reported | by refitting | mean difference | joint rank without any one sample |")
    print("|---|---|---|---|---|")
    for name in cohorts.cohort_names():
        views, folds = cohorts.load(name)
        if len(folds) >= 100:
            reported = np.array([one["agreement"] for one in ajive_cli.fit(views).diagnostics["components"]])
            fits = list(cohorts.refits(views, folds, r=len(reported)))
            refitted = np.nanmean(cohorts.refitted_agreement(views, fits, len(reported)), axis=0)
            ranks = cohorts.ranks_without_each(views, range(len(folds)))
            figures = map("{:.2f}".format, (reported.mean(), refitted.mean(), np.abs(reported - refitted).mean()))
            print(f"| {name} |", " | ".join(figures), f"| {ranks.min()} to {ranks.max()} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ajive_cli.Notice)
    prediction()
    stability()
