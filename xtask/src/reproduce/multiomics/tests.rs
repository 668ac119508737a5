use std::collections::BTreeSet;

use anyhow::Result;

use super::*;
use crate::reproduce::claim::Verdict;
use crate::reproduce::comparison::Comparison;

#[test]
fn a_claim_falls_with_one_rival_ahead_and_the_papers_figures_are_never_compared() -> Result<()> {
    let verdicts = |ridge: f64| {
        let mut measured = Measured { cohorts: vec![SIMULATED.into()], ..Measured::default() };
        for noise in [0.0, 0.01, 0.03] {
            for (model, auc) in [(FULL, 0.8 + noise), ("ridge", ridge), ("elastic-net", 0.7), ("mlp", 0.7)] {
                ["accuracy", "auc"]
                    .into_iter()
                    .for_each(|metric| measured.add(SIMULATED, model, metric, auc));
            }
        }
        let mut comparison = Comparison::new()?;
        compare(&measured, &mut comparison).map(|()| comparison)
    };
    let ahead = verdicts(0.7)?;
    assert!(ahead.with_verdict(Verdict::Reproduced).contains(&"multiomics-models"));
    assert_eq!(ahead.with_verdict(Verdict::NotComparable), ["multiomics-figures"]);
    let row = ahead.row("multiomics-table1", "simulated/ridge/auc");
    assert!(row.paper.is_none() && row.p.is_some_and(|p| p < 0.01));
    assert!(verdicts(0.9)?.with_verdict(Verdict::NotReproduced).contains(&"multiomics-models"));
    Ok(())
}

#[test]
fn test_patients_keep_their_labels_and_get_no_soft_ones() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let rows: String = (0..100).map(|row| format!("p{row}\t{}\n", row % 2)).collect();
    std::fs::write(folder.path().join("labels.tsv"), format!("sample\tlabel\n{rows}"))?;
    let labels = files::split_labels(&folder.path().join("labels.tsv"), 0)?;
    let tested = |rows: &[files::Labelled]| rows.iter().filter(|row| row.is_test()).count();
    let scarce = files::scarce(&labels, 0);
    assert_eq!((tested(&labels), tested(&scarce), scarce.len()), (30, 30, 30 + 14));
    assert_eq!(files::soft_labels(&labels, 1.0, 0).lines().count(), 1 + 70);
    Ok(())
}

#[test]
fn masking_keeps_the_tested_rows_alone() {
    let (table, tested) = ("sample\ta\tb\np\t1\t2\nq\t3\t4\n", BTreeSet::from(["q"]));
    assert_eq!(files::masked(table, &tested, 0.0, 0).unwrap(), "sample\ta\tb\nq\t3\t4\n");
    assert_eq!(files::masked(table, &tested, 1.0, 0).unwrap(), "sample\ta\tb\nq\tNA\tNA\n");
    assert_eq!(files::masked(table, &BTreeSet::from(["r"]), 0.0, 0), None);
}
