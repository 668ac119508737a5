use crate::{Desk, INPUTS};

#[test]
fn bad_input_gets_a_message_that_names_the_cause() {
    let desk = Desk::with_cohort();
    desk.edit("features.tsv", "ragged.tsv", |rows| rows[9].truncate(50));
    desk.edit("features.tsv", "text.tsv", |rows| rows[9][3] = "high".into());
    desk.edit("outcome.tsv", "strangers.tsv", |rows| {
        rows[1..].iter_mut().for_each(|row| row[0].insert(0, 'x'))
    });
    desk.edit("outcome.tsv", "censored.tsv", |rows| rows[1..].iter_mut().for_each(|row| row[2] = "0".into()));
    desk.edit("censored.tsv", "few.tsv", |rows| rows[1..4].iter_mut().for_each(|row| row[2] = "1".into()));
    desk.write("unknown.txt", "TP53\nEGFR\n");
    for (from, to, cause) in [
        ("features.tsv", "absent.tsv", "absent.tsv"),
        ("features.tsv", "ragged.tsv", "line 10"),
        ("features.tsv", "text.tsv", "\"high\""),
        ("outcome.tsv", "strangers.tsv", "xpatient01"),
        ("genes.txt", "unknown.txt", "TP53"),
        ("outcome.tsv", "censored.tsv", "censored"),
        ("outcome.tsv", "few.tsv", "too few events"),
        ("genes.txt", "genes.txt --learning-rate 1e6", "diverged"),
    ] {
        desk.refuses(&format!("study {} --out study", INPUTS.replace(from, to)), cause);
        assert!(!desk.path().join("study/summary.tsv").exists());
    }
}

#[test]
fn nothing_is_overwritten_unasked() {
    let desk = Desk::with_cohort();
    let before = desk.read("outcome.tsv");
    desk.refuses("simulate survival --out .", "--force");
    desk.refuses(&format!("study {INPUTS} --out ."), "outcome.tsv");
    desk.refuses(&format!("train {INPUTS} --out outcome.tsv"), "--force");
    assert_eq!(desk.read("outcome.tsv"), before);
}

#[test]
fn a_typing_error_in_a_config_file_is_caught() {
    let desk = Desk::with_cohort();
    desk.write("typo.toml", "repeets = 2");
    desk.refuses(&format!("study {INPUTS} --config typo.toml --out study"), "repeets");
    desk.write("value.toml", "models = ['lasso']");
    desk.refuses(&format!("study {INPUTS} --config value.toml --out study"), "lasso");
}
