//! The simulation's studies.

use anyhow::{Context, Result};
use bioexpl_report::{ImportanceRow, PredictionRow, ScoreRow};

use super::{Collapses, Curve, GROUPS, LAMBDAS, Measured};
use crate::reproduce::overhead;
use crate::reproduce::scores::{Arm, BASELINE, BIOEXPL, average};
use crate::reproduce::studies::{Inputs, Studies, comma_list};

const MODEL: &str = "mlp";
/// The network and its training, as in the authors' code.
const NETWORK: &str = "--hidden 100,10,4 --optimiser adam --learning-rate 0.01 --batch-size 32 --dropout 0 \
                       --weight-decay 0 --start pytorch --transform raw";
const LAST_EPOCH: &str = "--stop-on total --restore last";
const BEST_EPOCH: &str = "--stop-on task --restore best";

/// Seeds count from 0, the binary's default, which gives the main data set.
const DATA_SETS: usize = 5;
/// The studies that the paper does not have get this fraction of the repeats.
const SIDE_SHARE: usize = 10;

pub fn measure(studies: &Studies, repeats: usize) -> Result<Measured> {
    let run = |inputs: &Inputs, name: &str, repeats: usize, flags: &str| {
        let flags =
            format!("--models {MODEL} {NETWORK} --patience 100 --epochs 100000 --random-lists 0 {flags}");
        studies.run(inputs, name, repeats, &flags)
    };
    let (guided, grid) = (Arm::new(MODEL, BIOEXPL), comma_list(&LAMBDAS[1..]));
    let curve = |inputs: &Inputs, name: &str, repeats: usize, epoch: &str| -> Result<Curve> {
        let results =
            run(inputs, name, repeats, &format!("{epoch} --strategies baseline,bioexpl --lambda {grid}"))?;
        Ok([vec![Arm::new(MODEL, BASELINE).scores(&results)?], guided.path(&results, &LAMBDAS[1..])?]
            .concat())
    };

    let inputs = studies.simulate("code", 0)?;
    let overhead = overhead::measure(studies, &inputs, &[MODEL], &format!("{NETWORK} {LAST_EPOCH}"))?;
    // A study ranks features only at the lambda that it chooses, so each lambda gets a study of its own.
    let (mut last_epoch, mut collapses, mut importance) = (Vec::new(), Vec::new(), Vec::new());
    for lambda in LAMBDAS {
        let (strategy, setting) =
            if lambda == 0.0 { (BASELINE, String::new()) } else { (BIOEXPL, format!("--lambda {lambda}")) };
        let flags = format!("{LAST_EPOCH} --strategies {strategy} {setting}");
        let results = run(&inputs, &format!("last-epoch-{lambda}"), repeats, &flags)?;
        last_epoch.push(Arm::new(MODEL, strategy).scores(&results)?);
        collapses.push(count_collapses(&results.predictions, &results.scores));
        importance.push(group_importance(&results.importance)?);
    }
    let best_epoch = curve(&inputs, "best-epoch", repeats, BEST_EPOCH)?;

    let few = repeats.div_ceil(SIDE_SHARE);
    let flags = format!("{LAST_EPOCH} --strategies bioexpl --lambda {grid} --geometry cosine");
    let cosine = guided.path(&run(&inputs, "cosine", few, &flags)?, &LAMBDAS[1..])?;
    let mut data_sets = vec![last_epoch.iter().map(|scores| scores.first(few)).collect::<Result<_>>()?];
    for seed in 1..DATA_SETS {
        data_sets.push(curve(&studies.simulate("code", seed)?, "last-epoch", few, LAST_EPOCH)?);
    }
    let text_form = curve(&studies.simulate("text", 0)?, "last-epoch", few, LAST_EPOCH)?;
    Ok(Measured { last_epoch, best_epoch, collapses, importance, data_sets, text_form, cosine, overhead })
}

/// From a study with one arm.
fn count_collapses(predictions: &[PredictionRow], scores: &[ScoreRow]) -> Collapses {
    let folds: Vec<_> = predictions.chunk_by(|a, b| (a.repeat, a.fold) == (b.repeat, b.fold)).collect();
    let constant = folds.iter().filter(|rows| rows.iter().all(|row| row.prediction == rows[0].prediction));
    let collapsed: Vec<_> = constant.map(|rows| (rows[0].repeat, rows[0].fold)).collect();
    let rest =
        scores.iter().filter(|row| row.metric == "mse" && !collapsed.contains(&(row.repeat, row.fold)));
    Collapses {
        share: collapsed.len() as f64 / folds.len() as f64,
        error_of_rest: average(rest.filter_map(|row| row.value)),
    }
}

/// From a study with one arm.
fn group_importance(ranking: &[ImportanceRow]) -> Result<[f64; 4]> {
    let feature = |number: usize| {
        let row = ranking.iter().find(|row| row.gene == format!("x{number}"));
        row.map(|row| row.importance).with_context(|| format!("the study did not rank x{number}"))
    };
    let mut means = [0.0; 4];
    for (group, (_, numbers)) in means.iter_mut().zip(GROUPS) {
        *group = average(numbers.map(feature).collect::<Result<Vec<_>>>()?);
    }
    Ok(means)
}

#[cfg(test)]
mod tests {
    use bioexpl_report::Prediction;

    use super::*;

    #[test]
    fn a_fold_of_equal_predictions_is_a_collapse() {
        let (model, strategy, list) = (String::new, String::new, String::new);
        let predictions = [(1, 0.1), (1, 0.1), (2, 0.1), (2, 0.4)].map(|(fold, value)| PredictionRow {
            model: model(),
            strategy: strategy(),
            repeat: 1,
            fold,
            sample: String::new(),
            prediction: Prediction::Number(value),
            list: list(),
            details: Vec::new(),
        });
        let scores =
            [(1, "mse", 1.0), (2, "mse", 0.5), (2, "r_squared", 0.9)].map(|(fold, metric, value)| ScoreRow {
                model: model(),
                strategy: strategy(),
                repeat: 1,
                fold,
                metric: metric.into(),
                value: Some(value),
                list: list(),
            });
        let collapses = count_collapses(&predictions, &scores);
        assert_eq!((collapses.share, collapses.error_of_rest), (0.5, 0.5));
    }

    #[test]
    fn importance_is_averaged_within_each_group() -> Result<()> {
        let row = |number: usize| ImportanceRow {
            model: String::new(),
            strategy: String::new(),
            gene: format!("x{number}"),
            importance: number as f64,
            curated: false,
            direction: 0.0,
            stability: 0.0,
            list: String::new(),
        };
        assert_eq!(group_importance(&(1..=100).map(row).collect::<Vec<_>>())?, [2.0, 4.0, 5.0, 53.0]);
        Ok(())
    }
}
