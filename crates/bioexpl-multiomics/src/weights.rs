//! Which weights a network has, and where they start.

use std::collections::BTreeMap;

use bioexpl_data::Seed;
use ndarray::{Array2, Array3, Axis};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use tch::Tensor;

use crate::genes::CHANNELS;
use crate::{Part, Structure};

/// A matrix that acts on every gene or pathway at once counts as having this many inputs.
const SHARED_BY_GENES: usize = 8;

/// One matrix of each fit.
pub(crate) struct Slot {
    pub name: String,
    pub shape: (usize, usize),
    /// The standard deviation of the layer's starting outputs, for inputs of 1.
    spread: f32,
    /// The number of inputs that add up in one output. Starting weights and steps shrink with its root.
    fan_in: usize,
}

impl Slot {
    /// What the learning rate is divided by. The dense layers learn slowest, or they would memorise the samples
    /// before the genes and pathways had found their weights.
    pub fn slowness(&self) -> f64 {
        let factor = match self.name.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
            "encoder" | "first" | "second" | "mean" | "spread" | "head" => 5.0,
            "from_pathways" => 2.0,
            _ => 1.0,
        };
        factor * (self.fan_in as f64).sqrt()
    }

    pub fn start(&self, fits: usize, seed: Seed) -> Array3<f32> {
        let mut start = Array3::zeros((fits, self.shape.0, self.shape.1));
        for (fit, mut weights) in start.axis_iter_mut(Axis(0)).enumerate().filter(|_| self.spread > 0.0) {
            // By name, so that leaving out one part changes no other's start.
            let mut rng = seed.child(&self.name, fit).rng();
            let draws: Array2<f32> = Array2::random_using(self.shape, StandardNormal, &mut rng);
            weights.assign(&(draws * (self.spread / (self.fan_in as f32).sqrt())));
            if self.name == "links" {
                // The first channel starts as the plain sum of a pathway, and no mask starts with any effect.
                weights.column_mut(0).fill(1.0);
                weights.slice_mut(ndarray::s![.., CHANNELS..]).fill(0.0);
            }
        }
        start
    }
}

impl Structure {
    pub(crate) fn slots(&self) -> Vec<Slot> {
        let (modalities, width) = (self.graph.modalities.len(), self.design.width);
        let (pathways, layers) = (self.pathways().len(), self.graph_layers());
        let fused = width * (modalities + usize::from(self.has(Part::TensorFusion)));
        let mut slots = Vec::new();
        let mut add = |wanted: bool, name: &str, shape: (usize, usize), spread: f32, fan_in: usize| {
            slots.extend(wanted.then(|| Slot { name: name.into(), shape, spread, fan_in: fan_in.max(1) }));
        };
        for (modality, &features) in self.graph.modalities.iter().enumerate() {
            add(true, &format!("encoder{modality}"), (features, width), 0.04, features);
        }
        add(true, "encoder_bias", (modalities, width), 0.0, width);
        add(self.has(Part::TensorFusion), "factors", (modalities * width, width), 0.5, width);
        add(
            self.has(Part::CrossAttention),
            "affinities",
            (modalities * width, modalities * width),
            0.5,
            width,
        );
        add(self.has(Part::Gating), "gate", (2 * width, width), 0.0, 2 * width);

        add(pathways > 0, "gains", (fused, CHANNELS), 0.0, fused);
        add(pathways > 0, "links", (self.graph.links.len(), 2 * CHANNELS), 0.05, 1);
        add(layers > 0, "convolution", (layers * CHANNELS, CHANNELS), 0.3, SHARED_BY_GENES);
        add(self.has(Part::EdgeAttention), "edge_attention", (layers, CHANNELS), 0.0, SHARED_BY_GENES);
        add(self.has(Part::PathwayAttention), "pathway_query", (CHANNELS, 1), 0.0, SHARED_BY_GENES);
        add(self.has(Part::PathwayAttention), "pathway_bias", (pathways, 1), 0.0, 1);
        add(pathways > 0, "from_pathways", (CHANNELS * pathways, 2 * width), 0.05, CHANNELS * pathways);
        add(pathways > 0, "context", (pathways, width), 0.0, pathways);

        let mut dense = |wanted: bool, name: &str, inputs: usize, units: usize, spread: f32| {
            add(wanted, name, (inputs, units), spread, inputs);
            add(wanted, &format!("{name}_bias"), (1, units), 0.0, inputs);
        };
        dense(true, "first", fused, 2 * width, 0.7);
        dense(true, "second", 2 * width, 2 * width, 1.0);
        dense(true, "mean", 2 * width, width, 1.0);
        dense(self.has(Part::Sampling), "spread", 2 * width, width, 0.0);
        dense(true, "head", width, self.outputs, 0.0);
        slots
    }
}

/// A stack's weights by name: fits by rows by columns.
pub(crate) type Weights = BTreeMap<String, Tensor>;

/// The weights between the inputs and the pathway vectors.
pub(crate) struct GeneWeights<T> {
    /// Links by channels, for the value and then for the mask.
    pub links: T,
    /// A square matrix for each layer.
    pub convolution: T,
    /// Layers by channels.
    pub attention: T,
}

impl<T> GeneWeights<T> {
    /// The names of the fields, as [`Slot`]s.
    pub const NAMES: [&'static str; 3] = ["links", "convolution", "edge_attention"];

    pub fn from_array([links, convolution, attention]: [T; 3]) -> Self {
        Self { links, convolution, attention }
    }

    pub fn each(&self) -> [&T; 3] {
        [&self.links, &self.convolution, &self.attention]
    }

    pub fn map<U>(&self, function: impl Fn(&T) -> U) -> GeneWeights<U> {
        GeneWeights::from_array(self.each().map(function))
    }
}
