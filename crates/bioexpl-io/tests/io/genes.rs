//! Which genes features and lists stand for.

use bioexpl_io::{GeneTable, IoError, Loaded};

use crate::support::*;

const HGNC: &str = "hgnc_id\tsymbol\talias_symbol\tprev_symbol\tentrez_id\tensembl_gene_id\n\
    HGNC:1\tTP53\t\"p53|LFS1\"\t\t7157\tENSG00000141510\n\
    HGNC:2\tEGFR\t\"ERBB1|SHARED\"\tERBB\t1956\tENSG00000146648\n\
    HGNC:3\tKRAS\t\"SHARED|TP53\"\tKRAS2\t3845\tENSG00000133703\n";

fn with_list(features: &str, list: &str, table: Option<&str>) -> Result<Loaded, IoError> {
    read_with(features, OUTCOME, |request, folder| {
        request.genes = vec![folder.write("list.txt", list).into()];
        request.features.gene_table = table.map(|table| folder.write("genes.tsv", table));
    })
}

fn matched(loaded: &Loaded) -> Vec<&str> {
    let features: Vec<_> = loaded.cohort.features().collect();
    loaded.lists[0]
        .columns(&loaded.cohort)
        .unwrap()
        .into_iter()
        .map(|at| features[at].name.as_str())
        .collect()
}

fn rows(names: &[&str]) -> String {
    names.iter().fold("gene,P1,P2,P3,P4\n".into(), |text, name| format!("{text}{name},1,2,3,4\n"))
}

#[test]
fn a_list_is_read_however_it_was_pasted() {
    for list in [
        "TP53\nKRAS\n",
        "Gene\r\ntp53\r\n\r\n kras \r\nTP53",
        "TP53, KRAS",
        "TP53 and KRAS.",
        "1. TP53\n2. KRAS # not EGFR\n",
        "- TP53\n- KRAS\n",
        "c(\"TP53\", \"KRAS\")",
        "['TP53', 'KRAS']",
        "rank,Gene symbol,partner\n1,TP53,EGFR\n2,KRAS,EGFR\n",
        "\"\",\"x\"\n\"1\",\"TP53\"\n\"2\",\"KRAS\"\n",
        "drivers\thttp://example.org\tTP53\tKRAS\n",
    ] {
        assert_eq!(matched(&with_list(FEATURES, list, None).unwrap()), ["KRAS", "TP53"], "{list}");
    }
}

#[test]
fn unmatched_genes_are_named() {
    let loaded = with_list(FEATURES, "TP53\nMYC\n2-Sep\nSHARED\n", Some(HGNC)).unwrap();
    assert_eq!(matched(&loaded), ["TP53"]);
    assert_noted(&loaded.notes, "not among the features: MYC (1)");
    assert_noted(&loaded.notes, "dates left out: 2-Sep (1)");
    assert_noted(&loaded.notes, "several genes share left out: SHARED (1)");
    assert_refused(with_list(FEATURES, "MYC\n", None), "none of its genes (MYC) is among the features");
}

#[test]
fn a_gene_table_matches_ids_and_old_symbols_on_either_side() {
    for list in ["ENSG00000141510.17\nkras2\n", "7157\n3845\n"] {
        assert_eq!(matched(&with_list(FEATURES, list, Some(HGNC)).unwrap()), ["KRAS", "TP53"]);
    }
    let features = rows(&["ENSG00000141510.3", "1956", "KRAS2", "SHARED"]);
    let loaded = with_list(&features, "TP53\nEGFR\nKRAS\n", Some(HGNC)).unwrap();
    assert_eq!(matched(&loaded), ["EGFR", "KRAS2", "TP53"]);
}

#[test]
fn a_current_symbol_beats_an_alias_in_either_table() {
    let ncbi = "#tax_id\tGeneID\tSymbol\tSynonyms\tdbXrefs\n\
                9606\t7157\tTP53\tSHARED\tMIM:191170|HGNC:HGNC:11998|Ensembl:ENSG00000141510\n\
                9606\t3845\tKRAS\tTP53|SHARED|KRAS2\t-\n";
    for text in [HGNC, ncbi] {
        let table = GeneTable::read(&Folder::new().write("genes", text)).unwrap();
        let found = ["tp53", "ENSG00000141510.1", "KRAS2", "SHARED", "9606"].map(|name| table.symbol(name));
        assert_eq!(found, [Some("TP53"), Some("TP53"), Some("KRAS"), None, None]);
    }
}

#[test]
fn antibodies_map_to_genes_many_to_many() {
    let features = rows(&["AKT1 AKT2 AKT3|Akt", "AKT1 AKT2 AKT3|Akt_pS473", "TP53|p53"]);
    let loaded = with_list(&features, "akt2\n", None).unwrap();
    assert_eq!(matched(&loaded), ["AKT1 AKT2 AKT3|Akt", "AKT1 AKT2 AKT3|Akt_pS473"]);
}

#[test]
fn damaged_empty_and_shared_names_are_never_merged() {
    let loaded = read(rows(&["1-Mar", "1-Mar", "2-Sep", "", "TP53", "__no_feature"]), OUTCOME).unwrap();
    assert_eq!(values(&loaded), "2-Sep 1 2 3 4; TP53 1 2 3 4");
    assert_noted(&loaded.notes, "the same date dropped: 1-Mar");
    let features = "Hugo_Symbol,Entrez_Gene_Id,P1,P2\nA,1,1,2\nA,2,3,4\n,9,5,6\n1-Mar,8,7,8\n";
    assert_eq!(values(&read(features, OUTCOME).unwrap()), "8 7 8; 9 5 6; A|1 1 2; A|2 3 4");
}

#[test]
fn annotations_beside_the_names_are_no_samples() {
    for table in [
        ",entrez,P1,P2\nTP53,7157,1,2\n",
        "Geneid,Chr,Start,End,Strand,Length,P1,P2\nTP53,chr17;chr17,1;5,3;9,-;-,8,1,2\n",
        ",ensembl_gene_id,gene_name,biotype,P1,P2\n1,ENSG00000141510,TP53,coding,1,2\n",
        "Hybridization REF,P1,P2\ngene_id,normalized_count,normalized_count\nTP53,1,2\n",
    ] {
        assert_eq!(values(&read(table, OUTCOME).unwrap()), "TP53 1 2", "{table}");
    }
}

#[test]
fn a_feature_map_gives_the_genes_of_probes() {
    for map in [
        "cg1\tTP53\ncg2\tEGFR;TP53\ncg3\tKRAS\n",
        "#ID = probe\n#Gene Symbol = gene\nID\tTitle\tGene Symbol\ncg1\ta\tTP53\ncg2\tb\tEGFR /// TP53\ncg3\tc\n",
        "^PLATFORM = GPL1\n!Platform_title = \"odd\n!platform_table_begin\nID\tgene_assignment\n\
         cg1\tNM_1 // TP53 // a b\ncg2\tNM_2 // EGFR // c /// NM_1 // TP53 // d\n!platform_table_end\n^SAMPLE = a\n",
    ] {
        let loaded = read_with(rows(&["cg1", "cg2", "cg3"]), OUTCOME, |request, folder| {
            request.genes = vec![folder.write("list.txt", "TP53").into()];
            request.features.feature_map = Some(folder.write("map.txt", map));
        });
        assert_eq!(matched(&loaded.unwrap()), ["cg1", "cg2"], "{map}");
    }
}
