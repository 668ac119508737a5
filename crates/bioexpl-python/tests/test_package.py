"""The installed package, against the command line, SciPy and PyTorch."""

import copy
import io
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import anndata
import bioexpl
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial import distance
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

INPUTS = "--features features.tsv --outcome outcome.tsv --genes genes.txt"


def command(arguments):
    program = Path(sys.executable).with_name("bioexpl")
    return subprocess.run([program, *arguments.split()], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("simulate survival --samples 90 --genes 120 --listed 10 --causal 5 --risk-sd 2 --out .")
    features, outcome = (
        pd.read_csv(f"{name}.tsv", sep="\t", index_col=0) for name in ("features", "outcome")
    )
    return features, outcome, Path("genes.txt").read_text().split()


def test_a_study_equals_the_command_lines(cohort):
    features, outcome, genes = cohort
    command(f"study {INPUTS} --repeats 1 --random-lists 2 --epochs 20 --lambda 0.001 --out study")
    expected = bioexpl.Results.read("study")
    for given in (
        (features[::-1], outcome),
        (features.reset_index(), outcome[::-1].reset_index()),
        (anndata.AnnData(features, obs=outcome), None),
        (features.join(outcome), None),
    ):
        results = bioexpl.study(*given, genes, repeats=1, random_lists=2, epochs=20, lambda_=[0.001])
        for table in ("summary", "comparisons", "predictions", "importance", "random_lists"):
            pd.testing.assert_frame_equal(getattr(results, table), getattr(expected, table), check_exact=True)
    assert "Did the gene list help?" in results._repr_html_() and "<script" not in results._repr_html_()


def test_model_files_are_shared_with_the_command_line(cohort):
    features, outcome, genes = cohort
    command(f"train {INPUTS} --epochs 20 --out theirs")
    ours = bioexpl.SurvivalModel(genes=genes, options={"epochs": 20}).fit(features, outcome)
    ours.save("ours")
    printed = [
        float(line.split("\t")[1])
        for line in command("predict ours --features features.tsv").splitlines()[1:]
    ]
    for model in (ours, bioexpl.load("theirs"), pickle.loads(pickle.dumps(ours))):
        assert model.predict(features[::-1]).tolist() == printed[::-1]
    with pytest.raises(FileExistsError):
        ours.save("ours")


def test_estimators_work_in_scikit_learn(cohort):
    features, outcome, genes = cohort
    signal = features[genes[0]]
    for estimator, y, floor in (
        (bioexpl.SurvivalModel("ridge", genes=genes), outcome, 0.7),
        (bioexpl.Regressor("elastic-net", genes=genes), signal, 0.9),
        (bioexpl.Classifier("elastic-net", genes=genes), np.where(signal > signal.median(), 10, 2), 0.8),
    ):
        assert cross_val_score(clone(estimator), features, y, cv=3, error_score="raise").mean() > floor
    fitted = estimator.fit(features, y)
    assert fitted.predict_proba(features)[y == 10, 1].mean() > 0.8
    assert fitted.explain(features).abs().mean().idxmax() == genes[0]
    assert (
        bioexpl.Regressor("ridge").fit(features.to_numpy(), signal).score(features.to_numpy(), signal) > 0.5
    )


def test_bad_input_raises_the_usual_exceptions(cohort):
    features, outcome, _ = cohort
    for error, words, call in (
        (FileNotFoundError, "absent", lambda: bioexpl.study("absent.tsv", outcome)),
        (TypeError, "repeets", lambda: bioexpl.study(features, outcome, repeets=2)),
        (ValueError, "lasso", lambda: bioexpl.study(features, outcome, models="lasso")),
        (ValueError, "censored", lambda: bioexpl.study(features, outcome.assign(event=0))),
        (FileExistsError, "outcome.tsv", lambda: bioexpl.study(features, outcome, out=".")),
        (
            ValueError,
            "rescale",
            lambda: bioexpl.SurvivalModel("ridge").fit(features, outcome).predict(2**features),
        ),
        (
            ValueError,
            "value",
            lambda: bioexpl.SurvivalModel("ridge").fit(features, outcome).predict(features.shift()),
        ),
        (ValueError, "manhattan", lambda: bioexpl.pdist(features, "manhattan")),
        (ValueError, "event", lambda: bioexpl.metrics.c_index([[1, 2], [2, 1]], [0, 1])),
    ):
        with pytest.raises(error, match=words):
            call()


def test_a_study_answers_ctrl_c_and_leaves_torch_as_it_was(cohort):
    torch.set_num_threads(3)
    bioexpl.study(*cohort, repeats=1, random_lists=0, epochs=5)
    seen = []
    later = threading.Thread(target=lambda: seen.append(torch.get_num_threads()))
    later.start()
    later.join()
    assert [torch.get_num_threads(), *seen] == [3, 3]
    assert np.float32(1e-38) / np.float32(4) > 0

    # A shell's background jobs start with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer needs the GIL, and the study would take hours.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        bioexpl.study(*cohort, repeats=1000, random_lists=9999)
    time.sleep(1)


def test_an_interrupted_fit_stops(cohort):
    features, outcome, genes = cohort
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        bioexpl.SurvivalModel(genes=genes, options={"epochs": 100_000, "patience": 0}).fit(features, outcome)
    before = time.process_time()
    time.sleep(1)
    assert time.process_time() - before < 0.1


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_distances_agree_with_scipy(dtype, metric):
    x = np.random.default_rng(0).normal(0, 9, (40, 70)).astype(dtype)
    for rows in (x, x.T, x[::-2, ::3]):
        np.testing.assert_allclose(bioexpl.pdist(rows, metric), distance.pdist(rows, metric), rtol=1e-4)
    np.testing.assert_allclose(
        bioexpl.cdist(x[:9], x[9:], metric), distance.cdist(x[:9], x[9:], metric), rtol=1e-4
    )


def test_metrics_give_the_known_cases():
    y = pd.DataFrame({"time": [2, 4, 4, 4, 7, 9], "event": [1, 1, 1, 0, 1, 0]})
    risk = [3, 2, 0.5, 1, 2, 0]
    structured = np.array(list(zip(y.event, y.time, strict=True)), [("dead", bool), ("days", float)])
    for form in (y, y.to_numpy(), structured):
        assert bioexpl.metrics.c_index(form, risk) == pytest.approx(0.791667, abs=1e-5)
    assert bioexpl.metrics.uno_c(y, risk, 8) == pytest.approx(0.728916, abs=1e-5)
    y = np.transpose([[2, 3, 5, 7, 9], [1, 0, 1, 1, 0]])
    assert bioexpl.metrics.brier(y, [0.2, 0.5, 0.4, 0.7, 0.9], 6) == pytest.approx(0.077333, abs=1e-5)


def test_the_alignment_loss_agrees_with_autograd():
    torch.manual_seed(0)
    knowledge, latent = torch.randn(30, 4), torch.randn(30, 9, requires_grad=True)
    target, own = torch.pdist(knowledge), torch.pdist(latent)
    expected = 3 * (target / target.max() - own / own.max()).square().sum()
    slope = torch.autograd.grad(expected, latent)
    fixed = bioexpl.torch.AlignmentLoss(knowledge)
    for loss in (
        bioexpl.torch.AlignmentLoss()(latent, knowledge),
        fixed(latent),
        copy.deepcopy(fixed)(latent),
    ):
        torch.testing.assert_close(3 * loss, expected)
        torch.testing.assert_close(torch.autograd.grad(3 * loss, latent), slope, rtol=1e-4, atol=1e-4)


def test_the_readme_runs(tmp_path, monkeypatch):
    blocks = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text(), re.DOTALL
    )
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks), names)
    assert names["results"].comparisons["verdict"][0] == "helped"


