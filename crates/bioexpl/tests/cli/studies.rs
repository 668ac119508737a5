use std::process::Stdio;
use std::time::Duration;

use crate::{Desk, INPUTS};

const BRIEF: &str = "--repeats 2 --random-lists 14 --epochs 20";
const TABLES: [&str; 8] = [
    "summary",
    "scores",
    "path",
    "predictions",
    "importance",
    "comparisons",
    "random_lists",
    "hazard_ratios",
];

#[track_caller]
fn assert_same_tables(desk: &Desk, first: &str, second: &str) {
    for table in TABLES {
        let [first, second] = [first, second].map(|folder| desk.read(&format!("{folder}/{table}.tsv")));
        assert!(first.lines().count() > 1 && first == second, "{table} differs");
    }
}

#[test]
fn the_order_of_rows_and_columns_changes_nothing_and_the_record_repeats_the_study() {
    let desk = Desk::with_cohort();
    desk.run(&format!("study {INPUTS} {BRIEF} --out first"));
    desk.edit("features.tsv", "reversed.tsv", |rows| {
        rows[1..].reverse();
        rows.iter_mut().for_each(|row| row[1..].reverse());
    });
    desk.run("study --config first/study.toml --features reversed.tsv --out second");
    assert_same_tables(&desk, "first", "second");
    assert!(desk.read("second/study.toml").contains("reversed.tsv"));

    let page = desk.read("first/report.html");
    desk.write("first/report.html", "");
    desk.run("report first");
    assert!(desk.read("first/report.html") == page);
}

#[test]
fn a_killed_study_carries_on_to_the_same_files() {
    let desk = Desk::with_cohort();
    let study = |folder| format!("study {INPUTS} {BRIEF} --threads 1 --out {folder}");
    desk.run(&study("whole"));
    let stored = || desk.path().join("killed/unfinished").read_dir().map_or(0, Iterator::count);
    let mut kills = 0;
    for attempt in 0..20 {
        let (before, mut command) = (stored(), desk.command(&study("killed")));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while stored() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_micros(attempt * 7919 % 5000));
        child.kill().unwrap();
        kills += usize::from(!child.wait().unwrap().success());
    }
    desk.run(&study("killed"));
    assert!(kills > 0);
    assert_same_tables(&desk, "whole", "killed");
}

#[test]
fn shards_merge_into_the_same_study() {
    let desk = Desk::with_cohort();
    let printed = desk.run(&format!("study {INPUTS} {BRIEF} --out whole"));
    for shard in 1..=3 {
        desk.run(&format!("study {INPUTS} {BRIEF} --shard {shard}/3 --out part{shard}"));
    }
    desk.run(&format!("study {INPUTS} {BRIEF} --seed 1 --shard 3/3 --out other"));
    desk.refuses("merge part1 part3 --out merged", "missing: 2/3");
    desk.refuses("merge part1 part2 part3 part2 --out merged", "both hold shard 2/3");
    desk.refuses("merge part1 part2 other --out merged", "differ");
    desk.refuses("merge part1 part2 whole --out merged", "not a finished shard");
    desk.refuses(&format!("study {INPUTS} {BRIEF} --shard 2/3 --out part1"), "other inputs or settings");

    assert_eq!(desk.run("merge part3 part1 part2 --out merged"), printed);
    assert_same_tables(&desk, "whole", "merged");
    assert_eq!(desk.read("whole/study.toml"), desk.read("merged/study.toml"));
    desk.edit("features.tsv", "features.tsv", |rows| rows[1][1] = "0".into());
    desk.refuses("merge part1 part2 part3 --out again", "changed since the shards ran: features.tsv");
}

#[test]
fn a_merge_finds_inputs_that_have_moved_or_says_how_to_name_them() {
    let desk = Desk::with_cohort();
    let study = format!("study {INPUTS} --models ridge --repeats 1 --random-lists 0");
    let printed = desk.run(&format!("{study} --out whole"));
    desk.run(&format!("{study} --shard 1/1 --out part"));
    let moved = desk.path().join("moved");
    let merges_from_there = |out: &str| {
        let mut command = desk.command(&format!("merge ../part --out {out}"));
        command.current_dir(&moved).output().unwrap().stdout == printed.as_bytes()
    };
    std::fs::create_dir(&moved).unwrap();
    assert!(merges_from_there("before"));

    for file in ["features.tsv", "outcome.tsv", "genes.txt"] {
        std::fs::rename(desk.path().join(file), moved.join(file)).unwrap();
    }
    assert!(merges_from_there("after"));
    desk.refuses("merge part --out merged", "If they have moved");
    let merge = "merge part --out merged -- --features moved/features.tsv --outcome moved/outcome.tsv --genes moved/genes.txt";
    desk.refuses(&format!("{merge} --seed 1"), "the options");
    assert_eq!(desk.run(merge), printed);
}

#[test]
fn names_stay_text_in_tables_and_pages() {
    let desk = Desk::with_cohort();
    let (formula, script) = ("=SUM(A1:A9)", "<script>alert('x')</script>");
    desk.edit("features.tsv", "features.tsv", |rows| {
        (rows[0][1], rows[0][2], rows[1][0], rows[2][0]) =
            (formula.into(), script.into(), "=SUM(B1)".into(), "<script>".into());
    });
    desk.edit("outcome.tsv", "outcome.tsv", |rows| {
        (rows[1][0], rows[2][0]) = ("=SUM(B1)".into(), "<script>".into())
    });
    desk.run(&format!("study {INPUTS} --models ridge --repeats 1 --random-lists 0 --out study"));
    desk.run(&format!("train {INPUTS} --model ridge --out model"));
    let predictions = desk.run("predict model --features features.tsv");
    let explanations = desk.run("explain model --features features.tsv");
    for table in
        [&desk.read("study/importance.tsv"), &desk.read("study/predictions.tsv"), &predictions, &explanations]
    {
        assert!(table.contains("'=SUM(") && !table.split(['\t', '\n']).any(|cell| cell.starts_with('=')));
    }
    assert!(!desk.read("study/report.html").contains("<script>alert"));

    desk.write("predictions.tsv", predictions);
    desk.run("score --predictions predictions.tsv --outcome outcome.tsv --report validation");
    assert!(desk.read("validation/report.html").contains("80 patients"));
}

#[test]
fn a_study_says_what_it_cannot_tell_and_what_has_changed() {
    let desk = Desk::with_cohort();
    let said = |arguments: &str| String::from_utf8(desk.command(arguments).output().unwrap().stderr).unwrap();
    let first = said(&format!("study {INPUTS} --models ridge --repeats 1 --random-lists 2 --out first"));
    assert!(first.contains("against random: too few lists to tell"), "{first}");
    assert!(!said("study --config first/study.toml --out same").contains("has changed"));
    desk.edit("outcome.tsv", "outcome.tsv", |rows| rows.truncate(60));
    assert!(said("study --config first/study.toml --out other").contains("outcome.tsv has changed"));
}

#[test]
fn covariates_that_most_samples_lack_are_refused() {
    let desk = Desk::with_cohort();
    desk.edit("outcome.tsv", "clinical.tsv", |rows| {
        rows.truncate(13);
        rows[0][1] = "age".into();
    });
    desk.refuses(
        &format!("study {INPUTS} --clinical clinical.tsv --covariates age --out out"),
        "only 12 of the 80 samples",
    );
}

#[test]
fn a_configuration_file_serves_a_nested_command() {
    let desk = Desk::new();
    desk.write("options.toml", "samples = 40");
    desk.run("simulate survival --config options.toml --out .");
    assert_eq!(desk.read("outcome.tsv").lines().count(), 41);
}
