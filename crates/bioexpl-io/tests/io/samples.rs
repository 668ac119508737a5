//! Which names are one sample, and which samples are one patient.

use bioexpl_io::{PriorRequest, read_cohort_with_priors, read_scored};

use crate::support::*;

#[test]
fn names_that_another_tool_rewrote_are_matched() {
    let outcome = "sample,time,event\n1-A,1,1\n007,2,0\nTCGA-ZZ-0001,3,1\n";
    let loaded = read("gene,TCGA.ZZ.0001.01A.11R,X1.A,7\nTP53,3,1,2\n", outcome).unwrap();
    assert_eq!(survival(&loaded), "007 2+; 1-A 1; TCGA-ZZ-0001 3");
    assert_eq!(values(&loaded), "TP53 2 1 3");
}

#[test]
fn a_rewritten_name_that_two_samples_could_have_is_not_guessed() {
    let outcome = "sample,time,event\nA-1,1,1\nA_1,2,0\nB,3,1\nC,4,0\n";
    let loaded = read("sample,TP53\nA.1,1\nB,2\nC,3\n", outcome).unwrap();
    assert_eq!(loaded.cohort.samples(), ["B", "C"]);
}

#[test]
fn row_numbers_never_join_two_files() {
    let features = ",sample,TP53\n1,Q1,1\n2,Q2,2\n";
    assert_refused(read(features, ",sample,time,event\n1,P1,1,1\n2,P2,2,0\n"), "no sample is shared");
}

#[test]
fn tumour_against_normal_keeps_both_on_one_side() {
    let labels = "sample,label\nTCGA-ZZ-0001-01,tumour\nTCGA-ZZ-0001-11,normal\nTCGA-ZZ-0002-01,tumour\n";
    let loaded =
        read("gene,TCGA-ZZ-0001-11A,TCGA-ZZ-0001-01A,TCGA-ZZ-0002-01A\nTP53,1,2,3\n", labels).unwrap();
    assert_eq!(values(&loaded), "TP53 2 1 3");
    assert_eq!(loaded.cohort.groups().unwrap(), ["TCGA-ZZ-0001", "TCGA-ZZ-0001", "TCGA-ZZ-0002"]);
}

#[test]
fn groups_that_share_a_patient_are_one() {
    let outcome =
        "sample,patient,site,split,label\nP1,a,x,train,u\nP2,b,x,train,v\nP3,b,y,test,u\nP4,c,z,test,v\n";
    assert_eq!(read(FEATURES, outcome).unwrap().cohort.groups().unwrap(), ["a", "b", "b", "c"]);
    let grouped = read_with(FEATURES, outcome, |request, _| request.outcome.group = Some("site".into()));
    assert_eq!(grouped.unwrap().cohort.groups().unwrap(), ["x", "x", "x", "z"]);
    let split = read_with(FEATURES, outcome, |request, _| request.outcome.split = Some("split".into()));
    assert_refused(split, "\"b\" has samples in both train and test");
}

const WITH_PATIENTS: &str = "sample,TP53,patient_id\nP4,4,c\nP1,1,a\nP2,2,b\nP3,3,b\n";

#[test]
fn patients_are_found_in_any_table() {
    let gct = "#1.3\n1\t4\t0\t1\nid\tP4\tP1\tP2\tP3\npatient\tc\ta\tb\tb\nTP53\t4\t1\t2\t3\n";
    for features in [WITH_PATIENTS, gct] {
        assert_eq!(read(features, OUTCOME).unwrap().cohort.groups().unwrap(), ["a", "b", "b", "c"]);
    }
    for (group, expected) in [(None, ["a", "b", "b", "c"]), (Some("site"), ["x", "x", "x", "z"])] {
        let clinical = "sample,patient_id,site\nP4,c,z\nP1,a,x\nP2,b,x\nP3,b,y\n";
        let folder = Folder::new();
        let mut request = folder.request(FEATURES, OUTCOME);
        request.outcome.clinical = Some(folder.write("clinical.csv", clinical));
        request.outcome.group = group.map(Into::into);
        assert_eq!(bioexpl_io::read_cohort(&request).unwrap().cohort.groups().unwrap(), expected);
        let scored = read_scored(&request.features.features[0].path, &request.outcome).unwrap();
        assert_eq!(scored.groups.unwrap(), expected);
    }
}

#[test]
fn an_unlabelled_sample_of_a_labelled_patient_is_left_out() {
    let folder = Folder::new();
    let request = folder.request(format!("{WITH_PATIENTS}P5,5,a\nP6,6,d\n"), OUTCOME);
    let loaded = read_cohort_with_priors(&request, &PriorRequest::default(), true).unwrap();
    assert_eq!(loaded.cohort.priors().unlabelled.samples, ["P6"]);
}
