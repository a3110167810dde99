"""The experiments of Yang and Ma (section 6 and appendix A), at their settings."""

from dataclasses import replace
from typing import Any

import numpy as np

from ajive_cli.simulation.settings import Model
from ajive_cli.simulation.sweeps import Panel, errors_on

_SAMPLES = (16, 36, 64, 100, 144, 196, 256, 324, 400)
_VIEWS = (25, 100, 400, 900, 2500, 10000)
_BASE = Model(n=20, d=(20,), views=100, r=2, individual_ranks=(2,), theta=0.5, sigma=1e-3, gamma=0.5)
_NEARLY_ALIGNED = replace(_BASE, theta=1e-4, sigma=1e-6)
_SCHEMES = ("random", "shared")

FIGURES = {
    "figure1": (Panel("1a", "n", _SAMPLES, _BASE, slope=0.5), Panel("1b", "views", _VIEWS, _BASE, slope=-0.5)),
    "figure2": (
        Panel("2a", "n", _SAMPLES, _NEARLY_ALIGNED, slope=0),
        Panel("2b", "views", _VIEWS, _NEARLY_ALIGNED, slope=-0.5),
        Panel("2c", "theta", (1e-4, 3e-4, 1e-3, 3e-3, 1e-2), _NEARLY_ALIGNED, slope=-0.5),
    ),
    "figure3": (
        Panel("3a", "views", _VIEWS, replace(_BASE, sigma=0.01), ("ajive",), _SCHEMES),
        Panel("3b", "views", _VIEWS, replace(_BASE, sigma=0.1), ("oracle",), _SCHEMES),
    ),
    "figure4": (
        Panel("4a", "d", (10, 20, 50, 100, 200, 400), _BASE, slope=0),
        Panel("4b", "sigma", (1e-6, 1e-5, 1e-4, 1e-3), _BASE, slope=1),
    ),
}


def example_rows() -> list[tuple[Any, ...]]:
    """Section 2.3: two noiseless views on which stacked SVD goes wrong."""
    rows, methods, joint = [], ("ajive", "stacked"), np.eye(3)[:, :1]
    for epsilon in (0.01, 0.03, 0.1, 0.3, 1.0):
        views = np.array([joint @ joint.T + epsilon * np.outer([0, 1, sign], np.ones(3)) for sign in (-1, 1)])
        for method, error in zip(methods, errors_on(views, joint, 1, methods), strict=True):
            rows.append(("example", "epsilon", epsilon, "fixed", method, 1, error, 0.0))
    return rows
