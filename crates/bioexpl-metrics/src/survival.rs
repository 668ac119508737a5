//! The right-censored outcome and its risk sets.

use crate::ranks::Ranking;

/// Why follow-up times and event flags do not make a [`Survival`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SurvivalError {
    /// The two inputs differ in length.
    #[error("{times} follow-up times but {events} event flags")]
    Lengths {
        /// Number of times.
        times: usize,
        /// Number of flags.
        events: usize,
    },
    /// A time is negative, infinite or NaN.
    #[error("follow-up at index {row} is {time}; it must be finite and not negative")]
    InvalidTime {
        /// Index of the time.
        row: usize,
        /// Its value.
        time: f64,
    },
}

/// Follow-up times, each ending in an event (`true`) or in censoring (`false`).
#[derive(Debug, Clone, PartialEq)]
pub struct Survival {
    times: Vec<f64>,
    events: Vec<bool>,
}

impl Survival {
    /// Checks that there is one flag per time, and that times are finite and not negative.
    pub fn new(mut times: Vec<f64>, events: Vec<bool>) -> Result<Self, SurvivalError> {
        if times.len() != events.len() {
            return Err(SurvivalError::Lengths { times: times.len(), events: events.len() });
        }
        if let Some(row) = times.iter().position(|time| !time.is_finite() || *time < 0.0) {
            return Err(SurvivalError::InvalidTime { row, time: times[row] });
        }
        // Negative zero would be printed with its sign.
        times.iter_mut().for_each(|time| *time = time.abs());
        Ok(Self { times, events })
    }

    /// Follow-up of each row.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Whether each row's follow-up ended in the event.
    pub fn events(&self) -> &[bool] {
        &self.events
    }

    /// Number of rows.
    pub fn len(&self) -> usize {
        self.times.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    /// Number of observed events.
    pub fn event_count(&self) -> usize {
        self.events.iter().filter(|&&event| event).count()
    }

    /// The given rows, in the given order.
    ///
    /// # Panics
    /// If a row is out of bounds, as indexing does.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            times: rows.iter().map(|&row| self.times[row]).collect(),
            events: rows.iter().map(|&row| self.events[row]).collect(),
        }
    }

    /// Groups the rows by time.
    pub fn risk_sets(&self) -> RiskSets {
        let (mut order, mut groups) = (Vec::with_capacity(self.len()), Vec::new());
        for rows in Ranking::new(&self.times).ties() {
            let start = order.len();
            order.extend(rows.clone().filter(|&row| self.events[row]));
            let events = order.len() - start;
            order.extend(rows.filter(|&row| !self.events[row]));
            groups.push(Group { time: self.times[order[start]], start, events, end: order.len() });
        }
        RiskSets { order, groups }
    }
}

/// Rows grouped by distinct follow-up time. A row is at risk up to and including its own time.
#[derive(Debug, Clone)]
pub struct RiskSets {
    order: Vec<usize>,
    groups: Vec<Group>,
}

#[derive(Debug, Clone)]
struct Group {
    time: f64,
    start: usize,
    events: usize,
    end: usize,
}

/// The rows whose follow-up ends at one time.
#[derive(Debug, Clone, Copy)]
pub struct TiedTime<'a> {
    /// The shared time.
    pub time: f64,
    /// Rows with an event at this time.
    pub events: &'a [usize],
    /// Rows censored at this time.
    pub censored: &'a [usize],
    /// Number of rows followed for at least this long.
    pub at_risk: usize,
}

impl RiskSets {
    /// The distinct times, earliest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = TiedTime<'_>> + ExactSizeIterator {
        self.groups.iter().map(|group| {
            let (events, censored) = self.order[group.start..group.end].split_at(group.events);
            TiedTime { time: group.time, events, censored, at_risk: self.order.len() - group.start }
        })
    }
}
