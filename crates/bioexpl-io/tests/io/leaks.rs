//! Files that would give a wrong or leaked result if they were read at face value.

use bioexpl_data::{Outcome, TimeUnit};
use bioexpl_io::{
    Loaded, OutcomeRequest, PriorRequest, read_batches, read_cohort, read_cohort_with_priors, read_scored,
};

use crate::support::*;

fn table(header: &str, rows: impl IntoIterator<Item = usize>, row: impl Fn(usize) -> String) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, at| text + &row(at) + "\n")
}

fn noise(rows: usize) -> String {
    table("sample,TP53", 0..rows, |row| format!("S{row:02},{}.5", row * 7 % 11))
}

fn features(loaded: &Loaded) -> Vec<&str> {
    loaded.cohort.features().map(|feature| feature.name.as_str()).collect()
}

#[test]
fn numbers_that_name_the_samples_come_before_row_numbers() {
    for (id, first) in [("MRN", 90_000_001), ("Nummer", 1)] {
        let features = table(&format!(",{id},TP53"), 0..4, |row| format!("{row},{},{row}.5", first + row));
        let outcome =
            table(&format!(",{id},target"), 0..4, |row| format!("{row},{},{}", first + 3 - row, 3 - row));
        let loaded = read(features, outcome).unwrap();
        assert_eq!(values(&loaded), "TP53 0.5 1.5 2.5 3.5");
        assert_eq!(loaded.cohort.outcome(), &Outcome::Continuous(vec![0.0, 1.0, 2.0, 3.0]));
    }
}

#[test]
fn row_numbers_join_only_the_same_row_numbers() {
    let features = ",TP53\n0,1.5\n1,2.5\n2,3.5\n";
    assert_eq!(read(features, ",label\n0,a\n1,b\n2,a\n").unwrap().cohort.samples(), ["0", "1", "2"]);
    assert_refused(read(features, ",label\n0,a\n1,b\n"), "only through row numbers");
    for id in ["record_id", "patient_id"] {
        assert_refused(read(features, format!("{id},label\n1,a\n2,b\n3,a\n")), "only through row numbers");
    }
    let numbered = read("gene,1,2,3\nTP53,1.5,2.5,3.5\n", "patient_id,label\n3,a\n1,b\n").unwrap();
    assert_eq!(values(&numbered), "TP53 1.5 3.5");
    let dated = ",label,surgery\n1002,a,2010-01-01\n1001,b,2010-01-02\n";
    assert_eq!(read(",TP53\n1001,1.5\n1002,2.5\n", dated).unwrap().cohort.samples(), ["1001", "1002"]);
    let folder = Folder::new();
    let counts = folder.write("all.csv", ",TP53,EGFR,label\n0,70,1,a\n1,30,1,b\n2,50,2,a\n");
    assert_eq!(values(&read_cohort(&request(counts, None)).unwrap()), "EGFR 1 1 2; TP53 70 30 50");
}

#[test]
fn patients_are_found_under_any_name() {
    let groups = |name: &str, class: fn(usize) -> usize| {
        let outcome = table(&format!("sample,{name},label"), 0..40, |row| {
            format!("S{row:02},P{},c{}", row / 2, class(row))
        });
        read(noise(40), outcome)
            .unwrap()
            .cohort
            .groups()
            .map(|groups| groups[..3].join(" ").replace(&format!("{name} "), ""))
    };
    for name in ["Patient Number", "pt_id", "case", "ID", "Proband"] {
        assert_eq!(groups(name, |row| row / 2 % 2).as_deref(), Some("P0 P0 P1"), "{name}");
    }
    assert_eq!(groups("plate", |row| row % 2), None);
    // With one rare class, most columns agree with it by chance.
    assert_eq!(groups("age", |row| usize::from(row < 2)), None);
}

