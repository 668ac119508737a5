use std::collections::BTreeSet;

use approx::assert_abs_diff_eq;
use bioexpl_attribution::IntegratedGradients;
use bioexpl_data::simulate::pathway_cohort;
use bioexpl_data::{Cohort, Outcome, Priors, Seed};
use bioexpl_report::Prediction;
use bioexpl_study::{Level, Machine, ModelKind, Strategy, Study, TrainedModel, train};

use crate::{mean_of, message, outcomes, planted, run, settings, with_values};

fn every_third_tested(cohort: Cohort) -> Cohort {
    let is_test = (0..cohort.samples().len()).map(|row| row % 3 == 0).collect();
    cohort.with_fixed_test(is_test).unwrap()
}

fn fold_model(cohort: &Cohort, flags: &str) -> TrainedModel {
    let study = Study::new(cohort, &[], &settings(flags)).unwrap();
    study.fold_model(0, ModelKind::Biographai, Strategy::Baseline, &Machine::default()).unwrap()
}

#[test]
fn planted_pathways_rank_first_and_beat_shuffled_ones() {
    let simulated = pathway_cohort(450, 1000, Seed(7)).unwrap();
    let priors =
        Priors { soft_labels: Default::default(), markers: Vec::new(), ..simulated.cohort.priors().clone() };
    let cohort = every_third_tested(simulated.cohort.with_priors(priors.clone()));
    let results = run(&cohort, &[], "");
    let first: BTreeSet<&String> = results.omics.pathways.iter().take(6).map(|row| &row.pathway).collect();
    assert_eq!(first, simulated.planted.iter().collect());
    let accuracies = results.omics.uncertainty_scores.iter().filter(|row| row.metric == "accuracy");
    let accuracies: Vec<f64> = accuracies.map(|row| row.value.unwrap()).collect();
    assert!(accuracies[..4].iter().all(|&surer| surer > accuracies[4]), "{accuracies:?}");

    // Genes were dealt to pathways at random, so runs of their names are shuffled pathways.
    let mut shuffled = Priors { network: Vec::new(), ..priors };
    for (set, genes) in shuffled.pathways.iter_mut().zip(cohort.blocks()[0].features().chunks(20)) {
        set.genes = genes.iter().map(|feature| feature.name.clone()).collect();
    }
    let shuffled = run(&cohort.with_priors(shuffled), &[], "--models biographai");
    let [own, other] = [&results, &shuffled].map(|results| mean_of(results, "biographai", "baseline", "auc"));
    assert!(own > other + 0.02, "{own} against {other}");
}

#[test]
fn nothing_is_derived_from_a_test_row() {
    let cohort = every_third_tested(pathway_cohort(60, 200, Seed(0)).unwrap().cohort);
    let samples = cohort.samples();
    let levels =
        |count: usize| samples.iter().cloned().zip((0..).map(|row| (row / 3 % count).to_string())).collect();
    let with_soft_labels =
        Priors { batches: levels(2), subgroups: levels(4), network: Vec::new(), ..cohort.priors().clone() };
    let with_markers = Priors { soft_labels: Default::default(), ..with_soft_labels.clone() };
    for priors in [with_soft_labels, with_markers] {
        let fit = |changed: &[usize]| {
            let (mut blocks, mut priors) = (cohort.blocks().to_vec(), priors.clone());
            for &row in changed {
                let mut values = blocks[0].values().to_owned();
                values.row_mut(row).mapv_inplace(|value| 0.5 - value);
                blocks[0] = with_values(&blocks[0], values);
                priors.soft_labels.get_mut(&samples[row]).into_iter().for_each(|label| label.reverse());
                priors.batches.insert(samples[row].clone(), "other".into());
                priors.subgroups.insert(samples[row].clone(), "-".into());
            }
            let changed = Cohort::new(samples.to_vec(), blocks, cohort.outcome().clone()).unwrap();
            fold_model(&every_third_tested(changed.with_priors(priors)), "--epochs 2")
        };
        let original = fit(&[]);
        assert!(original == fit(&[0, 3, 57]) && original != fit(&[1]));
    }
}

#[test]
fn every_outcome_and_strategy_gives_a_saved_model_with_the_studys_predictions() {
    let planted = planted(90, 150, 2);
    let lists = [planted.informative.clone()];
    let priors = Priors {
        pathways: vec![planted.informative.clone(), planted.uninformative.clone()],
        ..Priors::default()
    };
    for cohort in outcomes(&planted) {
        let cohort = every_third_tested(cohort.with_priors(priors.clone()));
        let flags = "--models biographai --strategies baseline,filtering,weighting,bioexpl,focus --epochs 3 --folds 3";
        let study = Study::new(&cohort, &lists, &settings(flags)).unwrap();
        let results = study.run(&Machine::default(), &|_| true).unwrap();
        let mut seen = Vec::new();
        for strategy in
            [Strategy::Baseline, Strategy::Filtering, Strategy::Weighting, Strategy::Bioexpl, Strategy::Focus]
        {
            let saved = study.fold_model(0, ModelKind::Biographai, strategy, &Machine::default()).unwrap();
            let opened = TrainedModel::from_bytes(&saved.to_bytes().unwrap()).unwrap();
            assert!(opened == saved);
            let samples = opened.prepare(cohort.samples(), cohort.blocks(), false).unwrap();
            let (forecast, uncertainty) =
                (opened.predict(&samples, &[]).unwrap(), opened.uncertainty(&samples).unwrap().unwrap());
            let name = strategy.to_string();
            let predictions = results.predictions.iter().filter(|row| row.strategy == name);
            let own = predictions.zip(results.omics.uncertainty.iter().filter(|row| row.strategy == name));
            assert_eq!(own.clone().count(), 30);
            for ((row, unsure), sample) in own.zip((0..).step_by(3)) {
                match row.prediction {
                    Prediction::Number(value) => {
                        assert_abs_diff_eq!(value, forecast.values[sample], epsilon = 1e-2)
                    }
                    Prediction::Class(_) => {
                        assert_abs_diff_eq!(row.details[0], forecast.details[0][sample], epsilon = 1e-3)
                    }
                }
                assert_abs_diff_eq!(unsure.uncertainty as f32, uncertainty[sample], epsilon = 1e-2);
            }
            assert!(strategy == Strategy::Focus || !seen.contains(&forecast), "{strategy} changes nothing");
            seen.push(forecast);
        }
    }
}

