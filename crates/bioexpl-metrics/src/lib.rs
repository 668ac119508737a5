//! Metrics and statistical tests on plain slices.
//!
//! | topic | start at |
//! | --- | --- |
//! | Ranking of survival | [`concordance`], [`uno_c`], [`dynamic_auc`] |
//! | Survival curves | [`KaplanMeier`], [`log_rank`], [`brier`], [`survival_calibration`] |
//! | Classes | [`ConfusionMatrix`], [`Roc`], [`macro_auc`], [`log_loss`], [`probability_calibration`] |
//! | Regression | [`mse`], [`r_squared`] |
//! | Comparing models | [`corrected_resampled_t`], [`paired_t`], [`signed_rank`], [`rank_sum`], [`holm`] |
//!
//! A higher risk predicts an earlier event, and p-values are two-sided. NaN and infinite inputs are errors.
//! So is a statistic that the data leave undefined: see [`MetricError::is_undefined`].

mod calibration;
mod censoring;
mod concordance;
mod confusion;
mod correlation;
mod error;
mod horizon;
mod kaplan_meier;
mod log_rank;
mod multiplicity;
mod probabilities;
mod ranks;
mod regression;
mod roc;
mod summary;
mod survival;
mod t_test;
mod wilcoxon;

pub use calibration::{CalibrationBin, probability_calibration, survival_calibration};
pub use censoring::CensoringWeights;
pub use concordance::{Concordance, concordance, uno_c};
pub use confusion::ConfusionMatrix;
pub use correlation::{Correlation, pearson, spearman};
pub use error::{MetricError, Result};
pub use horizon::{brier, dynamic_auc, integrated_brier};
pub use kaplan_meier::{KaplanMeier, KaplanMeierStep};
pub use log_rank::{LogRank, log_rank};
pub use multiplicity::{benjamini_hochberg, holm};
pub use probabilities::{log_loss, macro_auc};
pub use ranks::{ranks, top_size};
pub use regression::{mse, r_squared};
pub use roc::{Roc, RocPoint, auc, average_precision};
pub use summary::{mean, median, quantile, standard_deviation, standard_error};
pub use survival::{RiskSets, Survival, SurvivalError, TiedTime};
pub use t_test::{TTest, corrected_resampled_t, paired_t};
pub use wilcoxon::{RankMethod, RankTest, rank_sum, signed_rank};
