//! Preconditioned L-BFGS for smooth convex losses.

use std::collections::VecDeque;

use ndarray::Array2;

const REMEMBERED_STEPS: usize = 10;
const MOST_ITERATIONS: usize = 500;
const MOST_HALVINGS: usize = 40;

/// Moves `point` to the minimum of `objective`, which returns its value and fills in its gradient.
///
/// `curvature` estimates the diagonal of the Hessian; a good estimate is what makes ridge paths take a few
/// steps each. Stops once a full step promises less than `tolerance`, and returns the value there.
pub(crate) fn minimise<E>(
    point: &mut Array2<f64>,
    curvature: &Array2<f64>,
    tolerance: f64,
    mut objective: impl FnMut(&Array2<f64>, &mut Array2<f64>) -> Result<f64, E>,
) -> Result<f64, E> {
    let mut gradient = Array2::zeros(point.dim());
    let mut next_gradient = gradient.clone();
    let mut value = objective(point, &mut gradient)?;
    let mut history: VecDeque<Move> = VecDeque::new();
    for _ in 0..MOST_ITERATIONS {
        let mut step = newton_step(&gradient, curvature, &history);
        let mut promised = -inner(&step, &gradient);
        if promised.is_nan() || promised <= tolerance {
            break;
        }
        let mut accepted = None;
        for _ in 0..MOST_HALVINGS {
            let next_value = objective(&(&*point + &step), &mut next_gradient)?;
            if next_value <= value - 1e-4 * promised {
                accepted = Some(next_value);
                break;
            }
            step *= 0.5;
            promised *= 0.5;
        }
        let Some(next_value) = accepted else { break };
        *point += &step;
        value = next_value;
        let change = &next_gradient - &gradient;
        std::mem::swap(&mut gradient, &mut next_gradient);
        let bend = inner(&step, &change);
        if bend > 0.0 {
            history.truncate(REMEMBERED_STEPS - 1);
            history.push_front(Move { step, change, bend });
        }
    }
    Ok(value)
}

/// A past step, the change of gradient over it, and their inner product.
struct Move {
    step: Array2<f64>,
    change: Array2<f64>,
    bend: f64,
}

/// The two-loop recursion (Nocedal 1980), with `history` newest first.
fn newton_step(gradient: &Array2<f64>, curvature: &Array2<f64>, history: &VecDeque<Move>) -> Array2<f64> {
    let mut step = -gradient;
    let mut shares = Vec::with_capacity(history.len());
    for past in history {
        let share = inner(&past.step, &step) / past.bend;
        step.scaled_add(-share, &past.change);
        shares.push(share);
    }
    step /= curvature;
    if let Some(last) = history.front() {
        step *= last.bend / inner(&(&last.change / curvature), &last.change);
    }
    for (past, share) in history.iter().zip(shares).rev() {
        let correction = share - inner(&past.change, &step) / past.bend;
        step.scaled_add(correction, &past.step);
    }
    step
}

/// The sum of elementwise products.
pub(crate) fn inner(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    a.flatten().dot(&b.flatten())
}
