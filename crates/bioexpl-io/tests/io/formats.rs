//! The formats in which data are distributed.

use bioexpl_io::{NamedPath, read_cohort, read_features};

use crate::support::*;

pub const GCT: &str = "#1.3\n3\t4\t2\t2\nid\tentrez\tsize\tP1\tP2\tP3\tP4\ntime\tna\tna\t5.5\t8\t12\t20\n\
    event\tna\tna\t1\t0\t1\t0\nTP53\t7157\t1\t1.5\t0\t3\t0\nEGFR\t1956\tbig\t0\t2.25\t0\t0\n\
    KRAS\t3845\t3\t7\t0\t0.125\t1234.5\n";

pub const GEO: &str = "!Series_title\t\"A 5\" study\"\n\n!Sample_title\t\"P1\"\t\"P2\"\t\"P3\"\t\"P4\"\n\
    !Sample_geo_accession\t\"GSM1\"\t\"GSM2\"\t\"GSM3\"\t\"GSM4\"\n\
    !Sample_characteristics_ch1\t\"sex: F\"\t\"os months: 8\"\t\"sex: M\"\t\"sex: F; os months: 20\"\n\
    !Sample_characteristics_ch1\t\"os months: 5.5\"\t\"status: alive\"\t\"os months: 12\"\t\"status: alive\"\n\
    !Sample_characteristics_ch1\t\"status: dead\"\t\"\"\t\"Status: dead\"\t\"\"\n!series_matrix_table_begin\n\
    \"ID_REF\"\t\"GSM1\"\t\"GSM2\"\t\"GSM3\"\t\"GSM4\"\n\"TP53\"\t1.5\t0\t3\t0\n\"EGFR\"\t0\t2.25\t0\t0\n\
    \"KRAS\"\t7\t0\t0.125\t1234.5\n!series_matrix_table_end\n";

pub const MAF: &str = "#version 2.4\nHugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\tNote\n\
    TP53\tMissense_Mutation\tA-T1\nTP53\tNonsense_Mutation\tA-T1\t\nEGFR\tSilent\tB-T1\t\nTERT\t5'Flank\tB-T2\t\n";

const STUDY: [(&str, &str); 8] = [
    ("s/data_mrna_seq_v2_rsem_zscores_ref_all_samples.txt", "Hugo_Symbol\tA-T1\tB-T1\nTP53\t-1\t1\n"),
    (
        "s/data_mrna_seq_v2_rsem.txt",
        "Hugo_Symbol\tEntrez_Gene_Id\tB-T2\tA-T1\tB-T1\nTP53\t7157\t30\t10\t20\n",
    ),
    ("s/data_mutations.txt", MAF),
    ("s/case_lists/cases_sequenced.txt", "stable_id: s_sequenced\ncase_list_ids: A-T1\tB-T1\tB-T2\tC-T1\n"),
    ("s/data_cna_hg19.seg", "ID\tchrom\nA-T1\t1\n"),
    ("s/data_clinical_sample.txt", "#a\tb\nSAMPLE_ID\tPATIENT_ID\nC-T1\tC\nB-T1\tB\nB-T2\tB\nA-T1\tA\n"),
    (
        "s/data_clinical_patient.txt",
        "PATIENT_ID\tOS_STATUS\tOS_MONTHS\nA\t1:DECEASED\t1\nB\t0:LIVING\t2\nC\t0:LIVING\t3\n",
    ),
    ("s/meta_study.txt", "cancer_study_identifier: s\n"),
];

