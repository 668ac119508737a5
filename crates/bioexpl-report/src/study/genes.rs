//! The gene ranking: a figure of its head, and a table to search.

use serde::Serialize;

use super::{arm, group_by};
use crate::chart::{Axis, Chart, Colour, Mark};
use crate::page::{Block, Section};
use crate::words::capitalised;
use crate::{ImportanceRow, Observed, ReportError, Results};

const GENES_IN_FIGURE: usize = 20;
/// The page holds a whole transcriptome for the primary arm, and only the head of the others, to stay small.
const PRIMARY_GENES_IN_PAGE: usize = 25_000;
const OTHER_GENES_IN_PAGE: usize = 200;

/// The data behind a page's searchable gene table.
#[derive(Debug, Clone, Serialize)]
pub struct GeneTable(Vec<Ranking>);

/// One arm's genes by rank. Numbers are in hundredths, which is shorter as JSON.
#[derive(Debug, Clone, Serialize)]
struct Ranking {
    name: String,
    total: usize,
    genes: Vec<String>,
    importance: Vec<i32>,
    direction: Vec<i32>,
    stability: Vec<i32>,
    /// The ranks of the listed genes, from 0.
    curated: Vec<usize>,
}

pub(super) fn section(results: &Results) -> Result<Section, ReportError> {
    let mut arms = group_by(&results.importance, |&row| arm!(row));
    arms.sort_by_key(|(arm, _)| *arm != results.primary());
    let Some((first, ranked)) = arms.first() else { return Ok(Section::new("Genes", [])) };
    let has_list = !results.description.lists.is_empty();
    let top = results.top_genes();
    let mut caption = format!("The features on which {} relies most.", results.arm_name(*first));
    if has_list {
        let listed = ranked.iter().take(top).filter(|row| row.curated).count();
        caption += &format!(
            " Those on the list come first, and each has its overall rank. The top {top} hold {listed} from the list."
        );
    }
    let raises = match (&results.observed, &results.description.positive) {
        (Observed::Survival(_), _) => Some("the predicted risk".into()),
        (Observed::Classes(_), class) => class.as_ref().map(|class| format!("the probability of {class}")),
        (Observed::Continuous(_), _) => Some("the prediction".into()),
    };
    let direction = raises.map_or("Each patient's predicted class is explained, so no direction is given.".into(), |raises| {
        format!(
            "▲ means that higher values raise {raises}, and ▼ that they lower it; the number beside it is 1 if that \
             holds alike for every patient."
        )
    });
    let guide = format!(
        "Importance is the mean absolute attribution on test patients, and 1 is the average feature. {direction} \
         Stability is the share of folds with the feature in the top {top}. A ranking describes the model: it does \
         not show that a gene causes the outcome."
    );
    let figure = Block::figure("genes", &head_chart(ranked, has_list), caption)?;
    let rankings = arms.iter().enumerate().map(|(place, (arm, rows))| {
        let most = if place == 0 { PRIMARY_GENES_IN_PAGE } else { OTHER_GENES_IN_PAGE };
        Ranking::new(capitalised(&results.arm_name(*arm)), rows, most)
    });
    Ok(Section::new("Genes", [figure, Block::Text(guide), Block::Genes(GeneTable(rankings.collect()))]))
}

fn head_chart(ranked: &[&ImportanceRow], has_list: bool) -> Chart {
    // Guidance can fill the top with listed genes, which would hide every new one.
    let used = (1..).zip(ranked.iter().copied()).filter(|(_, row)| row.importance > 0.0);
    let listed = used.clone().filter(|(_, row)| row.curated).take(GENES_IN_FIGURE / 2);
    let head: Vec<_> = listed.chain(used.filter(|(_, row)| !row.curated)).take(GENES_IN_FIGURE).collect();
    let arrow = |row: &ImportanceRow| match row.direction {
        direction if direction > 0.0 => " ▲",
        direction if direction < 0.0 => " ▼",
        _ => "",
    };
    let names = head.iter().map(|(rank, row)| format!("{rank}. {}{}", row.gene, arrow(row)));
    let longest = head.iter().map(|(_, row)| row.importance).fold(0.0, f64::max);
    let mut chart = Chart::new(Axis::between("Importance", 0.0, longest * 1.05), Axis::named("", names));
    for (place, (_, row)) in (0..).zip(&head) {
        let bar = Mark::Bar([(0.0, f64::from(place) - 0.34), (row.importance, f64::from(place) + 0.34)]);
        match (has_list, row.curated) {
            (false, _) => chart.mark(Colour::BLUE, bar),
            (true, true) => chart.series("on the list", Colour::AMBER, bar),
            (true, false) => chart.series("not on the list", Colour::BLUE, bar),
        }
    }
    chart
}

impl Ranking {
    fn new(name: String, ranked: &[&ImportanceRow], most: usize) -> Self {
        let rows = &ranked[..ranked.len().min(most)];
        let column = |value: fn(&ImportanceRow) -> f64| {
            rows.iter().map(|row| (value(row) * 100.0).round() as i32).collect()
        };
        Self {
            name,
            total: ranked.len(),
            genes: rows.iter().map(|row| row.gene.clone()).collect(),
            importance: column(|row| row.importance),
            direction: column(|row| row.direction),
            stability: column(|row| row.stability),
            curated: (0..rows.len()).filter(|&rank| rows[rank].curated).collect(),
        }
    }
}

impl Results {
    /// How many genes count as the top: see [`ImportanceRow::stability`].
    pub(super) fn top_genes(&self) -> usize {
        let first = self.importance.first().map(|row| arm!(row));
        bioexpl_metrics::top_size(self.importance.iter().filter(|row| Some(arm!(row)) == first).count())
    }
}
