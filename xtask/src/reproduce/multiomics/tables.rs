//! The tables and verdicts.

use anyhow::Result;
use bioexpl_metrics::{mean, paired_t, standard_error};
use bioexpl_report::page::{Block, Section};
use bioexpl_report::words::{capitalised, listed, number, signed};

use super::{
    ABLATIONS, FULL, ITEM, MISSING_PERCENTS, Measured, RIVALS, SEEDS, SIMULATED, SOFT_LABELS, TOP_PATHWAYS,
    files,
};
use crate::reproduce::claim::{Claim, Tally};
use crate::reproduce::comparison::{Comparison, Estimate};

/// The paper's four: its recall is taken as the mean over classes.
const METRICS: [&str; 4] = ["accuracy", "balanced_accuracy", "macro_f1", "auc"];
const SIGNIFICANT: f64 = 0.05;
/// About what the paper's Table 6 loses with 30% of values missing.
const ALLOWED_FALL: f64 = 0.03;

pub fn compare(measured: &Measured, comparison: &mut Comparison) -> Result<()> {
    comparison.scope.push(format!("BioGraphAI, {SEEDS} seeds on {}", measured.cohorts.join(", ")));
    comparison.claims.extend(claims(measured));
    let mut section = |title: &str, item: &str, text: String, conditions: Vec<String>, metrics: &[&str]| {
        let table = table(measured, comparison, item, &conditions, metrics)?;
        comparison.sections.push(Section::new(format!("BioGraphAI: {title}"), [Block::Text(text), table]));
        anyhow::Ok(())
    };
    let against_full = |others: Vec<String>| [FULL.to_owned()].into_iter().chain(others).collect();
    let text = format!(
        "Means and standard errors over {SEEDS} seeds. Each seed tests on a cohort's own split, or else on 30% of each \
         class. In every table, * is p < 0.05 and ** is p < 0.01 in the paper's paired t-test against the cohort's \
         first row. The seeds share patients, so that test overstates the evidence. The other models see the \
         modalities side by side. The simulated cohort comes with soft labels, which only BioGraphAI uses."
    );
    section(
        "other models (Tables 1 to 3)",
        "table1",
        text,
        against_full(RIVALS.map(String::from).to_vec()),
        &METRICS,
    )?;
    let text = "The real cohorts have no soft labels, so the paper's row without weak supervision is taken as one without \
                any ACKR term. The linear path is our addition. It stays in the other rows, and hides part of what they lose.";
    let ablations = ABLATIONS.map(|part| format!("without-{part}")).into_iter().chain(["shuffled".into()]);
    section(
        "ablations (Tables 4 and 5)",
        "table4",
        text.into(),
        against_full(ablations.collect()),
        &METRICS,
    )?;
    let text =
        "One saved model predicts the test patients with a percentage of their values masked at random.";
    let missing = MISSING_PERCENTS.map(|percent| format!("missing-{percent}")).to_vec();
    section("missing values (Table 6)", "table6", text.into(), missing, &["accuracy", "macro_f1", "auc"])?;
    let text = format!(
        "One training patient in {} keeps a label, and the rest take part unlabelled. The soft labels are made here, \
         not mined from literature: an informative one favours the true class with probability {}, and otherwise a \
         random class.",
        files::LABELLED_ONE_IN,
        files::FAITHFUL
    );
    let kinds = SOFT_LABELS.map(|kind| format!("soft-labels-{kind}")).to_vec();
    section("soft labels (Table 7)", "table7", text, kinds, &["accuracy", "macro_f1", "auc"])?;
    let text = format!(
        "Partial input is mRNA alone. Agreement is the share of the first {TOP_PATHWAYS} pathways that are also first \
         with full input; the paper's is with an expert's annotation."
    );
    let inputs = ["missing-0", "partial", "missing-30"].map(String::from).to_vec();
    section("partial input (Table 8)", "table8", text, inputs, &["accuracy", "auc", "agreement"])?;
    let text = "Accuracy in fifths of the test patients, from the most certain to the least.";
    section(
        "uncertainty",
        "uncertainty",
        text.into(),
        (1..=5).map(|fifth| format!("fifth-{fifth}")).collect(),
        &["accuracy"],
    )
}

fn table(
    measured: &Measured,
    comparison: &mut Comparison,
    item: &str,
    conditions: &[String],
    metrics: &[&str],
) -> Result<Block> {
    let mut rows = Vec::new();
    for cohort in &measured.cohorts {
        for condition in conditions.iter().filter(|own| !measured.get(cohort, own, metrics[0]).is_empty()) {
            let mut row = vec![cohort.clone(), condition.clone()];
            for metric in metrics {
                let (values, first) =
                    (measured.get(cohort, condition, metric), measured.get(cohort, &conditions[0], metric));
                let p =
                    paired_t(values, first).ok().filter(|_| *condition != conditions[0]).map(|test| test.p);
                let record = |value| {
                    let ours = Estimate { value, se: standard_error(values).ok(), p, size: None };
                    comparison.record(
                        &format!("{ITEM}-{item}"),
                        &format!("{cohort}/{condition}/{metric}"),
                        ours,
                        3,
                    )
                };
                row.push(mean(values).map(record).unwrap_or_default());
            }
            rows.push(row);
        }
    }
    let name = |&metric: &&str| match metric {
        "auc" => "AUC".into(),
        "balanced_accuracy" => "Recall".into(),
        "macro_f1" => "F1".into(),
        _ => capitalised(metric),
    };
    let names = metrics.iter().map(name);
    Ok(Block::table(["Cohort".into(), "Condition".into()].into_iter().chain(names), rows))
}

