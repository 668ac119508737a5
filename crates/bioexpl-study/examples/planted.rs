//! What does `focus` gain with a good list, and lose with a useless one? Plants outcomes on real expression.
//!
//!     cargo run --release -p bioexpl-study --example planted -- EXPRESSION_FILE [PLANTINGS] [REPEATS]

use bioexpl_data::Seed;
use bioexpl_data::simulate::Planting;
use bioexpl_io::{FeatureRequest, read_features};
use bioexpl_metrics::{mean, standard_deviation};
use bioexpl_report::{ComparisonRow, Verdict};
use bioexpl_study::{Machine, ModelKind, Settings, Strategy, Study};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give a table of expression")?;
    let number =
        |place: usize, default: usize| std::env::args().nth(place).map_or(Ok(default), |text| text.parse());
    let (plantings, repeats) = (number(2, 20)?, number(3, 2)?);
    let loaded =
        read_features(&FeatureRequest { features: vec![path.into()], ..FeatureRequest::default() }, &[])?;
    let (models, strategies) = (vec![ModelKind::CoxNnet], vec![Strategy::Baseline, Strategy::Focus]);
    let settings = Settings { models, strategies, repeats, random_lists: 0, ..Settings::default() };

    let mut rows: Vec<ComparisonRow> = Vec::new();
    for planting in 0..plantings as u64 {
        let planted =
            Planting::default().plant(loaded.samples.clone(), loaded.blocks[0].clone(), Seed(planting))?;
        let study = Study::new(&planted.cohort, &[planted.informative, planted.uninformative], &settings)?;
        for row in study.run(&Machine::default(), &|_| true)?.comparisons {
            eprintln!("planting {planting}, {}: {:+.4}, {:?}", row.list, row.difference, row.verdict);
            rows.push(row);
        }
    }
    println!("list\tplantings\tmean_gain\tsd\thelped");
    for list in ["informative", "uninformative"] {
        let own = || rows.iter().filter(|row| row.list == list);
        let gains: Vec<f64> = own().map(|row| row.difference).collect();
        let helped = own().filter(|row| row.verdict == Verdict::Helped).count();
        println!("{list}\t{plantings}\t{:.4}\t{:.4}\t{helped}", mean(&gains)?, standard_deviation(&gains)?);
    }
    Ok(())
}
