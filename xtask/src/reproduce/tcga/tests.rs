//! The paper's own tables as made-up results, spoilt in one way at a time.

use bioexpl_report::page::{Block, Emphasis};

use super::*;
use crate::reproduce::claim::Verdict;

const REPEATS: usize = 8;

fn as_published(repeats: usize) -> Measured {
    let published = Comparison::new().unwrap();
    let cohort = |cohort: &'static str| {
        let network = |name: &'static str| {
            let paper =
                |item, column: &str| published.paper(item, &format!("{cohort}/{name}/{column}")).unwrap();
            Network {
                name,
                strategies: STRATEGIES.map(|strategy| Scores::around(paper("table1", strategy), repeats)),
                random: Scores::around(paper("table2", "random"), repeats),
                cosine: Scores::around(0.6, repeats),
            }
        };
        let curated = published.paper("curated_genes", cohort).unwrap() as usize;
        let (ridge, networks) = (Scores::around(0.65, repeats), NETWORKS.map(network).into());
        Cohort { name: cohort, patients: 400, genes: 20_000, curated, ridge, networks }
    };
    let showcase = |network| Showcase {
        network,
        baseline_top: 20,
        bioexpl_top: 50,
        control_top: (45, 30.0),
        curated_path: vec![Scores::around(0.65, repeats); LAMBDAS.len()],
        random_path: vec![Scores::around(0.63, repeats); LAMBDAS.len()],
    };
    Measured {
        cohorts: COHORTS.map(cohort).into(),
        showcase: NETWORKS.map(showcase).into(),
        overhead: ("LUAD", vec![Overhead::of(1.1, 1.0)]),
    }
}

fn compared(measured: &Measured) -> Comparison {
    let mut comparison = Comparison::new().unwrap();
    compare(measured, &mut comparison).unwrap();
    comparison
}

fn networks(measured: &mut Measured) -> impl Iterator<Item = &mut Network> {
    measured.cohorts.iter_mut().flat_map(|cohort| &mut cohort.networks)
}

fn shifted(scores: &Scores, by: f64) -> Scores {
    Scores::around(scores.mean() + by, REPEATS)
}

#[test]
fn the_papers_tables_reproduce_its_claims_and_its_derived_figures() {
    let comparison = compared(&as_published(REPEATS));
    assert_eq!(comparison.with_verdict(Verdict::NotReproduced), [""; 0]);
    assert_eq!(comparison.with_verdict(Verdict::NotComparable), ["tcga_literature"]);
    for network in NETWORKS {
        let row = comparison.row("figure3a", &format!("{network}/r"));
        assert!((row.ours - row.paper.unwrap()).abs() < 0.01, "{row:?}");
    }
    assert_eq!(comparison.row("table1_mean", "cox-nnet/weighting").paper, Some(0.6587));
    let row = comparison.row("table1", "LUAD/cox-nnet/bioexpl");
    assert_eq!((row.paper, row.patients, row.genes), (Some(0.6346), Some(400), Some(20_000)));
}

