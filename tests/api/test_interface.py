"""The Python face: signatures, docstrings, types and messages."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reference
import typer
from models import frames, model
from support import MICE, NUTRIMOUSE, ROOT, read_matrix, read_table, save

import ajive_cli
from ajive_cli.cli import application

COMMANDS = typer.main.get_command(application()).commands
PUBLIC = reference.public_objects()
#: What only a terminal needs; and where Python gets a DataFrame, what writes the table.
FOR_TERMINALS = {"debug", "quiet", "json", "shared_ids"}
TABLES = {"associate", "features", "enrich", "qc", "project", "impute"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_function_has_its_commands_options(command):
    keywords = inspect.signature(getattr(ajive_cli, {"ranks": "choose_ranks"}.get(command, command))).parameters
    options = {parameter.name.removeprefix("no_") for parameter in COMMANDS[command].params} - FOR_TERMINALS
    writing = {"out", "force"} if command in TABLES else set()
    assert options - writing == keywords.keys() - writing


def test_the_defaults_are_the_commands(mice):
    assert ajive_cli.fit(MICE).diagnostics == ajive_cli.load(mice).diagnostics
    for function in ajive_cli.choose_ranks, ajive_cli.summarize, ajive_cli.AJIVE:
        shared = inspect.signature(function).parameters.items()
        usual = inspect.signature(ajive_cli.fit).parameters
        assert all(own.default == usual[name].default for name, own in shared if name in usual and name != "out")


@pytest.mark.parametrize("name", [name for name in PUBLIC if name != "Result"])
def test_a_docstring_describes_each_parameter_and_its_example_runs(name):
    text, parameters = inspect.getdoc(PUBLIC[name]), inspect.signature(PUBLIC[name]).parameters
    for parameter in parameters.values():
        if parameter.name != "self":
            assert parameter.annotation is not parameter.empty and parameter.kind != parameter.VAR_KEYWORD
            assert re.search(rf"^{parameter.name}$", text, re.MULTILINE), parameter.name
    assert re.search("^(Returns|Attributes)$", text, re.MULTILINE)
    Path("sample_data").symlink_to(ROOT / "sample_data")
    example = doctest.DocTestParser().get_doctest(text, {"ajive_cli": ajive_cli}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    plt.close("all")
    assert attempted and not failed


def test_mypy_accepts_every_example_and_rejects_a_misspelling():
    pytest.importorskip("mypy")
    examples = [doctest.DocTestParser().get_examples(inspect.getdoc(one)) for one in PUBLIC.values()]
    bodies = ["".join(f"    {step.source}" for step in steps) for steps in examples if steps]
    good = "import ajive_cli\n" + "".join(f"def f{place}() -> None:\n{body}" for place, body in enumerate(bodies))
    Path("good.py").write_text(good)
    Path("bad.py").write_text(
        'import ajive_cli\najive_cli.fit([], signal_rank=3)\najive_cli.fit([], r="2")\najive_cli.fitt\n'
    )
    Path("mypy.ini").write_text(f"[mypy]\nmypy_path = {ROOT}\nignore_missing_imports = True\nfollow_imports = silent")
    done = subprocess.run([sys.executable, "-m", "mypy", "good.py", "bad.py"], capture_output=True, text=True)
    assert re.findall(r"^(\S+:\d+): error", done.stdout, re.MULTILINE) == ["bad.py:2", "bad.py:3", "bad.py:4"], (
        done.stdout
    )
    assert (ROOT / "ajive_cli" / "py.typed").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"r": -1}, "r=-1"),
        ({"rank_rule": "best"}, "rank_rule="),
        ({"signal_ranks": {"protein": 3}}, "signal_ranks="),
        ({"transform": {"genes": "log"}}, "transform="),
        ({"adjust": "diet"}, "annotations="),
        ({"method": "jive", "partial": True}, "partial=True cannot be combined with method='jive'"),
        ({"memory": "1MB"}, "memory="),
    ],
)
def test_errors_name_keywords(options, words):
    with pytest.raises(ajive_cli.AjiveError) as raised:
        ajive_cli.fit(MICE, **options)
    assert words in str(raised.value) and "--" not in str(raised.value)


def test_an_offer_in_an_error_can_be_pasted():
    labels = {"index": [f"x{number}" for number in range(60)], "columns": [f"y{number}" for number in range(60)]}
    paths = [save(pd.DataFrame(view, **labels), f"{place}.csv") for place, view in enumerate(model(0, 60, (60, 60))[0])]
    with pytest.raises(ajive_cli.DataError) as raised:
        ajive_cli.fit(paths)
    offer = re.search(r"samples_in=('rows'|\{[^}]*rows'\})", str(raised.value))[0]
    assert eval(f"ajive_cli.fit(paths, {offer})").joint_rank == 2


def test_options_by_name_and_layers():
    views = frames(model(1)[0])
    data = anndata.read_h5ad(save(views["a"], "a.h5ad"))
    data.layers["signal"], data.X = data.X, np.random.default_rng(0).normal(size=data.shape)
    data.write_h5ad("a.h5ad")
    expected = ajive_cli.fit(views, signal_ranks=[None, 7], scale_view="b")
    for first in data, "a.h5ad":
        found = ajive_cli.fit(views | {"a": first}, layer={"a": "signal"}, signal_ranks={"b": 7}, scale={"b": True})
        assert np.allclose(found.scores(), expected.scores()) and found.scores("b").shape == (100, 5)
    with pytest.raises(ajive_cli.DataError, match="signal"):
        ajive_cli.fit(views | {"a": data}, layer={"a": "counts"})


def test_labelled_tables_are_those_of_the_folder(mice):
    result = ajive_cli.load(mice)
    assert result.scores().equals(read_matrix(mice / "joint_scores.csv"))
    assert result.scores("gene").equals(read_matrix(mice / "views/gene/individual_scores.csv"))
    assert result.loadings("lipid").filter(like="joint").equals(read_matrix(mice / "views/lipid/joint_loadings.csv"))
    assert result.components().agreement.equals(read_matrix(mice / "components.csv").agreement)
    for row in read_table(mice / "variance_explained.csv").itertuples():
        assert result.variance().loc[row.component, row.view] == row.fraction
    page = ajive_cli.fit({"<i>": MICE[0], "lipid": MICE[1]})._repr_html_()
    assert "share 4 components" in page and "&lt;i&gt;" in page and "<i>" not in page


def test_a_figure_is_drawn_on_the_axes_given(mice):
    figure, (left, right) = plt.subplots(1, 2)
    assert ajive_cli.plot.scores(mice, "joint3", "gene:individual1", ax=right) is right and not left.has_data()
    result = ajive_cli.load(mice)
    assert np.allclose(
        right.collections[0].get_offsets(), np.c_[result.scores().joint3, result.scores("gene").individual1]
    )
    with pytest.raises(ajive_cli.UsageError, match="joint4"):
        ajive_cli.plot.by_annotation(mice, "joint9", NUTRIMOUSE / "samples.csv", "diet", ax=left)
    plt.close(figure)


def test_the_kaplan_meier_curves_are_lifelines(mice):
    from lifelines import KaplanMeierFitter

    rng, table = np.random.default_rng(0), ajive_cli.load(mice).scores()
    table = table.assign(days=rng.integers(1, 15, 40), died=rng.integers(0, 2, 40))
    axes = ajive_cli.plot.survival(mice, "joint2", table, time="days", event="died")
    high = table[table.joint2 > table.joint2.median()]
    expected = KaplanMeierFitter().fit(high.days, high.died).survival_function_.reset_index()
    assert np.allclose(axes.lines[0].get_xydata(), expected)
    plt.close("all")
