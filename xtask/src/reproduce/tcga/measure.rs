//! The survival studies. Every network runs at the product's defaults, on the paper's split.

use anyhow::{Context, Result};
use bioexpl_metrics::median;
use bioexpl_report::Results;

use super::{Cohort, LAMBDAS, Measured, NETWORKS, Network, SHOWCASE, STRATEGIES, Showcase, TOP};
use crate::reproduce::overhead;
use crate::reproduce::scores::{Arm, BASELINE, BIOEXPL, RANDOM};
use crate::reproduce::studies::{Inputs, Studies, comma_list};

/// The cohort to time if it is there: a whole transcriptome of middling size.
const TIMED: &str = "LUAD";
const CONTROL_LISTS: usize = 9;

pub fn measure(studies: &Studies, cohorts: &[(&'static str, Inputs)], repeats: usize) -> Result<Measured> {
    let (timed, inputs) =
        cohorts.iter().find(|(name, _)| *name == TIMED).or(cohorts.first()).context("no cohort")?;
    let overhead = (*timed, overhead::measure(studies, inputs, &NETWORKS, "")?);
    let mut measured = Measured { cohorts: Vec::new(), showcase: Vec::new(), overhead };
    for (name, inputs) in cohorts {
        let run = |study: &str, flags: &str| {
            studies.run(
                inputs,
                study,
                repeats,
                &format!("--models {} --random-lists 0 {flags}", NETWORKS.join(",")),
            )
        };
        let ridge = studies.run(inputs, "ridge", repeats, "--models ridge --strategies baseline")?;
        let plain = run("benchmarks", "--strategies baseline,filtering,weighting")?;
        let guided = run("bioexpl", "--strategies bioexpl --with-random-list")?;
        let cosine = run("cosine", "--strategies bioexpl --geometry cosine")?;
        let network = |name| {
            let [baseline, filtering, weighting, bioexpl] =
                STRATEGIES.map(|strategy| Arm::new(name, strategy));
            Ok(Network {
                name,
                strategies: [
                    baseline.scores(&plain)?,
                    filtering.scores(&plain)?,
                    weighting.scores(&plain)?,
                    bioexpl.scores(&guided)?,
                ],
                random: bioexpl.with_random_list().scores(&guided)?,
                cosine: bioexpl.scores(&cosine)?,
            })
        };
        let lists = &guided.description.lists;
        measured.cohorts.push(Cohort {
            name,
            patients: guided.samples.len(),
            genes: guided.description.features,
            curated: lists.iter().find(|(list, _)| list != RANDOM).context("the study has no gene list")?.1,
            ridge: Arm::new("ridge", BASELINE).scores(&ridge)?,
            networks: NETWORKS.into_iter().map(network).collect::<Result<_>>()?,
        });
        if *name == SHOWCASE {
            let path = run(
                "path",
                &format!("--strategies bioexpl --with-random-list --lambda {}", comma_list(&LAMBDAS)),
            )?;
            for network in NETWORKS {
                let arm = Arm::new(network, BIOEXPL);
                measured.showcase.push(Showcase {
                    network,
                    baseline_top: curated_in_top(&plain, Arm::new(network, BASELINE)),
                    bioexpl_top: curated_in_top(&guided, arm),
                    control_top: control_top(studies, inputs, network)?,
                    curated_path: arm.path(&path, &LAMBDAS)?,
                    random_path: arm.with_random_list().path(&path, &LAMBDAS)?,
                });
            }
        }
    }
    Ok(measured)
}

fn curated_in_top(results: &Results, arm: Arm<'_>) -> usize {
    let ranked = results.importance.iter().filter(|row| arm.is(&row.model, &row.strategy, &row.list));
    ranked.take(TOP).filter(|row| row.curated).count()
}

/// Guidance lifts any list's genes, so Figure 3b needs to know how far it lifts random ones.
fn control_top(studies: &Studies, inputs: &Inputs, network: &str) -> Result<(usize, f64)> {
    let flags = format!("--models {network} --strategies baseline,bioexpl --random-lists {CONTROL_LISTS}");
    let lists = studies.run(inputs, &format!("control-{network}"), 1, &flags)?.random_lists;
    let curated = lists.iter().find(|list| list.draw == 0).context("the study has no random-list control")?;
    let random: Vec<f64> =
        lists.iter().filter(|list| list.draw > 0).map(|list| list.listed_in_top as f64).collect();
    Ok((curated.listed_in_top, median(&random)?))
}
