//! Studies on a GPU equal those on the CPU.

use bioexpl_data::simulate::pathway_cohort;
use bioexpl_data::{Cohort, GeneList, Seed};
use bioexpl_report::{Prediction, PredictionRow, Results};
use bioexpl_study::{Device, Machine, Study};

use crate::{outcomes, planted, settings};

/// The largest difference between two series, over the largest value.
fn difference(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (gaps, sizes): (Vec<f64>, Vec<f64>) = pairs.map(|(a, b)| ((a - b).abs(), a.abs())).unzip();
    // In this order a NaN is the largest.
    let [gap, size] = [gaps, sizes].map(|values| values.into_iter().max_by(f64::total_cmp).unwrap());
    gap / size
}

#[track_caller]
fn check(device: Device, cohort: &Cohort, lists: &[GeneList], flags: &str) {
    let study = Study::new(cohort, lists, &settings(&format!("--folds 3 {flags}"))).unwrap();
    let [cpu, other]: [Results; 2] =
        [Device::Cpu, device].map(|device| study.run(&Machine { device, threads: None }, &|_| true).unwrap());
    assert_eq!(
        (cpu.predictions.len(), cpu.importance.len()),
        (other.predictions.len(), other.importance.len())
    );
    let numbers = |row: &PredictionRow| match row.prediction {
        Prediction::Number(number) => vec![number],
        Prediction::Class(_) => row.details.clone(),
    };
    let [own, others] = [&cpu, &other].map(|results| results.predictions.iter().flat_map(numbers));
    let predictions = difference(own.zip(others));
    let by_name = |results: &Results| {
        let mut rows = results.importance.clone();
        rows.sort_by_key(|row| (row.model.clone(), row.strategy.clone(), row.gene.clone()));
        rows.into_iter().map(|row| row.importance)
    };
    let importance = difference(by_name(&cpu).zip(by_name(&other)));
    println!("{flags}: predictions differ by {predictions:.1e}, importances by {importance:.1e}");
    assert!(predictions < 2e-3 && importance < 2e-3);
}

/// Every network, loss and attribution, in full and mini-batches, with early stopping.
fn studies_equal_the_cpus(device: Device) {
    Machine { device, threads: None }.engine().unwrap();
    let planted = planted(80, 120, 3);
    let ([survival, classes, numbers], lists) = (outcomes(&planted), [planted.informative.clone()]);
    let all = "--strategies baseline,filtering,weighting,bioexpl,focus";
    check(device, &survival, &lists, &format!("--models cox-nnet,ridge {all} --epochs 40 --patience 3"));
    check(
        device,
        &survival,
        &lists,
        "--models deepsurv,aesurv --hidden 24,8 --ties breslow --epochs 8 --batch-size 16",
    );
    check(device, &classes, &lists, "--models mlp --geometry cosine --epochs 8 --random-lists 2");
    check(
        device,
        &numbers,
        &lists,
        "--models mlp --optimiser adam --start pytorch --stop-on total --epochs 8",
    );
    check(
        device,
        &survival,
        &lists,
        "--models biographai --without linear-path --strategies bioexpl --lambda 0.01 --epochs 2",
    );
    check(
        device,
        &pathway_cohort(90, 200, Seed(0)).unwrap().cohort,
        &[],
        "--models biographai --without linear-path --epochs 3",
    );
}

#[test]
fn the_code_for_gpus_gives_the_same_studies_on_the_cpu() {
    studies_equal_the_cpus(Device::CpuTensors);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_gives_the_same_studies_as_the_cpu() {
    studies_equal_the_cpus(Device::Cuda);
}
