use crate::Desk;

const TABLES: &str = "--features mrna.tsv methylation.tsv protein.tsv";
const PRIORS: &str = "--pathways pathways.gmt --network network.tsv";

/// With `split.tsv`: every third patient is tested, and each has one of two batches.
fn desk(size: &str) -> Desk {
    let desk = Desk::new();
    desk.run(&format!("simulate multiomics {size} --out ."));
    desk.edit("labels.tsv", "split.tsv", |rows| {
        rows[0].extend(["split".into(), "plate".into()]);
        for (at, row) in rows.iter_mut().enumerate().skip(1) {
            row.extend([if at % 3 == 0 { "test" } else { "train" }.into(), format!("plate{}", at % 2)]);
        }
    });
    desk
}

fn mean_of(desk: &Desk, study: &str, model: &str, metric: &str) -> f64 {
    let (summary, start) =
        (desk.read(&format!("{study}/summary.tsv")), format!("{model}\tbaseline\t{metric}\t"));
    summary.lines().find_map(|line| line.strip_prefix(&start)?.split('\t').next()?.parse().ok()).unwrap()
}

#[test]
fn a_study_has_its_page_and_its_priors_are_part_of_it() {
    let desk = desk("--samples 90 --genes 200");
    let study = format!(
        "study {TABLES} {PRIORS} --outcome split.tsv --split split --epochs 3 --soft-labels soft_labels.tsv"
    );
    desk.run(&format!("{study} --out one --threads 1"));
    let page = desk.read("one/report.html");
    for words in [
        "pathways on which the network leaned",
        "against uncertainty",
        "which modalities a patient has",
        "ROC",
    ] {
        assert!(page.contains(words), "{words}");
    }
    desk.run("report one");
    assert_eq!(desk.read("one/report.html"), page);
    desk.run("study --config one/study.toml --out two --threads 2");
    assert_eq!(desk.read("two/predictions.tsv"), desk.read("one/predictions.tsv"));

    for file in ["pathways.gmt", "network.tsv", "soft_labels.tsv"] {
        let original = desk.read(file);
        desk.edit(file, file, |rows| drop(rows.remove(1)));
        desk.refuses(&format!("{study} --out one"), "other inputs or settings");
        desk.write(file, original);
    }
    desk.edit("soft_labels.tsv", "soft_labels.tsv", |rows| rows[2][1] = "-0.5".into());
    desk.refuses(&format!("{study} --out three"), "a number of 0 or more");
    desk.edit("soft_labels.tsv", "soft_labels.tsv", |rows| rows[0][1] = "Z".into());
    desk.refuses(&format!("{study} --out three"), "nothing is named after the class \"A\"");
}

#[test]
fn inspect_counts_the_priors_and_writes_the_batches() {
    let desk = desk("--samples 60 --genes 200");
    desk.edit("network.tsv", "network.tsv", |rows| rows.truncate(4));
    desk.write("pathways.gmt", desk.read("pathways.gmt") + "unmeasured\tna\tNONE1\tNONE2\n");
    let facts =
        desk.run(&format!("inspect {TABLES} {PRIORS} --outcome split.tsv --batch plate --write clean"));
    for fact in ["pathways\t11", "pathways of 5 or more measured genes\t10", "network edges\t3", "batches\t2"]
    {
        assert!(facts.contains(&format!("priors\t{fact}\n")), "{fact} in {facts}");
    }
    assert!(desk.read("clean/outcome.tsv").lines().next().unwrap().ends_with("\tbatch"));
    desk.refuses(&format!("inspect {TABLES} {PRIORS}"), "outcome");
}

#[test]
fn soft_labels_and_markers_help_when_labels_are_scarce() {
    let desk = desk("--samples 360");
    desk.edit("split.tsv", "scarce.tsv", |rows| {
        rows.iter_mut().skip(46).filter(|row| row[2] == "train").for_each(|row| row[1] = "NA".into());
    });
    let auc = |name: &str, weak: &str| {
        desk.run(&format!("study {TABLES} {PRIORS} --outcome scarce.tsv --split split --models biographai --out {name} {weak}"));
        mean_of(&desk, name, "biographai", "auc")
    };
    let none = auc("none", "");
    assert!(auc("soft", "--soft-labels soft_labels.tsv") > none + 0.03);
    assert!(auc("marked", "--markers markers.gmt") > none + 0.03);
}

#[test]
fn a_test_row_without_a_label_takes_no_part() {
    let desk = desk("--samples 60 --genes 200");
    let train = |outcome: &str, tables: &str| {
        desk.run(&format!("train --features {tables} {PRIORS} --outcome {outcome} --split split --epochs 2 --force --out model"));
        std::fs::read(desk.path().join("model")).unwrap()
    };
    desk.edit("split.tsv", "gaps.tsv", |rows| [1, 3].into_iter().for_each(|row| rows[row][1] = "NA".into()));
    desk.edit("mrna.tsv", "other-test.tsv", |rows| rows[3][1] = "2.5".into());
    desk.edit("mrna.tsv", "other-training.tsv", |rows| rows[1][1] = "2.5".into());
    let model = train("gaps.tsv", "mrna.tsv");
    assert!(model == train("gaps.tsv", "other-test.tsv") && model != train("gaps.tsv", "other-training.tsv"));
}

#[test]
fn a_saved_model_predicts_and_explains_from_some_modalities_and_needs_its_batches() {
    let desk = desk("--samples 70 --genes 200");
    desk.run(&format!("train {TABLES} {PRIORS} --outcome split.tsv --batch plate --epochs 3 --out model"));
    desk.refuses(&format!("predict model {TABLES}"), "--batch");
    let rest = "--clinical split.tsv --batch plate";
    let all = desk.run(&format!("predict model --features mrna=mrna.tsv {rest}"));
    assert!(all.lines().next().unwrap().ends_with("probability_C\tmissing_share\tuncertainty"));
    desk.edit("mrna.tsv", "one.tsv", |rows| drop(rows.drain(1..70)));
    let one = desk.run(&format!("predict model --features mrna=one.tsv {rest}"));
    assert_eq!(one.lines().last(), all.lines().last());
    for (level, rows) in [("gene", 200), ("modality", 3), ("pathway", 10)] {
        let table = desk.run(&format!("explain model --features mrna=one.tsv {rest} --steps 4 --by {level}"));
        assert!(
            table.starts_with(&format!("sample\t{level}\tattribution")) && table.lines().count() == 1 + rows
        );
    }
    desk.refuses(&format!("train {TABLES} --outcome split.tsv --batch site --out other"), "--batch");
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn rosmap_is_predicted_as_well_as_by_ridge() {
    let desk = Desk::new();
    std::os::unix::fs::symlink(std::env::var_os("BIOEXPL_DATA").unwrap(), desk.path().join("data")).unwrap();
    let tables = ["mrna", "methylation", "mirna"]
        .map(|name| format!("data/multiomics/ROSMAP/{name}.tsv.gz"))
        .join(" ");
    let priors = "--pathways data/priors/reactome.gmt.gz --network data/priors/string_edges.tsv.gz --gene-table data/priors/genes.tsv.gz";
    desk.run(&format!("study --features {tables} --outcome data/multiomics/ROSMAP/labels.tsv --split split {priors} --out study"));
    let [own, ridge] = ["biographai", "ridge"].map(|model| mean_of(&desk, "study", model, "auc"));
    assert!(own > 0.874 && own > ridge - 0.01, "{own} against {ridge}");
}