#[test]
fn attributions_by_gene_and_by_modality_add_up_to_the_same_score() {
    let cohort = every_third_tested(pathway_cohort(60, 200, Seed(0)).unwrap().cohort);
    let model = fold_model(&cohort, "--epochs 10 --without linear-path");
    let samples = model.prepare(cohort.samples(), cohort.blocks(), false).unwrap();
    let method = IntegratedGradients { steps: 8, ..IntegratedGradients::default() };
    let [genes, modalities, pathways] = [Level::Gene, Level::Modality, Level::Pathway]
        .map(|level| model.explain(level, &samples, method, &Machine::default()).unwrap());
    assert_eq!((genes.genes.len(), modalities.genes.len(), pathways.genes.len()), (200, 3, 10));
    for row in 0..60 {
        assert_abs_diff_eq!(
            genes.attributions.row(row).sum(),
            modalities.attributions.row(row).sum(),
            epsilon = 1e-4
        );
        assert!(genes.gaps[row].abs() < 0.02);
        assert_eq!(cohort.blocks()[2].values()[[row, 0]].is_nan(), modalities.attributions[[row, 2]] == 0.0);
    }
}

#[test]
fn combat_removes_a_batch_effect_that_hides_the_outcome() {
    let [_, _, cohort] = outcomes(&planted(150, 80, 4));
    let mut values = cohort.blocks()[0].values().to_owned();
    values.slice_mut(ndarray::s![1..;2, ..]).mapv_inplace(|value| 4.0 * value - 20.0);
    let shifted = vec![with_values(&cohort.blocks()[0], values)];
    let shifted = Cohort::new(cohort.samples().to_vec(), shifted, cohort.outcome().clone()).unwrap();
    let batches = cohort.samples().iter().cloned().zip((0..).map(|row| (row % 2).to_string())).collect();
    let corrected = shifted.clone().with_priors(Priors { batches, ..Priors::default() });
    let [before, after] = [shifted, corrected]
        .map(|cohort| mean_of(&run(&cohort, &[], "--models elastic-net"), "elastic-net", "baseline", "mse"));
    assert!(after < 0.7 * before, "{after} against {before}");
}

#[test]
fn priors_that_no_model_uses_and_settings_out_of_range_are_refused() {
    let cohort = pathway_cohort(60, 200, Seed(0)).unwrap().cohort;
    for (flags, cause) in [
        ("--models ridge", "--pathways: only the model biographai"),
        ("--diffusion 11", "the diffusion is 11"),
        ("--feature-dropout 1", "a dropout is 1"),
        ("--entropy-weight NaN", "an ACKR weight"),
        ("--biographai-batch-size 1", "at least 2"),
    ] {
        let error = message(&Study::new(&cohort, &[], &settings(flags)).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn batches_that_go_with_the_outcome_are_noted_or_refused() {
    let planted = planted(100, 80, 4);
    let with_batches = |cohort: &Cohort, batch: &dyn Fn(usize) -> bool| {
        let batches = cohort.samples().iter().cloned().zip((0..).map(|row| batch(row).to_string())).collect();
        cohort.clone().with_priors(Priors { batches, ..Priors::default() })
    };
    let [survival, classes, numbers] = outcomes(&planted);
    let Outcome::Survival(observed) = survival.outcome() else { unreachable!() };
    for cohort in [
        with_batches(&survival, &|row| observed.events()[row]),
        with_batches(&classes, &|row| planted.risk[row] > 1.0),
    ] {
        let settings = settings("--models ridge");
        let trained = train(&cohort, None, None, None, &settings.fitting, &Machine::default(), &false.into());
        for error in [Study::new(&cohort, &[], &settings).err(), trained.err()] {
            assert!(message(&error.unwrap()).starts_with("--batch: the batches explain 100%"));
        }
    }
    let is_noted = |batch: &dyn Fn(usize) -> bool| {
        let notes = run(&with_batches(&numbers, batch), &[], "--models ridge").notes;
        notes.iter().any(|note| note.note.contains("removed part of its signal"))
    };
    assert!(is_noted(&|row| (planted.risk[row] > 0.0) != (row % 10 == 0)) && !is_noted(&|row| row % 2 == 0));
}
