//! Agreement with the answers that `fixtures/oracles/metrics.py` recorded.

use approx::relative_eq;
use bioexpl_metrics::*;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Case(Value);

impl Case {
    fn all(kind: &str) -> Vec<Self> {
        let lines = include_str!("../../../../fixtures/oracles/metrics.jsonl").lines();
        let cases = lines.map(|line| serde_json::from_str::<Self>(line).unwrap());
        let cases: Vec<_> = cases.filter(|case| case.0["kind"] == kind).collect();
        assert!(!cases.is_empty(), "no case of kind {kind}");
        cases
    }

    fn get<'a, T: Deserialize<'a>>(&'a self, key: &str) -> T {
        T::deserialize(&self.0[key]).unwrap()
    }

    fn list<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Vec<T> {
        self.get(key)
    }

    fn outcome(&self) -> Survival {
        Survival::new(self.get("times"), self.get("events")).unwrap()
    }

    #[track_caller]
    fn check(&self, key: &str, ours: impl IntoIterator<Item = f64>) {
        let theirs = self.0[key].as_f64().map_or_else(|| self.list(key), |single| vec![single]);
        let ours: Vec<f64> = ours.into_iter().collect();
        let close = relative_eq!(ours[..], theirs[..], epsilon = 1e-14, max_relative = 1e-8);
        assert!(close, "{key}: ours {ours:?}, theirs {theirs:?}");
    }
}

#[test]
fn harrells_c_matches_lifelines_and_scikit_survival() -> Result<()> {
    for case in Case::all("concordance") {
        let pairs = concordance(&case.outcome(), &case.list("risk"))?;
        assert_eq!(case.list::<u64>("pairs"), [pairs.concordant, pairs.discordant, pairs.tied]);
        case.check("index", [pairs.index()]);
    }
    Ok(())
}

#[test]
fn curves_and_log_rank_match_lifelines() -> Result<()> {
    for case in Case::all("curves") {
        let curve = KaplanMeier::fit(&case.outcome())?;
        let steps = || curve.steps().iter();
        case.check("survival", steps().map(|step| curve.survival_at(step.time)));
        case.check("at_risk", steps().map(|step| curve.at_risk_at(step.time) as f64));
        case.check("low", steps().map(|step| step.low));
        case.check("high", steps().map(|step| step.high));
        case.check("median", curve.median());
        let test = log_rank(&case.outcome(), &case.list("groups"))?;
        case.check("log_rank", [test.statistic, test.degrees_of_freedom as f64, test.p]);
    }
    Ok(())
}

#[test]
fn weighted_scores_match_scikit_survival() -> Result<()> {
    for case in Case::all("horizons") {
        let weights = CensoringWeights::fit(&case.get::<Case>("training").outcome())?;
        let (test, risk, at, survival) =
            (case.outcome(), case.list("risk"), case.list("at"), case.list("survival"));
        case.check("uno_c", at.iter().map(|&time| uno_c(&weights, &test, &risk, time).unwrap()));
        case.check("auc", at.iter().map(|&time| dynamic_auc(&weights, &test, &risk, time).unwrap()));
        let column = |index: usize| survival.chunks(at.len()).map(|row| row[index]).collect::<Vec<f64>>();
        case.check(
            "brier",
            (0..at.len()).map(|index| brier(&weights, &test, &column(index), at[index]).unwrap()),
        );
        case.check("integrated_brier", [integrated_brier(&weights, &test, &survival, &at)?]);
    }
    Ok(())
}

#[test]
fn calibration_matches_scikit_learn_statsmodels_and_lifelines() -> Result<()> {
    for case in Case::all("calibration") {
        let predicted = case.list("predicted");
        let bins = probability_calibration(&case.list("positive"), &predicted, case.get("bins"))?;
        case.check("means", bins.iter().map(|bin| bin.predicted));
        case.check("observed", bins.iter().map(|bin| bin.observed));
        case.check("low", bins.iter().map(|bin| bin.low));
        case.check("high", bins.iter().map(|bin| bin.high));
        let bins = survival_calibration(&case.outcome(), &predicted, case.get("time"), case.get("bins"))?;
        case.check("means", bins.iter().map(|bin| bin.predicted));
        case.check("kaplan_meier", bins.iter().map(|bin| bin.observed));
    }
    Ok(())
}

