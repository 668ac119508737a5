//! From serde values to cells. csv's own serializer hides whether a field was text or a number.

use std::io::Write;

use serde::Serialize;
use serde::ser::{self, Error as _, Impossible};

use super::{Cell, TableWriter};
use crate::ReportError;

pub(super) struct Cells<'a, W: Write>(pub &'a mut TableWriter<W>);

type Written = Result<(), ReportError>;
type Unsupported = Impossible<(), ReportError>;

macro_rules! displayed {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method(self, value: $kind) -> Written {
            self.0.formatted(format_args!("{value}"))
        }
    )*};
}

macro_rules! unsupported {
    ($($method:ident($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, ReportError> {
            Err(ReportError::custom("a table cell must be text, a number or a flag"))
        }
    )*};
}

impl<W: Write> ser::Serializer for Cells<'_, W> {
    type Ok = ();
    type Error = ReportError;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeStruct = Self;
    type SerializeMap = Unsupported;
    type SerializeTupleStruct = Unsupported;
    type SerializeTupleVariant = Unsupported;
    type SerializeStructVariant = Unsupported;

    displayed!(serialize_bool: bool, serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    displayed!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    unsupported! {
        serialize_bytes(&[u8]) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_map(Option<usize>) -> Unsupported;
        serialize_tuple_struct(&'static str, usize) -> Unsupported;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Unsupported;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Unsupported;
    }

    fn serialize_f32(self, value: f32) -> Written {
        self.0.cell(Cell::Single(value))
    }

    fn serialize_f64(self, value: f64) -> Written {
        self.0.cell(Cell::Number(value))
    }

    fn serialize_char(self, value: char) -> Written {
        self.serialize_str(&value.to_string())
    }

    fn serialize_str(self, text: &str) -> Written {
        self.0.cell(Cell::Text(text))
    }

    fn serialize_none(self) -> Written {
        self.0.cell(Cell::Missing)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Written {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        value: &T,
    ) -> Written {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, ReportError> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, ReportError> {
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, ReportError> {
        Ok(self)
    }
}

macro_rules! flattened {
    ($($compound:ident::$method:ident($($key:ty)?)),*) => {$(
        impl<W: Write> ser::$compound for Cells<'_, W> {
            type Ok = ();
            type Error = ReportError;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Written {
                value.serialize(Cells(self.0))
            }

            fn end(self) -> Written {
                Ok(())
            }
        }
    )*};
}

flattened!(
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeStruct::serialize_field(&'static str)
);
