//! Standardises each fold of a simulated cohort by its own training rows.

use bioexpl_data::simulate::{Planting, expression};
use bioexpl_data::{DataError, Preprocessor, Seed, stratified_folds};

fn main() -> Result<(), DataError> {
    let (samples, block) = expression(200, 1000, Seed(0))?;
    let cohort = Planting::default().plant(samples, block, Seed(0))?.cohort;
    for split in stratified_folds(cohort.outcome(), cohort.groups(), 5, Seed(0))? {
        let preprocessor = Preprocessor::fit(cohort.blocks(), &split.train, |_| None)?;
        let test = preprocessor.apply(cohort.blocks(), &split.test)?;
        println!("{} test rows, with a standard deviation of {:.3}", test.nrows(), test.std(0.0));
    }
    Ok(())
}
