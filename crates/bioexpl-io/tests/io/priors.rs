//! Pathways, networks and CTD.

use bioexpl_io::{Ctd, Network, PriorRequest, read_cohort_with_priors, read_gene_sets, read_network};

use crate::support::*;

pub const CTD: &str = "# The Comparative Toxicogenomics Database, in an invented example\n# Report created: today\n#\n\
    # Fields:\n# GeneSymbol,GeneID,DiseaseName,DiseaseID,DirectEvidence,OmimIDs,PubMedIDs\n#\n\
    AA,1,Adenocarcinoma of Ear,MESH:D1,marker/mechanism,,1|2\nBB,2,Adenocarcinoma of Ear,MESH:D1,therapeutic,,3\n\
    CC,3,Adenocarcinoma of Ear,MESH:D1,,,4\nAA,1,\"Ear Neoplasms, Inner\",MESH:D2,therapeutic,,5\n";

fn edges(network: &Network) -> String {
    let edges = network.edges.iter().map(|edge| {
        format!("{}-{} {}", network.genes[edge.ends[0]], network.genes[edge.ends[1]], edge.weight)
    });
    edges.collect::<Vec<_>>().join("; ")
}

#[test]
fn gmt_is_read_plain_or_zipped() {
    let (folder, gmt) = (Folder::new(), "First set\tna\tB\tA\t\nSecond\t\tC\n");
    for path in [folder.write("a.gmt", gmt), folder.write("b.gmt.zip", zip(&[("b.gmt", gmt)]))] {
        let sets = read_gene_sets(&path).unwrap();
        let sets: Vec<String> =
            sets.iter().map(|set| format!("{}: {}", set.name, set.genes.join(" "))).collect();
        assert_eq!(sets, ["First set: A B", "Second: C"]);
    }
}

#[test]
fn edge_lists_become_undirected_and_simple() {
    let folder = Folder::new();
    for (name, text, expected) in [
        ("a.tsv", "gene1\tgene2\nB\tA\nA\tB\nC\tC\nC\tA\n", "A-B 1; A-C 1"),
        ("b.txt", "B A\nC A\n", "A-B 1; A-C 1"),
        ("c.csv", "B,A,0.5\nA,B,0.75\nC,A,-1\n", "A-B 0.75; A-C -1"),
        ("d.csv", "left;right;r\nB;A;0,5\n", "A-B 0.5"),
        ("e.sif", "B\tpp\tA\nC\tpp\tA\n", "A-B 1; A-C 1"),
        ("f.tsv", "#node1\tnode2\thomology\tcombined_score\nB\tA\t0\t0.4\n", "A-B 0.4"),
    ] {
        assert_eq!(edges(&read_network(&folder.write(name, text), None).unwrap()), expected, "{name}");
    }
    assert_refused(
        read_network(&folder.write("g.tsv", "a\tb\tc\nA\tB\tC\n"), None),
        "call them gene1 and gene2",
    );
}

#[test]
fn string_links_are_named_by_their_info_file() {
    let folder = Folder::new();
    let links = "protein1 protein2 combined_score\n9606.ENSP1 9606.ENSP2 700\n9606.ENSP2 9606.ENSP1 700\n\
                 9606.ENSP1 9606.ENSP3 400\n9606.ENSP1 9606.ENSP4 900\n";
    let links = folder.write("9606.protein.links.v12.0.txt.gz", gzip(links));
    assert_refused(read_network(&links, None), "the file that gives their genes is missing");
    let info = "#string_protein_id\tpreferred_name\tprotein_size\tannotation\n\
                9606.ENSP1\tA\t1\tOne, of a kind\n9606.ENSP2\tB\t2\tTwo\n9606.ENSP3\tC\t3\tThree\n";
    folder.write("9606.protein.info.v12.0.txt", info);
    let network = read_network(&links, None).unwrap();
    assert_eq!(edges(&network), "A-B 0.7");
    assert_noted(&network.notes, "a weight below 0.7 dropped (1)");
    assert_noted(&network.notes, "without two named genes dropped (1)");
    assert_eq!(edges(&read_network(&links, Some(0.4)).unwrap()), "A-B 0.7; A-C 0.4");
}

#[test]
fn ctd_finds_a_disease_but_never_guesses() {
    let ctd = Ctd::read(&Folder::new().write("ctd.csv", CTD)).unwrap();
    assert_eq!(ctd.created.as_deref(), Some("today"));
    for query in ["MESH:D1", "d1", "Adenocarcinoma of Ear", "ear adenocarcinoma"] {
        assert!(ctd.find(query).unwrap().genes.iter().eq(["AA", "BB"]), "{query}");
    }
    assert_refused(ctd.find("ear cancer"), "MESH:D1  Adenocarcinoma of Ear (genes: 2)\n  MESH:D2");
    assert_refused(ctd.find("nose"), "no disease with curated genes is called \"nose\"");
    let as_list =
        read_with(FEATURES, OUTCOME, |request, folder| request.genes = vec![folder.write("c", CTD).into()]);
    assert_refused(as_list, "`bioexpl genes`");
}

#[test]
fn priors_that_match_no_gene_are_refused() {
    let folder = Folder::new();
    let read = |priors| read_cohort_with_priors(&folder.request(FEATURES, OUTCOME), &priors, false);
    let pathways = Some(folder.write("sets.gmt", "Set\tna\tAA\tBB\n"));
    assert_refused(read(PriorRequest { pathways, ..Default::default() }), "no gene of any pathway");
    let network = Some(folder.write("edges.tsv", "gene1\tgene2\nAA\tTP53\n"));
    assert_refused(read(PriorRequest { network, ..Default::default() }), "no edge joins measured genes");
}
