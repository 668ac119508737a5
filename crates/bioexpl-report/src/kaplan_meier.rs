//! The Kaplan-Meier figure of two risk groups.

use bioexpl_metrics::{KaplanMeier, KaplanMeierStep, Survival, log_rank};

use crate::ReportError;
use crate::chart::{Axis, Chart, Colour, Mark};
use crate::page::Block;
use crate::words::{counted, number, p_value, shorten};

/// The curves stop once no more than one patient in this many is still followed.
const THIN_TAIL: usize = 20;

/// How times are shown: in years once they run to several.
struct Clock<'a> {
    unit: Option<&'a str>,
    /// How many of the cohort's own units make one of `unit`.
    divisor: f64,
}

impl<'a> Clock<'a> {
    fn new(unit: Option<&'a str>, longest: f64) -> Self {
        let year = match unit {
            Some("days") => 365.25,
            Some("months") => 12.0,
            _ => f64::INFINITY,
        };
        if longest > 3.0 * year {
            Self { unit: Some("years"), divisor: year }
        } else {
            Self { unit, divisor: 1.0 }
        }
    }

    fn words(&self, time: f64) -> String {
        format!("{} {}", number(time / self.divisor), self.unit.unwrap_or_default()).trim_end().into()
    }
}

/// The median follow-up by the reverse Kaplan-Meier method, if it is reached.
pub(crate) fn follow_up_sentence(survival: &Survival, unit: Option<&str>) -> Option<String> {
    let censorings = survival.events().iter().map(|event| !event).collect();
    let reversed = Survival::new(survival.times().to_vec(), censorings).ok()?;
    let median = KaplanMeier::fit(&reversed).ok()?.median()?;
    let median = Clock::new(unit, last_shown(survival)).words(median);
    Some(format!("The median follow-up, by the reverse Kaplan-Meier method, was {median}."))
}

/// A few long survivors would otherwise take most of the figure's width.
fn last_shown(survival: &Survival) -> f64 {
    let mut times = survival.times().to_vec();
    times.sort_by(|a, b| b.total_cmp(a));
    times.get(times.len() / THIN_TAIL).copied().unwrap_or(0.0)
}

/// `cut_off` says where the groups came from.
pub(crate) fn figure(
    survival: &Survival,
    high_risk: &[bool],
    unit: Option<&str>,
    cut_off: &str,
) -> Result<Block, ReportError> {
    let end = last_shown(survival);
    let clock = Clock::new(unit, end);
    let label = clock.unit.map_or("Time".into(), |unit| format!("Time ({})", shorten(unit, 20)));
    let time_axis = Axis::between(label, 0.0, end / clock.divisor * 1.02);
    let mut chart = Chart::new(time_axis, Axis::between("Survival", 0.0, 1.02));
    let mut sentences =
        vec![format!("Kaplan-Meier curves, with 95% bands and a notch at each censoring. {cut_off}")];
    for (high, name, colour) in [(false, "Low risk", Colour::BLUE), (true, "High risk", Colour::RED)] {
        let rows: Vec<usize> = (0..survival.len()).filter(|&row| high_risk[row] == high).collect();
        let group = survival.select(&rows);
        let Ok(curve) = KaplanMeier::fit(&group) else {
            sentences.push(format!("{name}: no patient."));
            continue;
        };
        draw_curve(&mut chart, name, colour, &shown_steps(&curve, end, &clock));
        chart.footer_row("Number at risk", name, colour, |time| curve.at_risk_at(time * clock.divisor));
        let (patients, events) = (counted(group.len(), "patient"), counted(group.event_count(), "event"));
        let median = curve.median().map_or("not reached".into(), |median| clock.words(median));
        sentences.push(format!("{name}: {patients}, {events}, median survival {median}."));
    }
    let groups: Vec<usize> = high_risk.iter().map(|&high| high.into()).collect();
    sentences.extend(log_rank(survival, &groups).ok().map(|test| format!("Log-rank {}.", p_value(test.p))));
    let later = survival.times().iter().filter(|&&time| time > end).count();
    if later > 0 {
        sentences.push(format!(
            "The curves stop with {} left; these numbers use all follow-up.",
            counted(later, "patient")
        ));
    }
    Block::figure("kaplan_meier", &chart, sentences.join(" "))
}

/// The steps up to `end`, on the clock's scale. A curve that goes on is carried level to `end`.
fn shown_steps(curve: &KaplanMeier, end: f64, clock: &Clock<'_>) -> Vec<KaplanMeierStep> {
    let mut steps: Vec<_> = curve.steps().iter().copied().take_while(|step| step.time <= end).collect();
    if steps.len() < curve.steps().len() {
        let (survival, low, high) =
            steps.last().map_or((1.0, 1.0, 1.0), |step| (step.survival, step.low, step.high));
        let at_risk = curve.at_risk_at(end);
        steps.push(KaplanMeierStep { time: end, at_risk, events: 0, censored: 0, survival, low, high });
    }
    steps.iter_mut().for_each(|step| step.time /= clock.divisor);
    steps
}

fn draw_curve(chart: &mut Chart, name: &str, colour: Colour, steps: &[KaplanMeierStep]) {
    let stairs = |height: fn(&KaplanMeierStep) -> f64| {
        let (mut points, mut level) = (vec![(0.0, 1.0)], 1.0);
        for step in steps.iter().filter(|step| step.events > 0).chain(steps.last()) {
            points.extend([(step.time, level), (step.time, height(step))]);
            level = height(step);
        }
        points
    };
    let band = stairs(|step| step.high).into_iter().chain(stairs(|step| step.low).into_iter().rev());
    chart.mark(colour, Mark::Band(band.collect()));
    chart.series(name, colour, Mark::Line(stairs(|step| step.survival)));
    let censored = steps.iter().filter(|step| step.censored > 0).map(|step| (step.time, step.survival));
    chart.mark(colour, Mark::Notches(censored.collect()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follow_up_counts_censorings_and_a_long_tail_is_cut() {
        // Ten early deaths, then censorings after 1, 2, ... 29 years, and one far later.
        let years = [0.1; 10].into_iter().chain((1..30).map(f64::from)).chain([500.0]);
        let (times, events) = years.map(|years| (years * 12.0, years < 1.0)).unzip();
        let survival = Survival::new(times, events).unwrap();
        assert!(follow_up_sentence(&survival, Some("months")).unwrap().ends_with(" 15.0 years."));
        assert!(follow_up_sentence(&survival, None).unwrap().ends_with(" 180."));

        let clock = Clock::new(Some("months"), last_shown(&survival));
        let steps = shown_steps(&KaplanMeier::fit(&survival).unwrap(), last_shown(&survival), &clock);
        assert_eq!(steps.last().map(|step| (step.time, step.survival)), Some((28.0, 0.75)));
    }
}
