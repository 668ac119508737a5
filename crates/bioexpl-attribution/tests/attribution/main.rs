//! The public API against Captum and worked cases.

mod cases;
mod oracle;
mod ranking;

use tch::Tensor;

#[track_caller]
fn assert_close(actual: &Tensor, expected: &Tensor, tolerance: f64) {
    assert_eq!(actual.size(), expected.size());
    assert!(actual.allclose(expected, 0.0, tolerance, false), "{actual}\nfor\n{expected}");
}
