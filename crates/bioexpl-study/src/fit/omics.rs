//! Fitting BioGraphAI on one fold.

use std::collections::BTreeMap;

use bioexpl_data::{Block, Cohort, Outcome, Split};
use bioexpl_linear::algebra::columns;
use bioexpl_linear::{Emphasis, Problem};
use bioexpl_multiomics::{GeneGraph, Job, Part, Structure, Supervision, marker_labels};
use bioexpl_nn::Guidance;
use ndarray::{Array2, Axis, aview1, concatenate, s};

use super::candidate::{Candidate, Variant};
use super::{Ensemble, Fold, Rows};
use crate::error::{Result, require};
use crate::{Fitting, ModelKind};

/// The network's possible shares of the output, beside the linear path, are multiples of one over this.
const SHARES: usize = 10;

/// A fold as BioGraphAI sees it.
pub(crate) struct Masked {
    /// The training rows, and then the unlabelled samples.
    pub train: Array2<f32>,
    pub test: Array2<f32>,
    graph: GeneGraph,
    supervision: Supervision,
}

/// Refuses priors that none of the models would use.
pub(crate) fn check_priors(cohort: &Cohort, fitting: &Fitting, models: &[ModelKind]) -> Result<()> {
    let priors = cohort.priors();
    let given = [
        ("--pathways", !priors.pathways.is_empty()),
        ("--network", !priors.network.is_empty()),
        ("--soft-labels", !priors.soft_labels.is_empty()),
        ("--markers", !priors.markers.is_empty()),
        ("--subgroups", !priors.subgroups.is_empty()),
        ("--without", !fitting.omics.without.is_empty()),
    ];
    let used = models.contains(&ModelKind::Biographai);
    given
        .into_iter()
        .try_for_each(|(flag, given)| require(used || !given, flag, "only the model biographai uses it"))
}

impl Masked {
    /// Everything is learned from the split's training rows and the unlabelled samples.
    pub fn new(fold: &Fold<'_>, cohort: &Cohort, split: &Split) -> Result<Self> {
        let (priors, settings) = (cohort.priors(), &fold.fitting.omics);
        let (unlabelled, all) = (&priors.unlabelled, Vec::from_iter(0..priors.unlabelled.samples.len()));
        let rows = |rows| Rows {
            blocks: cohort.blocks(),
            samples: cohort.samples(),
            batches: &priors.batches,
            rows,
        };
        let masked = |rows: Rows<'_>| rows.masked(&fold.preprocessor, &fold.combat);
        let mut train = masked(rows(&split.train))?;
        let mut samples: Vec<&String> = split.train.iter().map(|&row| &cohort.samples()[row]).collect();
        if settings.design().has(Part::WeakSupervision) && !unlabelled.samples.is_empty() {
            let aligned = |block: &Block| {
                let source = unlabelled.blocks.iter().find(|source| source.name() == block.name());
                Block::aligned(block.name(), block.features(), source, all.len())
            };
            let blocks = cohort.blocks().iter().map(aligned).collect::<Result<Vec<_>, _>>()?;
            let more = masked(Rows { blocks: &blocks, samples: &unlabelled.samples, ..rows(&all) })?;
            train = concatenate![Axis(0), train, more];
            samples.extend(&unlabelled.samples);
        }

        let mut supervision = Supervision::default();
        if let Outcome::Classes(classes) = &fold.outcome {
            supervision.groups = (0..samples.len()).map(|row| classes.labels().get(row).copied()).collect();
            let count = classes.names().len();
            if !priors.soft_labels.is_empty() {
                supervision.soft_labels = Array2::from_elem((samples.len(), count), f32::NAN);
                for (mut row, &sample) in supervision.soft_labels.rows_mut().into_iter().zip(&samples) {
                    if let Some(label) = priors.soft_labels.get(sample) {
                        require(
                            label.len() == count,
                            "--soft-labels",
                            "each needs a number for every class",
                        )?;
                        row.assign(&aview1(label));
                    }
                }
            } else if !priors.markers.is_empty() {
                let columns =
                    priors.markers.iter().map(|set| set.columns(cohort)).collect::<Result<Vec<_>, _>>()?;
                let frequencies: Vec<f32> = classes.counts().iter().map(|&count| count as f32).collect();
                supervision.soft_labels = marker_labels(train.view(), &columns, &frequencies);
            }
        }
        if !priors.subgroups.is_empty() {
            let mut numbers = BTreeMap::new();
            let mut number = |name| {
                let next = numbers.len();
                *numbers.entry(name).or_insert(next)
            };
            supervision.groups =
                samples.iter().map(|&sample| priors.subgroups.get(sample).map(&mut number)).collect();
        }
        let graph = GeneGraph::new(
            cohort.blocks(),
            &priors.pathways,
            &priors.network,
            settings.min_pathway_genes,
            train.view(),
        );
        Ok(Self { test: masked(rows(&split.test))?, train, graph, supervision })
    }

