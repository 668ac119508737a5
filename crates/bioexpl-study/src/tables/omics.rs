//! What a study says of pathways, modalities and uncertainty.

use std::collections::{BTreeMap, BTreeSet};

use bioexpl_metrics::mean;
use bioexpl_multiomics::{GeneGraph, Part};
use bioexpl_report::{
    CertaintyRow, ModalityRow, NoteRow, OmicsTables, PathwayProfileRow, PathwayRow, SubsetRow,
};
use ndarray::Array1;

use super::entry::Entry;
use super::to_places;
use crate::error::Result;
use crate::omics_tested::{OmicsTested, strata};
use crate::score::{Scorecard, class_names, main_metric};
use crate::{Forecast, ModelKind, Study};

/// Patients are split into this many bands of uncertainty.
const BANDS: usize = 5;
/// This many pathways get a row for each class.
const PROFILED: usize = 30;

fn kept_pathways(study: &Study<'_>) -> Vec<bioexpl_data::GeneList> {
    let (priors, fewest) = (study.cohort.priors(), study.settings.fitting.omics.min_pathway_genes);
    GeneGraph::kept_pathways(study.cohort.blocks(), &priors.pathways, &priors.network, fewest)
}

pub(super) fn tables(study: &Study<'_>, entries: &[Entry]) -> Result<OmicsTables> {
    let mut tables = OmicsTables::default();
    if !study.settings.models.contains(&ModelKind::Biographai) {
        return Ok(tables);
    }
    let (cohort, pathways) = (study.cohort, kept_pathways(study));
    let has = |row: usize| {
        let present = cohort
            .blocks()
            .iter()
            .filter(|block| block.values().row(row).iter().any(|value| !value.is_nan()));
        present.map(|block| block.name()).collect::<Vec<_>>().join(" + ")
    };
    let patterns: Vec<String> = (0..cohort.samples().len()).map(has).collect();
    for entry in entries {
        if cohort.blocks().len() > 1 {
            let pattern = |split: usize, at: usize| patterns[study.splits[split].test[at]].clone();
            tables.modality_scores.extend(subset_scores(study, entry, pattern)?);
        }
        let Some(folds) = entry.folds.iter().map(|tested| tested.omics.as_ref()).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let over_folds = |own: &dyn Fn(&OmicsTested) -> &[f32]| {
            let sum = folds.iter().fold(Array1::<f32>::zeros(own(folds[0]).len()), |sum, fold| {
                sum + ndarray::aview1(own(fold))
            });
            sum.mapv(|sum| f64::from(sum) / folds.len() as f64)
        };
        let modalities = over_folds(&|fold| &fold.modalities);
        for (block, size) in cohort.blocks().iter().zip(&modalities) {
            let ((model, strategy, list), modality) = (entry.names(), block.name().to_owned());
            let share = to_places(size / modalities.sum().max(f64::MIN_POSITIVE));
            tables.modalities.push(ModalityRow { model, strategy, modality, share, list });
        }

        let (importance, strata) = (over_folds(&|fold| &fold.pathways), strata(cohort.outcome()));
        let profiles: Vec<_> =
            (0..strata.len()).map(|stratum| over_folds(&|fold| &fold.profiles[stratum])).collect();
        let mut order: Vec<usize> = (0..importance.len()).collect();
        order.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        for (rank, &index) in order.iter().enumerate() {
            let ((model, strategy, list), set) = (entry.names(), &pathways[index]);
            let (importance, genes) = (to_places(importance[index]), set.genes.len());
            tables.pathways.push(PathwayRow {
                model,
                strategy,
                pathway: set.name.clone(),
                importance,
                genes,
                list,
            });
            for (patients, profile) in strata.iter().cloned().zip(&profiles).filter(|_| rank < PROFILED) {
                let ((model, strategy, list), pathway) = (entry.names(), set.name.clone());
                let attribution = to_places(profile[index]);
                tables.pathway_profiles.push(PathwayProfileRow {
                    model,
                    strategy,
                    pathway,
                    patients,
                    attribution,
                    list,
                });
            }
        }

        for (split, fold) in folds.iter().enumerate() {
            for (&row, &uncertainty) in study.splits[split].test.iter().zip(&fold.uncertainty) {
                let ((model, strategy, list), (repeat, fold)) = (entry.names(), study.place(split));
                let (sample, uncertainty) = (cohort.samples()[row].clone(), to_places(uncertainty));
                tables.uncertainty.push(CertaintyRow {
                    model,
                    strategy,
                    repeat,
                    fold,
                    sample,
                    uncertainty,
                    list,
                });
            }
        }
        let band = |split: usize, at: usize| {
            let own = &folds[split].uncertainty;
            let surer = own.iter().filter(|&&other| other < own[at]).count();
            (1 + surer * BANDS / own.len()).to_string()
        };
        tables.uncertainty_scores.extend(subset_scores(study, entry, band)?);
    }
    Ok(tables)
}

