//! The usual names of outcome columns, as keys and best first.

use std::collections::HashSet;
use std::sync::LazyLock;

use bioexpl_data::TimeUnit;

use crate::text::cell::{is_one_of, key, rank_among};

/// Each endpoint's short name, then its other spellings. The first has no name: plain `time` and `event`.
const ENDPOINTS: [&str; 13] = [
    " survival surv followup fu fup lastfollowup",
    "os overallsurvival overall",
    "dss diseasespecificsurvival css bcss",
    "pfi progressionfreeinterval",
    "pfs progressionfreesurvival progression",
    "dfs diseasefreesurvival diseasefree",
    "dfi diseasefreeinterval",
    "rfs relapsefreesurvival recurrencefreesurvival relapsefree relapse recurrence",
    "efs eventfreesurvival",
    "dmfs distantmetastasisfreesurvival",
    "mfs metastasisfreesurvival",
    "drfs",
    "ttp",
];
const UNITS: [(&str, TimeUnit); 3] = [
    ("days day", TimeUnit::Days),
    ("months month mos", TimeUnit::Months),
    ("years year yrs", TimeUnit::Years),
];
const TIME: &str = "time duration timetoevent tte eventtime t";
const EVENT: &str = "event status ind indicator eventstatus eventobserved observed fustat stat death dead died \
     deceased deathevent vitalstatus e censored censor censoring censorship cens alive";
/// Status columns in which a 1 could mean either thing.
const INVERTED: [&str; 6] = ["cens", "alive", "living", "survive", "survivor", "noevent"];

pub(super) const DAYS_TO_DEATH: &str = "daystodeath deathdaysto";
pub(super) const DAYS_TO_CONTACT: &str =
    "daystolastfollowup dayslastfollowup lastcontactdaysto daystolastknownalive";
pub(super) const LABEL: &str = "label labels class";
pub(super) const TARGET: &str = "target outcome y response";
pub(super) const SPLIT: &str = "split partition traintest";

/// Parts of names that reveal how a patient fared, as do the days to anything after diagnosis.
const REVEALING: &str = "death deceased vital survival followup lastcontact lastknownalive recurr relapse \
     progression newtumorevent tumorstatus cancerstatus censor timeto outcome";

/// Phrases in which those words are about cells, as in the names of pathways and signatures.
const BIOLOGY: &str =
    "celldeath cellsurvival cellcycle deathreceptor deathdomain neurondeath programmeddeath";

/// What a column says about an endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Time,
    Event,
    /// Just the endpoint's name, such as `OS`: its time or its status, whichever has no other column.
    Bare,
}

/// A column that belongs to an endpoint.
#[derive(Debug, Clone, Copy)]
pub(super) struct Role {
    /// Empty for plain `time` and `event`.
    pub endpoint: &'static str,
    pub part: Part,
    /// Lower is a surer name.
    pub rank: usize,
}

/// Reads names such as `OS.time`, `pfs_months`, `Overall Survival Status` and `t.dmfs`.
pub(super) fn role(name: &str) -> Option<Role> {
    static STEMS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let stems = |spellings: &'static str| {
            let endpoint = spellings.split(' ').next().unwrap_or_default();
            spellings.split(' ').map(move |stem| (endpoint, stem))
        };
        ENDPOINTS.into_iter().flat_map(stems).collect()
    });
    if name.len() > 64 || name.contains(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let key = key(name);
    // Genes such as T, EFS and MOS are written in capitals and without punctuation.
    let gene_like = name.bytes().all(|byte| byte.is_ascii_uppercase());
    let punctuated = name.contains(['.', '_', ' ', '-']);
    STEMS.iter().find_map(|&(endpoint, stem)| {
        let rest = key.strip_prefix(stem).or_else(|| key.strip_suffix(stem))?;
        if rest.len() == 1 && !(punctuated || stem.is_empty() && !gene_like) || matches!(name, "MOS" | "Mos")
        {
            return None;
        }
        let unit = UNITS.iter().flat_map(|(words, _)| words.split(' ')).find_map(|unit| {
            let rest = rest.strip_suffix(unit).or_else(|| rest.strip_prefix(unit))?;
            Some(rest.strip_suffix("in").unwrap_or(rest))
        });
        let (part, rank) = match unit {
            _ if rest.is_empty() && !stem.is_empty() => (Part::Bare, 0),
            // A bare `year` or `day` is part of a date.
            Some("") if !stem.is_empty() || rest.ends_with('s') => {
                (Part::Time, 10 + usize::from(stem.is_empty()))
            }
            Some("to") if !stem.is_empty() => (Part::Time, 10),
            Some(rest) if !rest.is_empty() => (Part::Time, 1 + rank_among(rest, TIME)?),
            _ if rest == "timeto" && !stem.is_empty() => (Part::Time, 1),
            _ => (rank_among(rest, TIME).map(|rank| (Part::Time, rank)))
                .or_else(|| Some((Part::Event, rank_among(rest, EVENT)?)))?,
        };
        Some(Role { endpoint, part, rank })
    })
}