#[test]
fn patients_beside_the_features_are_no_feature_and_a_score_is_no_patient() {
    let labels = table("sample,MMSE,label", 0..40, |row| format!("S{row:02},{},c{}", row / 2, row / 20));
    assert_eq!(read(noise(40), &labels).unwrap().cohort.groups(), None);
    let subtypes =
        table("sample,histology,label", 0..96, |row| format!("S{row:02},h{},c{}", row / 8, row / 48));
    assert_eq!(read(noise(96), subtypes).unwrap().cohort.groups(), None);
    let mice = table("sample,TP53,mouse", 0..40, |row| format!("S{row:02},{}.5,m{}", row % 3, row / 2));
    let loaded = read(mice, &labels).unwrap();
    assert_eq!(features(&loaded), ["TP53"]);
    assert_eq!(loaded.cohort.groups().unwrap()[..3], ["mouse m0", "mouse m0", "mouse m1"]);
}

#[test]
fn a_recoded_outcome_is_no_feature_when_the_outcome_has_its_own_file() {
    let labels = table("sample,label", 0..30, |row| format!("S{row:02},c{}", row % 2));
    let with = |header: &str, cells: [&str; 2]| {
        let row = |row: usize| format!("S{row:02},{}.5,{}", row * 7 % 11, cells[row % 2]);
        read(table(&format!("sample,TP53,{header}"), 0..30, row), &labels).unwrap()
    };
    assert_eq!(features(&with("group", ["tumour", "benign"])), ["TP53"]);
    assert_eq!(features(&with("code,label", ["0,c0", "1,c1"])), ["TP53"]);
    assert_eq!(features(&with("IDH1", ["0", "1"])), ["IDH1", "TP53"]);
}

#[test]
fn a_row_counter_is_no_feature() {
    let labels = table("sample,label", 0..20, |row| format!("S{row:02},c{}", row / 10));
    for first in [0, 1] {
        let counted = table("X,sample,TP53", 0..20, |row| format!("{},S{row:02},{}.5", first + row, row % 3));
        assert_eq!(features(&read(counted, &labels).unwrap()), ["TP53"]);
    }
}

#[test]
fn features_that_only_sound_like_outcomes_are_kept() {
    let table =
        "sample,Mos,CELL_DEATH_SCORE,Cell cycle progression,relapse_signature\nP1,1,2,3,4\nP2,4,3,2,1\n";
    assert_eq!(
        features(&read(table, OUTCOME).unwrap()),
        ["CELL_DEATH_SCORE", "Cell cycle progression", "Mos"]
    );
    let kept = read_with(table, OUTCOME, |request, _| {
        request.features.keep = vec!["*".into(), "relapse_signature".into()]
    });
    assert_eq!(features(&kept.unwrap()).len(), 4);
}

#[test]
fn a_time_for_events_alone_is_completed_by_the_last_contact() {
    let rows = "P1,1,5.5,30\nP2,0,,8\nP3,1,12,\nP4,0,NA,20\n";
    for (event, time, unit) in
        [("recurrence", "recurrence", TimeUnit::Days), ("vital_status", "death", TimeUnit::Months)]
    {
        let time = format!("{}_to_{time}", unit.name());
        let outcome = format!("sample,{event},{time},{}_to_last_follow_up\n{rows}", unit.name());
        assert_usual(read(FEATURES, &outcome), event);
        let named = read_with(FEATURES, &outcome, |request, _| {
            (request.outcome.time, request.outcome.event) = (Some(time), Some(event.into()));
        });
        assert_eq!(named.as_ref().unwrap().cohort.time_unit(), Some(unit));
        assert_usual(named, event);
    }
    let header = "sample,recurrence,days_to_recurrence,days_to_last_follow_up,days_to_death";
    assert_usual(
        read(FEATURES, format!("{header}\nP1,1,5.5,9,\nP2,0,8,30,\nP3,1,12,,40\nP4,0,,3,20\n")),
        "own",
    );
    let other_event = format!("sample,progression,days_to_death,days_to_last_follow_up\n{rows}");
    assert!(
        read_with(FEATURES, other_event, |request, _| request.outcome.event = Some("progression".into()))
            .is_err()
    );
}

