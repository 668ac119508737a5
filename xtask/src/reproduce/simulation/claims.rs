//! The paper's claims about its simulation.

use anyhow::Result;
use bioexpl_report::words::p_value;

use super::{GROUPS, LAMBDAS, Measured, QUOTED, lambda_cell};
use crate::reproduce::claim::{Claim, Tally};
use crate::reproduce::comparison::Comparison;
use crate::reproduce::overhead;
use crate::reproduce::scores::{Scores, too_few_repeats};

/// How far an MSE may lie from the paper's, which comes from another draw of the data.
const TOLERANCE: f64 = 0.10;
const LEVEL: f64 = 0.01;
/// The paper's importances rise by factors of 3.4 and 2.3.
const CLEAR_RISE: f64 = 2.0;

pub fn judge(measured: &Measured, comparison: &Comparison) -> Result<Vec<Claim>> {
    let mut claims = vec![improvement(measured)?, agreement(measured, comparison)?];
    claims.extend(importance(measured, comparison)?);
    let wins: Tally =
        measured.geometries().map(|(_, euclidean, cosine)| euclidean.mean() < cosine.mean()).collect();
    claims.push(Claim::new(
        "simulation_euclidean",
        "Simulation: Euclidean distance generally beats cosine similarity (note S2)",
        wins.most(),
        format!("Euclidean distance has the lower error at {wins} lambdas; the claim needs most."),
    ));
    claims.push(overhead::claim(
        "simulation_overhead",
        "Simulation: the overhead is marginal (note S3)",
        &measured.overhead,
    ));
    Ok(claims)
}

fn improvement(measured: &Measured) -> Result<Claim> {
    let (baseline, guided) = (&measured.last_epoch[0], &measured.last_epoch[1..]);
    let tests = guided.iter().map(|scores| scores.rank_sum_p(baseline)).collect::<Result<Vec<_>>>()?;
    let lower: Tally = guided.iter().map(|scores| scores.mean() < baseline.mean()).collect();
    let largest = tests.into_iter().fold(0.0, f64::max);
    let claim = Claim::new(
        "simulation_improves",
        "Simulation: BioExPL lowers the error at every lambda, with p < 0.01",
        lower.all() && largest < LEVEL,
        format!(
            "The error is below the baseline's {:.3} at {lower} lambdas. The weakest rank-sum test gives {}.",
            baseline.mean(),
            p_value(largest)
        ),
    );
    Ok(claim.unless(too_few_repeats(Scores::rank_sum_p, LEVEL, measured.repeats())?))
}

fn agreement(measured: &Measured, comparison: &Comparison) -> Result<Claim> {
    let (mut widest, mut paper_best) = ((0.0, 0), f64::INFINITY);
    for (place, (lambda, scores)) in LAMBDAS.into_iter().zip(&measured.last_epoch).enumerate() {
        let paper = comparison.paper("figure2a", &lambda_cell(lambda))?;
        paper_best = paper_best.min(paper);
        let gap = (scores.mean() - paper).abs();
        if gap > widest.0 {
            widest = (gap, place);
        }
    }
    let (gap, lambda, collapses) = (widest.0, LAMBDAS[widest.1], measured.collapses[widest.1]);
    let best = measured.best_epoch.iter().map(Scores::mean).fold(f64::INFINITY, f64::min);
    Ok(Claim::new(
        "simulation_errors",
        "Simulation: the errors are those of Figure 2a",
        gap <= TOLERANCE,
        format!(
            "The widest gap from the paper is {gap:.3}, at lambda {lambda}; we allow {TOLERANCE:.2}, as the data \
             are another draw. There, {:.0}% of the fits collapsed to a constant; they are counted. With the best \
             epoch restored, our lowest error is {best:.3} against the paper's {paper_best:.3}.",
            100.0 * collapses.share
        ),
    ))
}

fn importance(measured: &Measured, comparison: &Comparison) -> Result<[Claim; 3]> {
    let (before, after) = (measured.importance[0], measured.importance[QUOTED]);
    let change = |group: usize| -> Result<String> {
        let name = GROUPS[group].0;
        let paper = |lambda| comparison.paper("figure2b", &format!("{name}/{}", lambda_cell(lambda)));
        let (paper_before, paper_after) = (paper(0.0)?, paper(LAMBDAS[QUOTED])?);
        Ok(format!(
            "{name} goes from {:.2} to {:.2} (paper: {paper_before:.2} to {paper_after:.2})",
            before[group], after[group]
        ))
    };
    let (guided, interacting, independent, irrelevant) = (0, 1, 2, 3);
    let rises = |group: usize| after[group] >= CLEAR_RISE * before[group];
    let opening = format!("At lambda {}, the importance of", LAMBDAS[QUOTED]);
    Ok([
        Claim::new(
            "simulation_guided",
            "Simulation: the guided features become more important",
            rises(guided),
            format!("{opening} {}. It must at least double.", change(guided)?),
        ),
        Claim::new(
            "simulation_irrelevant",
            "Simulation: irrelevant features are suppressed",
            after[irrelevant] < before[irrelevant],
            format!("{opening} {}.", change(irrelevant)?),
        ),
        Claim::new(
            "simulation_discovery",
            "Simulation: associated features outside the list are found",
            rises(interacting) && after[independent] >= CLEAR_RISE * after[irrelevant],
            format!(
                "{opening} {}, and {}. x4 must at least double, and x5 must have twice an irrelevant feature's.",
                change(interacting)?,
                change(independent)?
            ),
        ),
    ])
}
