//! `inspect`, `genes` and `fetch`.

#[path = "../../../bioexpl-io/tests/io/server.rs"]
#[allow(dead_code, reason = "its other answers serve the tests of downloading itself")]
mod server;

use self::server::{Answer, Server};
use crate::Desk;

const CTD: &str = "GeneSymbol,DiseaseName,DiseaseID,DirectEvidence\nBB,Ear Neoplasms,MESH:D1,therapeutic\n\
                   AA,Ear Neoplasms,MESH:D1,therapeutic\nCC,Otitis,MESH:D2,therapeutic\n";

fn cohort() -> Desk {
    let desk = Desk::new();
    desk.write("rna.csv", "gene;S2;S1;S3;S9\nTP53;1,5;2;3;0\n=EGFR;NA;4;5;0\n");
    desk.write("protein.csv", "sample,AKT1\nS1,7\n");
    desk.write(
        "clinical.csv",
        "sample,OS_MONTHS,OS_STATUS,donor,age\nS1,5,dead,a,61\nS2,8,alive,b,\nS3,8,alive,b,70\n",
    );
    desk.write("list.txt", "tp53, MYC");
    desk
}

fn notes(desk: &Desk, arguments: &str) -> String {
    String::from_utf8(desk.command(arguments).output().unwrap().stderr).unwrap()
}

#[test]
fn inspect_shows_and_writes_what_it_understood() {
    let (desk, inspect) =
        (cohort(), "inspect --features rna.csv --outcome clinical.csv --genes list.txt --covariates age");
    let (facts, notes) = (desk.run(&format!("{inspect} --write out")), notes(&desk, inspect));
    for fact in ["cohort\tsamples\t3\n", "outcome\tevents\t1\n", "\tscale\traw", "list\tmatched genes\t1\n"] {
        assert!(facts.contains(fact), "{fact} in {facts}");
    }
    for note in ["semicolon-separated table with decimal commas; features are in rows", "dropped: S9", "MYC"]
    {
        assert!(notes.contains(note), "{note} in {notes}");
    }
    let written = |folder| {
        ["features.tsv", "outcome.tsv", "genes.txt"].map(|file| desk.read(&format!("{folder}/{file}")))
    };
    let outcome = "sample\ttime\tevent\ttime_unit\tpatient\tage\nS1\t5\t1\tmonths\ta\t61\nS2\t8\t0\tmonths\tb\tNA\n\
                   S3\t8\t0\tmonths\tb\t70\n";
    assert_eq!(
        written("out"),
        ["sample\t'=EGFR\tTP53\nS1\t4\t2\nS2\tNA\t1.5\nS3\t5\t3\n", outcome, "TP53\n"]
    );
    desk.refuses(&format!("{inspect} --write out"), "--force");

    let again =
        "--features out/features.tsv --outcome out/outcome.tsv --genes out/genes.txt --covariates age";
    desk.run(&format!("inspect {again} --write again"));
    assert_eq!(written("again"), written("out"));
}

#[test]
fn inspect_needs_no_outcome_unless_one_is_asked_for() {
    let desk = cohort();
    let facts = desk.run("inspect --features mrna=rna.csv protein.csv --genes list.txt --write out");
    assert!(facts.contains("mrna\tfeatures\t2\n") && facts.contains("matched features\t1\n"), "{facts}");
    assert_eq!(desk.read("out/features_protein.tsv"), "sample\tAKT1\nS1\t7\nS2\tNA\nS3\tNA\nS9\tNA\n");
    desk.refuses("inspect --features rna.csv --outcome protein.csv", "protein.csv: no outcome was found");
}

#[test]
fn genes_come_from_the_fetched_file_with_its_citation() {
    let (desk, server) = (Desk::new(), Server::start(vec![Answer::Body(CTD.into())]));
    desk.refuses("genes D1 --cache cache", "bioexpl fetch ctd");
    let path = desk.run(&format!("fetch ctd --cache cache --mirror {}", server.address));
    assert_eq!(desk.read(path.trim()), CTD);

    assert_eq!(desk.run("genes D1 otitis --cache cache"), "AA\nBB\nCC\n");
    assert_eq!(
        desk.run("genes --search ear cancer --cache cache"),
        "id\tdisease\tgenes\nMESH:D1\tEar Neoplasms\t2\n"
    );
    let notes = notes(&desk, &format!("genes D2 --ctd {path} --out list.txt"));
    assert!(notes.contains("not openly licensed") && notes.contains("acc=MESH:D2"), "{notes}");
    desk.refuses("genes D1 --cache cache --out list.txt", "--force");
    assert_eq!(desk.read("list.txt"), "CC\n");
}
