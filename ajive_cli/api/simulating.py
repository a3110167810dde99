"""Data with a known truth, and the experiments."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ajive_cli.api.arguments import running
from ajive_cli.api.public import public
from ajive_cli.api.types import Names, PathLike
from ajive_cli.errors import UsageError, few
from ajive_cli.options.groups import Resources, Seed, flag_of
from ajive_cli.simulation.settings import EXPERIMENTS, FileOptions, Model, SweepOptions

if TYPE_CHECKING:
    from ajive_cli.simulation.experiments import Curve


@public(Model)
def simulate(
    out: PathLike = ".",
    *,
    force: bool = False,
    format: str = "h5",
    n: int = 100,
    d: int | Sequence[int] = 200,
    views: int | None = None,
    r: int = 2,
    individual_ranks: int | Sequence[int] = 2,
    theta: float | None = None,
    sigma: float = 0.01,
    gamma: float = 0.5,
    loadings: str = "random",
    seed: int = 0,
) -> list[Path]:
    """Write views with a known truth.

    Parameters
    ----------
    out
        The folder for them.
    {options}

    Returns
    -------
    list of Path
        view1 … viewK, and last truth.h5.

    Examples
    --------
    >>> *views, truth = ajive_cli.simulate("simulated", n=60)
    >>> ajive_cli.fit(views, truth=truth).joint_rank
    2
    """
    given = dict(locals())
    from ajive_cli.simulation import files

    model, form = Model.taken_from(given), FileOptions.taken_from(given).format
    with running(Resources()):
        return files.simulate(Path(out), model, form, Seed(seed).seed, force)


@public(Model)
def experiment(
    name: str,
    out: PathLike = "ajive_experiments",
    *,
    force: bool = False,
    trials: int = 100,
    vary: str | None = None,
    methods: Names | None = None,
    n: int | None = None,
    d: int | Sequence[int] | None = None,
    views: int | None = None,
    r: int | None = None,
    individual_ranks: int | Sequence[int] | None = None,
    theta: float | None = None,
    sigma: float | None = None,
    gamma: float | None = None,
    loadings: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Sequence["Curve"]:
    """Run one of the paper's experiments, or a sweep of your own. The model's options are for a sweep.

    Parameters
    ----------
    name
        figure1 to figure4, example, all, or sweep.
    out
        The folder for NAME.csv and NAME.svg.
    {options}

    Returns
    -------
    list of Curve
        Each with its `values`, `errors` and `slope`.

    Examples
    --------
    >>> [curve] = ajive_cli.experiment("sweep", "swept", vary="sigma=0.001,0.01", trials=3)
    >>> f"{curve.slope:.0f}"
    '1'
    """
    options = {key: value for key, value in locals().items() if value is not None}
    from ajive_cli.simulation import experiments

    if name not in EXPERIMENTS:
        raise UsageError(f"No experiment is named {name!r}. Choose from {', '.join(EXPERIMENTS)}.")
    settings = [flag_of(key) for key in options if key in (*vars(Model()), "vary", "methods")]
    sweep, model, seed = (SweepOptions.taken_from(options), Model.taken_from(options), Seed.taken_from(options).seed)
    if name != "sweep" and settings:
        raise UsageError(f"{name} runs at the paper's settings. To set {few(settings)}, use `ajive experiment sweep`.")
    if name == "sweep" and sweep.vary is None:
        raise UsageError("A sweep needs a parameter and its values, such as --vary sigma=0.001,0.01,0.1.")
    own = None if sweep.vary is None else experiments.own_panel(sweep.vary, model, sweep.methods)
    with running(Resources.taken_from(options)):
        return experiments.run(Path(out), name, own, sweep.trials, seed, force)
