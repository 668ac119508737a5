//! Distances between the rows of a matrix, and a loss that aligns two sets of such distances.
//!
//! - [`condensed`], [`square`] and [`between`] give Euclidean, squared Euclidean or cosine distances.
//! - [`AlignmentTarget`] gives the knowledge alignment loss of BioExPL and its gradient, in one pass.
//!
//! Everything takes `f32` or `f64` views of any layout, picks AVX-512, AVX2 or NEON at run time, and
//! gives the same bits on any number of [`Threads`].
//!
//! Distances come from a matrix product of centred rows. Where that would cancel, the pair is
//! recomputed from its differences, so close rows keep their precision and equal rows give exactly 0.
//!
//! ```
//! use bioexpl_distance::{Metric, Threads, condensed};
//! use ndarray::array;
//!
//! let rows = array![[1.0_f32, 2.0], [1.0, 2.0], [4.0, 6.0]];
//! assert_eq!(condensed(rows.view(), Metric::Euclidean, Threads::One)?, [0.0, 5.0, 5.0]);
//! # Ok::<(), bioexpl_distance::DistanceError>(())
//! ```

mod alignment;
mod buffer;
mod error;
mod packed;
mod pairs;
mod pairwise;
mod product;
mod rows;
mod simd;
mod slabs;
mod threads;
mod transpose;

pub use alignment::{Alignment, AlignmentTarget, Geometry, Reduction, Scratch};
pub use error::DistanceError;
pub use pairwise::{Metric, between, condensed, square};
pub use simd::Real;
pub use threads::Threads;
