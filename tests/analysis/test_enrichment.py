"""enrich."""

from pathlib import Path

import followups
import numpy as np
import pytest
from scipy import sparse, stats
from support import NUTRIMOUSE, PUBLIC_DATA, ajive, needs_public_data, read_table, refusal, save

import ajive_cli

SETS = NUTRIMOUSE / "sets.gmt"


def test_correlated_sets_that_no_component_moves_are_not_called_and_planted_ones_are():
    idle, planted = followups.set_level(3)
    assert 0.02 <= idle <= 0.07 and planted >= 0.85
    assert followups.set_level(1, with_data=False)[0] <= 0.07


def test_the_table(mice):
    done = ajive("enrich", mice, SETS)
    assert "gene: 83 of its 120 features matched" in done.stderr
    found = read_table(done.stdout)
    assert list(found.columns) == ["view", "component", "set", "size", "effect", "p", "q"]
    own = found.query("view == 'gene' and component == 'joint1'").set_index("set")
    loadings, members = ajive_cli.load(mice).loadings("gene").joint1, SETS.read_text().split("\n")[0].split("\t")[2:]
    difference = (loadings[members].mean() - loadings.drop(members).mean()) / loadings.std()
    assert list(own.loc["fatty acid oxidation", ["size", "effect"]]) == pytest.approx([17, difference])
    assert np.allclose(own.q, stats.false_discovery_control(own.p))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\t\t\n\n"),
        lambda text: text.replace("model-labelled", ""),
        lambda text: text.replace("CYP", "Cyp").replace("M.CPT1", "M-CPT1").replace("AOX", "AOX\tAOX"),
    ],
)
def test_a_gmt_file_as_people_save_it(mice, saved):
    Path("sets.gmt").write_bytes(saved(SETS.read_text()).encode())
    assert ajive_cli.enrich(mice, "sets.gmt").equals(ajive_cli.enrich(mice, SETS))


def test_names_that_do_not_match_are_shown(mice):
    Path("entrez.gmt").write_text("a set\tna\t" + "\t".join(map(str, range(7157, 7200))))
    message = refusal("enrich", mice, "entrez.gmt")
    assert "'7157'" in message and "'ACAT1'" in message
    assert "no GMT file" in refusal("enrich", mice, NUTRIMOUSE / "samples.csv")


def test_compound_names_match_and_storage_does_not_matter():
    views, sets, _ = followups.gene_modules(np.random.default_rng(0), 400)
    views["a"] = views["a"].clip(lower=0)
    expected = ajive_cli.enrich(ajive_cli.fit(views, r=2, signal_ranks=4), sets, views)
    files = save(views["a"].rename(columns="{0}|id{0}".format), "a.h5ad", sparse.csr_array), save(views["b"], "b.h5")
    found = ajive_cli.enrich(ajive_cli.fit(files, r=2, signal_ranks=4), sets)
    assert found.set.equals(expected.set) and np.allclose(found.p, expected.p)


@needs_public_data
def test_oestrogen_response_leads_on_the_component_that_separates_breast_tumours():
    folder = PUBLIC_DATA / "brca348"
    ajive("fit", *sorted(folder.glob("*.gz")), folder / "protein.csv")
    component = ajive_cli.associate("ajive_out", folder / "samples.csv").sort_values("p").component.iloc[0]
    found = read_table(ajive("enrich", "ajive_out", PUBLIC_DATA / "gene_sets" / "hallmark.gmt").stdout)
    leading = found[(found.view == "expression") & (found.component == component)].set[:3]
    assert "HALLMARK_ESTROGEN_RESPONSE_EARLY" in set(leading)
