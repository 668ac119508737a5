//! The Comparative Toxicogenomics Database's curated links between genes and diseases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::error::{At, Cause, Result};
use crate::formats;
use crate::limits::{CTD_ROWS, TEXT_BYTES};
use crate::names;
use crate::notes::Log;
use crate::source::Source;
use crate::text::Record;

/// The diseases of CTD's gene-disease file.
#[derive(Debug, Clone)]
pub struct Ctd {
    file: String,
    diseases: Vec<Disease>,
    /// When CTD made the file, as it says.
    pub created: Option<String>,
}

/// A disease and its curated genes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Disease {
    /// Such as `MESH:D001943`.
    pub id: String,
    /// Such as `Breast Neoplasms`.
    pub name: String,
    /// The genes with direct evidence, as a marker, mechanism or therapeutic target.
    pub genes: BTreeSet<String>,
}

impl Ctd {
    /// What CTD's terms ask of those who use its data.
    pub const CITATION: &str = "Curated gene-disease data are from the Comparative Toxicogenomics Database \
        (CTD), MDI Biological Laboratory and NC State University, https://ctdbase.org/ (Davis et al., Nucleic \
        Acids Research 2025). CTD is not openly licensed: its terms, https://ctdbase.org/about/legal.jsp, \
        require you to cite it and to notify it of your use.";

    /// Reads `CTD_curated_genes_diseases` or `CTD_genes_diseases`, as CSV or TSV. Inferred links are left out.
    pub fn read(path: &Path) -> Result<Self> {
        let mut rows = formats::rows(&Source::new(path), &mut Log::default())?;
        let file = rows.file().to_owned();
        let columns = ["genesymbol", "diseasename", "diseaseid", "directevidence"];
        let [Some(gene), Some(name), Some(id), Some(evidence)] =
            columns.map(|keys| names::find(&rows.header, keys))
        else {
            let message = "this is not CTD's table of genes and diseases; `bioexpl fetch ctd` gets it";
            return Err(Cause::Format(message.into()).at(file));
        };
        let (mut diseases, mut record) = (BTreeMap::<String, Disease>::new(), Record::default());
        let (mut count, mut bytes) = (0, 0);
        rows.allow_short_rows();
        while rows.next(&mut record)? {
            count += 1;
            CTD_ROWS.check(count).and(TEXT_BYTES.check(bytes)).at(&file)?;
            if !record.cell(evidence).is_empty() && !record.cell(gene).is_empty() {
                bytes += record.bytes.len() + size_of::<Disease>() * 4;
                let disease = diseases.entry(record.cell(id).into()).or_insert_with_key(|id| Disease {
                    id: id.clone(),
                    name: record.cell(name).into(),
                    genes: BTreeSet::new(),
                });
                disease.genes.insert(record.cell(gene).into());
            }
        }
        let created =
            rows.comments.iter().find_map(|line| Some(line.split_once("Report created:")?.1.trim()));
        Ok(Self { created: created.map(Into::into), file, diseases: diseases.into_values().collect() })
    }

    /// The diseases whose id is the query or whose name has all its words, those with most genes first.
    ///
    /// `cancer` and `tumour` also find MeSH's `neoplasms` and `carcinoma`.
    pub fn search(&self, query: &str) -> Vec<&Disease> {
        let asked = words(query);
        let is_cancer = |word: &str| ["cancer", "tumor", "tumour"].contains(&word.trim_end_matches('s'));
        let has = |name: &[String], word: &str| {
            let alike =
                |part: &String| is_cancer(word) && (part.contains("neoplasm") || part.ends_with("oma"));
            name.iter().any(|part| part.contains(word) || alike(part))
        };
        let mut found: Vec<&Disease> = (self.diseases.iter())
            .filter(|disease| {
                let name = words(&disease.name);
                disease.has_id(query) || asked.iter().all(|word| has(&name, word))
            })
            .collect();
        found.sort_by_key(|disease| std::cmp::Reverse(disease.genes.len()));
        found
    }

    /// The disease with this id, or with just these words as its name, in any order and letter case.
    pub fn find(&self, query: &str) -> Result<&Disease> {
        let asked = words(query);
        let exact =
            self.diseases.iter().filter(|disease| disease.has_id(query) || words(&disease.name) == asked);
        let candidates = match exact.collect::<Vec<_>>() {
            exact if exact.len() == 1 => return Ok(exact[0]),
            exact if exact.is_empty() => self.search(query),
            exact => exact,
        };
        let show = |disease: &&Disease| {
            format!("\n  {}  {} (genes: {})", disease.id, disease.name, disease.genes.len())
        };
        let message = match candidates.iter().take(10).map(show).collect::<String>() {
            none if none.is_empty() => {
                format!("no disease with curated genes is called {query:?}; try fewer words, or its MeSH id")
            }
            some => {
                format!("{query:?} is not the name of just one disease; give the id or name of one:{some}")
            }
        };
        Err(Cause::Request(message).at(&self.file))
    }
}

impl Disease {
    fn has_id(&self, query: &str) -> bool {
        let bare = self.id.split_once(':').map_or("", |(_, bare)| bare);
        [&self.id, bare].iter().any(|id| id.eq_ignore_ascii_case(query.trim()))
    }
}

/// The sorted words that matter, so that `lung adenocarcinoma` is `Adenocarcinoma of Lung`.
fn words(name: &str) -> Vec<String> {
    let words = name.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
    let mut words: Vec<String> = words.filter(|word| !["", "of", "the"].contains(&word.as_str())).collect();
    words.sort_unstable();
    words
}
