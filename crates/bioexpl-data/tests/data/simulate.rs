//! The simulators give what they describe.

use bioexpl_data::simulate::{PaperForm, Planted, Planting, expression, paper_cohort};
use bioexpl_data::{DataError, Outcome, Seed};
use bioexpl_metrics::concordance;
use ndarray::Array1;

use crate::correlation;

#[test]
fn the_papers_terms_hold_their_shares_of_the_variance() {
    for (form, product, total) in [(PaperForm::Code, 4.0, 7.0 * 1.01), (PaperForm::Text, 1.0, 4.0 * 1.1)] {
        let (cohort, list) = paper_cohort(form, Seed(0)).unwrap();
        let Outcome::Continuous(targets) = cohort.outcome() else { panic!("not a number") };
        let (x, y) = (cohort.blocks()[0].values(), Array1::from_iter(targets.iter().map(|&y| y as f32)));
        assert_eq!((x.dim(), list.columns(&cohort)), ((1000, 100), Ok(vec![0, 1, 2])));
        assert_eq!((y.std(0.0) - 1.0).abs() < 1e-4, form == PaperForm::Code);
        for (term, variance) in [
            (x.column(0).pow2(), 1.0_f32),
            ((x.column(1).abs() + 1.0).ln(), 1.0),
            (&x.column(2) * &x.column(3), product),
            (x.column(4).sin(), 1.0),
            (x.column(5).to_owned(), 0.0),
        ] {
            assert!((correlation(term.view(), y.view()) - (variance / total).sqrt()).abs() < 0.1);
        }
    }
}

fn plant(planting: Planting, seed: u64) -> Result<Planted, DataError> {
    let (samples, block) = expression(600, 400, Seed(0))?;
    planting.plant(samples, block, Seed(seed))
}

#[test]
fn a_planted_outcome_follows_its_listed_cause() {
    let planting = Planting { listed: 10, causal: 1, risk_sd: 1.2 };
    let Planted { cohort, informative, uninformative, risk } = plant(planting, 0).unwrap();
    let Outcome::Survival(survival) = cohort.outcome() else { panic!("not survival") };
    assert!((240..360).contains(&survival.event_count()));
    assert!((0.72..0.82).contains(&concordance(survival, &risk).unwrap().index()));

    let (values, log_risk) =
        (cohort.blocks()[0].values(), Array1::from_iter(risk.iter().map(|&risk| risk as f32)));
    assert!((log_risk.std(0.0) - 1.2).abs() < 1e-4);
    let is_cause = |&&column: &&usize| correlation(values.column(column), log_risk.view()).abs() > 0.999;
    let [listed, others] = [informative, uninformative].map(|list| list.columns(&cohort).unwrap());
    assert_eq!(
        [&listed, &others].map(|list| (list.len(), list.iter().filter(is_cause).count())),
        [(10, 1), (10, 0)]
    );

    assert_eq!(plant(planting, 0).unwrap().cohort.outcome(), cohort.outcome());
    assert_ne!(plant(planting, 1).unwrap().risk, risk);
    assert!(plant(Planting { risk_sd: 0.0, ..planting }, 0).unwrap().risk.iter().all(|&risk| risk == 0.0));
}

#[test]
fn impossible_requests_are_refused() {
    let usual = Planting::default();
    for planting in [
        Planting { causal: 0, ..usual },
        Planting { listed: 101, ..usual },
        Planting { risk_sd: f64::NAN, ..usual },
    ] {
        assert!(matches!(plant(planting, 0), Err(DataError::Simulation(_))));
    }
    assert!(expression(usize::MAX, usize::MAX, Seed(0)).is_err());
}
