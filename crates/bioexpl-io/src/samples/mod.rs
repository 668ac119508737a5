//! Sample identity: which column names the samples, and which names are one sample.

mod barcode;
mod column;
mod join;

pub(crate) use barcode::Barcode;
pub(crate) use column::{candidates, counts_rows, is_named, is_unnamed, overlap, search_keys};
pub(crate) use join::{Joined, Roster, join};

/// What survives when R, pandas or a spreadsheet rewrites a name: `x1.a` for `1-A`, `7` for `007`.
pub(crate) fn loose_key(name: &str) -> String {
    let name =
        name.strip_prefix('X').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(name);
    let whole = name.strip_suffix(".0").unwrap_or(name);
    if whole.bytes().all(|byte| byte.is_ascii_digit()) {
        return whole.trim_start_matches('0').into();
    }
    name.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).flat_map(char::to_uppercase).collect()
}