def test_a_multiomics_model_with_batches_is_explained_as_by_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("simulate multiomics --samples 70 --genes 200 --out .")
    labels, *tables = (
        pd.read_csv(f"{name}.tsv", sep="\t", index_col=0) for name in ("labels", "mrna", "protein")
    )
    x = pd.concat(dict(zip(("mrna", "protein"), tables, strict=True)), axis=1).sort_index()
    x["plate"] = labels["plate"] = pd.Series(np.resize(["one", "two"], len(x)), x.index)
    labels.loc[x.index].to_csv("plates.tsv", sep="\t")
    given = "--features mrna.tsv protein.tsv --batch plate"
    command(f"train {given} --outcome plates.tsv --pathways pathways.gmt --epochs 3 --out model")
    ours = bioexpl.Classifier(batch="plate", options={"pathways": "pathways.gmt", "epochs": 3})
    ours.fit(x, labels["label"][x.index])

    def printed(arguments):
        table = io.StringIO(command(f"{arguments} {given} --clinical plates.tsv"))
        return pd.read_csv(table, sep="\t", index_col=0)

    for level in ("gene", "modality", "pathway"):
        expected = printed(f"explain model --by {level} --steps 4").pivot(columns=level, values="attribution")
        for model in (ours, bioexpl.load("model", batch="plate")):
            found = model.explain(x[::-1], level, steps=4)
            np.testing.assert_allclose(
                found.loc[expected.index, expected.columns], expected, rtol=1e-4, atol=1e-6
            )
    np.testing.assert_allclose(ours.uncertainty(x), printed("predict model")["uncertainty"], rtol=1e-5)
    with pytest.raises(ValueError, match="plate"):
        ours.predict(x[["mrna"]])


