//! TCGA barcodes: `TCGA-site-participant-typeVial-portion-plate-centre`.

/// The parts of a barcode that identify a patient and a tissue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Barcode {
    pub patient: String,
    /// The sample type: 1 to 9 are tumours, 10 to 19 normal tissue, and 20 and above controls and cell lines.
    pub tissue: Option<u8>,
}

impl Barcode {
    pub fn parse(name: &str) -> Option<Self> {
        let mut parts = name.split(['-', '.', '_']);
        let (project, site, participant) = (parts.next()?, parts.next()?, parts.next()?);
        if !project.eq_ignore_ascii_case("TCGA") || site.len() != 2 || participant.len() != 4 {
            return None;
        }
        let tissue = parts.next().and_then(|part| part.get(..2)?.parse().ok());
        Some(Self { patient: format!("TCGA-{site}-{participant}").to_uppercase(), tissue })
    }

    pub fn is_normal(&self) -> bool {
        self.tissue.is_some_and(|code| (10..=20).contains(&code))
    }
}