#[test]
fn each_claim_can_fail() {
    type Spoil = fn(&mut Measured);
    let cases: [(Spoil, &str); 12] = [
        (
            |ours| {
                for network in networks(ours) {
                    let arms = network.strategies.iter_mut().chain([&mut network.random]);
                    arms.for_each(|scores| *scores = shifted(scores, -0.02));
                }
            },
            "levels",
        ),
        (|ours| ours.cohorts[7].networks[2].strategies[0] = Scores::around(0.697, REPEATS), "improves"),
        (|ours| ours.cohorts[0].networks[1].strategies[1] = Scores::around(0.99, REPEATS), "best_strategy"),
        (
            |ours| {
                let noisy =
                    |mean: f64| (0..REPEATS).map(move |repeat| vec![mean + 0.1 * (repeat as f64 - 3.5); 2]);
                for network in networks(ours) {
                    network.strategies[0] = Scores::new(noisy(network.baseline().mean()).collect()).unwrap();
                }
            },
            "significant",
        ),
        (|ours| ours.cohorts[4].networks[0].random = Scores::around(0.7, REPEATS), "random"),
        (
            |ours| {
                for (index, network) in networks(ours).enumerate() {
                    network.random = shifted(network.bioexpl(), if index % 3 == 0 { -0.03 } else { 0.01 });
                }
            },
            "random_significant",
        ),
        (
            |ours| networks(ours).for_each(|network| network.cosine = Scores::around(0.7, REPEATS)),
            "euclidean",
        ),
        (
            |ours| {
                ours.cohorts[3]
                    .networks
                    .iter_mut()
                    .for_each(|net| net.strategies[0] = shifted(net.bioexpl(), -0.005))
            },
            "largest_gains",
        ),
        (
            |ours| ours.cohorts.iter_mut().for_each(|cohort| cohort.curated = 600 - cohort.curated),
            "list_size",
        ),
        (|ours| ours.showcase[1].bioexpl_top = 20, "top_genes"),
        (|ours| ours.showcase[2].random_path[0] = Scores::around(0.66, REPEATS), "random_path"),
        (|ours| ours.overhead.1.push(Overhead::of(2.0, 1.0)), "overhead"),
    ];
    for (spoil, failure) in cases {
        let mut measured = as_published(REPEATS);
        spoil(&mut measured);
        assert_eq!(compared(&measured).with_verdict(Verdict::NotReproduced), [format!("tcga_{failure}")]);
    }
}

#[test]
fn a_panel_decides_nothing() {
    let mut measured = as_published(REPEATS);
    measured.cohorts[0].genes = 1500;
    measured.cohorts[0].networks[0].strategies[3] = Scores::around(0.3, REPEATS);
    let comparison = compared(&measured);
    assert_eq!(comparison.with_verdict(Verdict::NotReproduced), [""; 0]);
    let withheld = ["largest_gains", "list_size", "top_genes", "random_path", "literature"];
    assert_eq!(comparison.with_verdict(Verdict::NotComparable), withheld.map(|name| format!("tcga_{name}")));

    measured.cohorts.truncate(1);
    let comparison = compared(&measured);
    assert_eq!(comparison.with_verdict(Verdict::NotComparable).len(), comparison.claims.len() - 1);
}

#[test]
fn few_repeats_and_absent_cohorts_withhold_verdicts() {
    let mut measured = as_published(1);
    measured.cohorts.retain(|cohort| cohort.name == "LUAD");
    measured.showcase.clear();
    let comparison = compared(&measured);
    let judged = ["levels", "improves", "best_strategy", "random", "euclidean", "overhead"];
    let withheld = comparison.with_verdict(Verdict::NotComparable);
    let rest = comparison.claims.iter().map(|claim| claim.id.as_str()).filter(|id| !withheld.contains(id));
    assert_eq!(rest.collect::<Vec<_>>(), judged.map(|name| format!("tcga_{name}")));
}

#[test]
fn table_1_marks_the_best_against_the_second_best() -> Result<()> {
    let comparison = compared(&as_published(REPEATS));
    let Block::Table(aesurv) = &comparison.sections[0].blocks[3] else { panic!("not a table") };
    // On LIHC, filtering is AESurv's best strategy and BioExPL its second.
    let marked: Vec<_> = aesurv.emphasis.range((0, 0)..(1, 0)).map(|(place, how)| (place.1, *how)).collect();
    assert_eq!(marked, [(2, Emphasis::Bold), (4, Emphasis::Underlined)]);
    assert_eq!(aesurv.rows[0][2], "0.6537 ± 0.0002**\npaper 0.6537 ± 0.0012**");
    assert_eq!(comparison.row("table1", "LIHC/aesurv/bioexpl").p, None);

    let out = tempfile::tempdir()?;
    comparison.write(out.path())?;
    let read = |file: &str| std::fs::read_to_string(out.path().join(file));
    assert!(read("results.tsv")?.starts_with("item\tcell\tpaper\tours\tse\t"));
    assert!(read("report.html")?.contains("<td><b>0.6537"));
    assert!(read("report.md")?.contains("<b>0.6537"));
    assert!(read("figures/figure3b.svg")?.contains("DeepSurv"));
    Ok(())
}
