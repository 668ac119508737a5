//! BioGraphAI and the ACKR losses (Liu, Zhu and Zhang 2025), on the trainer of `bioexpl-nn`.
//!
//! The paper gives its formulas in prose, so these are a reconstruction; `docs/multiomics.md` states them.
//! Inputs are z-scores, with the modalities side by side and NaN for whatever is missing.
//!
//! | to | start at |
//! | --- | --- |
//! | Join pathways and a network with the features | [`GeneGraph`] |
//! | Choose the parts | [`Design`], [`Structure`] |
//! | Train, predict and explain | [`Job`], [`BioGraph`] |
//! | Use one of the losses in a model of your own | [`ackr`] |
//!
//! ```
//! use bioexpl_data::simulate::pathway_cohort;
//! use bioexpl_data::{Preprocessor, Seed, Split};
//! use bioexpl_linear::{Problem, Task, Ties};
//! use bioexpl_multiomics::{Design, GeneGraph, Job, Recipe, Structure, Supervision};
//! use bioexpl_nn::{Engine, Restore, Schedule};
//!
//! let cohort = pathway_cohort(90, 200, Seed(0))?.cohort;
//! let (blocks, priors, rows) = (cohort.blocks(), cohort.priors(), Vec::from_iter(0..90));
//! let inputs = Preprocessor::fit(blocks, &rows, |_| None)?.apply_masked(blocks, &rows)?;
//! let task = Task::new(cohort.outcome(), Ties::Efron, true)?;
//! let graph = GeneGraph::new(blocks, &priors.pathways, &priors.network, 5, inputs.view());
//! let job = Job {
//!     structure: &Structure::new(Design::default(), graph, task.outputs()),
//!     problem: Problem { inputs: inputs.view(), outcome: cohort.outcome(), task: &task },
//!     splits: &[Split::from_mask((0..90).map(|row| row >= 60))],
//!     supervision: &Supervision::default(),
//!     guidance: None,
//!     recipe: Recipe::default(),
//!     schedule: Schedule { epochs: 10, patience: 0, batch_size: Some(30), restore: Restore::Best },
//!     seed: Seed(0),
//!     engine: Engine::Fused,
//! };
//! let (model, _) = job.run()?;
//! assert_eq!(model.predict(inputs.view(), Engine::Fused)?.dim(), (1, 90, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod ackr;
mod batches;
mod design;
mod fusion;
mod genes;
mod job;
mod model;
mod network;
mod objective;
mod stack;
mod structure;
mod supervision;
mod weights;

pub use design::{Design, Part};
pub use genes::GeneGraph;
pub use job::{Job, Recipe};
pub use model::{BioGraph, PathGradient};
pub use objective::Ackr;
pub use structure::Structure;
pub use supervision::{Supervision, marker_labels};

type Result<T, E = bioexpl_nn::NnError> = std::result::Result<T, E>;
