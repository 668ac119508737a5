//! Numbers and names as a reader wants them.

/// About three significant digits, with a true minus sign; `NA` for NaN.
///
/// ```
/// assert_eq!(bioexpl_report::words::number(-0.65432), "−0.654");
/// assert_eq!(bioexpl_report::words::number(1234.5678), "1235");
/// ```
pub fn number(value: f64) -> String {
    let text = match value.abs() {
        size if size.is_nan() => "NA".into(),
        0.0 => "0".into(),
        1e-4..1e-2 => format!("{value:.4}"),
        1e-2..1.0 => format!("{value:.3}"),
        1.0..10.0 => format!("{value:.2}"),
        10.0..100.0 => format!("{value:.1}"),
        100.0..1e7 => format!("{value:.0}"),
        _ => format!("{value:.1e}"),
    };
    text.replace('-', "−")
}

/// [`number`], with a plus sign if it is positive.
pub fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value))
}

/// Rounds to a number of significant digits.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// A round number, such as a tick, without the residue of floating-point arithmetic.
pub(crate) fn round_number(value: f64) -> String {
    let round = significant(value, 10);
    let plain = round == 0.0 || (1e-6..1e7).contains(&round.abs());
    if plain { round.to_string() } else { format!("{round:e}") }.replace('-', "−")
}

/// A setting, to three significant digits and no trailing zeros.
pub fn setting(value: f64) -> String {
    round_number(significant(value, 3))
}

/// `p = 0.031`, or `p < 0.001`.
pub fn p_value(p: f64) -> String {
    if p < 0.001 { "p < 0.001".into() } else { format!("p = {p:.3}") }
}

/// `LOW to HIGH`, if both are known.
pub(crate) fn interval(low: Option<f64>, high: Option<f64>, show: fn(f64) -> String) -> Option<String> {
    Some(format!("{} to {}", show(low?), show(high?)))
}

/// A value, followed by its 95% interval if it has one.
pub(crate) fn estimate(value: f64, low: Option<f64>, high: Option<f64>) -> String {
    let range = interval(low, high, number).map(|range| format!(" (95% interval {range})"));
    number(value) + &range.unwrap_or_default()
}

/// A count with thousands separators.
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// `1 repeat`, `19,452 features`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `a, b and c`. Past eight, the rest are counted.
pub fn listed(items: impl IntoIterator<Item: Into<String>>) -> String {
    const MOST: usize = 8;
    let mut items: Vec<String> = items.into_iter().map(Into::into).collect();
    if items.len() > MOST + 2 {
        let rest = items.split_off(MOST).len();
        items.push(format!("{rest} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Text for a figure: at most `most` characters, and none that XML forbids.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    let cut = text.chars().count() > most;
    let kept = text.chars().take(most - usize::from(cut));
    kept.map(|letter| if letter.is_control() { ' ' } else { letter }).chain(cut.then_some('…')).collect()
}

/// The text with its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A model's name in prose.
pub fn model_name(model: &str) -> String {
    let name = match model {
        "cox-nnet" => "Cox-nnet",
        "deepsurv" => "DeepSurv",
        "aesurv" => "AESurv",
        "mlp" => "MLP",
        "biographai" => "BioGraphAI",
        "elastic-net" => "elastic net",
        "clinical" => "clinical model",
        other => other,
    };
    name.into()
}

/// A strategy's name in prose.
pub fn strategy_name(strategy: &str) -> &str {
    if strategy == "bioexpl" { "BioExPL" } else { strategy }
}

/// `365 days`, or `time 365` if the unit is not known.
pub(crate) fn horizon(time: &str, unit: Option<&str>) -> String {
    unit.map_or(format!("time {time}"), |unit| format!("{time} {unit}"))
}

/// A metric's name at the head of a row or column, with the unit of its horizon if it has one.
pub(crate) fn metric_heading(metric: &str, unit: Option<&str>) -> String {
    capitalised(&match metric.split_once('_') {
        Some(("auc", time)) => format!("AUC at {}", horizon(time, unit)),
        Some(("brier", time)) => format!("Brier score at {}", horizon(time, unit)),
        _ => metric_name(metric),
    })
}

/// A metric's name in prose.
pub(crate) fn metric_name(metric: &str) -> String {
    let name = match metric {
        "c_index" => "C-index",
        "uno_c" => "Uno's C",
        "auc" => "AUC",
        "pr_auc" => "PR-AUC",
        "mse" => "mean squared error",
        "r_squared" => "R²",
        "f1" => "F1",
        "macro_f1" => "macro F1",
        "integrated_brier" => "integrated Brier score",
        "hazard_ratio_per_sd" => "hazard ratio per standard deviation",
        "hazard_ratio_high_vs_low" => "hazard ratio, high against low risk",
        _ => return metric.replace('_', " "),
    };
    name.into()
}
