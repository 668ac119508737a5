//! Rules for the integral along the path.

use std::f64::consts::PI;

/// Where on the path from baseline to input the gradient is taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Quadrature {
    /// The most accurate for smooth models, and Captum's default.
    #[default]
    GaussLegendre,
    /// The middles of equal intervals.
    Midpoint,
    /// Equally spaced points that include both ends.
    Trapezoid,
}

impl Quadrature {
    /// Positions from 0 to 1, with weights that sum to 1.
    pub(crate) fn nodes(self, steps: usize) -> Vec<(f64, f64)> {
        let count = steps as f64;
        let node = |step: usize| match self {
            Self::GaussLegendre => legendre_node(step, steps),
            Self::Trapezoid if steps > 1 => {
                let share = if step == 0 || step == steps - 1 { 0.5 } else { 1.0 };
                (step as f64 / (count - 1.0), share / (count - 1.0))
            }
            _ => ((step as f64 + 0.5) / count, 1.0 / count),
        };
        (0..steps).map(node).collect()
    }
}

/// One root of the Legendre polynomial, by Newton's method. The quadrature crates would bring in all of nalgebra.
fn legendre_node(index: usize, degree: usize) -> (f64, f64) {
    let mut root = -(PI * (index as f64 + 0.75) / (degree as f64 + 0.5)).cos();
    let mut slope = 1.0;
    for _ in 0..5 {
        let (mut lower, mut value) = (1.0, root);
        for order in (2..=degree).map(|order| order as f64) {
            (lower, value) = (value, ((2.0 * order - 1.0) * root * value - (order - 1.0) * lower) / order);
        }
        slope = degree as f64 * (root * value - lower) / (root * root - 1.0);
        root -= value / slope;
    }
    ((root + 1.0) / 2.0, 1.0 / ((1.0 - root * root) * slope * slope))
}
