//! The crate's error, and the input checks that raise it.

/// The result of a metric or a test.
pub type Result<T, E = MetricError> = std::result::Result<T, E>;

/// Why a metric or a test has no value.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum MetricError {
    /// The input is valid, but the statistic does not exist for it.
    #[error("{statistic} is undefined: {reason}")]
    Undefined {
        /// What was asked for.
        statistic: &'static str,
        /// What the data lack.
        reason: &'static str,
    },
    /// Follow-up does not cover the requested time.
    #[error(
        "time {time} is not estimable from this follow-up; use a time from {from} up to, but below, {until}"
    )]
    Horizon {
        /// The requested time.
        time: f64,
        /// The earliest usable time.
        from: f64,
        /// Usable times are below this.
        until: f64,
    },
    /// Inputs that must line up differ in length.
    #[error("expected {expected} values of {input} but found {found}")]
    Length {
        /// Name of the input.
        input: &'static str,
        /// The length that the other inputs imply.
        expected: usize,
        /// Its length.
        found: usize,
    },
    /// An element of an input is NaN, infinite or out of range.
    #[error("{input} at index {index} is {value}; it must be {requirement}")]
    Value {
        /// Name of the input.
        input: &'static str,
        /// Index of the element.
        index: usize,
        /// Its value.
        value: f64,
        /// What is accepted.
        requirement: &'static str,
    },
    /// A setting is out of range.
    #[error("{name} is {value}; it must be {requirement}")]
    Parameter {
        /// Name of the setting.
        name: &'static str,
        /// Its value.
        value: f64,
        /// What is accepted.
        requirement: &'static str,
    },
    /// The job is past a stated limit.
    #[error("{found} {what} exceed the limit of {limit}")]
    Limit {
        /// What was counted.
        what: &'static str,
        /// The count.
        found: usize,
        /// The largest count accepted.
        limit: usize,
    },
}

impl MetricError {
    /// Whether the input was sound but too thin for the statistic, as in a fold with no comparable pair.
    /// Such a fold should be counted and left out, never averaged in.
    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined { .. } | Self::Horizon { .. })
    }
}

pub(crate) fn check_defined(defined: bool, statistic: &'static str, reason: &'static str) -> Result<()> {
    if defined { Ok(()) } else { Err(MetricError::Undefined { statistic, reason }) }
}

pub(crate) fn check_length(input: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(MetricError::Length { input, expected, found }) }
}

pub(crate) fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(MetricError::Limit { what, found, limit }) }
}

pub(crate) fn check_parameter(
    valid: bool,
    name: &'static str,
    value: f64,
    requirement: &'static str,
) -> Result<()> {
    if valid { Ok(()) } else { Err(MetricError::Parameter { name, value, requirement }) }
}

fn check_each(
    input: &'static str,
    values: impl Iterator<Item = f64>,
    requirement: &'static str,
    valid: impl Fn(f64) -> bool,
) -> Result<()> {
    match values.enumerate().find(|&(_, value)| !valid(value)) {
        Some((index, value)) => Err(MetricError::Value { input, index, value, requirement }),
        None => Ok(()),
    }
}

pub(crate) fn check_finite(input: &'static str, values: &[f64]) -> Result<()> {
    check_each(input, values.iter().copied(), "a finite number", f64::is_finite)
}

/// Checks for one finite value per row.
pub(crate) fn check_column(input: &'static str, values: &[f64], rows: usize) -> Result<()> {
    check_length(input, values.len(), rows)?;
    check_finite(input, values)
}

/// Rounding can lift an average of probabilities just past 1, which is let through.
pub(crate) fn check_probabilities(input: &'static str, values: &[f64], expected: usize) -> Result<()> {
    check_length(input, values.len(), expected)?;
    check_each(input, values.iter().copied(), "between 0 and 1", |value| (0.0..=1.0 + 1e-6).contains(&value))
}

pub(crate) fn check_classes(input: &'static str, labels: &[usize], classes: usize) -> Result<()> {
    let labels = labels.iter().map(|&label| label as f64);
    check_each(input, labels, "below the number of classes", |label| label < classes as f64)
}
