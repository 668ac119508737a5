//! Features that are the outcome under another name.

use std::collections::HashMap;

use ndarray::Array2;

use super::Recipe;

/// A table has a recoding by chance about once in this many.
const ODDS_AGAINST_CHANCE: f64 = 1000.0;

/// Removes and names the `suspect` features that the outcome determines: those with one value for each of its categories or,
/// if it is `ordered`, that only rise or only fall with it. `outcome` pairs a code with a row of `values`.
pub(crate) fn drop_recodings(
    recipes: &mut Vec<Recipe>,
    values: &Array2<f32>,
    mut outcome: Vec<(f64, usize)>,
    ordered: bool,
    suspect: impl Fn(&Recipe) -> bool,
) -> Vec<String> {
    outcome.sort_by(|a, b| a.0.total_cmp(&b.0));
    let surprising = (ODDS_AGAINST_CHANCE * recipes.len() as f64).ln();
    let dropped = recipes.extract_if(.., |recipe| {
        if !suspect(recipe) {
            return false;
        }
        let pairs = outcome.iter().map(|&(code, row)| (code, recipe.from.value(row, &values.row(row))));
        let pairs = pairs.filter(|(_, value)| !value.is_nan());
        let (mut rises, mut falls) = (false, false);
        let follows = pairs.clone().zip(pairs.clone().skip(1)).all(|(last, next)| {
            rises |= next.1 > last.1;
            falls |= next.1 < last.1;
            (last.0 != next.0 || last.1 == next.1) && !(ordered && rises && falls)
        });
        follows && log_arrangements(pairs.map(|(_, value)| value)) > surprising
    });
    dropped.map(|recipe| recipe.feature.name).collect()
}

/// The logarithm of the number of different orders that the values could come in.
fn log_arrangements(values: impl Iterator<Item = f32>) -> f64 {
    let mut counts = HashMap::<u32, f64>::new();
    let term = |(value, total): (f32, u32)| {
        let count = counts.entry(value.to_bits()).or_default();
        *count += 1.0;
        (f64::from(total) / *count).ln()
    };
    values.zip(1..).map(term).sum()
}
