//! Copies the chosen samples and features into a block.

use bioexpl_data::Block;
use ndarray::{Array2, ArrayView1, Axis};

use super::{Origin, Recipe};
use crate::error::Cause;
use crate::limits::filled;
use crate::notes::Log;
use crate::request::Missing;

/// Features copied together from a table with features in rows, so that their rows stay in cache.
const TILE: usize = 64;

impl Origin {
    pub(super) fn value(&self, row: usize, cells: &ArrayView1<'_, f32>) -> f32 {
        match self {
            Self::Values(values) => values[row],
            Self::Mean(slots) => match slots[..] {
                [] => 0.0,
                [slot] => cells[slot],
                _ => {
                    let present =
                        slots.iter().map(|&slot| f64::from(cells[slot])).filter(|value| !value.is_nan());
                    let (sum, count) =
                        present.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
                    (sum / count) as f32
                }
            },
        }
    }
}

/// Drops features with no value in the given rows, or with more than the share `most` missing.
pub(crate) fn drop_missing(
    recipes: &mut Vec<Recipe>,
    values: &Array2<f32>,
    rows: &[usize],
    most: Option<f64>,
    file: &str,
    log: &mut Log,
) {
    let needed = most.map_or(1, |most| rows.len() - (most * rows.len() as f64 + 1e-9) as usize).max(1);
    let dropped = recipes.extract_if(.., |recipe| {
        let mut present = rows.iter().filter(|&&row| !recipe.from.value(row, &values.row(row)).is_nan());
        present.nth(needed - 1).is_none()
    });
    let note =
        if most.is_some() { "features past --max-missing dropped" } else { "features with no value dropped" };
    log.named(file, &dropped.map(|recipe| recipe.feature.name).collect::<Vec<_>>(), note);
}

/// The block with one row for each of `rows`. A sample that the table lacks is missing throughout.
pub(crate) fn gather(
    name: String,
    recipes: Vec<Recipe>,
    values: &Array2<f32>,
    rows: &[Option<usize>],
    missing: Missing,
) -> Result<Block, Cause> {
    let mut block = filled(rows.len(), recipes.len(), f32::NAN)?;
    let sole_slot = |recipe: &Recipe| match &recipe.from {
        Origin::Mean(slots) if slots.len() == 1 => slots[0],
        _ => usize::MAX,
    };
    let slots: Vec<usize> = recipes.iter().map(sole_slot).collect();
    let tile = if values.is_standard_layout() { recipes.len().max(1) } else { TILE };
    let tiles = block.axis_chunks_iter_mut(Axis(1), tile).zip(recipes.chunks(tile).zip(slots.chunks(tile)));
    for (mut part, (recipes, slots)) in tiles {
        for (mut out, row) in part.rows_mut().into_iter().zip(rows) {
            let (Some(row), Some(out)) = (*row, out.as_slice_mut()) else { continue };
            let cells = values.row(row);
            for ((out, &slot), recipe) in out.iter_mut().zip(slots).zip(recipes) {
                *out = cells.get(slot).copied().unwrap_or_else(|| recipe.from.value(row, &cells));
            }
            if missing == Missing::Zero {
                out.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = 0.0);
            }
        }
    }
    Ok(Block::new(name, recipes.into_iter().map(|recipe| recipe.feature).collect(), block)?)
}