    pub fn labelled(&self, fold: &Fold<'_>) -> ndarray::ArrayView2<'_, f32> {
        self.train.slice(s![..fold.rows.len(), ..])
    }
}

impl Fold<'_> {
    pub(super) fn fit_biographai(&self, variant: Variant<'_>) -> Result<Ensemble> {
        let (masked, settings) = (self.masked()?, &self.fitting.omics);
        let factor = |feature: usize| match variant.emphasis {
            Emphasis::Only(listed) => f32::from(listed.binary_search(&feature).is_ok()),
            Emphasis::Scaled(listed, scale) if listed.binary_search(&feature).is_ok() => scale,
            _ => 1.0,
        };
        // The steps suit inputs of unit variance, so emphasis must not raise the total.
        let features = masked.train.ncols();
        let size = ((0..features).map(|feature| factor(feature).powi(2)).sum::<f32>() / features as f32)
            .sqrt()
            .max(1.0);
        let structure = Structure::new(settings.design(), masked.graph.clone(), self.task.outputs());
        let schedule = settings.schedule(self.fitting.network.restore);

        // Lambda is for a sum over the pairs of a dense network's batch, so it weighs the same on a smaller one.
        let pairs = |size: Option<usize>| {
            let rows = self.inner[0].train.len().min(size.unwrap_or(usize::MAX)).max(2) as f64;
            rows * (rows - 1.0)
        };
        let per_lambda = pairs(self.fitting.network.batch_size) / pairs(schedule.batch_size);
        let alignment = variant.alignment.filter(|(_, lambda)| *lambda > 0.0);
        let knowledge = alignment.map(|(listed, lambda)| (columns(self.inputs.train(), listed), lambda));
        let job = Job {
            structure: &structure.scaled(|feature| factor(feature) / size),
            problem: Problem { inputs: masked.train.view(), outcome: &self.outcome, task: &self.task },
            splits: &self.inner,
            supervision: &masked.supervision,
            guidance: knowledge.as_ref().map(|(knowledge, lambda)| Guidance {
                knowledge: knowledge.view(),
                lambda: lambda * per_lambda,
                geometry: self.fitting.geometry,
                in_validation: false,
            }),
            recipe: settings.recipe(),
            schedule,
            seed: self.seed.child("network", 0),
            engine: self.engine,
        };
        let network = Ensemble::of_graph(self, job.run_until(self.stop)?.0)?;
        if !settings.design().has(Part::LinearPath) {
            return Ok(network);
        }
        let linear =
            self.fit_alone(Candidate { model: ModelKind::Ridge, variant: variant.emphasis.into() })?;
        let share = self.network_share(&network, &linear)?;
        Ensemble::weighted(self, &[(share, &network), (1.0 - share, &linear)])
    }

    /// The mean of the possible shares, weighted by the held-out likelihood of each.
    fn network_share(&self, network: &Ensemble, linear: &Ensemble) -> Result<f64> {
        let shares = ndarray::Array1::from_iter((1..=SHARES).map(|step| step as f64 / SHARES as f64));
        let of_share = |&share: &f64| {
            let (own, other) = (&network.scores.held_out, &linear.scores.held_out);
            self.log_likelihood((own * share as f32 + other * (1.0 - share) as f32).view())
        };
        let logs = shares.iter().map(of_share).collect::<Result<ndarray::Array1<f64>>>()?;
        let likelihoods = (&logs - logs.fold(f64::MIN, |best, &own| best.max(own))).exp();
        Ok(likelihoods.dot(&shares) / likelihoods.sum())
    }
}
