use std::collections::HashSet;

use approx::assert_abs_diff_eq;
use bioexpl_data::{Cohort, Covariate, CovariateValues, Outcome};
use bioexpl_metrics::{Survival, holm};
use bioexpl_report::{Prediction, Verdict};
use bioexpl_study::{Machine, ModelKind, Strategy, Study};

use crate::{mean_of, message, outcomes, planted, run, settings, with_values};

#[test]
fn test_rows_do_not_shape_their_folds_model() {
    let planted = planted(90, 150, 1);
    let (lists, settings) = ([planted.informative.clone()], settings("--epochs 30"));
    let study = Study::new(&planted.cohort, &lists, &settings).unwrap();
    let Outcome::Survival(survival) = planted.cohort.outcome() else { unreachable!() };
    let block = &planted.cohort.blocks()[0];
    let changed = |rows: &[usize]| {
        let (mut values, mut times) = (block.values().to_owned(), survival.times().to_vec());
        for &row in rows {
            values.row_mut(row).mapv_inplace(|value| value.exp() - 40.0);
            times[row] = 7.0 + row as f64;
        }
        let outcome = Outcome::Survival(Survival::new(times, survival.events().to_vec()).unwrap());
        Cohort::new(planted.cohort.samples().to_vec(), vec![with_values(block, values)], outcome)
            .unwrap()
            .with_time_unit(planted.cohort.time_unit())
    };
    let split = &study.splits()[2];
    let (other_test, other_training) = (changed(&split.test), changed(&split.train[..1]));
    for (model, strategy) in [
        (ModelKind::CoxNnet, Strategy::Bioexpl),
        (ModelKind::Deepsurv, Strategy::Weighting),
        (ModelKind::Ridge, Strategy::Focus),
        (ModelKind::ElasticNet, Strategy::Filtering),
    ] {
        let fit = |cohort| {
            Study::new(cohort, &lists, &settings)
                .unwrap()
                .fold_model(2, model, strategy, &Machine::default())
                .unwrap()
        };
        assert!(fit(&planted.cohort) == fit(&other_test), "{model}/{strategy} saw its test rows");
        assert!(fit(&planted.cohort) != fit(&other_training));
    }
}

#[test]
fn a_folds_saved_model_gives_the_studys_predictions() {
    let planted = planted(90, 150, 2);
    let (cohort, lists) = (&planted.cohort, [planted.informative.clone()]);
    let flags = "--models cox-nnet,aesurv,ridge,elastic-net --strategies baseline,filtering,weighting,bioexpl,focus --hidden 12,6 --epochs 25";
    let study = Study::new(cohort, &lists, &settings(flags)).unwrap();
    let results = study.run(&Machine::default(), &|_| true).unwrap();
    for model in [ModelKind::CoxNnet, ModelKind::Aesurv, ModelKind::Ridge, ModelKind::ElasticNet] {
        for strategy in [Strategy::Baseline, Strategy::Filtering, Strategy::Weighting, Strategy::Focus] {
            let saved = study.fold_model(0, model, strategy, &Machine::default()).unwrap();
            let forecast = saved
                .predict(&saved.prepare(cohort.samples(), cohort.blocks(), false).unwrap(), &[])
                .unwrap();
            let own = results.predictions.iter().filter(|row| {
                (&row.model, &row.strategy, row.fold) == (&model.to_string(), &strategy.to_string(), 1)
            });
            assert_eq!(own.clone().count(), study.splits()[0].test.len());
            for (row, &sample) in own.zip(&study.splits()[0].test) {
                let Prediction::Number(value) = row.prediction else { unreachable!() };
                assert_abs_diff_eq!(value, forecast.values[sample], epsilon = 1e-3);
            }
        }
    }
}

