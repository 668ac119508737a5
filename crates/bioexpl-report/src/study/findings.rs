//! The answers that open a study's page. They put the study's verdicts into words and never decide one.

use super::comparisons::is_identical;
use super::{Arm, BASELINE, WITH_CLINICAL, arm, is_linear};
use crate::page::{Finding, Tone};
use crate::performance::performance;
use crate::words::{
    capitalised, counted, estimate, interval, listed, metric_name, number, p_value, signed, strategy_name,
};
use crate::{ComparisonRow, FEWEST_DECISIVE_LISTS, MetricRow, Observed, Results, Verdict};

const NO_LIST: &str = "No gene list was given. Add one with --genes.";

pub(super) fn findings(results: &Results, tested: &Observed) -> Vec<Finding> {
    let primary = results.primary();
    let metric = &results.description.main_metric;
    let score = results.score(primary).map(|row| MetricRow {
        metric: metric.clone(),
        value: Some(row.mean),
        low: row.low,
        high: row.high,
    });
    let mut first =
        performance(&results.arm_name(primary), "patients that it never saw", score.as_ref(), tested);
    first.text.extend(glossary(results).map(|sentence| format!(" {sentence}")));
    [first, against_ridge(results), against_clinical(results)]
        .into_iter()
        .chain(added_to_clinical(results))
        .chain([against_baseline(results), against_random(results)])
        .collect()
}

/// What the primary arm's name means.
fn glossary(results: &Results) -> impl Iterator<Item = String> {
    let Arm { model, strategy, .. } = results.primary();
    let kind = if is_linear(model) { "a penalised linear model" } else { "a neural network" };
    let effect = match strategy {
        "filtering" => Some("keeps only the listed genes"),
        "weighting" => Some("holds back the genes outside the list"),
        "bioexpl" => Some("makes it see patients as alike when their listed genes are"),
        "focus" => Some("gives the listed genes more weight, as far as the training data support it"),
        _ => None,
    };
    let guided = effect.map(|effect| format!("{} {effect}.", capitalised(strategy_name(strategy))));
    [format!("{} is {kind}.", capitalised(&results.model_name(model)))].into_iter().chain(guided)
}

fn against_ridge(results: &Results) -> Finding {
    let question = match results.observed {
        Observed::Survival(_) => "Does it beat ridge Cox?",
        _ => "Does it beat ridge regression?",
    };
    let primary = results.primary();
    if primary.model == "ridge" {
        return untested(question, "The primary model is itself ridge.");
    }
    let mut rows: Vec<_> =
        results.comparisons_of(primary).filter(|row| row.against.starts_with("ridge/")).collect();
    rows.sort_by_key(|row| row.against != "ridge/baseline");
    let Some(first) = rows.first() else {
        return untested(question, "The study has no comparison with ridge. Add ridge to --models.");
    };
    answered(question, first, rows.iter().map(|row| sentence(results, row)))
}

fn against_clinical(results: &Results) -> Finding {
    let question = "Does it beat the clinical variables?";
    let primary = results.primary();
    let Some(alone) = results.comparison(primary, "clinical") else {
        return match results.description.covariates[..] {
            [] => untested(question, "No clinical variables were given. Add them with --covariates."),
            _ => untested(question, "The study has no comparison with the clinical model."),
        };
    };
    answered(question, alone, [sentence(results, alone)])
}

fn added_to_clinical(results: &Results) -> Option<Finding> {
    let primary = results.primary();
    let model = format!("{}{WITH_CLINICAL}", primary.model);
    let combined = results.comparison(Arm { model: &model, ..primary }, "clinical")?;
    let adjusted = results.hazard_ratios.iter().find(|row| row.adjusted && arm!(row) == primary).map(|row| {
        let ratio = estimate(row.hazard_ratio, Some(row.low), Some(row.high));
        format!("Adjusted for the clinical variables, the hazard ratio per standard deviation of the score is {ratio}.")
    });
    let sentences = [sentence(results, combined)].into_iter().chain(adjusted);
    Some(answered("Does it add to the clinical variables?", combined, sentences))
}