/// The main metric, and the accuracy, of each subset of the out-of-fold predictions: the mean over the repeats.
///
/// `subset` takes a split and a place among its test rows.
fn subset_scores(
    study: &Study<'_>,
    entry: &Entry,
    subset: impl Fn(usize, usize) -> String,
) -> Result<Vec<SubsetRow>> {
    let outcome = study.cohort.outcome();
    let mut pooled = BTreeMap::<(String, usize), (Vec<usize>, Forecast)>::new();
    for (split, tested) in entry.folds.iter().enumerate() {
        for (at, &row) in study.splits[split].test.iter().enumerate() {
            let empty =
                || Forecast { values: Vec::new(), details: vec![Vec::new(); class_names(outcome).len()] };
            let key = (subset(split, at), study.place(split).0);
            let (rows, forecast) = pooled.entry(key).or_insert_with(|| (Vec::new(), empty()));
            rows.push(row);
            forecast.values.push(tested.forecast.values[at]);
            forecast
                .details
                .iter_mut()
                .zip(&tested.forecast.details)
                .for_each(|(own, all)| own.push(all[at]));
        }
    }
    let mut scores = BTreeMap::<(String, String), (usize, Vec<f64>)>::new();
    for ((name, _), (rows, forecast)) in pooled {
        let values =
            Scorecard { times: &[], positive: None }.score(&outcome.select(&rows), &forecast, outcome)?;
        for (metric, value) in
            values.into_iter().filter(|(metric, _)| [main_metric(outcome), "accuracy"].contains(&&**metric))
        {
            scores.entry((name.clone(), metric)).or_insert((rows.len(), Vec::new())).1.extend(value);
        }
    }
    let row = |((subset, metric), (patients, values)): ((String, String), (usize, Vec<f64>))| {
        let (model, strategy, list) = entry.names();
        SubsetRow { model, strategy, subset, patients, metric, value: mean(&values).ok(), list }
    };
    Ok(scores.into_iter().map(row).collect())
}

pub(super) fn notes(study: &Study<'_>, entries: &[Entry]) -> Vec<NoteRow> {
    let (cohort, settings, mut notes) = (study.cohort, &study.settings.fitting.omics, Vec::new());
    let mut add = |subject: &str, count, note| notes.push(NoteRow { subject: subject.into(), count, note });
    if study.settings.models.contains(&ModelKind::Biographai) && settings.design().has(Part::Pathways) {
        let given = cohort.priors().pathways.iter().map(|set| &set.name).collect::<BTreeSet<_>>().len();
        let (kept, fewest) = (kept_pathways(study).len(), settings.min_pathway_genes);
        if given > kept {
            add(
                "pathways",
                Some(given - kept),
                format!("pathways with fewer than {fewest} measured genes dropped; {kept} are left"),
            );
        }
        if kept == 0 {
            add(
                "models",
                None,
                format!(
                    "BioGraphAI ran without pathways, as none has {fewest} measured genes; see --pathways"
                ),
            );
        } else if given == 0 {
            add(
                "pathways",
                None,
                format!("none were given, so {kept} neighbourhoods of the network stand for them"),
            );
        } else if cohort.priors().network.is_empty() {
            add(
                "pathways",
                None,
                "with no network, genes were linked by co-expression in the training samples".into(),
            );
        }
    }
    for entry in entries.iter().filter(|_| settings.design().has(Part::LinearPath)) {
        let shares: Vec<f64> =
            entry.folds.iter().filter_map(|fold| Some(fold.omics.as_ref()?.network_share)).collect();
        if let Ok(share) = mean(&shares) {
            let (model, strategy, _) = entry.names();
            let note = format!(
                "{model}/{strategy} gave its network a mean weight of {share:.2}, and its linear path the rest"
            );
            add("linear path", None, note);
        }
    }
    notes
}
