//! Clinical variables.

use bioexpl_data::{Covariate, CovariateValues};

use crate::error::{Cause, Result};
use crate::notes::Log;
use crate::text::{Table, are_numbers, cell, number};

/// One column for every sample of a cohort; `rows` has each sample's row of the table, if it has one.
pub(crate) fn covariate(
    table: &Table,
    column: usize,
    rows: &[Option<usize>],
    log: &mut Log,
) -> Result<Covariate> {
    let name = table.header[column].clone();
    let cells = table.cells(column, rows);
    // Stages such as 1, 2, 3a and 3b are categories, however many of them are plain numbers.
    let is_code = |text: &&str| {
        cell::is_missing_number(text)
            || text.len() <= 3 && text.bytes().filter(u8::is_ascii_digit).count() <= 1
    };
    let is_word = |text: &&str| !cell::is_missing_number(text) && !number::is_number(text);
    let (values, missing) =
        if are_numbers(&cells) && !(cells.iter().all(is_code) && cells.iter().any(is_word)) {
            let present: Vec<usize> = rows.iter().flatten().copied().collect();
            let mut parsed = table.numbers(column, &present)?.into_iter();
            let numbers: Vec<f64> =
                rows.iter().map(|row| row.and_then(|_| parsed.next()).unwrap_or(f64::NAN)).collect();
            let missing = numbers.iter().filter(|number| number.is_nan()).count();
            (CovariateValues::Numbers(numbers), missing)
        } else {
            let (levels, replaced) = cell::levels(&cells);
            log.named(&name, &replaced, "spellings of a category merged");
            let missing = levels.iter().filter(|level| level.is_none()).count();
            (CovariateValues::Levels(levels), missing)
        };
    if missing == rows.len() {
        return Err(
            Cause::Request(format!("the covariate {name:?} has no value for any sample")).at(&table.file)
        );
    }
    if missing > 0 {
        log.decided(&name, format!("the covariate is missing for {missing} of {} samples", rows.len()));
    }
    Ok(Covariate { name, values })
}
