use approx::assert_abs_diff_eq;
use bioexpl_attribution::IntegratedGradients;
use bioexpl_data::{Block, Cohort, Feature, GeneList, Outcome};
use bioexpl_study::{Forecast, Machine, ModelKind, StudyError, TrainedModel, train};
use ndarray::{Array2, Axis, array, s};

use crate::{outcomes, planted, settings, with_values};

fn trained(cohort: &Cohort, list: Option<&GeneList>, model: Option<ModelKind>) -> TrainedModel {
    train(cohort, list, model, None, &settings("--epochs 40").fitting, &Machine::default(), &false.into())
        .unwrap()
}

fn predict(model: &TrainedModel, block: Block, rescale: bool) -> Result<Forecast, StudyError> {
    let names: Vec<String> = (0..block.values().nrows()).map(|row| format!("new{row}")).collect();
    model.predict(&model.prepare(&names, &[block], rescale)?, model.usual_times())
}

#[test]
fn a_model_survives_its_file_and_names_no_patient() {
    let planted = planted(80, 120, 0);
    for cohort in outcomes(&planted) {
        let model = trained(&cohort, Some(&planted.informative), None);
        let bytes = model.to_bytes().unwrap();
        assert!(TrainedModel::from_bytes(&bytes).unwrap() == model);
        assert!(bytes == trained(&cohort, Some(&planted.informative), None).to_bytes().unwrap());
        let text = String::from_utf8_lossy(&bytes);
        assert!(text.contains("gene001") && !text.contains("patient"));
    }
}

#[test]
fn truncated_altered_and_newer_files_are_refused() {
    let bytes = trained(&planted(60, 100, 1).cohort, None, Some(ModelKind::Ridge)).to_bytes().unwrap();
    for length in [0, 5, 100, bytes.len() / 2, bytes.len() - 1] {
        assert!(matches!(TrainedModel::from_bytes(&bytes[..length]), Err(StudyError::DamagedModel(_))));
    }
    let altered = |from: &[u8], to: &[u8]| {
        let (at, mut bytes) =
            (bytes.windows(from.len()).position(|window| window == from).unwrap(), bytes.clone());
        bytes[at..at + to.len()].copy_from_slice(to);
        TrainedModel::from_bytes(&bytes)
    };
    assert!(matches!(
        altered(b"format\\\":1", b"format\\\":9"),
        Err(StudyError::NewerModel { found: 9, .. })
    ));
    assert!(matches!(altered(b"[100,1]", b"[1,100]"), Err(StudyError::DamagedModel(_))));
}

#[test]
fn a_patients_result_does_not_depend_on_the_others() {
    let planted = planted(150, 120, 2);
    let block = &planted.cohort.blocks()[0];
    for kind in [ModelKind::CoxNnet, ModelKind::Deepsurv, ModelKind::Ridge] {
        let model = trained(&planted.cohort, Some(&planted.informative), Some(kind));
        let all = predict(&model, block.clone(), false).unwrap();
        for row in [0, 3, 63, 64, 101, 149] {
            let alone =
                predict(&model, with_values(block, block.values().select(Axis(0), &[row])), false).unwrap();
            assert_eq!((alone.values[0], alone.details_of(0)), (all.values[row], all.details_of(row)));
        }
        let high = all.values.iter().filter(|&&risk| risk > 0.0).count();
        assert!((55..95).contains(&high), "{high} of 150 are above the cut-off");
    }
}

/// Case M1: r = zA − zB / 2, with training means 2 and 20 and standard deviations 1 and 10.
#[test]
fn an_absent_gene_counts_as_its_training_mean() {
    let z =
        Array2::from_shape_fn((400, 2), |(row, gene)| if (row >> gene) & 1 == 0 { -1.0_f32 } else { 1.0 });
    let targets = z.rows().into_iter().map(|z| f64::from(z[0] - 0.5 * z[1])).collect();
    let block = |genes: &[&str], values| {
        Block::new("features", genes.iter().copied().map(Feature::gene).collect(), values).unwrap()
    };
    let names: Vec<String> = (0..400).map(|row| row.to_string()).collect();
    let cohort = Cohort::new(
        names,
        vec![block(&["A", "B"], z * array![1.0, 10.0] + array![2.0, 20.0])],
        Outcome::Continuous(targets),
    );
    let model = trained(&cohort.unwrap(), None, Some(ModelKind::Ridge));

    let samples = model.prepare(&["new".into()], &[block(&["A"], array![[4.0]])], false).unwrap();
    assert_abs_diff_eq!(model.predict(&samples, &[]).unwrap().values[0], 2.0, epsilon = 1e-3);
    assert!(
        samples.missing == [0.5] && samples.notes[0].contains("50.0%") && samples.notes[0].ends_with('B')
    );
    assert!(matches!(
        predict(&model, block(&["C"], array![[4.0]]), false),
        Err(StudyError::MostlyAbsent { .. })
    ));
    let one_empty = block(&["B", "A"], array![[20.0, 2.0], [f32::NAN, f32::NAN]]);
    assert!(
        matches!(predict(&model, one_empty, false), Err(StudyError::EmptySample(name)) if name == "new1")
    );
}

