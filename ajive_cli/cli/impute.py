"""ajive impute"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, command
from ajive_cli.options.groups import DesignOptions, ReadOptions, Resources

_Views = Annotated[
    list[str] | None,
    typer.Argument(metavar="[VIEW...]", help="The views that the samples have. Default: the fit's own files."),
]
_Accuracy = Annotated[
    Path | None, typer.Option("--accuracy", metavar="FILE", help="Write each feature's expected R² here.")
]


@command(ReadOptions, DesignOptions, Resources, without=("adjust", "subject"))
def impute(
    result: ResultPath,
    target: Annotated[str, typer.Option("--target", metavar="NAME", help="The view to predict.")],
    views: _Views = None,
    accuracy: _Accuracy = None,
    out: TableOut = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Predict a whole view for the samples that lack it."""
    from ajive_cli.api import predicting
    from ajive_cli.api.arguments import as_result
    from ajive_cli.output import imputed

    loaded = as_result(result)
    with terminal.table_output(out, force, imputed.MARK, loaded, result, views, options.get("annotations")) as write:
        samples, found = predicting.imputation(loaded, views or None, target, accuracy, force, options)
        write(imputed.text(samples, loaded.views[target].features, found))
