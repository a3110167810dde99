"""What ajive says of a fit is true, and what it did on the way is said."""

import html
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models import frames, model
from support import NUTRIMOUSE, ajive, read_matrix, read_table, save, save_all

import ajive_cli
from ajive_cli.model.formulas import escaped, unescaped


def methods(views, **options):
    page = ajive_cli.report(ajive_cli.fit(views, **options), out="page.html", force=True).read_text(encoding="utf-8")
    return html.unescape(re.search(r">Methods</h2>\s*<p>(.*?)</p>", page)[1])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"max_rank": 2}, "Signal ranks (2, 2) were at an upper limit that was set by hand."),
        ({"r": 7}, "Signal ranks (7, 7) were the least that the ranks set by hand allow."),
        ({"signal_ranks": 3}, "Signal ranks (3, 3) were set by hand."),
        ({"r": 1, "individual_ranks": 2}, "Signal ranks (3, 3) were set by hand. The joint rank (1) was set by hand."),
    ],
)
def test_forced_ranks_are_not_credited_to_a_rule(options, said):
    paragraph = methods(model(1)[0], **options)
    assert said in paragraph and "ScreeNOT" not in paragraph


def test_each_view_is_described_by_itself():
    views = frames([np.exp(view / 4) for view in model(1, widths=(150, 80, 6), own=(2, 3, 1))[0]])
    paragraph = methods(
        views, transform={"a": "log-cpm", "b": "log1p"}, signal_ranks=[4, "auto", "auto"], rank_rule="elbow"
    )
    assert "transformed by log-cpm and centred in a; transformed by log1p and centred in b; centred in c." in paragraph
    assert re.search(
        "set by hand in a; chosen by the profile-likelihood elbow.* in b; the full rank .* in c", paragraph
    )


def notices(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ajive_cli.Notice)
        function(*arguments, **options)
    assert {warning.filename for warning in caught} <= {__file__}
    return " ".join(str(warning.message) for warning in caught)


def test_python_warns_of_what_the_command_notes():
    first, second = frames(model(2)[0]).values()
    assert notices(ajive_cli.fit, [first, second]) == ""
    assert "50 samples are not in every view" in notices(ajive_cli.fit, [first, second[:50]])
    assert "matched by position" in notices(ajive_cli.fit, [first, second.to_numpy()])
    assert "'S0' as 's0'" in notices(ajive_cli.fit, [first, second.rename(str.upper)])
    keep = [*first.index[1:], "S0", "typo"]
    for said in (
        notices(ajive_cli.fit, [first, second], keep=keep),
        notices(ajive_cli.choose_ranks, [first, second], keep=keep),
        notices(ajive_cli.summarize, first, "s.h5", keep=keep),
    ):
        assert "1 id that no view has: 'typo'" in said and "'S0' as 's0'" in said
    assert ajive("fit", *save_all({"a": first, "b": second[:50]}, ".csv")).stderr == ""


def test_spellings_of_one_group_are_one_group(mice):
    table = read_matrix(NUTRIMOUSE / "samples.csv")
    untidy = table.rename(index={"mouse02": "Mouse02"})
    untidy.iloc[:3, table.columns.get_loc("genotype")] = ["WT", "w t", "ｗｔ"]
    done = ajive("associate", mice, save(untidy, "untidy.csv"))
    assert done.stdout == ajive("associate", mice, NUTRIMOUSE / "samples.csv").stdout
    assert "'WT' as 'wt'" in done.stderr and "'Mouse02' as 'mouse02'" in done.stderr


FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "-A1", "\t=1", "'=1+1"]
ORDINARY = ["-/-", "+/+", "+ve", "-1", "-1e-3", "(+)-catechin", "'quoted'", "a=b", "-"]


@pytest.mark.parametrize("label", FORMULAS + ORDINARY)
def test_only_formulas_are_escaped_and_that_can_be_undone(label):
    assert escaped(label) == (f"'{label}" if label in FORMULAS else label)
    assert unescaped(escaped(label)) == label


def test_formulas_stay_text_in_every_table_and_are_matched_again():
    odd = ["=1+1", "@SUM(A1)", "-/-", "+ve"]
    first, second = (table.set_axis([*odd, *table.index[4:]]) for table in frames(model(3)[0]).values())
    views = {"=a": first.rename(columns={"a0": "=a0"}), "b": second}
    result = ajive_cli.fit(views, out="out")
    assert ajive_cli.load("out").samples[:4] == odd
    assert list(read_matrix("out/joint_scores.csv").index[:4]) == ["'=1+1", "'@SUM(A1)", "-/-", "+ve"]
    paths = [f"a={save(views['=a'], 'a.h5')}", save(second, "b.h5")]
    ajive("features", "out", *paths, "-o", "features.csv")
    done = ajive("associate", "out", "out/joint_scores.csv", "-o", "associations.csv")
    assert done.stderr == "" and read_table("associations.csv").effect.max() == pytest.approx(1)
    for path in Path().rglob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack()
        assert not cells.str.match("[=@]").any(), path
    assert ajive_cli.shared_ids(["out/joint_scores.csv", "b.h5"]) == result.samples
    assert ajive_cli.fit(views, keep="out/joint_scores.csv").samples == result.samples
