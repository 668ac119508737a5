//! One vector type over both precisions and every instruction set.
//!
//! Code that takes a `Simd` token must be inlined into the function that dispatched it, or it is
//! compiled without the instruction set. Hence `#[inline(always)]` and no closures in the kernels.

use std::cell::Cell;
use std::ops::{Add, Div, Mul, Sub};
use std::thread::LocalKey;

use bytemuck::Pod;
use ndarray::NdFloat;
use pulp::{Arch, Simd};

/// Lines of working memory are padded to this many values, a multiple of every vector's length.
pub(crate) const MAX_LANES: usize = 16;

pub(crate) fn padded(len: usize) -> usize {
    len.next_multiple_of(MAX_LANES)
}

/// The best instruction set of this processor.
#[cfg(not(test))]
pub(crate) fn arch() -> Arch {
    Arch::new()
}

#[cfg(test)]
pub(crate) fn arch() -> Arch {
    tests::ARCH.get()
}

/// `f32` or `f64`.
pub trait Real: NdFloat + Default + Into<f64> + Lanes {}

impl Real for f32 {}
impl Real for f64 {}

/// What must be spelled out for each precision. Unnameable outside, which seals [`Real`].
pub trait Lanes: Pod {
    type Raw<S: Simd>: Pod;
    const LANE_NUMBERS: [Self; MAX_LANES];

    fn spare() -> &'static LocalKey<Cell<Vec<Self>>>;
    fn nearest(value: f64) -> Self;
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Raw<S>;
    fn load_partial<S: Simd>(simd: S, values: &[Self]) -> Self::Raw<S>;
    fn store_partial<S: Simd>(simd: S, values: &mut [Self], a: Self::Raw<S>);
    fn add_lanes<S: Simd>(simd: S, a: Self::Raw<S>, b: Self::Raw<S>) -> Self::Raw<S>;
    fn sub_lanes<S: Simd>(simd: S, a: Self::Raw<S>, b: Self::Raw<S>) -> Self::Raw<S>;
    fn mul_lanes<S: Simd>(simd: S, a: Self::Raw<S>, b: Self::Raw<S>) -> Self::Raw<S>;
    fn div_lanes<S: Simd>(simd: S, a: Self::Raw<S>, b: Self::Raw<S>) -> Self::Raw<S>;
    fn max_lanes<S: Simd>(simd: S, a: Self::Raw<S>, b: Self::Raw<S>) -> Self::Raw<S>;
    fn mul_add_lanes<S: Simd>(simd: S, operands: [Self::Raw<S>; 3]) -> Self::Raw<S>;
    fn sqrt_lanes<S: Simd>(simd: S, a: Self::Raw<S>) -> Self::Raw<S>;
    fn select_less<S: Simd>(simd: S, operands: [Self::Raw<S>; 4]) -> Self::Raw<S>;
    fn less_bits<S: Simd>(simd: S, a: Self::Raw<S>, b: Self::Raw<S>) -> u32;
    fn reduce_sum<S: Simd>(simd: S, a: Self::Raw<S>) -> Self;
    fn reduce_max<S: Simd>(simd: S, a: Self::Raw<S>) -> Self;
}

macro_rules! lanes {
    ($float:ty, $raw:ident, $splat:ident, $load:ident, $store:ident, $mul_add:ident, $sqrt:ident, $less:ident,
     $select:ident, $sum:ident, $max:ident, $($binary:ident = $pulp:ident),*) => {
        impl Lanes for $float {
            type Raw<S: Simd> = S::$raw;
            const LANE_NUMBERS: [Self; MAX_LANES] =
                [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

            fn spare() -> &'static LocalKey<Cell<Vec<Self>>> {
                thread_local!(static SPARE: Cell<Vec<$float>> = const { Cell::new(Vec::new()) });
                &SPARE
            }
            #[inline(always)]
            fn nearest(value: f64) -> Self { value as Self }
            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$raw { simd.$splat(value) }
            #[inline(always)]
            fn load_partial<S: Simd>(simd: S, values: &[Self]) -> S::$raw { simd.$load(values) }
            #[inline(always)]
            fn store_partial<S: Simd>(simd: S, values: &mut [Self], a: S::$raw) { simd.$store(values, a) }
            #[inline(always)]
            fn mul_add_lanes<S: Simd>(simd: S, [a, b, c]: [S::$raw; 3]) -> S::$raw { simd.$mul_add(a, b, c) }
            #[inline(always)]
            fn sqrt_lanes<S: Simd>(simd: S, a: S::$raw) -> S::$raw { simd.$sqrt(a) }
            #[inline(always)]
            fn select_less<S: Simd>(simd: S, [a, b, yes, no]: [S::$raw; 4]) -> S::$raw {
                simd.$select(simd.$less(a, b), yes, no)
            }
            #[inline(always)]
            fn less_bits<S: Simd>(simd: S, a: S::$raw, b: S::$raw) -> u32 {
                mask_bits(bytemuck::bytes_of(&simd.$less(a, b)), size_of::<S::$raw>() / size_of::<Self>())
            }
            #[inline(always)]
            fn reduce_sum<S: Simd>(simd: S, a: S::$raw) -> Self { simd.$sum(a) }
            #[inline(always)]
            fn reduce_max<S: Simd>(simd: S, a: S::$raw) -> Self { simd.$max(a) }
            $(
                #[inline(always)]
                fn $binary<S: Simd>(simd: S, a: S::$raw, b: S::$raw) -> S::$raw { simd.$pulp(a, b) }
            )*
        }
    };
}

