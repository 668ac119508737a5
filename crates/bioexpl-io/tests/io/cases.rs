//! Small cases with known answers, each built around a reported fault.

use bioexpl_data::Outcome;
use bioexpl_io::{NamedPath, read_features};
use bioexpl_metrics::{KaplanMeier, concordance};

use crate::support::*;

#[test]
fn f1_a_repeated_symbol_is_averaged_in_training_and_prediction() {
    let features =
        "Hugo_Symbol\tEntrez_Gene_Id\tS1\tS2\nTP53\t7157\t1\t8\nEGFR\t1956\t4\t4\nTP53\t7157\t3\t2\n";
    let folder = Folder::new();
    let request = folder.request(features, "sample,time,event\nS1,1,1\nS2,2,0\n");
    let loaded = bioexpl_io::read_cohort(&request).unwrap();
    assert_eq!(values(&loaded), "EGFR 4 4; TP53 2 5");
    assert_noted(&loaded.notes, "merged into their mean: TP53 (1)");
    let new = read_features(&request.features, loaded.cohort.blocks()[0].features()).unwrap();
    assert_eq!(new.samples, ["S1", "S2"]);
    assert_eq!(show(&new.blocks[0]), "EGFR 4 4; TP53 2 5");
}

#[test]
fn f2_each_patient_has_one_tumour() {
    let outcome = "patient,time,event\nTCGA-ZZ-0001,1,1\nTCGA-ZZ-0002,2,0\nTCGA-ZZ-0003,3,1\n";
    let features = "gene,TCGA-ZZ-0001-11A,TCGA-ZZ-0001-01A,TCGA-ZZ-0002-01B,TCGA-ZZ-0002-01A,TCGA-ZZ-0003-11A\n\
                    TP53,1,2,3,4,5\n";
    for tumour in ["-01", "-03", "-06"] {
        let loaded = read(features.replace("-01", tumour), outcome).unwrap();
        assert_eq!(survival(&loaded), "TCGA-ZZ-0001 1; TCGA-ZZ-0002 2+");
        assert_eq!(values(&loaded), "TP53 2 4");
        assert_noted(&loaded.notes, "normal tissue dropped: TCGA-ZZ-0001-11A, TCGA-ZZ-0003-11A (2)");
        assert_noted(&loaded.notes, &format!("vial: TCGA-ZZ-0002{tumour}B (1)"));
        assert_noted(&loaded.notes, "only normal tissue: TCGA-ZZ-0003 (1)");
    }
}

#[test]
fn f3_status_text_is_understood_and_an_unknown_one_is_not_censored() {
    let outcome = "#a\tb\tc\n#a\tb\tc\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\nPATIENT_ID\tOS_STATUS\tOS_MONTHS\n\
                   P1\t1:DECEASED\t5\nP2\t0:LIVING\t8\nP3\tDECEASED\t12\nP4\tLIVING\t20\nP5\t[Not Available]\t9\n";
    let loaded = read(format!("{FEATURES}P5,1,1,1\n"), outcome).unwrap();
    assert_eq!(survival(&loaded), "P1 5; P2 8+; P3 12; P4 20+");
    assert_noted(&loaded.notes, "missing outcome dropped: P5 (1)");
    let Outcome::Survival(outcome) = loaded.cohort.outcome() else { panic!() };
    assert!((KaplanMeier::fit(outcome).unwrap().survival_at(12.0) - 0.375).abs() < 1e-12);
}

#[test]
fn f4_negative_follow_up_is_dropped_and_zero_kept() {
    let outcome = "sample,time,event\nA,-7,1\nB,0,1\nC,0,0\nD,4,1\nE,8,1\nF,10,0\n";
    let loaded = read("sample,risk\nA,5\nB,0\nC,1\nD,3\nE,2\nF,1\n", outcome).unwrap();
    assert_noted(&loaded.notes, "negative follow-up dropped: A (1)");
    assert_noted(&loaded.notes, "zero follow-up are kept: 2");
    let Outcome::Survival(outcome) = loaded.cohort.outcome() else { panic!() };
    let risks: Vec<f64> = loaded.cohort.blocks()[0].values().iter().map(|&risk| risk.into()).collect();
    assert!((concordance(outcome, &risks).unwrap().index() - 0.428571).abs() < 1e-5);
}

#[test]
fn m3_an_absent_modality_is_masked_even_when_missing_means_zero() {
    let labels = "sample,label\nP1,a\nP2,b\nP3,a\nP4,b\n";
    let loaded = read_with("sample,TP53\nP1,1\nP2,2\nP3,3\n", labels, |request, folder| {
        let protein = folder.write("protein.csv", "sample,AKT1\nP3,30\nP1,10\nP4,40\n");
        request.features.features.push(NamedPath::from(protein));
        request.features.missing = bioexpl_io::Missing::Zero;
    });
    let loaded = loaded.unwrap();
    assert_eq!(values(&loaded), "TP53 1 2 3 NaN");
    assert_eq!(show(&loaded.cohort.blocks()[1]), "AKT1 10 NaN 30 40");
    assert_noted(&loaded.notes, "4 have some data and 2 have every table");
}