#[test]
fn a_cbioportal_study_is_read_from_a_folder_an_archive_or_single_files() {
    let folder = Folder::new();
    STUDY.iter().for_each(|(name, content)| _ = folder.write(name, content));
    let archives = [folder.write("s.tar.gz", gzip(tar(&STUDY))), folder.write("s.zip", zip(&STUDY))];
    for study in archives.into_iter().chain([folder.path().join("s")]) {
        let loaded = read_cohort(&request(&study, None)).unwrap();
        assert_eq!(values(&loaded), "TP53 10 20 30");
        assert_eq!(survival(&loaded), "A-T1 1; B-T1 2+; B-T2 2+");
        assert_eq!(loaded.cohort.groups().unwrap(), ["A", "B", "B"]);
        let labels = folder.write("labels.csv", "sample,label\nA-T1,a\nB-T1,b\nB-T2,b\n");
        for features in [study.clone(), study.join("data_mrna_seq_v2_rsem.txt")] {
            let loaded = read_cohort(&request(features, Some(labels.clone()))).unwrap();
            assert_eq!(loaded.cohort.groups().unwrap(), ["A", "B", "B"]);
        }

        let mut single = request(study.join("data_mutations.txt"), None);
        assert_eq!(values(&read_cohort(&single).unwrap()), "TERT 0 0 1 0; TP53 1 0 0 0");
        let named = |name: &str| vec![NamedPath { name: Some(name.into()), path: study.clone() }];
        single.features.features = named("mutations");
        assert_eq!(values(&read_cohort(&single).unwrap()), "TERT 0 0 1 0; TP53 1 0 0 0");
        single.features.features = named("protein");
        assert_refused(read_cohort(&single), "the study has no protein data");
    }
}

#[test]
fn a_cut_archive_is_refused() {
    let whole = tar(&[("a.csv", &FEATURES.repeat(20)), ("b.csv", "")]);
    let path = Folder::new();
    assert_refused(
        read_alone(path.write("cut.tar", &whole[..512 + FEATURES.len()]).join("a.csv")),
        "cut short",
    );
}

#[test]
fn a_gene_that_new_samples_do_not_mention_is_unmutated() {
    let folder = Folder::new();
    let request = folder.request("sample\tchr\tgene\teffect\nN1\t17\tTP53\tmissense_variant\n", "").features;
    let known = ["KRAS", "TP53"].map(bioexpl_data::Feature::gene);
    assert_eq!(show(&read_features(&request, &known).unwrap().blocks[0]), "KRAS 0; TP53 1");
}

pub fn star_counts(count: u32) -> String {
    format!(
        "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\ttpm_unstranded\n\
         N_unmapped\t\t\t99\t\nENSG00000141510.18\tTP53\tprotein_coding\t{count}\t{count}.5\n\
         ENSG00000141510.18_PAR_Y\tTP53\tprotein_coding\t0\t0\n"
    )
}

#[test]
fn gdc_files_are_named_by_their_sheet() {
    let folder = Folder::new();
    let mut sheet = String::from("File ID\tFile Name\tCase ID\tSample ID\tTissue Type\n");
    let samples = ["P1\tP1-a\tNormal", "P1\tP1-b\tTumor", "P2, P2\tP2-a, P2-c\tTumor, Tumor"];
    for (count, sample) in (1..).zip(samples) {
        let name = format!("{count}.rna_seq.augmented_star_gene_counts.tsv");
        folder.write(&format!("cart/{count}/{name}"), star_counts(count));
        sheet += &format!("{count}\t{name}\t{sample}\n");
    }
    let cart = folder.path().join("cart");
    assert_refused(read_alone(&cart), "the sample sheet that names these GDC files is missing");
    folder.write("gdc_sample_sheet.2025-01-01.tsv", &sheet);
    let alone = read_alone(&cart).unwrap();
    assert_eq!(
        (alone.samples.join(" "), show(&alone.blocks[0])),
        ("P1-a P1-b P2-a".into(), "TP53 1 2 3".into())
    );

    folder.write("cart/clinical.tsv", OUTCOME);
    let mut request = request(&cart, None);
    request.features.features[0].name = Some("tpm".into());
    assert_eq!(values(&read_cohort(&request).unwrap()), "TP53 2.5 3.5");

    folder.write("cart/4.FPKM.txt", "ENSG00000141510.11\t4.5\n");
    folder.write("gdc_sample_sheet.2025-01-01.tsv", sheet + "4\t4.FPKM.txt.gz\tP4\tP4-a\tTumor\n");
    assert_refused(read_alone(&cart), "give each kind its own folder");
}

