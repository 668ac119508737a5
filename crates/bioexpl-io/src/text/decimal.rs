//! The fast path for cells that are plain decimal numbers.

const ONES: u64 = 0x0101_0101_0101_0101;
const POWERS_OF_TEN: [f32; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// The finite number that fills the first cell of `bytes`, and the cell's length.
///
/// The value is the one that parsing as `f64` and then rounding gives.
#[inline]
pub(super) fn leading_number(bytes: &[u8], separator: u8, mark: u8) -> Option<(f32, usize)> {
    if let Some(short) = short_number(bytes, separator, mark) {
        return Some(short);
    }
    let (number, length) = match mark {
        b'.' => fast_float2::parse_partial::<f64, _>(bytes).ok()?,
        _ => with_comma(bytes, separator)?,
    };
    let number = number as f32;
    (number.is_finite() && bytes.get(length).is_none_or(|&next| next == separator))
        .then_some((number, length))
}

fn with_comma(bytes: &[u8], separator: u8) -> Option<(f64, usize)> {
    let mut copy = [0; 32];
    for (copied, &byte) in copy.iter_mut().zip(bytes.iter().take_while(|&&byte| byte != separator)) {
        *copied = match byte {
            b',' => b'.',
            b'.' => return None,
            _ => byte,
        };
    }
    fast_float2::parse_partial(copy).ok()
}

/// The position of a word's first byte of this value, or 8.
fn position(word: u64, byte: u8) -> usize {
    let other = word ^ (ONES * u64::from(byte));
    (other.wrapping_sub(ONES) & !other & (ONES << 7)).trailing_zeros() as usize / 8
}

/// Reads up to seven characters after the sign at once. A loop over them would mispredict at each cell's end.
#[inline]
fn short_number(bytes: &[u8], separator: u8, mark: u8) -> Option<(f32, usize)> {
    let sign = usize::from(*bytes.first()? == b'-');
    let word = u64::from_le_bytes(*bytes[sign..].first_chunk()?);
    let length = position(word, separator);
    let point = position(word, mark).min(length);
    let count = length - usize::from(point < length);
    if length == 8 || count == 0 {
        return None;
    }
    let before = (1 << (8 * point)) - 1;
    let digits = ((word & before | (word >> 8) & !before) ^ (ONES * u64::from(b'0'))) << (64 - 8 * count);
    if (digits | digits.wrapping_add(ONES * 0x76)) & (ONES << 7) != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    let whole = (fours.wrapping_mul(1 + (10_000 << 32)) >> 32) as i32;
    // Both operands are exact in `f32`, so the quotient is correctly rounded.
    let size = whole as f32 / POWERS_OF_TEN[(count - point) & 7];
    Some((f32::from_bits(size.to_bits() | (sign as u32) << 31), sign + length))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::leading_number;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_the_standard_library(
            cell in "-?[0-9]{0,5}\\.?[0-9]{0,6}|[-+.eE0-9/:x ]{0,9}|[0-9]{1,20}\\.[0-9]{0,9}",
            rest in "(\t[-.0-9\t]{0,12})?",
        ) {
            let expected = cell.parse::<f64>().ok().map(|number| number as f32).filter(|n| n.is_finite());
            let expected = expected.map(|number| (number.to_bits(), cell.len()));
            for mark in [".", ","] {
                let line = format!("{cell}{rest}").replace('.', mark);
                let found = leading_number(line.as_bytes(), b'\t', mark.as_bytes()[0]);
                prop_assert_eq!(found.map(|(number, length)| (number.to_bits(), length)), expected);
            }
        }
    }
}
