//! Reading back the tables that [`TableWriter`](super::TableWriter) wrote.

use std::path::Path;

use serde::de::value::{Error, MapDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::{MISSING, unprotect};
use crate::ReportError;
use crate::files::read_text;

/// Reads a table written by [`write_table`](super::write_table), matching columns to fields by name.
pub fn read_table<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, ReportError> {
    let (_, rows) = read_records(path, |header, fields| {
        T::deserialize(MapDeserializer::new(header.iter().map(String::as_str).zip(fields.iter().copied())))
    })?;
    Ok(rows)
}

/// The header, and each row as `parse` understands it.
pub(crate) fn read_records<T>(
    path: &Path,
    mut parse: impl FnMut(&[String], &[Field<'_>]) -> Result<T, Error>,
) -> Result<(Vec<String>, Vec<T>), ReportError> {
    let text = read_text(path)?;
    let malformed = |error| ReportError::malformed(path, error);
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(text.as_bytes());
    let header: Vec<String> =
        reader.headers().map_err(malformed)?.iter().map(unprotect).map(Into::into).collect();
    let (mut rows, mut record) = (Vec::new(), csv::StringRecord::new());
    while reader.read_record(&mut record).map_err(malformed)? {
        let line = record.position().map_or(0, csv::Position::line);
        let row = parse(&header, &record.iter().map(Field).collect::<Vec<_>>());
        rows.push(row.map_err(|cause| ReportError::malformed(path, format!("line {line}: {cause}")))?);
    }
    Ok((header, rows))
}

/// One cell. `NA` is missing only where a number is due, so a gene or sample may be called that.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a>(&'a str);

impl Field<'_> {
    pub(crate) fn get<T: DeserializeOwned>(self) -> Result<T, Error> {
        T::deserialize(self)
    }

    fn parse<T: std::str::FromStr>(self, expected: &str) -> Result<T, Error> {
        self.0.parse().map_err(|_| Error::custom(format!("{:?} is not {expected}", self.0)))
    }
}

impl IntoDeserializer<'_> for Field<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Field<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(unprotect(self.0))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.parse("true or false")?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u64(self.parse("a count")?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(if self.0 == MISSING { f64::NAN } else { self.parse("a number")? })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0 == MISSING { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str string bytes byte_buf unit unit_struct newtype_struct
        seq tuple tuple_struct map struct identifier ignored_any
    }
}

/// A struct's field names, which serde reveals only to a deserializer.
pub(super) fn column_names<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut names: &[&str] = &[];
    let _always_an_error = T::deserialize(FieldNames(&mut names));
    names
}

struct FieldNames<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("there are no values"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
