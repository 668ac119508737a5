//! The names and codings of outcomes.

use bioexpl_data::{CovariateValues, Outcome, TimeUnit};
use bioexpl_io::{OutcomeRequest, read_cohort, read_scored};

use crate::support::*;

fn coded(header: &str, event: &str, censored: &str) -> String {
    format!("{header}\nP1,5.5,{event}\nP2,8,{censored}\nP3,12,{event}\nP4,20,{censored}\n")
}

#[test]
fn usual_names_and_codings_are_found() {
    for (header, unit) in [
        ("sample,OS.time,OS", None),
        ("sample,_OS,_OS_IND", None),
        ("id,futime,fustat", None),
        ("id,duration,observed", None),
        ("Patient ID,Overall Survival (Months),Overall Survival Status", Some(TimeUnit::Months)),
        ("case,os_days,vital_status", Some(TimeUnit::Days)),
        ("subject,Follow-up (years),Dead", Some(TimeUnit::Years)),
        ("sample,RFS_months,RFS_event", Some(TimeUnit::Months)),
    ] {
        for (event, censored) in
            [("1", "0"), ("1.0", "0.0"), ("TRUE", "FALSE"), ("yes", "no"), ("Dead", "alive")]
        {
            let loaded = read(FEATURES, coded(header, event, censored));
            assert_eq!(loaded.as_ref().map(|loaded| loaded.cohort.time_unit()).ok(), Some(unit), "{header}");
            assert_usual(loaded, header);
        }
    }
}

#[test]
fn an_ambiguous_coding_is_asked_about() {
    for (header, event, censored) in [
        ("id,time,status", "2", "1"),
        ("id,time,censored", "0", "1"),
        ("id,time,censored", "0:no", "1:yes"),
        ("id,overall_survival_months,overall_survival", "0", "1"),
        ("id,dfs_time,disease_free", "no", "yes"),
    ] {
        let outcome = coded(header, event, censored);
        assert_refused(read(FEATURES, &outcome), "--event-value");
        let told =
            read_with(FEATURES, &outcome, |request, _| request.outcome.event_value = vec![event.into()]);
        assert_noted(&told.as_ref().unwrap().notes, &format!("read as censored: {censored}"));
        assert_usual(told, header);
    }
}

#[test]
fn tcga_tables_have_one_time_for_the_dead_and_one_for_the_living() {
    let rows = "P1,Dead,5.5,2\nP1,Dead,5.5,2\nP2,Alive,'--,8\nP3,Dead,12,'--\nP4,Alive,'--,20\n";
    for header in [
        "case_submitter_id,vital_status,days_to_death,days_to_last_follow_up",
        "cases.submitter_id,demographic.vital_status,demographic.days_to_death,diagnoses.days_to_last_follow_up",
    ] {
        assert_usual(read(FEATURES, format!("{header}\n{rows}")), header);
    }
}

#[test]
fn no_endpoint_or_sibling_becomes_a_feature() {
    let folder = Folder::new();
    let table = "sample,EFS,OS,OS.time,PFI,PFI.time,days_to_second_surgery,vital_status,split\n\
                 P1,1,1,5,1,2,5,Dead,train\nP2,2,0,8,1,3,8,Alive,test\nP3,3,1,9,0,9,9,Dead,train\n";
    let mut request = request(folder.write("all.csv", table), None);
    for (endpoint, expected) in [(None, "P1 5; P2 8+; P3 9"), (Some("pfi"), "P1 2; P2 3; P3 9+")] {
        request.outcome.endpoint = endpoint.map(Into::into);
        let loaded = read_cohort(&request).unwrap();
        assert_eq!((survival(&loaded).as_str(), values(&loaded).as_str()), (expected, "EFS 1 2 3"));
        assert_noted(&loaded.notes, "\"split\" is not used");
    }
    request.outcome.split = Some("split".into());
    assert_eq!(read_cohort(&request).unwrap().cohort.fixed_test(), Some(&[false, true, false][..]));
    request.outcome.endpoint = Some("DSS".into());
    assert_refused(read_cohort(&request), "choose from OS, PFI");
}

#[test]
fn numbered_siblings_are_no_features_but_numbered_genes_are() {
    let siblings = "dead_5y,status_5yr,OS5yr,DFS5,event2,time2,fu_time_2020,5-year OS,PFS2_months";
    let genes = "DSS1,E2F1,FAS,FUT1,M0_status,OS9,OS9_cnv,STAT1,STAT5A,T2,TP53_status";
    let cells = ",1".repeat(20);
    let table = format!("sample,time,event,{siblings},{genes}\nP1,5,1{cells}\nP2,8,0{cells}\n");
    let cohort = read_cohort(&request(Folder::new().write("all.csv", table), None)).unwrap().cohort;
    assert_eq!(
        Vec::from_iter(cohort.features().map(|feature| &*feature.name)),
        Vec::from_iter(genes.split(','))
    );
}

