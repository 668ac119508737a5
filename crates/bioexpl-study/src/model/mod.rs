//! A trained model, for use on new samples.

mod file;
mod new_samples;
mod scale;
mod train;

use bioexpl_attribution::{GeneMap, IntegratedGradients};
use bioexpl_data::{Feature, Preprocessor, TimeUnit};
use ndarray::{Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

pub use self::new_samples::NewSamples;
use self::scale::UsualScale;
pub use self::train::{shared_features, train};
use crate::error::{Result, require};
use crate::fit::{Committee, Decision, Readout};
use crate::{Forecast, Machine, ModelKind, Strategy};

/// Samples go through the model in zero-padded blocks of this height, since a product's rounding depends on its shape.
const BLOCK_ROWS: usize = 64;

/// Weights, feature names, preprocessing and cut-offs. It holds no sample's name or values.
#[derive(Debug, Clone, PartialEq)]
pub struct TrainedModel {
    about: About,
    committee: Committee,
}

/// Everything but the weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct About {
    model: ModelKind,
    strategy: Strategy,
    list: Option<String>,
    blocks: Vec<KnownBlock>,
    preprocessor: Preprocessor,
    readout: Readout,
    time_unit: Option<TimeUnit>,
    times: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct KnownBlock {
    name: String,
    features: Vec<Feature>,
    scale: UsualScale,
}

/// Integrated Gradients from the training mean, on the standardised scale.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// The genes, sorted.
    pub genes: Vec<String>,
    /// Samples by genes: parts of the log risk, the target, or the logit of the positive or else predicted class.
    pub attributions: Array2<f32>,
    /// By how much each sample's attributions miss its change in that score.
    pub gaps: Vec<f32>,
}

impl TrainedModel {
    /// The features of every block, end to end.
    pub fn features(&self) -> impl Iterator<Item = &Feature> {
        self.about.blocks.iter().flat_map(|block| &block.features)
    }

    /// The model and strategy.
    pub fn kind(&self) -> (ModelKind, Strategy) {
        (self.about.model, self.about.strategy)
    }

    /// The class names, of which other outcomes have none.
    pub fn classes(&self) -> &[String] {
        self.about.readout.classes()
    }

    /// For survival: the longest follow-up behind the baseline hazard. Predictions above 0 are the high-risk group.
    pub fn last_follow_up(&self) -> Option<f64> {
        match &self.about.readout.decision {
            Decision::Risk { hazard, .. } => Some(hazard.last_follow_up()),
            _ => None,
        }
    }

    /// For survival: times that suit the training follow-up.
    pub fn usual_times(&self) -> &[f64] {
        &self.about.times
    }

    /// The unit of those times, if known.
    pub fn time_unit(&self) -> Option<TimeUnit> {
        self.about.time_unit
    }

    /// Predicts each sample, and for survival its chance of surviving each of `times`.
    pub fn predict(&self, samples: &NewSamples, times: &[f64]) -> Result<Forecast> {
        for &time in times {
            let last = self.last_follow_up();
            require(last.is_some(), "--times", "this is not a survival model")?;
            let last = last.unwrap_or_default();
            require(
                (0.0..=last).contains(&time),
                "--times",
                format!("{time} is outside the training follow-up, 0 to {last}"),
            )?;
        }
        let outputs = by_blocks(samples.inputs.view(), self.committee.outputs(), |block| {
            self.committee.predict(block)
        })?;
        Ok(self.about.readout.forecast(outputs.view(), times))
    }

    /// Attributes each sample's prediction to the genes.
    pub fn explain(
        &self,
        samples: &NewSamples,
        method: IntegratedGradients,
        machine: &Machine,
    ) -> Result<Explanation> {
        let (device, width) = (machine.engine()?.device(), samples.inputs.ncols());
        let attribute = |block: ArrayView2<'_, f32>| {
            let readout = &self.about.readout;
            let contrast = readout.contrast(&readout.forecast(self.committee.predict(block)?.view(), &[]));
            let (gradient, gaps) = self.committee.path_gradient(block, contrast.view(), method, device)?;
            Ok(ndarray::concatenate![Axis(1), gradient * block, gaps.insert_axis(Axis(1))])
        };
        let with_gaps = machine.pool()?.install(|| by_blocks(samples.inputs.view(), width + 1, attribute))?;
        let map = GeneMap::new(self.features());
        let attributions = map.sum(with_gaps.slice(s![.., ..width]));
        Ok(Explanation { genes: map.genes().to_vec(), attributions, gaps: with_gaps.column(width).to_vec() })
    }
}

fn by_blocks(
    inputs: ArrayView2<'_, f32>,
    width: usize,
    map: impl Fn(ArrayView2<'_, f32>) -> Result<Array2<f32>>,
) -> Result<Array2<f32>> {
    let mut outputs = Array2::zeros((inputs.nrows(), width));
    for (rows, mut outputs) in
        inputs.axis_chunks_iter(Axis(0), BLOCK_ROWS).zip(outputs.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS))
    {
        let mut block = Array2::zeros((BLOCK_ROWS, inputs.ncols()));
        block.slice_mut(s![..rows.nrows(), ..]).assign(&rows);
        outputs.assign(&map(block.view())?.slice(s![..rows.nrows(), ..]));
    }
    Ok(outputs)
}
