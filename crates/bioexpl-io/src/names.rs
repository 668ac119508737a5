//! The usual names of columns that identify things, as keys and best first.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::text::cell::{key, rank_among};

pub(crate) const SAMPLE: &str = "sample sampleid samples samplename samplebarcode samplesubmitterid \
     bcrsamplebarcode tumorsamplebarcode barcode geoaccession specimen specimenid";
pub(crate) const PATIENT: &str = "patientid patient patients patientname patientbarcode bcrpatientbarcode \
     caseid casesubmitterid submitterid subject subjectid participant participantid donor donorid individual \
     individualid usubjid patientno patientnr patientnumber patientcode patientidentifier \
     patid ptid pid mrn subjid subjectno subjectnumber subjectcode caseno casenumber person personid";
/// Names that could head samples or features.
pub(crate) const ANY_ID: &str = "id name index rowname rownames unnamed0";
pub(crate) const SYMBOL: &str = "hugosymbol genesymbol symbol hgncsymbol approvedsymbol genename gene genes \
     genesymbols genenames externalgenename ucscrefgenename geneassignment";
pub(crate) const GENE_ID: &str =
    "geneid ensemblid ensemblgeneid ensembl entrezgeneid entrezid entrez ncbigeneid";
pub(crate) const PROBE: &str = "compositeelementref idref probe probeid probeset probesetid ilmnid cpg \
     entitystableid feature featureid hybridizationref mirnaid";
/// Numbers that describe a feature and are no sample.
pub(crate) const ANNOTATION: &str = "description chr chrom chromosome start end strand length genelength \
     locusid cytoband genomiccoordinate position";

/// Whether a column of this name identifies the rows.
pub(crate) fn names_rows(name: &str) -> bool {
    static KEYS: LazyLock<std::collections::HashSet<&str>> = LazyLock::new(|| {
        [SAMPLE, PATIENT, ANY_ID, SYMBOL, GENE_ID, PROBE].iter().flat_map(|keys| keys.split(' ')).collect()
    });
    name.len() < 64 && KEYS.contains(key(name).as_str())
}

/// Whether a column of this name, beside samples in rows, holds their names or their patients'.
pub(crate) fn names_samples(name: &str) -> bool {
    names_rows(name) && [SAMPLE, PATIENT, ANY_ID].iter().any(|keys| rank_among(&key(name), keys).is_some())
}

/// The column with the earliest of the space-separated keys.
pub(crate) fn find(header: &[String], keys: &str) -> Option<usize> {
    let ranked =
        header.iter().enumerate().filter_map(|(column, name)| Some((rank_among(&key(name), keys)?, column)));
    ranked.min().map(|(_, column)| column)
}

/// Maps each key that only one item has to that item.
pub(crate) fn unambiguous<K: std::hash::Hash + Eq, T: PartialEq>(
    pairs: impl IntoIterator<Item = (K, T)>,
) -> HashMap<K, T> {
    let mut found = HashMap::<K, Option<T>>::new();
    for (key, item) in pairs {
        match found.get_mut(&key) {
            Some(earlier) if earlier.as_ref() != Some(&item) => *earlier = None,
            Some(_) => {}
            None => _ = found.insert(key, Some(item)),
        }
    }
    found.into_iter().filter_map(|(key, item)| Some((key, item?))).collect()
}

/// Names in order of first appearance.
#[derive(Default)]
pub(crate) struct Numbering {
    numbers: HashMap<String, usize>,
    pub names: Vec<String>,
    pub bytes: usize,
}

impl Numbering {
    pub fn number(&mut self, name: &str) -> usize {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.bytes += 2 * name.len();
            self.names.len() - 1
        })
    }
}
