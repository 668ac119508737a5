use ndarray::{ArrayView2, Zip, aview1};
use pulp::Simd;

use super::Geometry;
use crate::buffer::Buffer;
use crate::packed::{BLOCK, Packed, stride};
use crate::pairs::Tile;
use crate::rows::{RowStore, Rows};
use crate::simd::{Vector, arch, steps};
use crate::{DistanceError, Real, Threads};

/// Past this many rows, the stored pairs would outweigh the data.
const MOST_STORED_ROWS: usize = 8192;
/// Past this many, one evaluation would take hours.
const MOST_ROWS: usize = 1_000_000;

/// The pairwise geometry of prior knowledge, which a latent layer is trained to match.
///
/// With `k` the knowledge rows and `z` the latent rows of the same samples, the Euclidean loss is the sum
/// over pairs `i < j` of `(|z_i - z_j| / max |z_a - z_b| - |k_i - k_j| / max |k_a - k_b|)^2`. This is the
/// knowledge alignment loss of Baek, Jang, Kim, Parsa and Kang's BioExPL, equations 2 to 5.
///
/// ```
/// use bioexpl_distance::{AlignmentTarget, Geometry, Reduction, Scratch, Threads};
/// use ndarray::{Array2, array};
///
/// let target = AlignmentTarget::new(array![[0.0_f64], [1.0], [3.0]].view(), Geometry::Euclidean)?;
/// let latent = array![[1.0, 2.0], [1.0, 2.0], [4.0, 6.0]];
/// let (mut gradient, mut scratch) = (Array2::zeros((3, 2)), Scratch::default());
/// let alignment =
///     target.add_gradient(latent.view(), Reduction::Sum, 1.0, gradient.view_mut(), Threads::One, &mut scratch)?;
/// assert!((alignment.loss - 2.0 / 9.0).abs() < 1e-12);
/// assert!((gradient[[0, 0]] - 0.04).abs() < 1e-12);
/// # Ok::<(), bioexpl_distance::DistanceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct AlignmentTarget<T: Real> {
    rows: usize,
    geometry: Geometry,
    source: Source<T>,
    farthest: Farthest<T>,
}

#[derive(Clone, Debug)]
enum Source<T: Real> {
    /// The tiles on and above the diagonal, in the order of `tile_index`.
    Stored(Buffer<T>),
    Streaming {
        values: Vec<T>,
        width: usize,
        packed: Packed<T>,
    },
}

#[derive(Clone, Copy, Debug, Default)]
struct Farthest<T> {
    distance: T,
    pair: (usize, usize),
}

fn tile_index(left: usize, right: usize) -> usize {
    right * (right + 1) / 2 + left
}

impl<T: Real> AlignmentTarget<T> {
    /// Up to 8,192 rows, computes the value of every pair once and keeps it. Past that it is [`Self::streaming`].
    ///
    /// # Errors
    /// If there are no columns or over a million rows, a value is not finite, or squares overflow.
    pub fn new(knowledge: ArrayView2<'_, T>, geometry: Geometry) -> Result<Self, DistanceError> {
        Self::build(knowledge, geometry, knowledge.nrows() <= MOST_STORED_ROWS)
    }

    /// Keeps only the rows, and computes their pairs again in each call. Memory is linear in the rows, and
    /// the results have the same bits as with [`Self::new`].
    ///
    /// # Errors
    /// As for [`Self::new`].
    pub fn streaming(knowledge: ArrayView2<'_, T>, geometry: Geometry) -> Result<Self, DistanceError> {
        Self::build(knowledge, geometry, false)
    }

    /// The number of samples.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// What is compared for each pair.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn build(knowledge: ArrayView2<'_, T>, geometry: Geometry, keep: bool) -> Result<Self, DistanceError> {
        let (len, width) = knowledge.dim();
        let mut farthest = Farthest::default();
        if len == 0 {
            return Ok(Self { rows: 0, geometry, source: Source::Stored(Buffer::default()), farthest });
        }
        if len > MOST_ROWS {
            return Err(DistanceError::TooManyRows { rows: len });
        }
        let (blocks, size) = (len.div_ceil(BLOCK), stride(len).pow(2));
        let count = if keep { blocks * (blocks + 1) / 2 } else { 1 };
        let mut tiles = Buffer::try_zeroed(count * size).ok_or(DistanceError::OutOfMemory { rows: len })?;

