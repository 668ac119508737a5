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
