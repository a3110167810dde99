"""The statistical studies at full size: `python tests/benchmarks/accuracy.py [STUDY...]`."""

import sys
import warnings
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import designs
import followups
import nuisances
import studies

import ajive_cli


def row(name, value, target):
    print(f"| {name} | {value} | {target} |", flush=True)


def joint_ranks():
    overall, positive, orthogonal = studies.joint_rank_grid(5)
    row("joint rank right, no options", f"{overall:.1%}", "90%")
    row("the same, r > 0", f"{positive:.1%}", "99%")
    row("the same, orthogonal individual parts", f"{orthogonal:.1%}", "99%")
    row("joint rank right, `strict`", f"{studies.joint_rank_grid(5, 'strict')[0]:.1%}", "95%")
    row("joint rank right, `wedin`", f"{studies.joint_rank_grid(5, 'wedin')[0]:.1%}", "")


def under_nuisances():
    for name in nuisances.NUISANCES:
        invented, right = (
            (nuisances.joint_ranks(name, 0, 20) > 0).mean(),
            (nuisances.joint_ranks(name, 2, 20) == 2).mean(),
        )
        exempt = name in ("Cauchy noise", "triplicates")
        row(
            f"{name}: a component invented, rank 2 right", f"{invented:.0%}, {right:.0%}", "5%" if exempt else "5%, 90%"
        )
    row(
        "error over unweighted AJIVE's, sample noise lognormal (0.6)",
        f"{nuisances.weighted_error_ratio(10):.2f}",
        "0.5",
    )


def counts_and_designs():
    for name, dispersion in (("Poisson", 0), ("negative binomial", 0.3)):
        (none, _), (two, errors) = (designs.count_recovery(r, dispersion, 15) for r in (0, 2))
        figures = f"{(none == 0).mean():.0%}, {(two == 2).mean():.0%}; {np.median(errors):.2f}"
        row(f"{name} counts: rank 0 right, rank 2 right; median error", figures, "90%, 90%; 0.3")
    right = (f"{(designs.adjusted_ranks(r, 20) == r).mean():.0%}" for r in (0, 2))
    row("`--adjust` for a batch and an age effect: rank 0 right, rank 2 right", ", ".join(right), "95%, 95%")
    for count in (12, 30, 100):
        right = (f"{(designs.subject_ranks(r, 20, [count], subject='subject') == r).mean():.0%}" for r in (0, 2))
        row(f"`--subject` with {count} subjects: rank 0 right, rank 2 right", ", ".join(right), "")


def refined():
    for sigma in (0.03, 0.05):
        ratio = studies.refined_ratio(3, n=20, d=20, sigmas=[sigma] * 5000, hard=True)
        row(f"`refined` over AJIVE, plateau (5,000 views, σ = {sigma})", f"{ratio:.2f}", "0.25")
    ratio = studies.refined_ratio(10, n=200, d=500, sigmas=[0.002, 0.004, 0.025], gamma=1)
    row("the same, views of unequal quality", f"{ratio:.2f}", "0.5")
    grid = list(studies.settings([(30, 50), (120, 40), (70, 300)], [2, 4, 25], [0.5, 0.25, 0.1], [2, 3.5, 8]))
    errors = np.array([studies.method_errors(("ajive", "refined"), 10, **setting) for setting in grid])
    means = errors.mean(axis=1)
    row(f"the same, worst of {len(grid)} settings", f"{(means[:, 1, 0] / means[:, 0, 0]).max():.2f}", "1.1")
    plateau = studies.settings([(24, 24)], [800], [0.5, 0.25], [2, 3.5])
    errors = np.vstack([errors, [studies.method_errors(("ajive", "refined"), 10, **setting) for setting in plateau]])
    close = (np.abs(np.log(errors[..., 1] / errors[..., 0])) < np.log(1.5)).mean(axis=(0, 1))
    row("`error.estimate` within a factor of 1.5: AJIVE, `refined`", f"{close[0]:.1%}, {close[1]:.1%}", "90%")


def cohorts():
    cases = {
        "missing cells": ("30% of cells missing", 1.4),
        "missing samples": ("20% of samples absent from each view", 1.4),
        "outliers": ("2% of cells at ±50 σ, `--robust`", 1.3),
        "clean": ("clean data, `--robust`", 1.1),
    }
    for kind, (name, target) in cases.items():
        row(f"error over that of clean data: {name}", f"{studies.damage_ratio(kind, 30):.2f}", target)
    row(
        "`--partial`: every subset's rank right",
        f"{studies.partial_recovery(50, {'abc': 1, 'ab': 1, 'cd': 2}):.0%}",
        "90%",
    )
    row("`--partial`: nothing invented", f"{studies.partial_recovery(50, {}):.0%}", "100%")


def findings():
    for name, trials, d in (("narrow", 150, 20), ("wide", 10, 1000)):
        (plain, power), (noisy, _) = (studies.feature_level(trials, d, spread) for spread in (1, 2))
        row(
            f"`features`, {name} view: p < 0.05 for noise, for twice the noise", f"{plain:.1%}, {noisy:.1%}", "3% to 7%"
        )
        row("the same: planted features found", f"{power:.0%}", "")
    for n, widths in ((100, (200, 50)), (300, (40, 100)), (60, (1000, 100))):
        loadings, shares = studies.bootstrap_coverage(80, n, widths, 3)
        row(f"bootstrap coverage at n = {n}: loadings, variance shares", f"{loadings:.1%}, {shares:.1%}", "90% to 98%")


def follow_ups():
    rates = ", ".join(map("{:.1%}".format, followups.subject_level(10)[["two", "three", "level", "drift"]]))
    row("`associate`, labels drawn by subject: p < 0.05 for 2 groups, 3, a number, a drift", rates, "3% to 7%")
    row(
        "`enrich`: p < 0.05 for idle correlated sets, for planted ones",
        "{:.1%}, {:.0%}".format(*followups.set_level(20)),
        "7%",
    )


STUDIES = joint_ranks, under_nuisances, counts_and_designs, refined, cohorts, findings, follow_ups

if __name__ == "__main__":
    warnings.simplefilter("ignore", ajive_cli.Notice)
    print("| measure | result | target |\n|---|---|---|")
    for study in STUDIES:
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            study()