lanes! {
    f32, f32s, splat_f32s, partial_load_f32s, partial_store_f32s, mul_add_e_f32s, sqrt_f32s, less_than_f32s,
    select_f32s, reduce_sum_f32s, reduce_max_f32s,
    add_lanes = add_f32s, sub_lanes = sub_f32s, mul_lanes = mul_f32s, div_lanes = div_f32s, max_lanes = max_f32s
}
lanes! {
    f64, f64s, splat_f64s, partial_load_f64s, partial_store_f64s, mul_add_e_f64s, sqrt_f64s, less_than_f64s,
    select_f64s, reduce_sum_f64s, reduce_max_f64s,
    add_lanes = add_f64s, sub_lanes = sub_f64s, mul_lanes = mul_f64s, div_lanes = div_f64s, max_lanes = max_f64s
}

/// One bit per lane. pulp's own `first_true` counts the lanes of an AVX-512 mask from the wrong end.
#[inline(always)]
fn mask_bits(mask: &[u8], lanes: usize) -> u32 {
    match *mask {
        [bits] => bits.into(),
        [low, high] => u16::from_le_bytes([low, high]).into(),
        _ if mask == &[0; 64][..mask.len()] => 0,
        _ => (0..lanes).fold(0, |bits, lane| bits | u32::from(mask[lane * mask.len() / lanes] & 1) << lane),
    }
}

/// One register of `T`.
#[derive(Clone, Copy)]
pub(crate) struct Vector<T: Real, S: Simd>(S, T::Raw<S>);

impl<T: Real, S: Simd> Vector<T, S> {
    pub const LANES: usize = size_of::<T::Raw<S>>() / size_of::<T>();

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self(simd, T::splat(simd, value))
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, T::zero())
    }

    /// `first`, `first + 1` and so on.
    #[inline(always)]
    pub fn counting_from(simd: S, first: usize) -> Self {
        Self::load(simd, &T::LANE_NUMBERS, 0) + Self::splat(simd, T::nearest(f64::from(first as u32)))
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[T], at: usize) -> Self {
        Self(simd, bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[at..at + Self::LANES])))
    }

    /// Lanes past the end of `values` are zero.
    #[inline(always)]
    pub fn load_clipped(simd: S, values: &[T], at: usize) -> Self {
        if at + Self::LANES <= values.len() {
            Self::load(simd, values, at)
        } else {
            Self(simd, T::load_partial(simd, &values[at..]))
        }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [T], at: usize) {
        values[at..at + Self::LANES].copy_from_slice(bytemuck::cast_slice(&[self.1]));
    }

    /// Lanes past the end of `values` are dropped.
    #[inline(always)]
    pub fn store_clipped(self, values: &mut [T], at: usize) {
        if at + Self::LANES <= values.len() {
            self.store(values, at);
        } else {
            T::store_partial(self.0, &mut values[at..], self.1);
        }
    }

    /// `self * factor + addend`
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, T::mul_add_lanes(self.0, [self.1, factor.1, addend.1]))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0, T::sqrt_lanes(self.0, self.1))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0, T::max_lanes(self.0, self.1, other.1))
    }

    /// Lane by lane, `if self < bound { yes } else { no }`.
    #[inline(always)]
    pub fn if_below(self, bound: Self, yes: Self, no: Self) -> Self {
        Self(self.0, T::select_less(self.0, [self.1, bound.1, yes.1, no.1]))
    }

    /// The lanes in which `self < bound`.
    #[inline(always)]
    pub fn lanes_below(self, bound: Self) -> impl Iterator<Item = usize> {
        let mut bits = T::less_bits(self.0, self.1, bound.1);
        std::iter::from_fn(move || {
            let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            lane
        })
    }

    #[inline(always)]
    pub fn sum(self) -> T {
        T::reduce_sum(self.0, self.1)
    }

    #[inline(always)]
    pub fn largest(self) -> T {
        T::reduce_max(self.0, self.1)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $lanes:ident),*) => {$(
        impl<T: Real, S: Simd> $operator for Vector<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, T::$lanes(self.0, self.1, other.1))
            }
        }
    )*};
}

operators!(Add add add_lanes, Sub sub sub_lanes, Mul mul mul_lanes, Div div div_lanes);

/// Where each vector of a run of `len` values starts.
#[inline(always)]
pub(crate) fn steps<T: Real, S: Simd>(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(Vector::<T, S>::LANES)).map(|step| step * Vector::<T, S>::LANES)
}

#[inline(always)]
pub(crate) fn dot<T: Real, S: Simd>(simd: S, a: &[T], b: &[T]) -> T {
    let mut sum = Vector::zero(simd);
    for at in steps::<T, S>(a.len()) {
        sum = Vector::load_clipped(simd, a, at).mul_add(Vector::load_clipped(simd, b, at), sum);
    }
    sum.sum()
}

#[inline(always)]
pub(crate) fn squared_distance<T: Real, S: Simd>(simd: S, a: &[T], b: &[T]) -> T {
    let mut sum = Vector::zero(simd);
    for at in steps::<T, S>(a.len()) {
        let difference = Vector::load_clipped(simd, a, at) - Vector::load_clipped(simd, b, at);
        sum = difference.mul_add(difference, sum);
    }
    sum.sum()
}

/// `total += factor * (a - b)`, where `total` is padded.
#[inline(always)]
pub(crate) fn add_difference<T: Real, S: Simd>(simd: S, total: &mut [T], factor: T, a: &[T], b: &[T]) {
    for at in steps::<T, S>(a.len()) {
        let difference = Vector::load_clipped(simd, a, at) - Vector::load_clipped(simd, b, at);
        difference.mul_add(Vector::splat(simd, factor), Vector::load(simd, total, at)).store(total, at);
    }
}

#[cfg(test)]
mod tests;