/// The short name of an endpoint, however it is spelled.
pub(super) fn endpoint_name(text: &str) -> Option<&'static str> {
    let key = key(text);
    ENDPOINTS[1..].iter().find(|spellings| is_one_of(&key, spellings))?.split(' ').next()
}

pub(super) fn endpoints() -> impl Iterator<Item = &'static str> {
    ENDPOINTS.iter().filter_map(|spellings| spellings.split(' ').next())
}

/// The unit that a word or a column's name mentions.
pub(crate) fn time_unit(name: &str) -> Option<TimeUnit> {
    let key = key(name);
    let mentions = |words: &str| words.split(' ').any(|unit| key.starts_with(unit) || key.ends_with(unit));
    UNITS.iter().find(|(words, _)| mentions(words)).map(|&(_, unit)| unit)
}

/// Some keys of days, in each unit.
pub(super) fn in_each_unit(keys: &str) -> [(String, TimeUnit); 3] {
    UNITS.map(|(_, unit)| (keys.replace("days", unit.name()), unit))
}

/// The endpoint that a status column belongs to; empty for a plain `event`.
pub(super) fn endpoint_of(status: &str) -> &'static str {
    match role(status).map_or("", |role| role.endpoint) {
        "" if is_one_of(&key(status), "vitalstatus death dead died deceased deathevent") => "os",
        endpoint => endpoint,
    }
}

pub(super) fn may_be_inverted(name: &str) -> bool {
    let key = key(name);
    // In a widely shared copy of METABRIC, an `overall_survival` of 1 means alive.
    INVERTED.iter().any(|word| key.contains(word)) || key.ends_with("survival") || key.ends_with("free")
}

/// Whether a column of this name could hold an outcome, a split or a part of one.
pub(crate) fn may_matter(name: &str) -> bool {
    if name.len() > 1 && name.len() < 12 && name.ends_with(|last: char| last.is_ascii_digit()) {
        return false;
    }
    let key = key(name);
    let mentions = |parts: &str| parts.split(' ').any(|part| key.contains(part));
    role(name).is_some()
        || [LABEL, TARGET, SPLIT, "fold"].iter().any(|keys| is_one_of(&key, keys))
        || key.len() > 4 && mentions(REVEALING) && !mentions(BIOLOGY) && !name.contains('|')
        || key.starts_with("daysto") && !key.contains("birth") && !key.contains("diagnosis")
        || name.split_once(['.', '_', ' ']).is_some_and(|(first, _)| endpoint_name(first).is_some())
}

/// Whether a name is an outcome's with a number or a horizon, such as `event2`, `dead_5y` or `DFS5`.
fn is_numbered_outcome(name: &str) -> bool {
    const HORIZON_UNITS: &str = "y yr yrs year years m mo mos month months d day days";
    const USUAL_HORIZONS: &str = "1 2 3 5 10 12 24 36 60";
    let is_digit = |letter: char| letter.is_ascii_digit();
    if name.len() > 64 || !name.contains(is_digit) {
        return false;
    }
    let mut parts = name.split(is_digit);
    let (mut stem, mut has_unit) = (key(parts.next().unwrap_or_default()), false);
    for part in parts.filter(|part| !part.is_empty()) {
        let mut words =
            part.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
        has_unit |= words.next_if(|word| is_one_of(word, HORIZON_UNITS)).is_some();
        stem.extend(words.map(key));
    }
    let is_outcome = match stem.as_str() {
        "os" | "dss" | "pfi" | "pfs" | "dfs" | "dfi" | "rfs" | "dmfs" | "drfs" => {
            has_unit || is_one_of(name.trim_matches(|letter| !is_digit(letter)), USUAL_HORIZONS)
        }
        "efs" | "mfs" | "css" | "ttp" | "fu" => has_unit,
        // Such stems are those of gene families, as in STAT1 and E2.
        short if short.len() < 4 || short == "stat" => false,
        stem => role(stem).is_some() || is_one_of(stem, "label"),
    };
    is_outcome && !is_one_of(name.split(['_', '.', '|', ' ']).next().unwrap_or_default(), "OS9 DSS1")
}

/// The columns that must never become features.
#[derive(Debug, Default)]
pub(crate) struct Reserved {
    used: HashSet<String>,
}

impl Reserved {
    pub fn new<'a>(used: impl IntoIterator<Item = &'a String>) -> Self {
        Self { used: used.into_iter().map(|name| key(name)).collect() }
    }

    pub fn is_used(&self, name: &str) -> bool {
        self.used.contains(&key(name))
    }

    /// Which of a table's names are in use, or are the siblings of an outcome.
    pub fn among(&self, names: &[&str]) -> Vec<bool> {
        let parts: HashSet<&str> = (names.iter().filter_map(|name| role(name)))
            .filter(|role| role.part != Part::Bare)
            .map(|role| role.endpoint)
            .collect();
        // EFS is a gene, unless the table has another column of that endpoint.
        let is_gene = |name: &str| name.eq_ignore_ascii_case("EFS") && !parts.contains("efs") || name == "Y";
        names
            .iter()
            .map(|name| self.is_used(name) || may_matter(name) && !is_gene(name) || is_numbered_outcome(name))
            .collect()
    }
}
