//! Numbers as different countries write them.

use unicode_normalization::UnicodeNormalization;

use crate::error::Cause;
use crate::notes::excerpt;

/// How a file writes its numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Style {
    pub decimal: char,
    /// Whether the other mark may separate thousands.
    grouped: bool,
}

impl Style {
    pub const PLAIN: Self = Self { decimal: '.', grouped: false };
    const POINT: Self = Self { decimal: '.', grouped: true };
    const COMMA: Self = Self { decimal: ',', grouped: true };

    /// The number, which may be infinite, or `None` for any other text.
    ///
    /// A file that has not shown one style throughout may use either mark where only one reading is possible.
    pub fn parse(self, text: &str) -> Option<f64> {
        self.parse_strictly(text).or_else(|| {
            let has_one_mark = !self.grouped && text.matches(['.', ',']).count() == 1;
            has_one_mark.then(|| Self::POINT.parse_strictly(text).xor(Self::COMMA.parse_strictly(text)))?
        })
    }

    fn parse_strictly(self, text: &str) -> Option<f64> {
        let plain = |text: &str| text.parse::<f64>().ok().filter(|number| !number.is_nan());
        if self.decimal == '.'
            && let Some(number) = plain(text)
        {
            return Some(number);
        }
        if text.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return plain(text);
        }
        let text: String = text.nfkc().map(|sign| if sign == '−' { '-' } else { sign }).collect();
        let (whole, fraction) = text.split_once(self.decimal).unwrap_or((&text, ""));
        let other = if self.decimal == '.' { ',' } else { '.' };
        let is_mark = |mark: char| matches!(mark, ' ' | '\'' | '’') || mark == other;
        if whole.contains(is_mark) {
            let mut groups = whole.trim_start_matches(['-', '+']).split(is_mark);
            let first = groups.next()?;
            let regular = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && groups.all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
            if !regular || !self.grouped && whole.contains(other) {
                return None;
            }
        }
        let whole = whole.replace(is_mark, "");
        plain(&if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") })
    }
}

/// Gathers what cells reveal about the decimal mark.
#[derive(Debug, Default, Clone)]
pub(crate) struct Evidence {
    points: usize,
    commas: usize,
    /// A cell such as `1,234`.
    unsure_comma: Option<String>,
    /// A cell such as `1.234` beside whole numbers in the hundreds, or of any size where semicolons hint at decimal commas.
    unsure_point: Option<String>,
}

impl Evidence {
    pub fn add_column<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>, semicolons: bool) {
        let (mut whole_numbers, mut unsure_point) = (false, None);
        for cell in cells {
            let cell = cell.as_ref();
            if !cell.contains([',', '.']) {
                whole_numbers |=
                    cell.parse::<u16>().is_ok_and(|number| semicolons || (100..1000).contains(&number));
            } else if !self.is_ample() {
                match (Style::POINT.parse(cell), Style::COMMA.parse(cell)) {
                    (Some(_), None) => self.points += 1,
                    (None, Some(_)) => self.commas += 1,
                    (Some(a), Some(b)) if a != b && cell.contains(',') => {
                        self.unsure_comma = Some(cell.into())
                    }
                    (Some(a), Some(b)) if a != b => unsure_point = Some(cell.to_owned()),
                    _ => {}
                }
            }
        }
        if whole_numbers && unsure_point.is_some() {
            self.unsure_point = unsure_point;
        }
    }

    /// Whether more cells could not change the verdict.
    pub fn is_ample(&self) -> bool {
        self.points + self.commas >= 1000
    }

    /// Whether some cell has a mark that can be read in one way only.
    pub fn is_decisive(&self) -> bool {
        self.points + self.commas > 0
    }

    /// The style that the cells show.
    pub fn style(&self) -> Result<Style, Cause> {
        match (self.points, self.commas, self.unsure_comma.as_ref().or(self.unsure_point.as_ref())) {
            (0, 0, Some(cell)) => Err(Cause::AmbiguousNumber(excerpt(cell))),
            (0, 0, None) => Ok(Style::PLAIN),
            (_, 0, _) => Ok(Style::POINT),
            (0, _, _) => Ok(Style::COMMA),
            (points, commas, _) => {
                Ok(Style { decimal: if commas > points { ',' } else { '.' }, grouped: false })
            }
        }
    }
}

/// Whether the text is a finite number in either style.
pub(crate) fn is_number(text: &str) -> bool {
    Style::POINT.parse(text).or_else(|| Style::COMMA.parse(text)).is_some_and(f64::is_finite)
}

/// Why a cell cannot be used where a number is needed.
pub(crate) fn refusal(text: &str) -> Cause {
    match Style::PLAIN.parse(text) {
        Some(number) if (number as f32).is_infinite() => Cause::Infinite(excerpt(text)),
        _ if is_number(text) => Cause::AmbiguousNumber(excerpt(text)),
        _ => Cause::NotANumber(excerpt(text)),
    }
}
