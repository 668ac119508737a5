//! Prints the verdicts of the study whose folder is the argument.

use bioexpl_report::Results;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let results = Results::read(std::env::args_os().nth(1).ok_or("give a study's folder")?)?;
    for row in results.comparisons {
        println!("{}/{} against {}: {:?}", row.model, row.strategy, row.against, row.verdict);
    }
    Ok(())
}
