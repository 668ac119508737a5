//! Tunes ridge Cox on 5,000 genes, in the span of 200 patients.

use bioexpl_data::simulate::{Planting, expression};
use bioexpl_data::{Preprocessor, Seed, stratified_folds};
use bioexpl_linear::{Emphasis, Inputs, Problem, Task, Ties, tune_ridge};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (samples, block) = expression(200, 5000, Seed(0))?;
    let cohort = Planting::default().plant(samples, block, Seed(0))?.cohort;
    let (blocks, outcome, rows) = (cohort.blocks(), cohort.outcome(), Vec::from_iter(0..200));
    let preprocessor = Preprocessor::fit(blocks, &rows, |_| None)?;
    let inputs = Inputs::new(preprocessor.apply(blocks, &rows)?, preprocessor.apply(blocks, &[])?)?;

    let basis = inputs.compact_basis(Emphasis::Even)?;
    let problem =
        Problem { inputs: basis.train.view(), outcome, task: &Task::new(outcome, Ties::Efron, false)? };
    let tuned = tune_ridge(&problem, &stratified_folds(outcome, None, 5, Seed(0))?)?;
    let weights = inputs.to_genes(&basis, tuned.models[0].weights.t())?;
    println!("penalty {:.2}, with {} weights", tuned.penalty, weights.len());
    Ok(())
}
