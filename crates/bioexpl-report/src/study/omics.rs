//! What BioGraphAI adds to the page: pathways, modalities and uncertainty.

use super::{Arm, arm, group_by};
use crate::chart::{Axis, Chart, Colour, Mark};
use crate::page::{Block, Section};
use crate::words::{capitalised, grouped, metric_name, number, shorten};
use crate::{Observed, ReportError, Results, SubsetRow};

const DRAWN_PATHWAYS: usize = 20;
const MOST_COLUMNS: usize = 12;
const MOST_SUBSETS: usize = 16;

pub(super) fn section(results: &Results) -> Result<Section, ReportError> {
    let arms = || results.omics.uncertainty_scores.iter().map(|row| arm!(row));
    let mut blocks = Vec::new();
    if let Some(arm) = arms().find(|&arm| arm == results.primary()).or(arms().next()) {
        blocks.push(Block::Text(format!("What {} drew on, in the test patients.", results.arm_name(arm))));
        blocks.extend(heat_map(results, arm)?);
        blocks.extend(modalities(results, arm));
        blocks.extend(uncertainty(results, arm)?);
        blocks.extend(by_modalities(results));
    }
    Ok(Section::new("Pathways, modalities and uncertainty", blocks))
}

/// From blue at -1 through white to orange at 1.
fn shade(value: f64) -> Colour {
    let Colour(red, green, blue) = if value < 0.0 { Colour::BLUE } else { Colour::RED };
    let mix = |full: u8| (246.0 + value.abs() * (f64::from(full) - 246.0)).round() as u8;
    Colour(mix(red), mix(green), mix(blue))
}

fn heat_map(results: &Results, arm: Arm<'_>) -> Result<Option<Block>, ReportError> {
    let mut rows =
        group_by(results.omics.pathway_profiles.iter().filter(|row| arm!(row) == arm), |row| &row.pathway);
    rows.truncate(DRAWN_PATHWAYS);
    rows.iter_mut().for_each(|(_, cells)| cells.truncate(MOST_COLUMNS));
    let Some((_, first)) = rows.first() else { return Ok(None) };
    let (groups, score) = match (&results.observed, &results.description.positive) {
        (Observed::Classes(_), Some(positive)) => ("True class", format!("the odds of {positive}")),
        (Observed::Classes(_), None) => ("True class", "the odds of the class that was predicted".into()),
        (Observed::Survival(_), _) => ("Patients", "the risk".into()),
        (Observed::Continuous(_), _) => ("Patients", "the prediction".into()),
    };
    let mut chart = Chart::new(
        Axis::named(groups, first.iter().map(|cell| shorten(&cell.patients, 24))),
        Axis::named("", rows.iter().map(|(pathway, _)| shorten(pathway, 48))),
    );
    let cells = rows.iter().flat_map(|(_, cells)| cells);
    let largest = cells.fold(f64::MIN_POSITIVE, |largest, cell| largest.max(cell.attribution.abs()));
    for (y, (_, cells)) in rows.iter().enumerate() {
        for (x, cell) in cells.iter().enumerate() {
            let (x, y) = (x as f64, y as f64);
            chart.mark(
                shade(cell.attribution / largest),
                Mark::Bar([(x - 0.49, y - 0.46), (x + 0.49, y + 0.46)]),
            );
        }
    }
    let caption = format!(
        "The {} pathways on which the network leaned most, in order. Orange raises {score} and blue lowers it; the \
         darkest cell is {} times an average pathway's attribution. Overlapping pathways share their credit, and \
         the linear path has no part here. pathway_importance.tsv ranks them all.",
        rows.len(),
        number(largest)
    );
    Block::figure("pathways", &chart, caption).map(Some)
}

fn modalities(results: &Results, arm: Arm<'_>) -> Option<Block> {
    let own = results.omics.modalities.iter().filter(|row| arm!(row) == arm);
    let rows: Vec<_> =
        own.map(|row| vec![row.modality.clone(), format!("{:.1}%", 100.0 * row.share)]).collect();
    (rows.len() > 1).then(|| Block::table(["Modality", "Share of the attributions"], rows))
}

fn uncertainty(results: &Results, arm: Arm<'_>) -> Result<Option<Block>, ReportError> {
    let is_classes = matches!(results.observed, Observed::Classes(_));
    let metric = if is_classes { "accuracy" } else { &results.description.main_metric };
    let own = results.omics.uncertainty_scores.iter().filter(|row| arm!(row) == arm && row.metric == metric);
    let points: Vec<(f64, f64)> =
        own.filter_map(|row| Some((row.subset.parse().ok()?, row.value?))).collect();
    if points.len() < 2 {
        return Ok(None);
    }
    let name = capitalised(&metric_name(metric));
    let mut chart = Chart::new(
        Axis::whole("Fifth of the patients, from most to least certain"),
        Axis::at_least(&name, 0.2),
    );
    chart.mark(Colour::BLUE, Mark::Line(points.clone()));
    chart.mark(Colour::BLUE, Mark::Dots(points));
    let measure = if is_classes {
        "entropy of the class probabilities"
    } else {
        "standard deviation of the prediction"
    };
    let caption = format!(
        "{name} against uncertainty: the {measure}, over the inner models and samples of the latent layer."
    );
    Block::figure("uncertainty", &chart, caption).map(Some)
}

fn by_modalities(results: &Results) -> Vec<Block> {
    let metric = &results.description.main_metric;
    let scores = || results.omics.modality_scores.iter().filter(|row| row.metric == *metric);
    let (arms, mut subsets) = (group_by(scores(), |&row| arm!(row)), group_by(scores(), |row| &row.subset));
    if subsets.len() < 2 {
        return Vec::new();
    }
    subsets.sort_by_key(|(_, rows)| std::cmp::Reverse(rows[0].patients));
    let header = ["Modalities".to_owned(), "Patients".to_owned()];
    let header = header.into_iter().chain(arms.iter().map(|(arm, _)| capitalised(&results.arm_name(*arm))));
    let row = |(subset, rows): &(&String, Vec<&SubsetRow>)| {
        let values = rows.iter().map(|row| row.value.map_or("undefined".into(), number));
        [(*subset).clone(), grouped(rows[0].patients)].into_iter().chain(values).collect()
    };
    let text = format!(
        "The {} by which modalities a patient has. Small groups give rough figures.",
        metric_name(metric)
    );
    vec![Block::Text(text), Block::table(header, subsets.iter().take(MOST_SUBSETS).map(row))]
}

/// For the Methods, in a study with BioGraphAI.
pub(super) fn methods(results: &Results) -> Option<String> {
    let setting = |name| results.settings.get("settings")?.get(name);
    let epochs = setting("biographai-epochs").filter(|_| !results.omics.uncertainty.is_empty())?;
    let without: Vec<&str> = setting("without")?.as_array()?.iter().filter_map(toml::Value::as_str).collect();
    let linear = match without.contains(&"linear-path") {
        true => "",
        false => " Its output was averaged with a ridge model's, weighted by validation likelihood.",
    };
    let parts = if without.is_empty() {
        String::new()
    } else {
        format!(", without {}", crate::words::listed(without))
    };
    Some(format!(
        "BioGraphAI, as reconstructed in bioexpl's docs/multiomics.md{parts}, masked missing values and was trained by \
         AdamW for at most {epochs} epochs.{linear}"
    ))
}
