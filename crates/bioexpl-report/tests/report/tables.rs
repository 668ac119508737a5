use bioexpl_report::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::example::{AWKWARD_NAMES, Task, folder, study};

#[test]
fn results_of_every_kind_read_back_exactly() {
    for task in [Task::Survival, Task::Classes, Task::Regression] {
        let results = study(task, 30, "@list\twith\n\"breaks\"", &AWKWARD_NAMES);
        let dir = folder("round-trip");
        results.write(&dir).unwrap();
        assert_eq!(Results::read(&dir).unwrap(), results);
        let importance = std::fs::read_to_string(dir.join("importance.tsv")).unwrap();
        assert!(importance.contains("\t'=SUM(A1:A9)\t") && !importance.contains("\t=SUM"));
    }
}

#[test]
fn an_empty_table_has_its_header() {
    let table = write_rows::<_, ScoreRow>(Vec::new(), &[]).unwrap();
    assert_eq!(table, b"model\tstrategy\trepeat\tfold\tmetric\tvalue\tlist\n");
}

#[test]
fn text_is_protected_and_numbers_are_not() {
    let mut table = TableWriter::new(Vec::new(), ["=a", "b", "c", "d", "e", "f"]).unwrap();
    let cells = [
        Cell::Text("-1"),
        Cell::Number(-1.0),
        Cell::Single(0.1),
        Cell::Number(-1e-300),
        Cell::Number(f64::NAN),
        Cell::Missing,
    ];
    table.row(cells).unwrap();
    assert_eq!(table.finish().unwrap(), b"'=a\tb\tc\td\te\tf\n'-1\t-1\t0.1\t-1e-300\tNA\tNA\n");
}

#[test]
fn a_row_of_the_wrong_width_is_refused() {
    let mut table = TableWriter::new(Vec::new(), ["a", "b"]).unwrap();
    assert!(matches!(table.row([Cell::Missing]), Err(ReportError::Inconsistent(_))));
}

#[test]
fn a_damaged_file_is_named_with_its_line() {
    let dir = folder("damaged");
    study(Task::Regression, 10, "list", &[]).write(&dir).unwrap();
    let path = dir.join("summary.tsv");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replacen("0.62", "0,62", 1)).unwrap();
    let message = Results::read(&dir).unwrap_err().to_string();
    assert!(message.contains("summary.tsv: line 2: \"0,62\" is not a number"), "{message}");
}

#[test]
fn an_atomic_write_is_an_ordinary_file_and_leaves_no_other() {
    let dir = folder("atomic");
    write_atomically(dir.join("ours"), "old").unwrap();
    write_atomically(dir.join("ours"), "new").unwrap();
    std::fs::write(dir.join("plain"), "").unwrap();
    std::fs::create_dir(dir.join("folder")).unwrap();
    assert!(write_atomically(dir.join("folder"), "cannot replace a folder").is_err());
    let permissions = |name| std::fs::metadata(dir.join(name)).unwrap().permissions();
    assert_eq!(permissions("ours"), permissions("plain"));
    assert_eq!(std::fs::read(dir.join("ours")).unwrap(), b"new");
    assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 3);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_and_number_read_back(cells in prop::collection::vec(("(NA|['=+@\"\t\r\n aé-]{0,5})", any::<Option<f64>>()), 0..20)) {
        let rows: Vec<_> = cells.into_iter().map(|(metric, value)| MetricRow { metric, value, low: None, high: Some(f64::INFINITY) }).collect();
        let path = folder("any-text").join("table.tsv");
        write_table(&path, &rows).unwrap();
        prop_assert_eq!(read_table::<MetricRow>(&path).unwrap(), rows);
    }
}