#[test]
fn focus_finds_an_informative_list_and_not_another() {
    let planted = planted(200, 1000, 3);
    let lists = [planted.informative, planted.uninformative];
    let results = run(&planted.cohort, &lists, "--models ridge --repeats 2 --random-lists 19");
    let [primary, random, other] = &results.comparisons[..] else { panic!("{:?}", results.comparisons) };
    assert!(
        primary.primary
            && !other.primary
            && (&*primary.list, &*other.list) == ("informative", "uninformative")
    );
    assert_eq!(
        [primary.verdict, random.verdict, other.verdict],
        [Verdict::Helped, Verdict::Helped, Verdict::Unclear]
    );
    assert_eq!((&*random.against, random.p, results.random_lists.len()), ("random", Some(0.05), 20));
    let top = results.importance.iter().filter(|row| row.list == "informative").take(5);
    assert!(top.map(|row| row.curated).eq([true; 5]));
}

#[test]
fn every_kind_of_outcome_is_learned_and_a_smaller_error_helps() {
    let planted = planted(200, 400, 4);
    for (cohort, (metric, floor)) in
        outcomes(&planted).iter().zip([("c_index", 0.7), ("balanced_accuracy", 0.7), ("r_squared", 0.6)])
    {
        let results = run(
            cohort,
            std::slice::from_ref(&planted.informative),
            "--models mlp,ridge --strategies baseline,focus --hidden 16",
        );
        for model in ["mlp", "ridge"] {
            assert!(mean_of(&results, model, "focus", metric) > floor, "{model} {:?}", results.summary);
        }
        if metric == "r_squared" {
            assert!(
                results.comparisons[0].difference < 0.0 && results.comparisons[0].verdict == Verdict::Helped
            );
        }
        let secondary = || results.comparisons.iter().filter(|row| !row.primary);
        let corrected = holm(&secondary().map(|row| row.p.unwrap()).collect::<Vec<_>>()).unwrap();
        assert!(secondary().map(|row| row.p_adjusted.unwrap()).eq(corrected));
    }
}

#[test]
fn covariates_get_a_model_and_add_to_the_genes() {
    let planted = planted(200, 100, 5);
    let noisy =
        |(row, risk): (usize, &f64)| if row % 9 == 0 { f64::NAN } else { risk + (row as f64 * 1.7).sin() };
    let ward = |row: usize| {
        [Some("east"), Some("west"), None][row % 3]
            .map(|ward| if row == 7 { "rare" } else { ward }.to_owned())
    };
    let covariates = vec![
        Covariate {
            name: "marker".into(),
            values: CovariateValues::Numbers(planted.risk.iter().enumerate().map(noisy).collect()),
        },
        Covariate { name: "ward".into(), values: CovariateValues::Levels((0..200).map(ward).collect()) },
    ];
    let results = run(&planted.cohort.with_covariates(covariates).unwrap(), &[], "--models ridge");
    let score = |model| mean_of(&results, model, "baseline", "c_index");
    assert!(score("clinical") > 0.7 && score("ridge+clinical") > score("ridge"));
    assert!(
        results
            .comparisons
            .iter()
            .map(|row| (&*row.model, &*row.against))
            .eq([("ridge", "clinical"), ("ridge+clinical", "clinical")])
    );
    let [plain, adjusted] = &results.hazard_ratios[..] else { panic!("{:?}", results.hazard_ratios) };
    assert!(adjusted.adjusted && plain.low > 1.0 && adjusted.hazard_ratio < plain.hazard_ratio);
}

#[test]
fn a_fixed_split_is_tested_once_with_bootstrap_intervals() {
    let planted = planted(150, 100, 6);
    let cohort = planted.cohort.with_fixed_test((0..150).map(|row| row >= 100).collect()).unwrap();
    let results = run(&cohort, &[planted.informative], "--models ridge --repeats 5");
    let tested: HashSet<&String> = results.predictions.iter().map(|row| &row.sample).collect();
    assert_eq!((tested, results.predictions.len()), (cohort.samples()[100..].iter().collect(), 100));
    let row = &results.summary[0];
    assert!(row.low.unwrap() < row.mean - 0.03 && row.mean + 0.03 < row.high.unwrap());
}

