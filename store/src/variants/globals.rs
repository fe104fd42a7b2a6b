//! The values that are the same for all materials: the time, the frame number, and the host's globals.

use indexmap::IndexSet;
use matgraph_codegen::Registers;
use matgraph_graph::{Graph, Parameter, ParameterKind, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::VariantKey;
use super::variant::{Family, ParameterValue, Variant};
use crate::Error;
use crate::table::Table;

#[derive(Default)]
pub(crate) struct Globals {
    pub(crate) seconds: f64,
    frame: u32,
    pub(super) values: FxHashMap<String, Value>,
    /// The variants that declare a global or read the clock.
    pub(super) readers: IndexSet<VariantKey, FxBuildHasher>,
    /// Whether the readers' frame values are out of date.
    pub(super) has_changed: bool,
    registers: Registers,
}

impl Globals {
    pub(crate) fn set_time(&mut self, seconds: f64, frame: u32) {
        self.seconds = if seconds.is_finite() { seconds } else { 0.0 };
        self.frame = frame;
        self.has_changed = true;
    }

    /// Each global that a graph declares, in its type. A global texture is an image like any other.
    pub(super) fn values_for(&self, graph: &Graph) -> Result<Vec<ParameterValue>, Error> {
        let is_global = |(_, own): &(usize, &Parameter)| {
            own.kind == ParameterKind::Global && own.ty() != Type::Texture
        };
        let value = |(parameter, own): (usize, &Parameter)| match own
            .accept(self.values.get(own.name.as_str()).unwrap_or(&own.default))
        {
            Ok(value) => Ok(ParameterValue { parameter, value }),
            Err(error) => Err(Error::refused(error.at(own.place.clone()))),
        };
        graph.parameters().iter().enumerate().filter(is_global).map(value).collect()
    }

    /// Runs the part of a variant's preshader that depends on globals.
    pub(super) fn write_frame_values(
        &mut self,
        variant: &Variant,
        family: &Family,
        table: &mut Table,
    ) {
        let clock = [self.seconds as f32, self.frame as f32].map(Value::Float);
        let value = |index: usize| {
            family.global(index).unwrap_or_else(|| &clock[index - family.graph.parameters().len()])
        };
        let row = variant.frame_row();
        variant.preshader.run(&variant.frame, &mut self.registers, value);
        variant.preshader.write_numbers(&variant.frame, &self.registers, value, |at, floats| {
            table.write(&row, at, floats)
        });
    }
}
