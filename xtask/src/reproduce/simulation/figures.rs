//! The simulation's figures and tables.

use anyhow::Result;
use bioexpl_metrics::standard_deviation;
use bioexpl_report::chart::{Axis, Chart, Colour, Mark};
use bioexpl_report::page::{Block, Section};
use bioexpl_report::words::counted;

use super::{Curve, GROUPS, LAMBDAS, Measured, lambda_cell};
use crate::reproduce::comparison::{Comparison, Estimate};
use crate::reproduce::geometry::{self, Contest};
use crate::reproduce::{overhead, plot};

/// Figure 2a.
pub fn error(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let mut chart = Chart::new(lambda_axis(), Axis::new("Test mean squared error"));
    let paper = LAMBDAS.map(|lambda| comparison.paper("figure2a", &lambda_cell(lambda)));
    let paper = plot::placed(paper.into_iter().collect::<Result<Vec<_>>>()?);
    chart.mark(Colour::GREY, Mark::Dashed(paper.clone()));
    chart.series("paper", Colour::GREY, Mark::Rings(paper));
    plot::curve(&mut chart, "last epoch", Colour::BLUE, &measured.last_epoch);
    plot::curve(&mut chart, "best epoch", Colour::GREEN, &measured.best_epoch);
    let caption = "Figure 2a. Test error at each lambda; 0 is the baseline. Bars are standard errors.";

    let mut spread = Chart::new(lambda_axis(), Axis::new("Test mean squared error"));
    for (seed, curve) in measured.data_sets.iter().enumerate() {
        let (name, colour) =
            if seed == 0 { ("main data set", Colour::BLUE) } else { ("others", Colour::AMBER) };
        spread.series(name, colour, Mark::Line(plot::placed(curve.iter().map(|scores| scores.mean()))));
    }
    let mut rows = vec![
        curve_row("Last epoch", "figure2a", "", &measured.last_epoch, comparison)?,
        curve_row("Best epoch", "figure2a_best_epoch", "", &measured.best_epoch, comparison)?,
        vec!["Last epoch, % of fits collapsed".into()],
        vec!["Last epoch, without those".into()],
    ];
    for (lambda, fits) in LAMBDAS.into_iter().zip(&measured.collapses) {
        let cell = lambda_cell(lambda);
        rows[2].push(comparison.record("figure2a_collapsed_percent", &cell, 100.0 * fits.share, 0));
        rows[3].push(comparison.record("figure2a_without_collapsed", &cell, fits.error_of_rest, 3));
    }
    let text = "Test mean squared error, marked by the rank-sum test against the baseline. The authors' code scores \
                the last epoch, 100 after the best; bioexpl restores the epoch with the best task loss by default. \
                A fit collapses when the four ReLU units of its last layer die, and then predicts a constant.";
    let blocks = [
        Block::figure("figure2a", &chart, caption)?,
        Block::figure(
            "figure2a_data_sets",
            &spread,
            "The last epoch on each draw of the data, at fewer repeats.",
        )?,
        Block::Text(text.into()),
        lambda_table("Model scored", rows),
    ];
    Ok(Section::new("Figure 2a: error", blocks))
}

/// Figure 2b.
pub fn importance(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let mut chart = Chart::new(lambda_axis(), Axis::counts("Mean importance"));
    let mut rows = Vec::new();
    for (group, ((name, _), colour)) in GROUPS.iter().zip(Colour::SERIES).enumerate() {
        let values = measured.importance.iter().map(|groups| groups[group]);
        let cells = LAMBDAS.map(|lambda| format!("{name}/{}", lambda_cell(lambda)));
        let paper =
            cells.iter().map(|cell| comparison.published("figure2b", cell).map_or(f64::NAN, |row| row.value));
        chart.mark(colour, Mark::Rings(plot::placed(paper)));
        chart.mark(colour, Mark::Line(plot::placed(values.clone())));
        chart.series(name, colour, Mark::Dots(plot::placed(values.clone())));
        let cells =
            cells.iter().zip(values).map(|(cell, value)| comparison.record("figure2b", cell, value, 2));
        rows.push([(*name).into()].into_iter().chain(cells).collect());
    }
    let text = "Absolute Integrated Gradients on test rows at the last epoch, scaled to a mean of 1. x1 to x3 are \
                on the list, x4 interacts with x3, x5 acts alone, and the rest are irrelevant.";
    let caption = "Figure 2b. Importance at each lambda. Rings are the values that the paper quotes.";
    let blocks = [
        Block::figure("figure2b", &chart, caption)?,
        Block::Text(text.into()),
        lambda_table("Features", rows),
    ];
    Ok(Section::new("Figure 2b: importance", blocks))
}