#[test]
fn a_fold_without_a_comparable_pair_is_counted_and_left_out() {
    let planted = planted(40, 100, 7);
    // The last death comes after everyone else's follow-up.
    let survival =
        Survival::new((1..=40).map(f64::from).collect(), (0..40).map(|row| row < 4 || row == 39).collect())
            .unwrap();
    let cohort = Cohort::new(
        planted.cohort.samples().to_vec(),
        planted.cohort.blocks().to_vec(),
        Outcome::Survival(survival),
    )
    .unwrap();
    let results = run(&cohort, &[], "--models ridge");
    let scores: Vec<f64> =
        results.scores.iter().filter(|row| row.metric == "c_index").filter_map(|row| row.value).collect();
    assert_eq!((scores.len(), results.summary[0].folds), (4, 4));
    assert_abs_diff_eq!(results.summary[0].mean, scores.iter().sum::<f64>() / 4.0, epsilon = 1e-12);
    assert!(results.notes.iter().any(|note| note.count == Some(1)
        && note.note.contains("c_index")
        && note.note.contains("repeat 1 fold")));
}

#[test]
fn bad_settings_are_refused_by_name() {
    let planted = planted(60, 100, 8);
    let [survival, classes, _] = outcomes(&planted);
    for (cohort, flags, expected) in [
        (&survival, "--folds 50", "too few events"),
        (&survival, "--folds 1", "at least 2 folds"),
        (&survival, "--repeats 0", "--repeats"),
        (&survival, "--lambda=-1", "--lambda"),
        (&survival, "--lambda NaN", "--lambda"),
        (&survival, "--times 1e9", "outside the follow-up"),
        (&survival, "--transform rna=log", "no table is called"),
        (&survival, "--models ridge --strategies bioexpl", "needs a network"),
        (&survival, "--latent 0", "latent layer"),
        (&survival, "--latent 2", "latent layer"),
        (&survival, "--dropout 1", "dropout"),
        (&survival, "--learning-rate 1e6", "diverged"),
        (&classes, "--models cox-nnet", "needs a survival outcome"),
        (&classes, "--positive dead", "\"ill\" and \"well\""),
    ] {
        let study = Study::new(cohort, std::slice::from_ref(&planted.informative), &settings(flags));
        let error = study.and_then(|study| study.run(&Machine::default(), &|_| true)).unwrap_err();
        assert!(message(&error).contains(expected), "{flags}: {}", message(&error));
    }
}

#[test]
fn a_design_that_cannot_test_the_list_says_so() {
    let planted = planted(60, 100, 9);
    let flags = "--models mlp,ridge --hidden 4 --epochs 2 --strategies focus --random-lists 2";
    let results = run(&planted.cohort, &[planted.informative], flags);
    assert!(results.comparisons.iter().any(|row| row.against == "ridge/focus"));
    assert!(results.comparisons.iter().all(|row| !row.primary));
    for advice in ["add baseline to --strategies", "raise --random-lists to 19 or more"] {
        assert!(results.notes.iter().any(|note| note.note.contains(advice)), "{advice}");
    }
}

#[test]
fn a_narrow_network_predicts_the_same_for_few_test_rows_as_for_many() {
    // With many test rows its weights leave the row space, and with few the rows enter it.
    let planted = planted(90, 150, 4);
    let with_test_rows = |count: usize| {
        let (cohort, rows) = (&planted.cohort, Vec::from_iter(0..60 + count));
        let block =
            with_values(&cohort.blocks()[0], cohort.blocks()[0].values().select(ndarray::Axis(0), &rows));
        let kept =
            Cohort::new(cohort.samples()[..rows.len()].to_vec(), vec![block], cohort.outcome().select(&rows));
        let kept = kept.unwrap().with_fixed_test(rows.iter().map(|&row| row >= 60).collect()).unwrap();
        let flags = "--models cox-nnet --strategies focus --validation single --hidden 8 --epochs 30";
        run(&kept, std::slice::from_ref(&planted.informative), flags).predictions
    };
    for (few, many) in with_test_rows(12).iter().zip(with_test_rows(30)) {
        let (Prediction::Number(few), Prediction::Number(many)) = (&few.prediction, many.prediction) else {
            panic!("risks are numbers")
        };
        assert!((few - many).abs() < 1e-4 && many != 0.0, "{few} and {many}");
    }
}
