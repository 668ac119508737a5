//! Which of two classes is the one to detect.

use bioexpl_data::Outcome;

use crate::error::{Result, require};

/// The class to detect, where there are two.
pub(crate) fn positive_class(outcome: &Outcome, chosen: Option<&str>) -> Result<Option<String>> {
    let classes = match outcome {
        Outcome::Classes(classes) if classes.names().len() == 2 => classes,
        _ => {
            return require(chosen.is_none(), "--positive", "it needs an outcome of two classes")
                .map(|()| None);
        }
    };
    let (names, counts) = (classes.names(), classes.counts());
    let index = match chosen {
        Some(chosen) => (names.iter().position(|name| name == chosen))
            .or(names.iter().position(|name| name.eq_ignore_ascii_case(chosen))),
        None => positive_by_name(names).or(Some(usize::from(counts[1] <= counts[0]))),
    };
    require(index.is_some(), "--positive", format!("the classes are {:?} and {:?}", names[0], names[1]))?;
    Ok(index.map(|index| names[index].clone()))
}

/// Which of two classes is the positive one, if their names say so.
pub(crate) fn positive_by_name(names: &[String]) -> Option<usize> {
    const POSITIVE: [&str; 7] = ["1", "1.0", "true", "yes", "case", "positive", "responder"];
    const NEGATIVE: [&str; 8] = ["0", "0.0", "false", "no", "control", "negative", "normal", "healthy"];
    let only_among = |words: &[&str]| {
        let is_among = |class: usize| words.iter().any(|word| word.eq_ignore_ascii_case(&names[class]));
        (is_among(0) != is_among(1)).then(|| usize::from(is_among(1)))
    };
    // Of classes coded 1 and 2, the 1 says nothing.
    if names == ["1", "2"] || names == ["1.0", "2.0"] {
        return Some(1);
    }
    only_among(&POSITIVE).or(only_among(&NEGATIVE).map(|index| 1 - index))
}
