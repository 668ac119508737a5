//! Recognises a column of patients by how it behaves, whatever it is called.

use std::collections::HashMap;
use std::hash::Hash;

use crate::groups::Names;
use crate::notes::Log;
use crate::outcome::may_matter;
use crate::text::are_numbers;
use crate::text::cell::{is_missing, is_one_of, levels};

/// A column's repeats must be less likely than this to agree on the outcome by chance.
const CHANCE: f64 = 1e-4;
const FEWEST_GROUPS: usize = 10;
/// Larger groups with one outcome are more likely subtypes or sites than patients, unless the name says otherwise.
const LARGEST_MEAN_GROUP: usize = 4;
/// Numbers count only under such a name, since a score that defines the classes behaves as patients do.
const HINTS: &str = "id no nr num number case pt mouse rat animal proband";

/// Each sample's patient, if the column `name` makes many small groups, each with one outcome throughout.
pub(crate) fn hidden_patients<T: Eq + Hash>(
    name: &str,
    cells: &[&str],
    outcomes: &[T],
    log: &mut Log,
) -> Option<Names> {
    let is_hinted = name.split(|letter: char| !letter.is_alphabetic()).any(|word| is_one_of(word, HINTS));
    if may_matter(name) || !is_hinted && are_numbers(cells) {
        return None;
    }
    let (mut first, mut repeats) = (HashMap::new(), 0);
    for (cell, outcome) in cells.iter().zip(outcomes).filter(|(cell, _)| !is_missing(cell)) {
        match first.insert(cell, outcome) {
            Some(earlier) if earlier != outcome => return None,
            earlier => repeats += i32::from(earlier.is_some()),
        }
    }
    let mut counts = HashMap::<_, usize>::new();
    outcomes.iter().for_each(|outcome| *counts.entry(outcome).or_default() += 1);
    let agreement =
        counts.values().map(|count| count.pow(2)).sum::<usize>() as f64 / outcomes.len().pow(2) as f64;
    let are_small = is_hinted || cells.len() <= LARGEST_MEAN_GROUP * first.len();
    if agreement.powi(repeats) >= CHANCE || first.len() < FEWEST_GROUPS || !are_small {
        return None;
    }
    let note = format!(
        "those with the same {name:?} have the same outcome, so it is taken for the patient unless --group names another"
    );
    log.decided("samples", note);
    Some(levels(cells).0.into_iter().map(|patient| Some(format!("{name} {}", patient?))).collect())
}
