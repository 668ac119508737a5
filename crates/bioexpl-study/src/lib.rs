//! Cross-validated studies of whether a gene list helps, with controls, stored results and saved models.
//!
//! | to | start at |
//! | --- | --- |
//! | Compare models and strategies | [`Study`] |
//! | Train one model, save it and use it | [`train`], [`TrainedModel`] |
//! | Score anyone's predictions | [`validate`] |
//!
//! ```
//! use bioexpl_data::Seed;
//! use bioexpl_data::simulate::{Planting, expression};
//! use bioexpl_study::{Machine, ModelKind, Settings, Study};
//!
//! let (samples, block) = expression(120, 400, Seed(0))?;
//! let planted = Planting::default().plant(samples, block, Seed(0))?;
//! let settings = Settings { models: vec![ModelKind::Ridge], repeats: 1, random_lists: 0, ..Settings::default() };
//! let study = Study::new(&planted.cohort, &[planted.informative], &settings)?;
//! let results = study.run(&Machine::default(), &|_| true)?;
//! assert_eq!(results.comparisons[0].against, "ridge/baseline");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arm;
mod error;
mod fit;
mod folder;
mod forecast;
mod machine;
mod model;
mod omics_settings;
mod omics_tested;
mod parallel;
mod positive;
mod provenance;
mod score;
mod settings;
mod shard;
mod stored;
mod study;
mod tables;
mod unit;
mod waves;

pub use arm::{ModelKind, Strategy};
pub use bioexpl_multiomics::Part;
pub use error::StudyError;
pub use folder::Destination;
pub use forecast::Forecast;
pub use machine::{Device, Machine, Progress};
pub use model::{Explanation, Level, NewSamples, TrainedModel, train};
pub use omics_settings::OmicsSettings;
pub use provenance::Provenance;
pub use score::{observed, validate};
pub use settings::{BlockTransform, ClassWeights, Fitting, NetworkSettings, Settings, StopOn, Validation};
pub use shard::Shard;
pub use study::Study;
