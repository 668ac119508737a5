//! From attributions to genes.

use approx::assert_abs_diff_eq;
use bioexpl_attribution::{FoldImportance, GeneMap, rank};
use bioexpl_data::Feature;
use bioexpl_metrics::top_size;
use ndarray::{Array1, array};

#[test]
fn features_are_shared_among_their_genes() {
    let probe = |name: &str, genes: &[&str]| Feature {
        name: name.to_owned(),
        genes: genes.iter().map(|&gene| gene.to_owned()).collect(),
    };
    let map = GeneMap::new(&[probe("p1", &["B", "A"]), probe("p2", &[]), Feature::gene("A")]);
    assert_eq!(map.genes(), ["A", "B", "p2"]);
    assert_eq!(map.sum(array![[4.0, 1.0, 3.0]].view()), array![[5.0, 2.0, 1.0]]);
    assert_eq!(map.measured_by(&[0]), [true, true, false]);

    let partly_sorted = GeneMap::new(&["B", "C", "D", "A"].map(Feature::gene));
    assert_eq!(partly_sorted.sum(array![[1.0, 2.0, 3.0, 4.0]].view()), array![[4.0, 1.0, 2.0, 3.0]]);
    assert_eq!(partly_sorted.measured_by(&[1]), [false, false, true, false]);
}

#[test]
fn folds_combine_into_importance_direction_and_stability() {
    let map = GeneMap::new(&["A", "B", "C"].map(Feature::gene));
    let inputs = array![[1.0, -1.0, 1.0], [-1.0, 1.0, 1.0]];
    let fold = |weights: [f32; 3]| {
        FoldImportance::new(&map, (&inputs * &Array1::from(weights.to_vec())).view(), inputs.view())
    };
    let ranking = rank(&[fold([1.0, -2.0, 0.0]), fold([0.0, -7.0, 0.0]), fold([-20.0, -10.0, 0.0])]);
    let found: Vec<f64> = ranking
        .iter()
        .flat_map(|row| [row.gene as f64, row.importance, row.direction, row.stability])
        .collect();
    let expected = [[1.0, 2.0, -1.0, 2.0 / 3.0], [0.0, 1.0, -1.0 / 3.0, 1.0 / 3.0], [2.0, 0.0, 0.0, 0.0]];
    assert_abs_diff_eq!(found[..], expected.as_flattened(), epsilon = 1e-6);

    assert_eq!(rank(&[fold([1.0, -2.0, 0.0]), fold([0.0; 3])]), rank(&[fold([1.0, -2.0, 0.0])]));
    let null = rank(&[fold([0.0; 3])]);
    assert!(null.iter().all(|row| [row.importance, row.direction, row.stability] == [0.0; 3]));
    assert_eq!([5, 250, 20_000].map(top_size), [1, 25, 100]);
}
