//! The text of one cell.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

/// A cell as text: trimmed, with accents composed, and without the apostrophe that guards a formula.
pub(crate) fn clean(bytes: &[u8]) -> Cow<'_, str> {
    fn trim(text: &str) -> &str {
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'));
        let guarded = text.strip_prefix('\'');
        guarded.filter(|rest| rest.trim_start_matches('\'').starts_with(['=', '+', '-', '@'])).unwrap_or(text)
    }
    match String::from_utf8_lossy(bytes) {
        Cow::Borrowed(text) if text.is_ascii() => trim(text).into(),
        text => trim(&text).nfc().collect::<String>().into(),
    }
}

/// A column name or keyword without case, spaces and punctuation.
pub(crate) fn key(text: &str) -> String {
    if text.is_ascii() {
        return text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    }
    text.nfkc().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a text is one of the space-separated `words`.
pub(crate) fn is_one_of(text: &str, words: &str) -> bool {
    rank_among(text, words).is_some()
}

/// The position of a text among the space-separated `words`, in any letter case.
pub(crate) fn rank_among(text: &str, words: &str) -> Option<usize> {
    words.as_bytes().split(|&byte| byte == b' ').position(|word| word.eq_ignore_ascii_case(text.as_bytes()))
}

/// Whether the cell marks a missing value in a column of any kind.
pub(crate) fn is_missing(text: &str) -> bool {
    const MARKS: &str = "NA NaN -NaN N/A n.a. <NA> null NaT \\N #N/A #NA #DIV/0! #VALUE! #NUM! #REF! #NAME? #NULL! \
                         . ? -- '-- missing";
    const PHRASES: &str = "notavailable notapplicable notevaluated notreported";
    const BRACKETED: &str = "unknown discrepancy pending completed";
    // This is asked of millions of names, and their first letter settles most.
    if text.starts_with(|first: char| first.is_ascii_alphanumeric() && !"nNmM".contains(first)) {
        return false;
    }
    text.is_empty()
        || is_one_of(text, MARKS)
        || text.len() < 20 && text.starts_with(['[', 'n', 'N']) && {
            let key = key(text);
            is_one_of(&key, PHRASES) || text.starts_with('[') && is_one_of(&key, BRACKETED)
        }
}

/// Whether the cell says that an outcome is not known. For a covariate, that can be a category.
pub(crate) fn is_unknown(text: &str) -> bool {
    is_missing(text) || is_one_of(text, "unknown unk")
}

/// Whether the cell marks a missing number. Among words, `None` and `-` are categories.
pub(crate) fn is_missing_number(text: &str) -> bool {
    is_missing(text) || is_one_of(text, "none - – — --- unknown unk nd n.d.")
}

/// Whether a row's name marks a spreadsheet's total.
pub(crate) fn is_total(name: &str) -> bool {
    name.len() < 16 && is_one_of(&key(name), "total totals grandtotal sum")
}

/// What two spellings of one category share. Signs count, so that `ER+` and `ER-` stay apart.
pub(crate) fn level_key(text: &str) -> String {
    let folded: String = text.nfkc().flat_map(char::to_lowercase).collect();
    match folded.split_once('.') {
        Some((whole, zeros)) if whole.parse::<i64>().is_ok() && zeros.bytes().all(|b| b == b'0') => {
            whole.into()
        }
        _ => folded.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

/// Gives every category its most frequent spelling. Also returns the spellings that were replaced.
pub(crate) fn levels<S: AsRef<str>>(cells: &[S]) -> (Vec<Option<String>>, Vec<String>) {
    let mut counts = BTreeMap::<&str, usize>::new();
    for cell in cells.iter().map(AsRef::as_ref).filter(|cell| !is_missing(cell)) {
        *counts.entry(cell).or_default() += 1;
    }
    let mut spellings: Vec<(&str, usize)> = counts.into_iter().collect();
    spellings.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut usual = HashMap::new();
    let chosen: HashMap<&str, &str> =
        spellings.iter().map(|&(text, _)| (text, *usual.entry(level_key(text)).or_insert(text))).collect();
    let replaced = chosen.iter().filter(|(from, to)| from != to).map(|(from, to)| format!("{from} as {to}"));
    (
        cells.iter().map(|cell| chosen.get(cell.as_ref()).map(|&level| level.into())).collect(),
        replaced.collect(),
    )
}
