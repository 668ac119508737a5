//! A table that the caller holds in memory.

use crate::error::{At, Cause, Result};
use crate::features::{Label, Measurements};
use crate::limits::filled;
use crate::names::{self, PATIENT};
use crate::notes::Log;
use crate::request::InMemory;
use crate::source::Source;

pub(super) fn features(source: &Source, table: &InMemory, log: &mut Log) -> Result<Measurements> {
    let InMemory { samples, features, values } = table;
    if values.dim() != (samples.len(), features.len()) {
        return Err(Cause::Format("it needs a name for each row and each column".into()).at(source));
    }
    if let Some(((row, column), value)) = values.indexed_iter().find(|(_, value)| value.is_infinite()) {
        return Err(
            Cause::Infinite(format!("{value} for {} in {}", features[column], samples[row])).at(source)
        );
    }
    let mut own = filled(samples.len(), features.len(), 0.0).at(source)?;
    own.assign(values);
    let mut data =
        Measurements::new(source, samples.clone(), features.iter().cloned().map(Label::new).collect(), own);
    if let Some(column) = names::find(features, PATIENT) {
        let patient = |number: &f32| (!number.is_nan()).then(|| number.to_string());
        data.patients = values.column(column).iter().map(patient).collect();
    }
    let identifiers = data.columns.extract_if(.., |column| names::names_samples(&column.label.name));
    log.named(
        source,
        &Vec::from_iter(identifiers.map(|column| column.label.name)),
        "columns of identifiers are not features",
    );
    Ok(data)
}