#[test]
fn times_that_are_missing_for_one_status_are_refused() {
    let outcome = table("sample,time,event", 0..20, |row| format!("S{row:02},{}", ["NA,0", "9,1"][row % 2]));
    assert_refused(read(noise(20), outcome), "10 of the 10 patients without the event have no time");
}

#[test]
fn a_flag_for_surviving_is_not_an_event() {
    let outcome = OUTCOME.replace("event", "survived");
    let loaded = read_with(FEATURES, outcome, |request, _| {
        (request.outcome.time, request.outcome.event) = (Some("time".into()), Some("survived".into()));
    });
    assert_refused(loaded, "--event-value");
}

#[test]
fn an_unknown_label_is_no_class() {
    let loaded = read(FEATURES, "sample,label\nP1,a\nP2,Unknown\nP3,b\nP4,a\n").unwrap();
    assert_eq!(loaded.cohort.samples(), ["P1", "P3", "P4"]);
}

#[test]
fn predictions_are_scored_on_their_own_endpoint() {
    let folder = Folder::new();
    let predictions = folder.write("predictions.csv", "sample,prediction,endpoint\nP1,1,PFS\nP2,2,PFS\n");
    let times = |header: &str| {
        let outcome = folder.write("outcome.csv", format!("sample,{header}\nP1,10,1,3,1\nP2,20,0,4,0\n"));
        let scored =
            read_scored(&predictions, &OutcomeRequest { outcome: Some(outcome), ..Default::default() })?;
        let Outcome::Survival(survival) = scored.outcome else { panic!("not survival") };
        Ok(survival.times().to_vec())
    };
    assert_eq!(times("OS.time,OS,PFS.time,PFS").unwrap(), [3.0, 4.0]);
    assert_eq!(times("time,event,age,sex").unwrap(), [10.0, 20.0]);
    assert_refused(times("OS.time,OS,age,sex"), "PFS");
}

#[test]
fn pathways_stay_apart_in_any_usual_layout() {
    let pathways = |name: &str, text: &str| {
        let folder = Folder::new();
        let priors = PriorRequest { pathways: Some(folder.write(name, text)), ..PriorRequest::default() };
        let loaded = read_cohort_with_priors(&folder.request(FEATURES, OUTCOME), &priors, false)?;
        let sets = loaded.cohort.priors().pathways.iter();
        Ok(Vec::from_iter(sets.map(|set| format!("{} {}", set.name, set.genes.join(" ")))))
    };
    for (name, text) in [
        ("enrichr.txt", "a\t\tTP53\tEGFR\nb\t\tKRAS\n"),
        ("sets.gmt.txt", "a\tfirst\tTP53\tEGFR\nb\tsecond\tKRAS\n"),
        ("typed.gmt", "a\tTP53\tEGFR\nb\tKRAS\n"),
        ("typed.gmt", "a\tC9orf72\tTP53\tEGFR\nb\tKRAS\n"),
        ("long.tsv", "gene\t\tpathway\nTP53\t\ta\nKRAS\t\tb\nEGFR\t\ta\n"),
        ("long.csv", "gs_name,gene_symbol\na,TP53\nb,KRAS\na,EGFR\n"),
        ("long.csv", "gene,pathway\nTP53,a\nKRAS,b\nEGFR,a\n"),
    ] {
        assert_eq!(pathways(name, text).unwrap(), ["a EGFR TP53", "b KRAS"], "{text}");
    }
    assert_refused(pathways("list.txt", "TP53\nEGFR\n"), "it names no sets");
}

#[test]
fn batches_are_spelled_as_in_training() {
    let folder = Folder::new();
    let (path, samples) = (
        folder.write("plates.csv", "sample,plate\nP1,1.0\nP2,b\nP3,c\n"),
        ["P1", "P2", "P3"].map(Into::into),
    );
    let batches = read_batches(&path, "plate", &samples, &["1", "B"]).unwrap();
    assert_eq!(Vec::from_iter(batches.into_values()), ["1", "B", "c"]);
}