#[test]
fn another_scale_is_refused_until_the_user_asks_to_rescale() {
    let planted = planted(120, 120, 3);
    let (block, model) =
        (&planted.cohort.blocks()[0], trained(&planted.cohort, None, Some(ModelKind::Ridge)));
    let (values, means) = (block.values().to_owned(), block.values().mean_axis(Axis(0)).unwrap());
    let mut one_unlogged = values.clone();
    one_unlogged.row_mut(5).mapv_inplace(f32::exp2);
    let scales = [
        &values + 3.0,
        values.mapv(f32::exp2),
        &values - &means,
        (&values - &means) * 0.1 + &means,
        one_unlogged,
    ];
    for values in scales.into_iter().chain([values.slice(s![..1, ..]).mapv(f32::exp2)]) {
        let error = predict(&model, with_values(block, values), false).unwrap_err();
        assert!(error.to_string().contains("--rescale"), "{error}");
    }
    let rescaled = predict(&model, with_values(block, &values * 2.0 + 3.0), true).unwrap();
    assert_abs_diff_eq!(
        &rescaled.values[..],
        &predict(&model, block.clone(), false).unwrap().values[..],
        epsilon = 1e-4
    );
}

#[test]
fn a_gene_that_never_varied_has_no_say() {
    let planted = planted(200, 80, 4);
    let block = &planted.cohort.blocks()[0];
    let mut constant = block.values().to_owned();
    constant.column_mut(0).fill(1.0);
    let blocks = vec![with_values(block, constant)];
    let cohort =
        Cohort::new(planted.cohort.samples().to_vec(), blocks, planted.cohort.outcome().clone()).unwrap();
    let model = trained(&cohort, None, None);
    assert_eq!(
        predict(&model, block.clone(), true).unwrap(),
        predict(&model, cohort.blocks()[0].clone(), true).unwrap()
    );
}

#[test]
fn attributions_add_up_to_the_change_in_prediction() {
    let planted = planted(80, 120, 5);
    let [survival, _, continuous] = outcomes(&planted);
    for (cohort, kind) in [(survival, ModelKind::CoxNnet), (continuous, ModelKind::Mlp)] {
        let model = trained(&cohort, Some(&planted.informative), Some(kind));
        let samples = model.prepare(cohort.samples(), cohort.blocks(), false).unwrap();
        let explanation = model
            .explain(
                bioexpl_study::Level::Gene,
                &samples,
                IntegratedGradients::default(),
                &Machine::default(),
            )
            .unwrap();
        let predictions = model.predict(&samples, &[]).unwrap().values;
        let change = |row: usize| f64::from(explanation.attributions.row(row).sum() - explanation.gaps[row]);
        for row in 1..80 {
            assert_abs_diff_eq!(change(row) - change(0), predictions[row] - predictions[0], epsilon = 1e-3);
        }
        let (gaps, changes): (f64, f64) = (
            explanation.gaps.iter().map(|gap| f64::from(gap.abs())).sum(),
            (0..80).map(|row| change(row).abs()).sum(),
        );
        assert!(gaps < 0.02 * changes);
    }
}

#[test]
fn training_ends_when_it_is_asked_to() {
    let (cohort, stop) = (planted(60, 100, 0).cohort, std::sync::atomic::AtomicBool::new(false));
    // Years of training, if nothing stopped it.
    let fitting = settings("--epochs 100000000000 --patience 0").fitting;
    let train = || train(&cohort, None, None, None, &fitting, &Machine::default(), &stop);
    std::thread::scope(|scope| {
        let training = scope.spawn(train);
        std::thread::sleep(std::time::Duration::from_millis(100));
        stop.store(true, std::sync::atomic::Ordering::Relaxed);
        assert!(matches!(training.join().unwrap(), Err(bioexpl_study::StudyError::Stopped)));
    });
}

#[test]
fn a_small_panel_on_another_scale_is_refused() {
    let planted = planted(120, 120, 3);
    let (all, samples) = (&planted.cohort.blocks()[0], planted.cohort.samples());
    let logged = Block::aligned(all.name(), &all.features()[..20], Some(all), 120).unwrap();
    let linear = with_values(&logged, logged.values().mapv(|value| (value + 3.0).exp2()));
    let cohort =
        Cohort::new(samples.to_vec(), vec![linear.clone()], planted.cohort.outcome().clone()).unwrap();
    let fitting = settings("--transform raw").fitting;
    let model =
        train(&cohort, None, Some(ModelKind::Ridge), None, &fitting, &Machine::default(), &false.into())
            .unwrap();
    assert!(predict(&model, linear, false).is_ok());
    assert!(matches!(predict(&model, logged, false), Err(StudyError::OtherScale { .. })));
}

#[test]
fn too_little_of_what_the_model_relies_on_is_refused() {
    let planted = planted(120, 120, 3);
    let (block, samples) = (&planted.cohort.blocks()[0], planted.cohort.samples());
    let targets = block.values().column(0).iter().map(|&value| f64::from(value)).collect();
    let cohort = Cohort::new(samples.to_vec(), vec![block.clone()], Outcome::Continuous(targets)).unwrap();
    let without = |model: &TrainedModel, rows: std::ops::Range<usize>, columns: std::ops::Range<usize>| {
        let mut values = block.values().to_owned();
        values.slice_mut(s![rows, columns]).fill(f32::NAN);
        predict(model, with_values(block, values), false)
    };
    let model = trained(&cohort, None, Some(ModelKind::Ridge));
    assert!(without(&model, 0..120, 1..30).is_ok() && without(&model, 7..8, 30..120).is_ok());
    assert!(matches!(without(&model, 0..120, 0..1), Err(StudyError::MostlyAbsent { .. })));
    assert!(matches!(without(&model, 7..8, 1..120), Err(StudyError::EmptySample(name)) if name == "new7"));
}
