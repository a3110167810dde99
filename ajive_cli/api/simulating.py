"""Data with a known truth, and the experiments."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ajive_cli.api.arguments import PathLike, last_of, running
from ajive_cli.errors import UsageError, few
from ajive_cli.options.groups import Seed, flag_of
from ajive_cli.simulation.settings import EXPERIMENTS, FileOptions, Model, SweepOptions

if TYPE_CHECKING:
    from ajive_cli.simulation.experiments import Curve


def simulate(out: PathLike = ".", *, force: bool = False, **options: Any) -> list[Path]:
    """Write view1 … viewK and truth.h5 into `out`, and return their paths."""
    from ajive_cli.simulation import files

    model, form, seed = (
        Model.taken_from(options),
        FileOptions.taken_from(options).format,
        Seed.taken_from(options).seed,
    )
    with running(last_of(options)):
        return files.simulate(Path(out), model, form, seed, force)


def experiment(
    name: str, out: PathLike = "ajive_experiments", *, force: bool = False, **options: Any
) -> Sequence["Curve"]:
    """Run one of the paper's experiments, or a ``sweep``, into NAME.csv and NAME.svg."""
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
    with running(last_of(options)):
        return experiments.run(Path(out), name, own, sweep.trials, seed, force)