fn against_baseline(results: &Results) -> Finding {
    let question = "Did the gene list help?";
    let primary = results.primary();
    let baseline = format!("{}/{BASELINE}", primary.model);
    let Some(row) = results.comparison(primary, &baseline) else {
        return match results.description.lists[..] {
            [] => untested(question, NO_LIST),
            _ => untested(
                question,
                "That needs both baseline and a guided strategy in --strategies, the guided one last.",
            ),
        };
    };
    let others = results.description.lists.iter().filter(|(list, _)| list != primary.list);
    let others: Vec<_> =
        others.filter_map(|(list, _)| results.comparison(Arm { list, ..primary }, &baseline)).collect();
    let outcomes = [
        (Verdict::Helped, "helped"),
        (Verdict::Hurt, "hurt"),
        (Verdict::Unclear, "made no clear difference"),
    ];
    let others = outcomes.into_iter().filter_map(|(verdict, outcome)| {
        let names: Vec<_> = others.iter().filter(|row| row.verdict == verdict).map(|row| &row.list).collect();
        (!names.is_empty()).then(|| format!("Of the other lists, {} {outcome}.", listed(names)))
    });
    answered(question, row, [sentence(results, row)].into_iter().chain(others))
}

fn against_random(results: &Results) -> Finding {
    let question = "Did it help more than random genes?";
    let Some(row) = results.comparison(results.primary(), "random") else {
        return match results.description.lists[..] {
            [] => untested(question, NO_LIST),
            _ => untested(question, "The study has no control with random lists. See --random-lists."),
        };
    };
    let draws = results.random_lists.iter().filter(|list| list.draw > 0).count();
    let mut sentences = vec![format!(
        "The list did better than {} of {} of the same size{}. On average, {}.",
        draws - results.random_lists_as_good(),
        counted(draws, "random list"),
        row.p.map(|p| format!(" ({})", p_value(p))).unwrap_or_default(),
        difference(row)
    )];
    if draws < FEWEST_DECISIVE_LISTS {
        sentences
            .push(format!("It takes at least {FEWEST_DECISIVE_LISTS} random lists for p to reach 0.05."));
    }
    let unguided = results.comparison(results.primary(), &format!("{}/{BASELINE}", row.model));
    if row.verdict == Verdict::Helped && unguided.is_some_and(|row| row.verdict != Verdict::Helped) {
        sentences.push("That does not show that the list is better than no list.".into());
    }
    answered(question, row, sentences)
}

fn untested(question: &str, reason: &str) -> Finding {
    Finding { question: question.into(), answer: "Not tested".into(), tone: Tone::Plain, text: reason.into() }
}

fn answered(question: &str, row: &ComparisonRow, sentences: impl IntoIterator<Item = String>) -> Finding {
    let (answer, tone) = match row.verdict {
        Verdict::Helped => ("Yes", Tone::Good),
        Verdict::Hurt => ("No, worse", Tone::Bad),
        Verdict::Unclear => ("Unclear", Tone::Unclear),
    };
    let text = sentences.into_iter().collect::<Vec<_>>().join(" ");
    Finding { question: question.into(), answer: answer.into(), tone, text }
}

fn outcome(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Helped => "did better than",
        Verdict::Hurt => "did worse than",
        Verdict::Unclear => "showed no clear difference from",
    }
}

fn sentence(results: &Results, row: &ComparisonRow) -> String {
    let subject = match arm!(row) {
        arm if arm == results.primary() && results.description.lists.len() < 2 => "The model".into(),
        arm => capitalised(&results.arm_name(arm)),
    };
    let (model, strategy) = row.against.split_once('/').unwrap_or((&row.against, BASELINE));
    let rival = match (model, strategy) {
        ("clinical", _) => "the clinical model".into(),
        (_, BASELINE) if model == row.model => format!("{} without a list", results.model_name(model)),
        _ => results.rival_name(row),
    };
    let scores = results
        .score(arm!(row))
        .map(|own| format!(" ({} against {})", number(own.mean), number(own.mean - row.difference)));
    let corrected = if row.primary { "" } else { "corrected " };
    let range = interval(row.low, row.high, signed).map(|range| format!("95% interval {range}"));
    let details: Vec<_> =
        range.into_iter().chain(row.p_adjusted.map(|p| format!("{corrected}{}", p_value(p)))).collect();
    let evidence = match details[..] {
        _ if is_identical(row) => "they scored the same in every test".into(),
        [] => difference(row),
        _ => format!("{} ({})", difference(row), details.join(", ")),
    };
    format!("{subject} {} {rival}{}: {evidence}.", outcome(row.verdict), scores.unwrap_or_default())
}

fn difference(row: &ComparisonRow) -> String {
    format!("the difference in {} is {}", metric_name(&row.metric), signed(row.difference))
}

impl Results {
    fn comparisons_of(&self, arm: Arm<'_>) -> impl Iterator<Item = &ComparisonRow> {
        self.comparisons
            .iter()
            .filter(move |row| arm!(row) == arm && row.metric == self.description.main_metric)
    }

    fn comparison(&self, arm: Arm<'_>, against: &str) -> Option<&ComparisonRow> {
        self.comparisons_of(arm).find(|row| row.against == against)
    }
}
