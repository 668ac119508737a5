//! Which models are compared, and the verdicts.

use bioexpl_data::Outcome;
use bioexpl_metrics::holm;
use bioexpl_report::{ComparisonRow, Verdict};

use super::entry::{CLINICAL, Entry};
use crate::arm::{Arm, Guide};
use crate::error::Result;
use crate::score::main_metric;
use crate::{ModelKind, Study};

pub(super) const SIGNIFICANT: f64 = 0.05;

/// 1 where a larger main metric is better, and -1 where a smaller is.
pub(super) fn direction(outcome: &Outcome) -> f64 {
    if matches!(outcome, Outcome::Continuous(_)) { -1.0 } else { 1.0 }
}

/// Any primary comparison comes first.
pub(super) fn compare(study: &Study<'_>, entries: &[Entry]) -> Result<Vec<ComparisonRow>> {
    let outcome = study.cohort.outcome();
    let mut rows = Vec::new();
    // Only the same model without the list tests the list.
    let has_primary = study.arms.contains(&Arm::baseline(study.arms[study.primary].model));
    for (index, (own, rival)) in pairs(study, entries).into_iter().enumerate() {
        let Some(estimate) = study.estimate(&entries[own].main().minus(entries[rival].main())) else {
            continue;
        };
        let (model, strategy, list) = entries[own].names();
        rows.push(ComparisonRow {
            model,
            strategy,
            against: entries[rival].arm.map_or(CLINICAL.into(), |arm| arm.to_string()),
            metric: main_metric(outcome).into(),
            difference: estimate.mean,
            low: estimate.low,
            high: estimate.high,
            p: estimate.p,
            p_adjusted: estimate.p,
            primary: has_primary && index == 0 && own == study.primary,
            verdict: Verdict::Unclear,
            list,
        });
    }
    let secondary: Vec<&mut f64> =
        rows.iter_mut().filter(|row| !row.primary).filter_map(|row| row.p_adjusted.as_mut()).collect();
    let adjusted = holm(&secondary.iter().map(|p| **p).collect::<Vec<_>>())?;
    secondary.into_iter().zip(adjusted).for_each(|(p, adjusted)| *p = adjusted);
    for row in rows.iter_mut().filter(|row| row.p_adjusted.is_some_and(|p| p < SIGNIFICANT)) {
        row.verdict = if row.difference * direction(outcome) > 0.0 { Verdict::Helped } else { Verdict::Hurt };
    }
    Ok(rows)
}

/// Each pair is one more test to correct for, so only those that answer a question are made.
fn pairs(study: &Study<'_>, entries: &[Entry]) -> Vec<(usize, usize)> {
    let primary = study.arms[study.primary];
    let ridge = Arm::baseline(ModelKind::Ridge);
    let alone = |arm: Arm| (Some(arm), false);
    let clinical = (None, true);
    let mut wanted = vec![
        (alone(primary), alone(Arm::baseline(primary.model))),
        (alone(primary), alone(ridge)),
        (alone(primary), alone(Arm { model: ModelKind::Ridge, ..primary })),
        (alone(primary), clinical),
    ];
    for &arm in &study.arms {
        wanted.push((
            alone(arm),
            alone(if arm.guide == Guide::None { ridge } else { Arm::baseline(arm.model) }),
        ));
        if arm.guide == Guide::None || (arm.strategy, arm.guide) == (primary.strategy, primary.guide) {
            wanted.push(((Some(arm), true), clinical));
        }
    }
    let find = |kind| entries.iter().position(|entry| (entry.arm, entry.with_clinical) == kind);
    let mut pairs = Vec::new();
    for pair in wanted.into_iter().filter_map(|(own, rival)| Some((find(own)?, find(rival)?))) {
        if pair.0 != pair.1 && !pairs.contains(&pair) {
            pairs.push(pair);
        }
    }
    pairs
}