def test_several_tables_are_studied_with_pathways(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("simulate multiomics --samples 150 --genes 400 --out .")
    tables = {name: pd.read_csv(f"{name}.tsv", sep="\t", index_col=0) for name in ("mrna", "protein")}
    results = bioexpl.study(tables, "labels.tsv", pathways="pathways.gmt", repeats=1, folds=3, epochs=3)
    assert set(results.summary["model"]) == {"biographai", "ridge"}
    assert len(results.others["pathway_importance"]) > 0


def test_filtered_frames_are_joined_by_their_column_of_names(cohort):
    features, outcome, _ = cohort
    options = {"models": "ridge", "repeats": 1, "progress": False}
    expected = bioexpl.study(features.iloc[5:], outcome, **options).summary
    for names in (features.index, range(1000, 1090)):
        x, y = (frame.set_axis(names).rename_axis("code") for frame in (features, outcome))
        x, y = x.reset_index().iloc[list(range(5, 90))], y[::-1].reset_index().sample(frac=1, random_state=0)
        pd.testing.assert_frame_equal(bioexpl.study(x, y, **options).summary, expected)


def test_a_model_with_a_text_column_predicts_and_warns_of_a_new_category(cohort):
    features, outcome, _ = cohort
    frame = features.assign(site=["north", "south"] * 45)
    model = bioexpl.SurvivalModel("ridge").fit(frame, outcome)
    assert model.predict(frame).shape == (90,)
    with pytest.warns(UserWarning, match="training never saw"):
        model.predict(frame.assign(site=["north", "east"] * 45))


def test_classes_are_text_in_every_table(cohort):
    features, outcome, _ = cohort
    results = bioexpl.study(features, outcome.event.rename("label"), models="ridge", repeats=1)
    assert set(results.others["outcome"].label) == {"0", "1"} >= set(results.predictions.prediction)


def test_a_flag_for_censoring_is_not_an_event():
    frame = pd.DataFrame({"months": [1.0, 2.0], "censored": [True, False]})
    with pytest.raises(ValueError, match="call them 'time' and 'event'"):
        bioexpl.metrics.c_index(frame, [2, 1])
    assert bioexpl.metrics.c_index(frame.rename(columns={"censored": "dead"}), [2, 1]) == 1


def test_whole_numbers_that_name_patients_are_never_paired_with_positions(cohort):
    features, outcome, _ = cohort
    named = [frame.set_axis(range(1, 91)).rename_axis("patient_id") for frame in (features, outcome)]
    named.append(np.log(named[1][["time"]]).set_axis(["stage"], axis=1))
    plain = [frame.reset_index() for frame in named]
    shuffled = [frame.sample(frac=1, random_state=0).reset_index(drop=True).iloc[:, ::-1] for frame in plain]

    def scores(x, y, clinical):
        results = bioexpl.study(x, y, clinical=clinical, covariates="stage", models="ridge", repeats=1)
        return results.summary.query("metric == 'c_index'")["mean"].tolist()

    expected = scores(*named)
    for given in (
        (plain[0], shuffled[1], plain[2]),
        (plain[0], named[1], shuffled[2]),
        (named[0], plain[1], plain[2]),
    ):
        assert scores(*given) == expected
    # With positions for names, the folds differ.
    assert scores(*plain) == pytest.approx(expected, abs=0.1)


def test_frames_with_a_default_index_keep_their_patients(cohort):
    features, outcome, _ = cohort

    def tested(x, y, **options):
        results = bioexpl.study(x, y, models="ridge", repeats=1, progress=False, **options)
        return results.predictions.sort_values("sample").prediction.tolist()

    expected, reverse = tested(features, outcome), outcome[::-1]
    x = features.rename_axis("sample_id").reset_index()
    assert expected == tested(x, reverse.rename_axis("PATIENT_ID").reset_index())
    assert expected == tested(x, pd.concat([reverse, reverse[:1]]).rename_axis("sample_id").reset_index())
    genes = pd.DataFrame({"a": features.columns, "b": features.columns})
    assert expected == tested(features, reverse.reset_index(), feature_map=genes)

    x, y = (frame.set_axis(range(101, 191)).rename_axis("patient_id") for frame in (features, outcome))
    y.to_csv("numbered.csv")
    assert expected == tested(x.reset_index(), "numbered.csv")

    x, y = features.reset_index(drop=True), outcome.reset_index(drop=True)
    kept = x.index % 9 > 0
    assert len(tested(x[kept], y.iloc[:-3])) == 77
    assert len(tested(anndata.AnnData(x.set_axis(x.index.astype(str)))[kept], y)) == 80
