//! What a program's outputs stand for.
//!
//! The fields of the surface come first. Those that the host declares follow, as its
//! [schema](super::schema) orders them. Last are a closure's parts, or a hand-written shader's parameters.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::surface::Field;
use crate::ir::ValueId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outputs {
    values: Vec<ValueId>,
    host_fields: u8,
}

/// The outputs for one surface of a closure: one for each field, and then its weight.
#[derive(Clone, Copy)]
pub(crate) struct Part<'p>(&'p [ValueId]);

impl Outputs {
    /// `values` starts with those of the fields.
    pub(crate) fn new(values: Vec<ValueId>, host_fields: u8) -> Outputs {
        Outputs { values, host_fields }
    }

    /// The outputs of these fields alone.
    pub(crate) fn of_fields(host_fields: u8, value: impl FnMut(Field) -> ValueId) -> Outputs {
        Outputs::new(Field::with_hosts(host_fields).map(value).collect(), host_fields)
    }

    /// The same outputs, with other value ids.
    pub(crate) fn replaced(&self, values: Vec<ValueId>) -> Outputs {
        Outputs::new(values, self.host_fields)
    }

    pub(crate) fn host_fields(&self) -> u8 {
        self.host_fields
    }

    /// The fields of the surface and of the host.
    pub(crate) fn fields(&self) -> impl Iterator<Item = Field> + Clone + use<> {
        Field::with_hosts(self.host_fields)
    }

    pub(crate) fn field_count(&self) -> usize {
        Field::COUNT + usize::from(self.host_fields)
    }

    pub(crate) fn of(&self, field: Field) -> ValueId {
        self.values[field.index()]
    }

    /// The outputs after those of the fields.
    pub(crate) fn rest(&self) -> &[ValueId] {
        &self.values[self.field_count()..]
    }

    pub(crate) fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> + Clone {
        Part::among(self.rest())
    }
}

impl Deref for Outputs {
    type Target = [ValueId];

    fn deref(&self) -> &[ValueId] {
        &self.values
    }
}

impl Part<'_> {
    pub(crate) fn among(values: &[ValueId]) -> impl ExactSizeIterator<Item = Part<'_>> + Clone {
        values.chunks_exact(Field::COUNT + 1).map(Part)
    }

    pub(crate) fn outputs(&self) -> &[ValueId] {
        self.0
    }

    pub(crate) fn output(self, field: Field) -> ValueId {
        self.0[field.index()]
    }

    pub(crate) fn weight(self) -> ValueId {
        self.0[Field::COUNT]
    }
}