#[test]
fn a_geo_series_has_its_outcome_in_its_characteristics() {
    let folder = Folder::new();
    let loaded = read_cohort(&request(folder.write("series.txt.gz", gzip(GEO)), None)).unwrap();
    assert_eq!(survival(&loaded), "GSM1 5.5; GSM2 8+; GSM3 12; GSM4 20+");
    assert_usual(read(GEO, OUTCOME), "an outcome that uses the titles");
    assert_usual(read(FEATURES, GEO), "features that use the titles");
    assert_refused(read(GEO.replace("!series_matrix_table_end\n", ""), OUTCOME), "cut short");
}

#[test]
fn numbered_probes_are_not_entrez_ids() {
    let probes = GEO.replace("\"TP53\"", "7157").replace("\"KRAS\"", "7158");
    let loaded = read_with(probes, OUTCOME, |request, folder| {
        request.features.gene_table = Some(folder.write("genes.tsv", "symbol\tentrez_id\nTP53\t7157\n"));
    });
    assert_eq!(
        loaded.unwrap().cohort.features().next().map(|probe| (&*probe.name, probe.genes.len())),
        Some(("7157", 0))
    );
}

#[test]
fn gct_descriptions_are_no_measurements() {
    assert_usual(read_cohort(&request(Folder::new().write("a.gct", GCT), None)), "1.3");
    let old = "#1.2\t\t\n2\t2\t\nName\tDescription\tP1\tP2\nENSG00000141510.1\tTP53\t1\t2\nENSG00000146648.1\tEGFR\t3\t4\n";
    assert_eq!(values(&read(old, OUTCOME).unwrap()), "EGFR 3 4; TP53 1 2");
    assert_refused(read(old.replace("\n2\t2", "\n3\t2"), OUTCOME), "declares 3 rows but there are 2");
    assert_refused(read(old.replace("\n2\t2", "\n2\t1"), OUTCOME), "declares 1 samples");
}

#[test]
fn anndata_is_read_dense_or_sparse() {
    for file in ["sparse.h5ad", "sparse.h5ad/layers/csc", "sparse.h5ad/layers/dense", "dense.h5ad"] {
        let mut request = request(fixture("io").join(file), None);
        assert_usual(read_cohort(&request), file);
        request.outcome.covariates = vec!["stage".into(), "age".into()];
        let cohort = read_cohort(&request).unwrap().cohort;
        let found: Vec<_> = cohort.covariates().iter().map(|covariate| &covariate.values).collect();
        let expected = r#"[Levels([Some("late"), Some("early"), None, Some("late")]), Numbers([61.0, NaN, 70.0, 48.0])]"#;
        assert_eq!(format!("{found:?}"), expected);
    }
    let counts = read_alone(fixture("io/sparse.h5ad/layers/counts")).unwrap();
    assert_eq!(show(&counts.blocks[0]), "EGFR 0 18 0 0; KRAS 56 0 1 9876; TP53 12 0 24 0");
    assert_refused(read_alone(fixture("io/sparse.h5ad/layers/none")), "there is no matrix layers/none");
}

#[test]
fn a_workbook_is_read_sheet_by_sheet() {
    let book = fixture("io/book.xlsx");
    let mut request = request(&book, Some(book.join("clinical")));
    let loaded = read_cohort(&request).unwrap();
    assert_noted(&loaded.notes, "picks one of Read me, Expression, Clinical");
    assert_noted(&loaded.notes, "dates stand for no gene: 2024-09-02");
    request.features.drop = vec!["2024*".into()];
    assert_usual(read_cohort(&request), "xlsx");
    assert_refused(read_alone(book.join("Other")), "choose from Read me, Expression, Clinical");
}
