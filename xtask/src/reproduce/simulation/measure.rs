//! The simulation's studies.

use anyhow::{Context, Result};
use bioexpl_metrics::mean;
use bioexpl_report::Results;

use super::{Curve, GROUPS, LAMBDAS, Measured};
use crate::reproduce::overhead;
use crate::reproduce::scores::{Arm, BASELINE, BIOEXPL};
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
    let (mut last_epoch, mut importance) = (Vec::new(), Vec::new());
    for lambda in LAMBDAS {
        let (strategy, setting) =
            if lambda == 0.0 { (BASELINE, String::new()) } else { (BIOEXPL, format!("--lambda {lambda}")) };
        let flags = format!("{LAST_EPOCH} --strategies {strategy} {setting}");
        let results = run(&inputs, &format!("last-epoch-{lambda}"), repeats, &flags)?;
        last_epoch.push(Arm::new(MODEL, strategy).scores(&results)?);
        importance.push(group_importance(&results)?);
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
    Ok(Measured { last_epoch, best_epoch, importance, data_sets, text_form, cosine, overhead })
}

/// From a study with one arm.
fn group_importance(results: &Results) -> Result<[f64; 4]> {
    let feature = |number: usize| {
        let row = results.importance.iter().find(|row| row.gene == format!("x{number}"));
        row.map(|row| row.importance).with_context(|| format!("the study did not rank x{number}"))
    };
    let mut means = [0.0; 4];
    for (group, (_, numbers)) in means.iter_mut().zip(GROUPS) {
        *group = mean(&numbers.map(feature).collect::<Result<Vec<_>>>()?)?;
    }
    Ok(means)
}
