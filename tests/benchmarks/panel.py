"""The defaults on real cohorts, beside ridge regression: `python tests/benchmarks/panel.py [STUDY...]`."""

import sys
import warnings
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import cohorts
import designs
import followups
from support import PLAIN, PUBLIC_DATA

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
        ridge = cohorts.ridge_variance(views, folds)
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


def raw_counts():
    print("\n| cells | joint rank | types right: joint scores | embedding | unpaired and thinned: rank 0 |")
    print("|---|---|---|---|---|")
    for name in ("snare_cortex", "patchseq_m1", "cite_mosaic"):
        result = ajive_cli.fit(PUBLIC_DATA / "cells" / f"{name}.h5mu")
        types = designs.cells(name)[1].celltype
        joint, whole = (designs.label_accuracy(scores, types) for scores in (result.scores(), result.embedding()))
        unpaired = "" if name == "patchseq_m1" else f"{(designs.unpaired_ranks(name, 20) == 0).mean():.0%}"
        print(f"| {name} | {result.joint_rank} | {joint:.3f} | {whole:.3f} | {unpaired} |", flush=True)
    print("\n| infants, with one view's subjects shuffled | options | rank 0 |\n|---|---|---|")
    for in_order, options in product(
        (False, True), ({}, {"subject": "Subject"}, {"subject": "Subject", "adjust": "Age"})
    ):
        share = (designs.infants_with_subjects_shuffled(30, in_order, **options) == 0).mean()
        print(
            f"| visits {'in order' if in_order else 'shuffled too'} | {', '.join(options)} | {share:.0%} |", flush=True
        )


def imputation():
    print("\n| cohort | ridge | `impute` | its own estimate |\n|---|---|---|---|")
    sums = np.zeros(3)
    for name in cohorts.cohort_names():
        views, folds = cohorts.load(name)
        shares = [cohorts.ridge_variance(views, folds), *followups.imputed_variance(views, folds)]
        sums += shares
        print(f"| {name} |", " | ".join(map("{:.3f}".format, shares)), "|", flush=True)
    print("| sum, as a share of ridge's | |", " | ".join(map("{:.1%}".format, sums[1:] / sums[0])), "|")


def swaps():
    print("\n| cohort | swapped pairs named | other pairs a run | pairs named as it is |\n|---|---|---|---|")
    for name in cohorts.cohort_names():
        named, others, before = followups.swaps_named(cohorts.load(name)[0], 24)
        print(f"| {name} | {named:.0%} | {others:.2f} | {len(before)} |", flush=True)


STUDIES = {run.__name__: run for run in (prediction, stability, raw_counts, imputation, swaps)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", ajive_cli.Notice)
    for study in sys.argv[1:] or STUDIES:
        STUDIES[study]()
