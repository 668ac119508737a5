//! Note S2: Euclidean distance against cosine similarity in the alignment loss.

use anyhow::Result;
use bioexpl_report::page::{Block, Emphasis, Table};

use super::comparison::{Comparison, Estimate};
use super::scores::Scores;

/// One setting, fitted with each geometry on the same folds.
pub struct Contest<'a> {
    /// Its cell in `results.tsv`.
    pub cell: String,
    pub label: String,
    pub euclidean: &'a Scores,
    pub cosine: &'a Scores,
    pub euclidean_wins: bool,
    pub size: Option<(usize, usize)>,
}

pub fn table<'a>(
    heading: &str,
    contests: impl IntoIterator<Item = Contest<'a>>,
    comparison: &mut Comparison,
) -> Result<Block> {
    let mut table = Table::new([heading, "Euclidean", "Cosine"], []);
    for contest in contests {
        let p = contest.euclidean.signed_rank_p(contest.cosine)?;
        let mut cell = |name: &str, scores: &Scores, wins: bool| {
            let estimate = Estimate { p: wins.then_some(p), size: contest.size, ..scores.into() };
            comparison.record("noteS2", &format!("{}/{name}", contest.cell), estimate, 4)
        };
        let euclidean = cell("euclidean", contest.euclidean, contest.euclidean_wins);
        let cosine = cell("cosine", contest.cosine, !contest.euclidean_wins);
        table.emphasis.insert((table.rows.len(), if contest.euclidean_wins { 1 } else { 2 }), Emphasis::Bold);
        table.rows.push(vec![contest.label, euclidean, cosine]);
    }
    Ok(Block::Table(table))
}
