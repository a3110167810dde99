"""associate with survival, covariates and repeated measures."""

import followups
import lifelines
import numpy as np
import pandas as pd
import pytest
from models import frames, model
from scipy import stats
from support import MICE, NUTRIMOUSE, PUBLIC_DATA, ajive, needs_public_data, offered, read_table, refusal, save

import ajive_cli


@pytest.fixture(scope="module")
def patients():
    """A fit, and a table in which survival follows its first component and age."""
    result, rng = ajive_cli.fit(frames(model(0, 120)[0])), np.random.default_rng(0)
    age, score = rng.normal(60, 10, 120).round(1), result.scores().joint1
    death, leaving = rng.exponential(np.exp(-8 * score - 0.04 * (age - 60))), rng.exponential(2, 120)
    table = {"time": np.minimum(death, leaving), "died": (death < leaving).astype(int), "age": age}
    return result, pd.DataFrame(table | {"site": rng.choice(list("xyz"), 120)}, score.index)


def row(found, component, covariate):
    return found.set_index(["component", "covariate"]).loc[component, covariate]


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("adjust", [[], ["age", "site"]])
def test_cox_regression_equals_lifelines(patients, tied, adjust):
    result, table = patients
    table = table.assign(time=np.ceil(4 * table.time) if tied else table.time)
    table.loc["s3", "time"] = np.nan
    found = ajive_cli.associate(result, table, time="time", event="died", adjust=adjust or None)
    for name, scores in ("joint1", result.scores().joint1), ("b:individual2", result.scores("b").individual2):
        data = table[["time", "died", *adjust]].assign(score=scores).dropna()
        data = pd.get_dummies(data.assign(score=data.score / data.score.std()), drop_first=True)
        options = {"precision": 1e-13, "r_precision": 1e-16}
        peer = lifelines.CoxPHFitter().fit(data, "time", "died", fit_options=options).summary.loc["score"]
        own = row(found, name, "time")
        assert (own.test, own.effect) == ("cox", pytest.approx(peer["exp(coef)"], rel=1e-6))
        assert own.p == pytest.approx(peer.p, rel=1e-6)
    assert "died" not in set(found.covariate)


def test_survival_is_not_tested_as_a_number_and_the_note_gives_the_options(patients):
    result, table = patients
    ajive_cli.save(result, "out")
    tcga = {
        "days_to_death": table.time.where(table.died == 1),
        "days_to_last_follow_up": table.time.where(table.died == 0),
    }
    save(pd.DataFrame(tcga | {"vital_status": table.died.map({0: "Alive", 1: "Dead"}), "age": table.age}), "tcga.csv")
    done = ajive("associate", "out", "tcga.csv")
    assert set(read_table(done.stdout).covariate) == {"age"}
    found = read_table(
        ajive("associate", "out", "tcga.csv", *offered(done.stderr, "--time"), *offered(done.stderr, "--event")).stdout
    )
    expected = ajive_cli.associate(result, table, time="time", event="died")
    assert row(found, "joint1", "days_to_death").p == pytest.approx(row(expected, "joint1", "time").p)
    assert "--time and --event" in refusal("associate", "out", "tcga.csv", "--time", "age", status=2)
    assert "1, TRUE or dead" in refusal("associate", "out", "tcga.csv", "--time", "days_to_death", "--event", "age")


@pytest.mark.parametrize(
    "words", [(False, True), (1, 2), ("0:LIVING", "1:DECEASED"), ("no", "yes"), ("censored", "event")]
)
def test_an_event_in_any_usual_words(patients, words):
    result, table = patients
    worded = table.assign(died=[words[died] for died in table.died])
    first, second = (ajive_cli.associate(result, one, time="time", event="died") for one in (table, worded))
    assert first.equals(second)


def test_a_subjects_copies_add_no_evidence_on_survival(patients):
    result, table = patients
    scores, table = result.scores(), table.assign(patient=table.index)
    copies = [pd.concat([one.rename(f"{{}}_{copy}".format) for copy in range(4)]) for one in (scores, table)]
    once, clustered, naive = (
        row(ajive_cli.associate(*data, time="time", event="died", subject=subject), "joint2", "time").p
        for data, subject in (((scores, table), "patient"), (copies, "patient"), (copies, None))
    )
    assert clustered == pytest.approx(once, rel=0.05) and naive < 0.8 * once


