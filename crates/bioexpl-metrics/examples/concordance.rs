//! Harrell's C, with the counts behind it.

use bioexpl_metrics::{Survival, concordance};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let outcome = Survival::new(vec![2.0, 4.0, 7.0, 9.0], vec![true, false, true, false])?;
    let pairs = concordance(&outcome, &[1.5, 0.2, 2.0, -1.0])?;
    println!("C = {}, from {pairs:?}", pairs.index());
    Ok(())
}
