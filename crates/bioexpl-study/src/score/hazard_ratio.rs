//! Hazard ratios of a score.

use bioexpl_linear::cox_regression;
use bioexpl_metrics::Survival;
use ndarray::{Array1, Array2, ArrayView2, s};
use statrs::distribution::{ContinuousCDF, Normal};

/// With Wald's 95% interval and test.
#[derive(Debug, Clone, Copy)]
pub(crate) struct HazardRatio {
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
    pub p: f64,
}

impl HazardRatio {
    /// Per unit of `score`, in a Cox model with any `covariates`. `None` where it has no finite estimate.
    pub fn of(score: &[f64], covariates: Option<ArrayView2<'_, f32>>, survival: &Survival) -> Option<Self> {
        let mut inputs =
            Array2::zeros((score.len(), 1 + covariates.map_or(0, |covariates| covariates.ncols())));
        inputs.column_mut(0).assign(&ndarray::aview1(score));
        if let Some(covariates) = covariates {
            inputs.slice_mut(s![.., 1..]).assign(&covariates.mapv(f64::from));
        }
        let fit = cox_regression(inputs.view(), survival).ok()?;
        let normal = Normal::standard();
        let margin = normal.inverse_cdf(0.975) * fit.standard_error;
        let [ratio, low, high] = [0.0, -margin, margin].map(|offset| (fit.estimate + offset).exp());
        Some(Self { ratio, low, high, p: 2.0 * normal.sf((fit.estimate / fit.standard_error).abs()) })
    }
}

/// With mean 0 and sample standard deviation 1; all 0 if the values do not vary.
pub(crate) fn standardised(values: &[f64]) -> Vec<f64> {
    let values = Array1::from(values.to_vec());
    let sd = if values.len() > 1 { values.std(1.0) } else { 0.0 };
    ((&values - values.mean().unwrap_or(0.0)) / if sd > 0.0 { sd } else { f64::INFINITY }).to_vec()
}
