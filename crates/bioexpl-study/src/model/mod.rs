//! A trained model, for use on new samples.

mod coverage;
mod file;
mod new_samples;
mod scale;
mod train;

use std::collections::BTreeSet;

use bioexpl_attribution::{GeneMap, IntegratedGradients};
use bioexpl_data::{ComBat, Feature, Preprocessor, TimeUnit};
use bioexpl_nn::Engine;
use ndarray::{Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

pub use self::new_samples::NewSamples;
use self::scale::UsualScale;
pub use self::train::train;
use crate::error::{Result, require};
use crate::fit::{Committee, Decision, Graphs, Readout, filled, sum_blocks};
use crate::{Forecast, Machine, ModelKind, Strategy};

/// Samples go through the model in zero-padded blocks of this height, since a product's rounding depends on its shape.
const BLOCK_ROWS: usize = 64;

/// Weights, feature names, preprocessing and cut-offs. It holds no sample's name or values.
#[derive(Debug, Clone, PartialEq)]
pub struct TrainedModel {
    about: About,
    committee: Committee,
    graphs: Graphs,
}

/// Everything but the weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct About {
    model: ModelKind,
    strategy: Strategy,
    list: Option<String>,
    blocks: Vec<KnownBlock>,
    /// Whether the model was trained with `--missing zero`. Format 1 may lack it.
    #[serde(default)]
    missing_is_zero: bool,
    preprocessor: Preprocessor,
    /// One for each block, or none.
    combat: Vec<ComBat>,
    readout: Readout,
    time_unit: Option<TimeUnit>,
    endpoint: Option<String>,
    times: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct KnownBlock {
    name: String,
    features: Vec<Feature>,
    scale: UsualScale,
}

/// What a prediction is attributed to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Level {
    /// Each gene, over all tables
    #[default]
    Gene,
    /// Each table of features
    Modality,
    /// BioGraphAI: each pathway's vector times the gradient in it. These do not add up to the prediction
    Pathway,
}

/// Integrated Gradients from the training mean, on the standardised scale.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// The genes, sorted; or the modalities or pathways.
    pub genes: Vec<String>,
    /// Samples by genes: parts of the log risk, the target, or the logit of the positive or else predicted class.
    pub attributions: Array2<f32>,
    /// By how much each sample's attributions miss its change in that score. It is empty for pathways.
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

    /// For survival: the endpoint, such as `PFS`, if the training outcome named one.
    pub fn endpoint(&self) -> Option<&str> {
        self.about.endpoint.as_deref()
    }

    /// The names of its tables.
    pub fn tables(&self) -> Vec<&str> {
        self.about.blocks.iter().map(|block| block.name.as_str()).collect()
    }

    /// The batches that it corrects for, sorted.
    pub fn batches(&self) -> Vec<&str> {
        Vec::from_iter(BTreeSet::from_iter(self.about.combat.iter().flat_map(ComBat::batches)))
    }

    /// Whether it was trained with missing values read as 0.
    pub fn missing_is_zero(&self) -> bool {
        self.about.missing_is_zero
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
        let outputs =
            by_blocks(samples.inputs.view(), self.about.readout.task.outputs(), |block| self.outputs(block))?;
        Ok(self.about.readout.forecast(outputs.view(), times))
    }

    /// For BioGraphAI, each sample's uncertainty: the entropy of its class probabilities, from 0 to 1, or the
    /// standard deviation of its log risk or target, over the inner models and samples of the latent layer.
    pub fn uncertainty(&self, samples: &NewSamples) -> Result<Option<Vec<f32>>> {
        let of_block = |block: ArrayView2<'_, f32>| {
            let outputs = self.outputs(block)?;
            let own =
                self.graphs.uncertainty(&self.about.readout.task, outputs.view(), block, Engine::Fused)?;
            Ok(Array2::from_shape_fn((own.len(), 1), |(row, _)| own[row] as f32))
        };
        let column = (!self.graphs.is_empty()).then(|| by_blocks(samples.inputs.view(), 1, of_block));
        Ok(column.transpose()?.map(|column| column.into_iter().collect()))
    }

    /// Attributes each sample's prediction to the genes, the modalities or the pathways.
    pub fn explain(
        &self,
        level: Level,
        samples: &NewSamples,
        method: IntegratedGradients,
        machine: &Machine,
    ) -> Result<Explanation> {
        let (engine, pool, inputs) = (machine.engine()?, machine.pool()?, samples.inputs.view());
        let (readout, width) = (&self.about.readout, inputs.ncols());
        let contrast = |block: ArrayView2<'_, f32>| {
            self.outputs(block).map(|outputs| readout.contrast(&readout.forecast(outputs.view(), &[])))
        };
        if level == Level::Pathway {
            let pathways = self.graphs.pathways();
            require(
                !pathways.is_empty(),
                "--by",
                "this model has no pathways; train biographai with --pathways",
            )?;
            let attribute = |block: ArrayView2<'_, f32>| {
                self.graphs.pathway_attribution(block, contrast(block)?.view(), engine)
            };
            let attributions = pool.install(|| by_blocks(inputs, pathways.len(), attribute))?;
            return Ok(Explanation { genes: pathways.to_vec(), attributions, gaps: Vec::new() });
        }
        let attribute = |block: ArrayView2<'_, f32>| {
            let (contrast, values) = (contrast(block)?, filled(block));
            let mut sums =
                self.committee.path_gradient(values.view(), contrast.view(), method, engine.device())?;
            self.graphs.add_path_gradient(&mut sums, block, contrast.view(), method, engine)?;
            Ok(ndarray::concatenate![Axis(1), sums.0 * values, sums.1.insert_axis(Axis(1))])
        };
        let with_gaps = pool.install(|| by_blocks(inputs, width + 1, attribute))?;
        let (by_feature, gaps) = (with_gaps.slice(s![.., ..width]), with_gaps.column(width).to_vec());
        let blocks = &self.about.blocks;
        Ok(if level == Level::Gene {
            let map = GeneMap::new(self.features());
            Explanation { genes: map.genes().to_vec(), attributions: map.sum(by_feature), gaps }
        } else {
            let attributions = sum_blocks(by_feature, blocks.iter().map(|block| block.features.len()));
            Explanation { genes: blocks.iter().map(|block| block.name.clone()).collect(), attributions, gaps }
        })
    }

    fn outputs(&self, masked: ArrayView2<'_, f32>) -> Result<Array2<f32>> {
        let mut outputs = match self.committee.members[..] {
            [] => Array2::zeros((masked.nrows(), self.about.readout.task.outputs())),
            _ => self.committee.predict(filled(masked).view())?,
        };
        if !self.graphs.is_empty() {
            // Rounding depends on the number of threads, which a study holds at one.
            let callers = tch::get_num_threads();
            tch::set_num_threads(1);
            let added = self.graphs.add_outputs(&mut outputs, masked, Engine::Fused);
            tch::set_num_threads(callers);
            added?;
        }
        Ok(outputs)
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