/// How much Figure 2a depends on the draw of the data, and on the generator.
pub fn data_sets(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    const ITEM: &str = "figure2a_data_sets";
    let mut rows = Vec::new();
    for (seed, curve) in measured.data_sets.iter().enumerate() {
        rows.push(curve_row(&format!("Seed {seed}"), ITEM, &format!("seed={seed}/"), curve, comparison)?);
    }
    let few = measured.text_form[0].repeats();
    let mut between = vec!["SD across data sets".into()];
    let mut within = vec!["SD from reshuffling alone".into()];
    for (place, lambda) in LAMBDAS.into_iter().enumerate() {
        let means: Vec<f64> = measured.data_sets.iter().map(|curve| curve[place].mean()).collect();
        let mut record =
            |name: &str, sd: f64| comparison.record(ITEM, &format!("{name}/{}", lambda_cell(lambda)), sd, 3);
        between.push(record("sd", standard_deviation(&means)?));
        let se = measured.last_epoch[place].se();
        within.extend(
            se.map(|se| record("reshuffling_sd", se * (measured.repeats() as f64 / few as f64).sqrt())),
        );
    }
    rows.extend([between, within].into_iter().filter(|row| row.len() > 1));
    rows.push(curve_row(
        "Seed 0, the text's generator",
        "figure2a_text_form",
        "",
        &measured.text_form,
        comparison,
    )?);
    let text = format!(
        "One seed fixes one data set. These are last-epoch errors at {} each; seed 0 is the data set above. The \
         published figures come from the authors' code. The paper's text describes another generator, whose y is \
         not standardised and has a variance of about 4.4.",
        counted(few, "repeat")
    );
    Ok(Section::new("Other simulated data sets", [Block::Text(text), lambda_table("Data set", rows)]))
}

pub fn notes(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let contests = measured.geometries().map(|(lambda, euclidean, cosine)| Contest {
        cell: format!("simulation/{}", lambda_cell(lambda)),
        label: lambda.to_string(),
        euclidean,
        cosine,
        euclidean_wins: euclidean.mean() < cosine.mean(),
        size: None,
    });
    let text = format!(
        "Note S2: last-epoch error under each geometry, at {}. The paper's \
         supplement was not available to us, so notes S2 and S3 have no published figures.",
        counted(measured.cosine[0].repeats(), "repeat")
    );
    let mut blocks = vec![Block::Text(text), geometry::table("Lambda", contests, comparison)?];
    blocks.extend(overhead::blocks("simulation", &measured.overhead, comparison));
    Ok(Section::new("Simulation: geometry and cost", blocks))
}

fn curve_row(
    label: &str,
    item: &str,
    prefix: &str,
    curve: &Curve,
    comparison: &mut Comparison,
) -> Result<Vec<String>> {
    let mut row = vec![label.into()];
    for (lambda, scores) in LAMBDAS.into_iter().zip(curve) {
        let p = (lambda > 0.0).then(|| scores.rank_sum_p(&curve[0])).transpose()?;
        let cell = format!("{prefix}{}", lambda_cell(lambda));
        row.push(comparison.record(item, &cell, Estimate { p, ..scores.into() }, 3));
    }
    Ok(row)
}

fn lambda_axis() -> Axis {
    Axis::named("Lambda", LAMBDAS.map(|lambda| lambda.to_string()))
}

fn lambda_table(heading: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Block {
    Block::table([heading.into()].into_iter().chain(LAMBDAS.map(|lambda| format!("λ = {lambda}"))), rows)
}