@needs_public_data
def test_a_joint_component_predicts_survival_in_adrenal_carcinoma():
    folder = PUBLIC_DATA / "tcga_miniacc"
    ajive("fit", *(folder / f"{name}.csv" for name in ("rnaseq", "rppa", "mirna")), "--id-pattern", "^.{12}")
    survival = "--time", "days_to_death,days_to_last_followup", "--event", "vital_status"
    found = read_table(ajive("associate", "ajive_out", folder / "samples.csv", *survival).stdout)
    assert found[found.component.str.startswith("joint") & (found.test == "cox")].p.min() < 1e-4


def test_labels_that_mean_nothing_pass_one_time_in_twenty_under_repeated_measures():
    assert followups.subject_level(3).between(0.03, 0.07).all()
    assert (followups.subject_level(1, subjects=[30], subject="none") > 0.15).all()


def test_a_paired_design_gets_the_paired_test():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"person": np.repeat(np.arange(15), 2), "when": ["after", "before"] * 15}).rename("s{}".format)
    values = np.repeat(rng.normal(0, 5, 15), 2) + np.tile([1, 0], 15) + rng.normal(0, 0.5, 30)
    scores = pd.DataFrame({"joint1": values}, table.index)
    ranks = stats.rankdata(values - np.repeat(values.reshape(15, 2).mean(axis=1), 2))
    paired = row(ajive_cli.associate(scores, table, subject="person"), "joint1", "when")
    assert paired.p == pytest.approx(stats.ttest_rel(ranks[::2], ranks[1::2]).pvalue) and paired.effect < 0
    assert paired.p < 0.001 < 0.1 < row(ajive_cli.associate(scores, table), "joint1", "when").p


def test_a_confounder_is_allowed_for_and_by_default_the_fits_are():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(size=300)}).rename("s{}".format)
    scores = pd.DataFrame({"joint1": table.age + rng.normal(size=300)})
    table = table.join(pd.DataFrame({f"x{number}": table.age + rng.normal(size=300) for number in range(200)}))
    assert (ajive_cli.associate(scores, table).p < 0.05).all()
    assert 0.02 < (ajive_cli.associate(scores, table, adjust="age").p < 0.05).mean() < 0.08
    mice = NUTRIMOUSE / "samples.csv"
    result = ajive_cli.fit(MICE, annotations=mice, adjust="genotype")
    found = ajive_cli.associate(result, mice)
    assert found.equals(ajive_cli.associate(result, mice, adjust="genotype")) and set(found.covariate) == {"diet"}
    assert "genotype" in set(ajive_cli.associate(result, mice, adjust="none").covariate)


def test_numbered_groups_are_groups_and_amounts_are_numbers(patients):
    result, rng = patients[0], np.random.default_rng(0)
    columns = {
        "plate": rng.choice([3, 14, 15, 92, 65, 35, 89, 79], 120),
        "fam": np.arange(120) // 4 + 1,
        "dose": np.tile([0, 1, 2, 5, 10, 20, 50, 100], 15),
        "weight": rng.integers(50, 90, 120),
        "code": rng.choice([11, 23, 35, 47, 59, 61, 73], 120),
    }
    table = pd.DataFrame(columns, result.samples)
    tests = ajive_cli.associate(result, table).groupby("covariate").test.first()
    assert set(tests[tests == "kruskal-wallis"].index) == {"plate", "fam"}
    assert row(ajive_cli.associate(result, table, categorical="code"), "joint1", "code").test == "kruskal-wallis"


def test_the_scores_that_project_wrote_can_be_tested(mice):
    ajive("project", mice, *MICE, "--individual", "-o", "scores.csv")
    table = NUTRIMOUSE / "samples.csv"
    pd.testing.assert_frame_equal(*(read_table(ajive("associate", one, table).stdout) for one in ("scores.csv", mice)))
    assert "neither a result nor" in refusal("associate", MICE[0], table)
