//! From files to a cohort: readers, gene and sample identity, downloads.
//!
//! [`read_cohort`] joins features, an outcome and gene lists by name. [`read_features`] reads new samples for
//! a trained model, and [`read_scored`] joins predictions with outcomes. Each returns a [`Note`] for everything
//! that it dropped, merged or decided, and refuses what is ambiguous.
//!
//! ```
//! use bioexpl_io::{CohortRequest, read_cohort};
//!
//! let folder = tempfile::tempdir()?;
//! let (features, outcome) = (folder.path().join("rna.csv"), folder.path().join("survival.tsv"));
//! std::fs::write(&features, "gene,P2,P1\nTP53,1.5,2.5\nEGFR,0,NA\n")?;
//! std::fs::write(&outcome, "PATIENT_ID\tOS_STATUS\tOS_MONTHS\nP1\t1:DECEASED\t5\nP2\t0:LIVING\t8\n")?;
//!
//! let mut request = CohortRequest::default();
//! request.features.features = vec![features.into()];
//! request.outcome.outcome = Some(outcome);
//! let cohort = read_cohort(&request)?.cohort;
//! assert_eq!(cohort.samples(), ["P1", "P2"]);
//! assert_eq!(cohort.blocks()[0].values().column(1).to_vec(), [2.5, 1.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod blocks;
mod clinical;
mod cohort;
mod ctd;
mod draft;
mod error;
mod features;
#[cfg(feature = "fetch")]
mod fetch;
mod formats;
mod genes;
mod groups;
mod hidden_patients;
mod limits;
mod names;
mod network;
mod notes;
mod outcome;
mod priors;
mod request;
mod samples;
mod scored;
mod source;
mod text;

pub use blocks::{LoadedFeatures, read_features, read_gene_lists};
pub use cohort::{Loaded, read_cohort};
pub use ctd::{Ctd, Disease};
pub use error::{Cause, IoError};
#[cfg(feature = "fetch")]
pub use fetch::{Fetcher, Progress, Resource};
pub use genes::{GeneTable, read_gene_sets};
pub use network::{Edge, Network, read_network};
pub use notes::Note;
pub use priors::{read_batches, read_cohort_with_priors};
pub use request::{
    CohortRequest, FeatureRequest, InMemory, Missing, NamedPath, OutcomeRequest, PriorRequest,
};
pub use scored::{Scored, read_scored};
