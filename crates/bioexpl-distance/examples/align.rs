//! Moves points by gradient descent until their distances match those of a line.

use bioexpl_distance::{
    AlignmentTarget, DistanceError, Geometry, Metric, Reduction, Scratch, Threads, condensed,
};
use ndarray::{Array2, array};

fn main() -> Result<(), DistanceError> {
    let target = AlignmentTarget::new(array![[0.0], [1.0], [3.0]].view(), Geometry::Euclidean)?;
    let (mut points, mut scratch) = (array![[0.0, 0.0], [0.0, 0.6], [1.0, 0.0]], Scratch::default());
    for _ in 0..1000 {
        let mut step = Array2::<f64>::zeros(points.dim());
        target.add_gradient(
            points.view(),
            Reduction::Sum,
            -0.1,
            step.view_mut(),
            Threads::One,
            &mut scratch,
        )?;
        points += &step;
    }
    println!("{:.2?}", condensed(points.view(), Metric::Euclidean, Threads::One)?);
    Ok(())
}
