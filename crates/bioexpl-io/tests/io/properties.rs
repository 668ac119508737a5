//! What holds for any table, and for any damage to one.

use bioexpl_io::{Ctd, GeneTable, read_cohort, read_gene_sets, read_network};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::formats::{GCT, GEO, MAF, star_counts};
use crate::support::*;

fn value() -> impl Strategy<Value = f32> {
    prop_oneof![
        (-99_999..99_999).prop_map(|hundredths| hundredths as f32 / 100.0),
        prop::num::f32::NORMAL,
        Just(0.0),
        Just(f32::NAN)
    ]
}

/// Damages a file: each edit replaces up to two bytes with a piece of syntax.
fn damaged(files: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "", "\t", ",", ";", "\n", "\r", "\"", "#", "!", ":", "|", "(", "-", ".", "0", "9", "é", "\0", "\x1f",
    ];
    (select(files), vec((any::<Index>(), 0..3usize, select(pieces.to_vec())), 1..6)).prop_map(
        |(mut file, edits)| {
            for (at, length, piece) in edits {
                let start = at.index(file.len());
                file.splice(start..file.len().min(start + length), piece.bytes());
            }
            file
        },
    )
}

fn originals() -> Vec<Vec<u8>> {
    let texts = [FEATURES, OUTCOME, GCT, GEO, MAF, &star_counts(1), crate::priors::CTD];
    let mut files: Vec<Vec<u8>> = texts.map(Into::into).into();
    files.extend(["io/sparse.h5ad", "io/book.xlsx"].map(|name| std::fs::read(fixture(name)).unwrap()));
    files.push(tar(&[("data_rppa.txt", FEATURES), ("data_clinical_patient.txt", OUTCOME)]));
    files
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_layout_and_order_gives_back_every_value(
        mut values in vec(vec(value(), 5), 4),
        samples in Just(vec![0, 1, 2, 3]).prop_shuffle(),
        genes in Just(vec![0, 1, 2, 3, 4]).prop_shuffle(),
        (separator, mark) in select(vec![("\t", "."), (",", "."), (";", "."), (";", ","), ("\t", ",")]),
        transposed: bool,
    ) {
        // One cell settles the decimal mark, and no gene is empty.
        values[0].fill(0.5);
        let cell = |sample: Option<&usize>, gene: Option<&usize>| match (sample, gene) {
            (Some(&sample), Some(&gene)) => values[sample][gene].to_string().replace('.', mark),
            (Some(sample), None) => format!("P{}", sample + 1),
            (None, Some(gene)) => format!("G{gene}"),
            (None, None) => String::new(),
        };
        let (down, across) = if transposed { (&genes, &samples) } else { (&samples, &genes) };
        let line = |row| {
            let columns = [None].into_iter().chain(across.iter().map(Some));
            let cells = columns.map(|column| if transposed { cell(column, row) } else { cell(row, column) });
            cells.collect::<Vec<_>>().join(separator) + "\n"
        };
        let table: String = [None].into_iter().chain(down.iter().map(Some)).map(line).collect();
        let loaded = read(&table, OUTCOME).unwrap();
        let found: Vec<f32> = loaded.cohort.blocks()[0].values().iter().copied().collect();
        prop_assert_eq!(format!("{found:?}"), format!("{:?}", values.concat()), "{}", table);
    }

    #[test]
    fn a_damaged_file_gives_a_result_or_names_itself(file in damaged(originals())) {
        let folder = Folder::new();
        let (path, other) = (folder.write("damaged", file), folder.write("features.csv", FEATURES));
        let errors = [
            read_alone(&path).err(),
            read_cohort(&request(&path, None)).err(),
            read_cohort(&request(other, Some(path.clone()))).err(),
            read_gene_sets(&path).err(),
            read_network(&path, None).err(),
            GeneTable::read(&path).err(),
            Ctd::read(&path).err(),
        ];
        for error in errors.into_iter().flatten() {
            prop_assert!(error.place().starts_with(&*folder.path().to_string_lossy()), "{}", error);
        }
    }
}
