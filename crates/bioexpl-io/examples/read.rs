//! Reads a table of features and an outcome, whose paths are the arguments.

use bioexpl_io::{CohortRequest, read_cohort};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let mut request = CohortRequest::default();
    request.features.features = vec![paths.next().ok_or("give a table of features, and an outcome")?.into()];
    request.outcome.outcome = paths.next().map(Into::into);
    let loaded = read_cohort(&request)?;
    loaded.notes.iter().for_each(|note| println!("{note}"));
    println!("{} samples, {} features", loaded.cohort.samples().len(), loaded.cohort.features().count());
    Ok(())
}
