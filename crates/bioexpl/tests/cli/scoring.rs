//! `predict` and `score`.

use crate::Desk;

#[test]
fn a_model_reads_missing_values_as_it_did_in_training() {
    let desk = Desk::new();
    let row = |row: usize| format!("S{row},{},{}\n", ["a,NA", "b,9"][row % 2], row % 7);
    desk.write("all.csv", format!("sample,label,A,B\n{}", String::from_iter((0..40).map(row))));
    desk.run("train --features all.csv --model ridge --missing zero --out model");
    let predictions = desk.run("predict model --features all.csv");
    assert_eq!(predictions, desk.run("predict model --features all.csv --missing zero"));
    assert!(predictions.contains("S0\ta\t") && predictions.contains("S1\tb\t"), "{predictions}");
}

#[test]
fn a_bare_probability_needs_its_class() {
    let desk = Desk::new();
    desk.write(
        "all.csv",
        "sample,label,prediction\nA,tumour,0.9\nB,tumour,0.8\nC,tumour,0.7\nD,adjacent,0.1\n",
    );
    desk.refuses("score --predictions all.csv", "probability of \"adjacent\" or of \"tumour\"");
    assert!(desk.run("score --predictions all.csv --positive tumour").contains("\nauc\t1\t"));
}

#[test]
fn copies_of_a_patients_sample_do_not_narrow_the_intervals() {
    let desk = Desk::new();
    let interval = |copies: usize| {
        let row = |row: usize| {
            let patient = row / copies;
            format!("S{row:03},P{patient:02},{},{}\n", patient % 2, (patient * 7 % 11 + 1) as f64 / 13.0)
        };
        let rows = String::from_iter((0..20 * copies).map(row));
        desk.write("all.csv", format!("sample,patient,label,prediction\n{rows}"));
        let scores = desk.run("score --predictions all.csv");
        let auc = scores.lines().find_map(|line| line.strip_prefix("auc\t")).unwrap();
        Vec::from_iter(auc.split('\t').map(|cell| format!("{:.6}", cell.parse::<f64>().unwrap())))
    };
    assert_eq!(interval(1), interval(10));
}

#[test]
fn an_empty_row_of_one_table_is_zeros_as_in_training() {
    let desk = Desk::new();
    let table = |name: &str, header: &str, cells: fn(usize) -> String| {
        desk.write(
            name,
            format!(
                "sample,{header}\n{}",
                String::from_iter((0..40).map(|row| format!("S{row},{}\n", cells(row))))
            ),
        );
    };
    table("a.csv", "A,B", |row| ["NA,NA", "9,8"][row % 2].into());
    table("b.csv", "C,label", |row| format!("{},c{}", row % 7, row % 2));
    let tables = "--features b.csv a.csv --missing zero";
    desk.run(&format!("train {tables} --model ridge --out model"));
    assert_eq!(
        desk.run("predict model --features b.csv a.csv"),
        desk.run(&format!("predict model {tables}"))
    );
}

#[test]
fn predictions_keep_their_endpoint_and_unit_on_the_way_to_score() {
    let desk = Desk::with_cohort();
    desk.edit("outcome.tsv", "two.tsv", |rows| {
        rows.iter_mut()
            .zip(0..)
            .for_each(|(row, at)| row.extend([(at + 1).to_string(), (at % 2).to_string()]));
        rows[0] = ["sample", "PFS_days", "PFS_status", "OS_days", "OS_status"].map(Into::into).into();
    });
    desk.run("train --features features.tsv --outcome two.tsv --endpoint pfs --model ridge --out model");
    desk.write("predictions.tsv", desk.run("predict model --features features.tsv"));
    let score = |outcome: &str| desk.run(&format!("score --predictions predictions.tsv --outcome {outcome}"));
    assert_eq!(score("two.tsv"), score("outcome.tsv --time-unit days"));
    desk.refuses("score --predictions predictions.tsv --outcome outcome.tsv", "does not say its unit");
    desk.run("inspect --features features.tsv --outcome two.tsv --endpoint pfs --write clean");
    assert_eq!(score("two.tsv"), score("clean/outcome.tsv"));
}

#[test]
fn predictions_of_classes_or_numbers_are_not_scored_as_risks() {
    let desk = Desk::with_cohort();
    for kind in ["label event", "target time"] {
        desk.run(&format!(
            "train --features features.tsv --outcome outcome.tsv --{kind} --model ridge --force --out model"
        ));
        desk.write("predictions.tsv", desk.run("predict model --features features.tsv"));
        desk.refuses(
            "score --predictions predictions.tsv --outcome outcome.tsv",
            &format!("with --{}", kind.split(' ').next().unwrap()),
        );
        desk.run(&format!("score --predictions predictions.tsv --outcome outcome.tsv --{kind}"));
    }
}

#[test]
fn a_model_reads_the_same_kind_of_data_from_another_study() {
    let desk = Desk::with_cohort();
    std::fs::create_dir(desk.path().join("study")).unwrap();
    desk.write("study/data_cna.txt", desk.read("features.tsv"));
    desk.edit("features.tsv", "study/data_mrna.txt", |rows| {
        rows[1..].iter_mut().for_each(|row| row[1..].reverse())
    });
    desk.run("train --features cna=study --outcome outcome.tsv --model ridge --out model");
    assert_eq!(desk.run("predict model --features study"), desk.run("predict model --features features.tsv"));
}

#[test]
fn an_endpoint_of_any_name_is_not_replaced_by_another() {
    let desk = Desk::with_cohort();
    desk.edit("outcome.tsv", "two.tsv", |rows| {
        rows.iter_mut()
            .zip(0..)
            .for_each(|(row, at)| row.extend([(at + 1).to_string(), (at % 2).to_string()]));
        rows[0] = ["sample", "until_spread", "spread", "time", "event"].map(Into::into).into();
    });
    let outcome = "--outcome two.tsv --time until_spread --event spread";
    desk.run(&format!("train --features features.tsv {outcome} --model ridge --out model"));
    desk.write("predictions.tsv", desk.run("predict model --features features.tsv"));
    desk.refuses("score --predictions predictions.tsv --outcome two.tsv", "are of \"spread\"");
    let score = |outcome: &str| desk.run(&format!("score --predictions predictions.tsv {outcome}"));
    assert_eq!(score(outcome), score("--outcome outcome.tsv"));
}

#[test]
fn three_classes_are_explained_one_by_one_and_not_scored_as_numbers() {
    let desk = Desk::new();
    let row = |row: usize| format!("S{row},{},{}.{},{}\n", row % 3, row % 3, row % 5, row % 7);
    desk.write("all.csv", format!("sample,response,A,B\n{}", String::from_iter((0..45).map(row))));
    let options = "--features all.csv --label response";
    desk.run(&format!("train {options} --model ridge --out model"));
    desk.write("predictions.tsv", desk.run("predict model --features all.csv"));
    desk.refuses("score --predictions predictions.tsv --outcome all.csv", "with --label");
    let explained = desk.run("explain model --features all.csv --top 1");
    assert!(explained.lines().next().unwrap().ends_with("\tclass"));
    assert!(
        explained.lines().any(|line| line.starts_with("S2\tA\t") && line.ends_with("\t2")),
        "{explained}"
    );
    desk.run(&format!("study {options} --models ridge --repeats 1 --out study"));
    assert!(!desk.read("study/figures/genes.svg").contains(['▲', '▼']));
}
