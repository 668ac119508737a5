//! A claim of the paper, and what our results make of it.

use bioexpl_report::page::{Finding, Tone};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Reproduced,
    NotReproduced,
    NotComparable,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::NotReproduced => "not reproduced",
            Self::NotComparable => "not comparable",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Claim {
    /// Its name in `verdicts.tsv`.
    pub id: String,
    pub statement: String,
    pub verdict: Verdict,
    /// The figures behind the verdict, and the rule that gave it.
    pub evidence: String,
}

impl Claim {
    pub fn new(id: &str, statement: &str, holds: bool, evidence: impl Into<String>) -> Self {
        let verdict = if holds { Verdict::Reproduced } else { Verdict::NotReproduced };
        Self { id: id.into(), statement: statement.into(), verdict, evidence: evidence.into() }
    }

    /// Withholds the verdict if there is a reason why our results cannot settle the claim.
    pub fn unless(self, reason: Option<String>) -> Self {
        let Some(reason) = reason else { return self };
        let evidence = format!("{reason} {}", self.evidence).trim_end().into();
        Self { verdict: Verdict::NotComparable, evidence, ..self }
    }

    pub fn finding(&self) -> Finding {
        let tone = match self.verdict {
            Verdict::Reproduced => Tone::Good,
            Verdict::NotReproduced => Tone::Bad,
            Verdict::NotComparable => Tone::Plain,
        };
        Finding {
            question: self.statement.clone(),
            answer: self.verdict.name().into(),
            tone,
            text: self.evidence.clone(),
        }
    }
}

/// How many of several comparisons went the paper's way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    held: usize,
    total: usize,
}

impl Tally {
    pub fn all(self) -> bool {
        self.total > 0 && self.held == self.total
    }

    pub fn most(self) -> bool {
        2 * self.held > self.total
    }
}

impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(outcomes: I) -> Self {
        let add = |tally: Self, held| Self { held: tally.held + usize::from(held), total: tally.total + 1 };
        outcomes.into_iter().fold(Self { held: 0, total: 0 }, add)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} of {}", self.held, self.total)
    }
}