        let (mut store, mut packed) = (RowStore::default(), Packed::default());
        let (rows, _) = geometry.prepare(
            knowledge,
            &mut store,
            &mut Vec::new(),
            &mut Vec::new(),
            &mut packed,
            Threads::One,
        )?;
        if keep || geometry == Geometry::Euclidean {
            for right in 0..blocks {
                for left in 0..=right {
                    let tile = &mut tiles[if keep { tile_index(left, right) * size } else { 0 }..][..size];
                    fill_tile(geometry, &packed, rows, (left, right), tile, &mut farthest);
                }
            }
        }
        let source = if keep {
            Source::Stored(tiles)
        } else {
            Source::Streaming {
                values: (0..len).flat_map(|row| rows.row(row)).copied().collect(),
                width,
                packed,
            }
        };
        Ok(Self { rows: len, geometry, source, farthest })
    }

    /// The distances or similarities between two blocks, laid out as `Tile::fill` does.
    pub(super) fn tile<'a>(&'a self, blocks: (usize, usize), room: &'a mut Buffer<T>) -> &'a [T] {
        let size = stride(self.rows).pow(2);
        match &self.source {
            Source::Stored(tiles) => &tiles[tile_index(blocks.0, blocks.1) * size..][..size],
            Source::Streaming { values, width, packed } => {
                let rows = Rows::contiguous(values, *width);
                fill_tile(self.geometry, packed, rows, blocks, room.reuse(size), &mut { self.farthest });
                room
            }
        }
    }

    /// The factor that brings the largest distance to 1.
    pub(super) fn scale(&self) -> T {
        if self.farthest.distance.is_zero() { T::zero() } else { self.farthest.distance.recip() }
    }

    /// The largest latent distance lies between `radius` and twice that. The better the alignment, and so
    /// the more the guess matters, the closer it is to that of the pair farthest apart in the target.
    pub(super) fn guess_maximum(&self, latent: Rows<'_, T>, radius: T) -> T {
        let (a, b) = self.farthest.pair;
        let square = Zip::from(aview1(latent.row(a)))
            .and(aview1(latent.row(b)))
            .fold(T::zero(), |sum, &a, &b| sum + (a - b) * (a - b));
        square.max(T::min_positive_value()).sqrt().max(radius)
    }
}

#[pulp::with_simd(fill_tile = arch())]
#[inline(always)]
fn fill_tile_with<'a, S: Simd, T: Real>(
    simd: S,
    geometry: Geometry,
    packed: &'a Packed<T>,
    rows: Rows<'a, T>,
    blocks: (usize, usize),
    values: &'a mut [T],
    farthest: &'a mut Farthest<T>,
) {
    let tile = Tile::within(packed, rows, blocks);
    let stride = tile.right.stride;
    for group in tile.groups() {
        tile.fill(group, &mut values[group * stride..]);
        if geometry == Geometry::Cosine {
            continue;
        }
        let (columns, mut largest) = (tile.columns(group), Vector::zero(simd));
        for row in tile.rows(group) {
            let line = &mut values[row * stride..][columns.clone()];
            for at in steps::<T, S>(line.len()) {
                let distances = Vector::load(simd, line, at).sqrt();
                distances.store(line, at);
                largest = largest.max(distances);
            }
        }
        let distance = largest.largest();
        if distance > farthest.distance {
            let just_under = distance * (T::one() - T::epsilon());
            tile.for_each_above(simd, group, &values[group * stride..], just_under, |row, column| {
                *farthest = Farthest { distance, pair: (blocks.0 * BLOCK + row, blocks.1 * BLOCK + column) };
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_rows_are_not_stored_as_pairs() {
        let knowledge = ndarray::Array2::from_shape_fn((50_000, 1), |(row, _)| row as f32);
        let target = AlignmentTarget::new(knowledge.view(), Geometry::Cosine).unwrap();
        assert!(matches!(target.source, Source::Streaming { .. }));
    }
}
