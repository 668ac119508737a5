//! Are the verdicts and intervals honest? Runs many small simulated studies whose truth is known.
//!
//!     cargo run --release -p bioexpl-study --example calibration -- [STUDIES]
//!
//! The truth of a study is the mean difference in C-index between its fold models on fresh patients.

use bioexpl_data::simulate::{Planting, expression};
use bioexpl_data::{Block, Cohort, Outcome, Seed};
use bioexpl_metrics::concordance;
use bioexpl_report::Verdict;
use bioexpl_study::{Machine, ModelKind, Settings, Strategy, Study};
use ndarray::Axis;

const PATIENTS: usize = 150;
const FRESH_PATIENTS: usize = 1000;
const GENES: usize = 500;
/// Each scenario's name, the standard deviation of its true log risk, and whether its list holds the causes.
const SCENARIOS: [(&str, f64, bool); 3] =
    [("no signal", 0.0, true), ("uninformative list", 1.2, false), ("informative list", 1.2, true)];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let studies: usize = std::env::args().nth(1).map_or(Ok(400), |count| count.parse())?;
    println!("scenario\tstudies\thelped\tcovered\tmean_truth");
    for (scenario, risk_sd, informative) in SCENARIOS {
        let mut sums = [0.0; 3];
        for study in 0..studies {
            let figures = simulate(risk_sd, informative, Seed(0).child(scenario, study))?;
            sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure / studies as f64);
        }
        println!("{scenario}\t{studies}\t{:.3}\t{:.3}\t{:.4}", sums[0], sums[1], sums[2]);
    }
    Ok(())
}

/// Whether the verdict was "helped", whether the interval covered the truth, and the truth.
fn simulate(risk_sd: f64, informative: bool, seed: Seed) -> Result<[f64; 3]> {
    let (samples, block) = expression(PATIENTS + FRESH_PATIENTS, GENES, seed)?;
    let planted = Planting { listed: 25, causal: 10, risk_sd }.plant(samples, block, seed)?;
    let (cohort, fresh) =
        (part(&planted.cohort, 0..PATIENTS)?, part(&planted.cohort, PATIENTS..PATIENTS + FRESH_PATIENTS)?);
    let list = if informative { planted.informative } else { planted.uninformative };
    let settings =
        Settings { models: vec![ModelKind::Ridge], repeats: 3, random_lists: 0, ..Settings::default() };
    let (study, machine) = (Study::new(&cohort, &[list], &settings)?, Machine::default());
    let comparison = study.run(&machine, &|_| true)?.comparisons.swap_remove(0);

    let Outcome::Survival(survival) = fresh.outcome() else { return Err("expected survival".into()) };
    let mut truth = 0.0;
    for split in 0..study.splits().len() {
        let guided = study.fold_model(split, ModelKind::Ridge, Strategy::Focus, &machine)?;
        let unguided = study.fold_model(split, ModelKind::Ridge, Strategy::Baseline, &machine)?;
        // A fold's models share their preprocessing.
        let patients = guided.prepare(fresh.samples(), fresh.blocks(), false)?;
        for (model, sign) in [(guided, 1.0), (unguided, -1.0)] {
            truth += sign * concordance(survival, &model.predict(&patients, &[])?.values)?.index()
                / study.splits().len() as f64;
        }
    }
    // Where no fold model used the list, the truth is zero but for rounding.
    let covered = comparison
        .low
        .zip(comparison.high)
        .is_some_and(|(low, high)| (low - 1e-12..=high + 1e-12).contains(&truth));
    Ok([f64::from(comparison.verdict == Verdict::Helped), f64::from(covered), truth])
}

fn part(cohort: &Cohort, rows: std::ops::Range<usize>) -> Result<Cohort> {
    let (samples, rows): (_, Vec<usize>) = (cohort.samples()[rows.clone()].to_vec(), rows.collect());
    let block = &cohort.blocks()[0];
    let block = Block::new(block.name(), block.features().to_vec(), block.values().select(Axis(0), &rows))?;
    Ok(Cohort::new(samples, vec![block], cohort.outcome().select(&rows))?)
}
