//! The alignment loss and its gradient.
//!
//! The Euclidean loss needs the largest latent distance `M`, which is known only after every pair has
//! been seen. To get by with one pass, distances are divided by a guess `G` that lies between `M / 2` and
//! `M`. With `e = d / G`, `r = e - t` and `x = G / M - 1`, the true residual is `r + x e`. So the loss is
//! `sum r^2 + 2 x sum r e + x^2 sum e^2`, and the share of `x e` in the gradient has a closed form.

mod gradient;
mod sweep;
mod target;

use ndarray::{ArrayView2, ArrayViewMut2};

use self::sweep::{Second, Sweep, Tally, Workspace};
pub use self::target::AlignmentTarget;
use crate::buffer::Buffer;
use crate::packed::{BLOCK, Form, Packed};
use crate::rows::{RowStore, Rows};
use crate::simd::padded;
use crate::{DistanceError, Real, Threads};

/// What is compared for each pair of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Geometry {
    /// Distances, each set divided by its maximum, with 0/0 read as 0. The gradient flows through the
    /// maximum, shared evenly among pairs that tie for it as in PyTorch, and is zero for coincident rows.
    #[default]
    Euclidean,
    /// Cosine similarities as they are. A zero row has similarity 0 to every row, and no gradient.
    Cosine,
}

/// How the squared differences of the pairs are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// Their sum over pairs `i < j`, as in the paper.
    #[default]
    Sum,
    /// That sum divided by `n (n - 1) / 2`.
    Mean,
}

/// One evaluation of the loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// The loss, without the gradient's weight.
    pub loss: f64,
    /// The latent rows are all the same (for cosine, once scaled to length 1), so the gradient is zero.
    pub collapsed: bool,
}

/// Working memory, linear in the rows. Keep one between calls: on one thread, a call allocates only if it
/// is larger than any before. It carries nothing from one call to the next, and serves any target.
#[derive(Debug, Default)]
pub struct Scratch<T: Real> {
    store: RowStore<T>,
    scales: Vec<T>,
    centre: Vec<T>,
    packed: Packed<T>,
    offsets: Buffer<T>,
    products: Buffer<T>,
    tallies: Vec<Tally<T>>,
    workspace: Workspace<T>,
    second: Second<T>,
}

impl Geometry {
    /// Reads and packs at least one row. Returns the rows to compare, and how far they reach from `centre`.
    fn prepare<'a, 'v: 'a, T: Real>(
        self,
        view: ArrayView2<'v, T>,
        store: &'a mut RowStore<T>,
        scales: &mut Vec<T>,
        centre: &mut Vec<T>,
        packed: &mut Packed<T>,
        threads: Threads,
    ) -> Result<(Rows<'a, T>, T), DistanceError> {
        let (rows, form) = match self {
            Self::Euclidean => (store.plain(view)?, Form::for_distances(view.ncols())),
            Self::Cosine => (store.unit(view, scales)?, Form::Dot),
        };
        rows.centre(centre);
        if self == Self::Cosine {
            centre.fill(T::zero());
        }
        let radius =
            packed.fill(rows, centre, form, threads).ok_or_else(|| DistanceError::out_of_range(view))?;
        Ok((rows, radius))
    }
}

impl<T: Real> AlignmentTarget<T> {
    /// The loss of `latent`, whose rows are the same samples as the knowledge's. Fewer than two give 0.
    ///
    /// # Errors
    /// If `latent` has another number of rows, no columns, or values that are not finite or overflow.
    pub fn loss(
        &self,
        latent: ArrayView2<'_, T>,
        reduction: Reduction,
        threads: Threads,
        scratch: &mut Scratch<T>,
    ) -> Result<Alignment, DistanceError> {
        self.evaluate(latent, reduction, None, threads, scratch)
    }

    /// The loss, and adds `weight` times its derivative with respect to `latent` to `gradient`.
    ///
    /// # Errors
    /// As for [`Self::loss`], and if the two shapes differ. `gradient` is then untouched.
    pub fn add_gradient(
        &self,
        latent: ArrayView2<'_, T>,
        reduction: Reduction,
        weight: T,
        gradient: ArrayViewMut2<'_, T>,
        threads: Threads,
        scratch: &mut Scratch<T>,
    ) -> Result<Alignment, DistanceError> {
        if gradient.dim() != latent.dim() {
            return Err(DistanceError::GradientShape { gradient: gradient.dim(), latent: latent.dim() });
        }
        self.evaluate(latent, reduction, Some((weight, gradient)), threads, scratch)
    }

    fn evaluate(
        &self,
        latent: ArrayView2<'_, T>,
        reduction: Reduction,
        gradient: Option<(T, ArrayViewMut2<'_, T>)>,
        threads: Threads,
        scratch: &mut Scratch<T>,
    ) -> Result<Alignment, DistanceError> {
        let (len, width) = latent.dim();
        if len != self.rows() {
            return Err(DistanceError::RowMismatch { latent: len, target: self.rows() });
        }
        if len < 2 {
            return Ok(Alignment { loss: 0.0, collapsed: false });
        }
        let Scratch { store, scales, centre, packed, offsets, products, tallies, workspace, second } =
            scratch;
        // Up to three blocks, a round of the sweep has nothing to share out evenly.
        let threads =
            if len > 3 * BLOCK { threads.for_products(len.saturating_mul(len * 64)) } else { Threads::One };
        let (rows, radius) = self.geometry().prepare(latent, store, scales, centre, packed, threads)?;

        let size = padded(len) * padded(width);
        let products = products.reuse(size);
        if gradient.is_some() {
            products.fill(T::zero());
            gradient::subtract_centre(rows, centre, offsets.reuse(size));
        }
        let guess = self.guess_maximum(rows, radius);
        let sweep =
            Sweep { target: self, rows, packed, guess, offsets: gradient.is_some().then_some(&**offsets) };
        let totals = sweep.run(tallies, products, workspace, second, threads);

        let collapsed = match self.geometry() {
            Geometry::Euclidean => totals.largest_square.is_zero(),
            Geometry::Cosine => (1..len).all(|row| rows.row(row) == rows.row(0)),
        };
        let per_pair = match reduction {
            Reduction::Sum => 1.0,
            Reduction::Mean => 2.0 / (len as f64 * (len - 1) as f64),
        };
        if let Some((weight, gradient)) = gradient
            && !collapsed
        {
            let factor = 2.0 * per_pair * weight.into();
            match self.geometry() {
                Geometry::Euclidean => {
                    gradient::pull_farthest(&sweep, &totals, tallies, workspace, products);
                    gradient::finish_euclidean(&sweep, &totals, tallies, factor, centre, products);
                }
                Geometry::Cosine => gradient::finish_cosine(rows, scales, factor, products),
            }
            gradient::add_to(gradient, products);
        }
        Ok(Alignment { loss: per_pair * totals.loss, collapsed })
    }
}