#[test]
fn a_recoding_of_the_outcome_in_its_file_is_no_feature() {
    let rows = (0..40).map(|row| {
        let (time, event, label) = (row + 1, row % 2, ["a", "b", "c"][row % 3]);
        let (logged, flipped, code) = ((time as f64).ln(), 2 - event, [7, 1, 4][row % 3]);
        // A strong marker stays, and so does a mutation that only the longest survivor has.
        let (marker, rare) = (100 * event + row * 7 % 11, u8::from(row == 39));
        format!("P{row},{time},{event},{label},{logged},{flipped},{code},{marker},{rare}\n")
    });
    let table =
        format!("sample,time,event,label,logged,flipped,code,marker,rare\n{}", String::from_iter(rows));
    let folder = Folder::new();
    let mut request = request(folder.write("all.csv", table), None);
    for (label, kept) in [(None, "code marker rare"), (Some("label"), "flipped logged marker rare")] {
        request.outcome.label = label.map(Into::into);
        let loaded = read_cohort(&request).unwrap();
        assert_eq!(Vec::from_iter(loaded.cohort.features().map(|feature| &*feature.name)).join(" "), kept);
        assert_noted(&loaded.notes, "only recode the outcome");
    }
}

#[test]
fn labels_and_targets_are_found() {
    let loaded = read(FEATURES, "sample,label\nP1,LumA\nP2,luma\nP3,Basal\nP4,LumA\n").unwrap();
    let Outcome::Classes(classes) = loaded.cohort.outcome() else { panic!() };
    assert_eq!((classes.names().join(" ").as_str(), classes.labels()), ("Basal LumA", &[1, 1, 0, 1][..]));
    let loaded = read(FEATURES, "sample;target\nP1;0,5\nP2;NA\nP3;2\nP4;-1\n").unwrap();
    assert_eq!(loaded.cohort.outcome(), &Outcome::Continuous(vec![0.5, 2.0, -1.0]));
}

#[test]
fn covariates_are_joined_by_name() {
    let loaded = read_with(FEATURES, OUTCOME, |request, folder| {
        request.outcome.clinical =
            Some(folder.write("more.csv", "id,Age,stage\nP4,48,3a\nP2,55,1\nP1,61,2\n"));
        request.outcome.covariates = vec!["age".into(), "stage".into()];
    });
    let loaded = loaded.unwrap();
    let [age, stage] = loaded.cohort.covariates() else { panic!() };
    assert_eq!(format!("{:?}", age.values), "Numbers([61.0, 55.0, NaN, 48.0])");
    let levels = [Some("2"), Some("1"), None, Some("3a")].map(|level| level.map(String::from));
    assert_eq!(stage.values, CovariateValues::Levels(levels.into()));
}

#[test]
fn predictions_are_joined_by_name() {
    let folder = Folder::new();
    let request =
        OutcomeRequest { outcome: Some(folder.write("outcome.csv", OUTCOME)), ..Default::default() };
    let scored =
        read_scored(&folder.write("a.csv", "sample;prediction\nP3;0,5\nP9;1\nP1;2\n"), &request).unwrap();
    assert_eq!(scored.samples, ["P1", "P3"]);
    assert_eq!(scored.columns, [("prediction".into(), vec!["2".into(), "0.5".into()])]);
    let twice = folder.write("b.csv", "sample,prediction\nP1,1\nP1,2\n");
    assert_refused(read_scored(&twice, &request), "more than one prediction");
}

#[test]
fn faults_are_named() {
    for (outcome, message) in [
        (coded("id,time,event", "0", "0"), "all 4 samples are censored"),
        (coded("id,age,sex", "0", "1"), "no outcome was found among the columns id, age, sex"),
        (coded("id,time,event", "NA", "NA"), "no row has a usable outcome"),
        (OUTCOME.replace("P2,8", "P2,eight"), "line 3, column \"time\": \"eight\" is not a number"),
        (format!("{OUTCOME}P1,6,1\n"), "line 6: the sample \"P1\" appears more than once, with different"),
        ("id,label\nP1,a\nP2,a\n".into(), "nothing to predict"),
    ] {
        assert_refused(read(FEATURES, outcome), message);
    }
}
