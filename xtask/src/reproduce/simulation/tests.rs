//! Made-up results that agree with the paper, spoilt in one way at a time.

use super::*;
use crate::reproduce::claim::Verdict;

fn curve(errors: [f64; 6], repeats: usize) -> Curve {
    errors.map(|error| Scores::around(error, repeats)).into()
}

fn agreeing(repeats: usize) -> Measured {
    let errors = [1.0, 0.8, 0.65, 0.6, 0.55, 0.6];
    let mut importance = vec![[6.0, 5.0, 4.5, 0.75]; 6];
    importance[0] = [1.7, 2.4, 4.6, 0.92];
    Measured {
        last_epoch: curve(errors, repeats),
        best_epoch: curve(errors.map(|error| error - 0.1), repeats),
        collapses: vec![Collapses { share: 0.1, error_of_rest: 0.5 }; 6],
        importance,
        data_sets: vec![curve(errors, 1), curve(errors.map(|error| error + 0.1), 1)],
        text_form: curve(errors, 1),
        cosine: vec![Scores::around(0.7, 1); 5],
        overhead: vec![Overhead::of(1.1, 1.0)],
    }
}

fn compared(measured: &Measured) -> Comparison {
    let mut comparison = Comparison::new().unwrap();
    compare(measured, &mut comparison).unwrap();
    comparison
}

#[test]
fn agreeing_results_reproduce_every_claim() {
    let comparison = compared(&agreeing(5));
    assert_eq!(comparison.with_verdict(Verdict::Reproduced).len(), comparison.claims.len());
    let row = comparison.row("figure2a", "lambda=0.1");
    assert_eq!((row.paper, row.ours, row.p), (Some(0.5558), 0.6, Some(0.007937)));
    assert_eq!(comparison.row("figure2a_best_epoch", "lambda=0.1").ours, 0.5);
    assert_eq!(comparison.row("figure2b", "x4/lambda=0.1").paper, Some(5.5768));
    assert_eq!(comparison.row("figure2a_data_sets", "sd/lambda=1").ours, 0.07071);
}

#[test]
fn each_claim_can_fail() {
    type Spoil = fn(&mut Measured);
    let cases: [(Spoil, &[&str]); 11] = [
        (|ours| ours.last_epoch[1] = Scores::around(1.1, 5), &["improves", "errors"]),
        (|ours| ours.last_epoch[1] = Scores::around(0.9995, 5), &["improves", "errors"]),
        (|ours| ours.last_epoch[5] = Scores::around(0.76, 5), &["errors"]),
        (|ours| ours.last_epoch[3] = Scores::around(0.44, 5), &["errors"]),
        (|ours| ours.importance[QUOTED][0] = 3.3, &["guided"]),
        (|ours| ours.importance[QUOTED][3] = 0.93, &["irrelevant"]),
        (|ours| ours.importance[QUOTED][1] = 4.7, &["discovery"]),
        (|ours| ours.importance[QUOTED][2] = 1.0, &["discovery"]),
        (|ours| ours.cosine.fill(Scores::around(0.58, 1)), &["euclidean"]),
        (|ours| ours.overhead = vec![Overhead::of(1.3, 1.0)], &["overhead"]),
        (|ours| ours.overhead = vec![Overhead::of(1.0, 1.3)], &["overhead"]),
    ];
    for (spoil, failures) in cases {
        let mut measured = agreeing(5);
        spoil(&mut measured);
        let failures: Vec<_> = failures.iter().map(|name| format!("simulation_{name}")).collect();
        assert_eq!(compared(&measured).with_verdict(Verdict::NotReproduced), failures);
    }
}

#[test]
fn too_few_repeats_withhold_the_verdict_on_significance() {
    for repeats in [1, 4] {
        assert_eq!(
            compared(&agreeing(repeats)).with_verdict(Verdict::NotComparable),
            ["simulation_improves"]
        );
    }
}