#[test]
fn class_scores_match_scikit_learn() -> Result<()> {
    for case in Case::all("classes") {
        let (truth, probabilities, classes) =
            (case.list("truth"), case.list("probabilities"), case.get("classes"));
        let first_largest = |row: &[f64]| (0..classes).min_by(|&a, &b| row[b].total_cmp(&row[a])).unwrap();
        let predicted: Vec<usize> = probabilities.chunks(classes).map(first_largest).collect();
        let matrix = ConfusionMatrix::new(&truth, &predicted, classes)?;
        let cells = (0..classes * classes).map(|cell| matrix.count(cell / classes, cell % classes) as f64);
        case.check("confusion", cells);
        case.check("accuracy", [matrix.accuracy()]);
        case.check("balanced_accuracy", [matrix.balanced_accuracy()]);
        case.check("recall", (0..classes).map(|class| matrix.recall(class).unwrap()));
        case.check("f1", (0..classes).map(|class| matrix.f1(class).unwrap()));
        case.check("macro_f1", [matrix.macro_f1()]);
        case.check("auc", [macro_auc(&truth, &probabilities, classes)?]);
        case.check("log_loss", [log_loss(&truth, &probabilities, classes)?]);
    }
    Ok(())
}

#[test]
fn roc_matches_scikit_learn() -> Result<()> {
    for case in Case::all("roc") {
        let (positive, scores) = (case.list("positive"), case.list("scores"));
        let roc = Roc::new(&positive, &scores)?;
        case.check("false_positive_rate", roc.points().iter().map(|point| point.false_positive_rate));
        case.check("true_positive_rate", roc.points().iter().map(|point| point.true_positive_rate));
        case.check("auc", [auc(&positive, &scores)?]);
        case.check("average_precision", [average_precision(&positive, &scores)?]);
    }
    Ok(())
}

#[test]
fn paired_statistics_match_scipy_and_scikit_learn() -> Result<()> {
    for case in Case::all("pairs") {
        let (x, y) = (case.list("x"), case.list("y"));
        let quantiles = [0.0, 0.025, 0.5, 0.9, 1.0].map(|share| quantile(&x, share).unwrap());
        case.check("summary", [mean(&x)?, standard_error(&x)?].into_iter().chain(quantiles));
        case.check("regression", [mse(&x, &y)?, r_squared(&x, &y)?]);
        for (key, correlation) in [("pearson", pearson(&x, &y)?), ("spearman", spearman(&x, &y)?)] {
            case.check(key, [correlation.r, correlation.p]);
        }
        let test = paired_t(&x, &y)?;
        case.check("paired_t", [test.statistic, test.p, test.low, test.high]);
        let test = corrected_resampled_t(&x, 0.25)?;
        case.check("corrected_t", [test.p, test.low, test.high]);
    }
    Ok(())
}

#[test]
fn rank_tests_match_scipy() {
    let methods = [RankMethod::Exact, RankMethod::Normal, RankMethod::NormalWithContinuity];
    for case in Case::all("rank_tests") {
        let (x, y) = (case.list("x"), case.list("y"));
        let tests = methods.map(|method| signed_rank(&x, method).unwrap());
        case.check("positive_ranks", [tests[0].statistic]);
        case.check("signed_rank", tests.map(|test| test.p));
        let tests = methods.map(|method| rank_sum(&x, &y, method).unwrap());
        case.check("u", [tests[0].statistic]);
        case.check("rank_sum", tests.map(|test| test.p));
    }
}

#[test]
fn adjusted_p_values_match_statsmodels() -> Result<()> {
    for case in Case::all("multiplicity") {
        case.check("holm", holm(&case.list("p"))?);
        case.check("benjamini_hochberg", benjamini_hochberg(&case.list("p"))?);
    }
    Ok(())
}