impl Measured {
    fn mean(&self, cohort: &str, condition: &str, metric: &str) -> f64 {
        mean(self.get(cohort, condition, metric)).unwrap_or(f64::NAN)
    }

    fn lead(&self, cohort: &str, own: &str, other: &str) -> f64 {
        self.mean(cohort, own, "auc") - self.mean(cohort, other, "auc")
    }

    /// The real cohorts, if there are any.
    fn judged(&self) -> &[String] {
        &self.cohorts[usize::from(self.cohorts.len() > 1)..]
    }

    /// A claim that `own` has the higher AUC than each of `others` in every cohort.
    fn claim(&self, id: &str, statement: &str, own: &str, others: &[String]) -> Claim {
        let pairs =
            || self.judged().iter().flat_map(|cohort| others.iter().map(move |other| (cohort, other)));
        let higher: Tally = pairs().map(|(cohort, other)| self.lead(cohort, own, other) > 0.0).collect();
        let clear = |(cohort, other): (&String, &String)| {
            let test = paired_t(self.get(cohort, own, "auc"), self.get(cohort, other, "auc"));
            test.is_ok_and(|test| test.mean > 0.0 && test.p < SIGNIFICANT)
        };
        let evidence = format!(
            "On {}, the mean AUC is higher in {higher} comparisons, and at p < {SIGNIFICANT} in {}. The rule is that it is higher in all.",
            listed(self.judged()),
            pairs().map(clear).collect::<Tally>()
        );
        Claim::new(&format!("{ITEM}-{id}"), statement, higher.all(), evidence)
    }
}

fn claims(measured: &Measured) -> Vec<Claim> {
    let claim = |id: &str, statement, holds, evidence: String| {
        Claim::new(&format!("{ITEM}-{id}"), statement, holds, evidence)
    };
    let why = "The paper (Liu, Zhu and Zhang 2025) names no task or split, so its figures cannot be compared and only its \
               experiments are repeated. Its image, text and audio encoders are outside bioexpl, though their \
               embeddings can be given as a modality.";
    let ablations: Vec<String> = ABLATIONS[..3].iter().map(|part| format!("without-{part}")).collect();
    let [informative, others @ ..] = SOFT_LABELS.map(|kind| format!("soft-labels-{kind}"));
    let fall = measured
        .judged()
        .iter()
        .map(|cohort| measured.lead(cohort, "missing-0", "missing-30"))
        .fold(f64::MIN, f64::max);
    let planted = measured.mean(SIMULATED, FULL, "planted");
    let true_lead = measured.lead(SIMULATED, FULL, "shuffled");
    let fifths: Vec<f64> =
        (1..=5).map(|fifth| measured.mean(SIMULATED, &format!("fifth-{fifth}"), "accuracy")).collect();
    vec![
        claim("figures", "BioGraphAI reaches the paper's accuracies.", false, String::new())
            .unless(Some(why.into())),
        measured.claim("models", "BioGraphAI beats other models.", FULL, &RIVALS.map(String::from)),
        measured.claim("ablations", "Each of BioGraphAI's three parts helps.", FULL, &ablations),
        claim(
            "missing",
            "BioGraphAI copes with 30% of values missing.",
            fall <= ALLOWED_FALL,
            format!(
                "On {}, the largest fall in AUC is {}; the rule allows {ALLOWED_FALL}.",
                listed(measured.judged()),
                number(fall)
            ),
        ),
        measured.claim(
            "soft-labels",
            "Informative soft labels beat none and random ones.",
            &informative,
            &others,
        ),
        claim(
            "planted",
            "Attribution finds the pathways that matter.",
            planted == 1.0,
            format!(
                "In simulation, planted pathways fill {:.0}% of the first places; the rule is all.",
                100.0 * planted
            ),
        ),
        claim(
            "true-pathways",
            "True pathways beat shuffled ones.",
            true_lead > 0.0,
            format!("In simulation, the true pathways and network change the AUC by {}.", signed(true_lead)),
        ),
        claim(
            "uncertainty",
            "Uncertain patients are more often wrong.",
            fifths[..4].iter().all(|&surer| surer > fifths[4]),
            format!(
                "In simulation, accuracy from the most to the least certain fifth is {}; the rule is that the last is lowest.",
                fifths.iter().map(|&accuracy| number(accuracy)).collect::<Vec<_>>().join(", ")
            ),
        ),
    ]
}
