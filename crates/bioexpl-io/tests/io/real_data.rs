//! Files as their sources distribute them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bioexpl_data::Outcome;
use bioexpl_io::{CohortRequest, Ctd, GeneTable, read_cohort, read_gene_sets, read_network};

use crate::support::*;

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BIOEXPL_DATA").expect("BIOEXPL_DATA is set")).join(path)
}

/// Samples and events.
fn counts(request: &CohortRequest) -> (usize, usize) {
    let cohort = read_cohort(request).unwrap().cohort;
    let Outcome::Survival(survival) = cohort.outcome() else { panic!() };
    (survival.len(), survival.event_count())
}

#[derive(serde::Deserialize)]
struct Digest {
    file: String,
    shape: (usize, usize),
    missing: usize,
    total: f64,
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn tables_agree_with_pandas() {
    let weight = |name: &String| {
        let mut crc = flate2::Crc::new();
        crc.update(name.as_bytes());
        f64::from(crc.sum()) / 2f64.powi(32)
    };
    for line in std::fs::read_to_string(fixture("oracles/reading.jsonl")).unwrap().lines().skip(1) {
        let Digest { file, shape, missing, total } = serde_json::from_str(line).unwrap();
        let loaded = read_alone(data(&file)).unwrap();
        let values = loaded.blocks[0].values();
        assert_eq!((values.dim(), values.iter().filter(|v| v.is_nan()).count()), (shape, missing), "{file}");
        let rows: Vec<f64> = loaded.samples.iter().map(weight).collect();
        let columns: Vec<f64> =
            loaded.blocks[0].features().iter().map(|feature| weight(&feature.name)).collect();
        let present = values.indexed_iter().filter(|(_, value)| !value.is_nan());
        let found: f64 =
            present.map(|((row, column), &value)| rows[row] * f64::from(value) * columns[column]).sum();
        assert!((found - total).abs() <= 1e-9 * total.abs(), "{file}: {found} against {total}");
    }
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn the_kidney_study_is_read_as_it_comes() {
    let mut request = request(data("native/cbioportal/kirc_tcga_pan_can_atlas_2018"), None);
    request.genes = vec![data("biomarkers/KIRC.txt").into()];
    assert_eq!(counts(&request), (455, 159));
    let loaded = read_cohort(&request).unwrap();
    assert_eq!(loaded.lists[0].columns(&loaded.cohort).unwrap().len(), 16);
}

#[derive(serde::Deserialize)]
struct Joined {
    features: String,
    outcome: String,
    counts: (usize, usize),
    follow_up: f64,
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn outcomes_agree_with_pandas() {
    for line in std::fs::read_to_string(fixture("oracles/joining.jsonl")).unwrap().lines() {
        let expected: Joined = serde_json::from_str(line).unwrap();
        let mut request = request(data(&expected.features), Some(data(&expected.outcome)));
        request.outcome.event_value.extend(expected.outcome.ends_with("lung.csv").then(|| "2".into()));
        let cohort = read_cohort(&request).unwrap().cohort;
        let Outcome::Survival(survival) = cohort.outcome() else { panic!() };
        assert_eq!((survival.len(), survival.event_count()), expected.counts, "{line}");
        assert!((survival.times().iter().sum::<f64>() - expected.follow_up).abs() < 1e-5, "{line}");
    }
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn incomplete_downloads_say_what_they_lack() {
    assert_refused(read_alone(data("native/gdc")), "sample sheet");
    assert_refused(read_alone(data("native/cbioportal/lihc_tcga")), "no molecular data");
    assert_refused(read_alone(data("native/geo/GSE99709_series_matrix.txt.gz")), "holds no measurements");
    assert_refused(
        read_cohort(&request(data("native/cbioportal/um_tcga_gdc"), None)),
        "no data_clinical_patient",
    );
    assert_refused(read_cohort(&request(data("clinical/lung.csv"), None)), "--event-value");
    let links = data("native/string/9606.protein.links.full.v11.0.txt.gz");
    assert_refused(read_network(&links, None), "protein.info");
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn ctd_rebuilds_the_curated_lists() {
    let ctd = Ctd::read(&data("native/ctd/CTD_curated_genes_diseases.csv.gz")).unwrap();
    for (lists, diseases) in [
        ("LIHC", "hepatocellular carcinoma"),
        ("BRCA", "Breast Neoplasms"),
        ("COAD", "D015179"),
        ("LUSC", "MESH:D008175"),
        ("SKCM", "melanoma"),
        ("LUAD", "lung adenocarcinoma"),
        ("LAML", "acute myeloid leukemia"),
        ("KIRC KIRP", "Carcinoma, Renal Cell"),
        ("GBM GBMLGG", "glioblastoma+astrocytoma"),
    ] {
        let genes: BTreeSet<&String> =
            diseases.split('+').flat_map(|name| &ctd.find(name).unwrap().genes).collect();
        for list in lists.split(' ') {
            let expected = read_gene_sets(&data(&format!("biomarkers/{list}.txt"))).unwrap();
            assert!(expected[0].genes.iter().eq(genes.iter().copied()), "{list}");
        }
    }
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn priors_have_their_published_sizes() {
    let network = read_network(&data("priors/string_edges.tsv.gz"), None).unwrap();
    assert_eq!((network.genes.len(), network.edges.len()), (14_115, 156_186));
    assert_eq!(read_gene_sets(&data("priors/reactome.gmt.gz")).unwrap().len(), 2546);
    let by_id = read_gene_sets(&data("native/gmt/wikipathways-20180810-gmt-Homo_sapiens.gmt.gz")).unwrap();
    let table = GeneTable::read(&data("priors/genes.tsv.gz")).unwrap();
    let symbols: BTreeSet<&str> =
        by_id.iter().flat_map(|set| &set.genes).filter_map(|id| table.symbol(id)).collect();
    assert_eq!((by_id.len(), symbols.len()), (462, 6231));
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn no_gene_is_taken_for_a_numbered_outcome() {
    let table = flate2::read::GzDecoder::new(std::fs::File::open(data("priors/genes.tsv.gz")).unwrap());
    let table = std::io::read_to_string(table).unwrap();
    let symbols = table.lines().skip(1).filter_map(|line| line.split('\t').next());
    let symbols: BTreeSet<&str> = symbols.filter(|symbol| symbol.contains(char::is_numeric)).collect();
    let rows = String::from_iter(symbols.iter().map(|symbol| format!("{symbol}\t1\t2\n")));
    let loaded = read(format!("gene\tP1\tP2\n{rows}"), OUTCOME).unwrap();
    assert_eq!(loaded.cohort.features().count(), symbols.len(), "{:?}", loaded.notes);
}
