//! A surface while it is lowered: a value for each field that a model sets.

use std::rc::Rc;

use matgraph_graph::Geometry;

use super::Lowering;
use super::closure::Parts;
use super::lowered::Lowered;
use crate::ir::math::HUGE;
use crate::ir::{Math, Op, ValueId};
use crate::program::directions;
use crate::program::surface::Field;

#[derive(Clone, Debug)]
pub(super) struct Fields {
    values: [Option<ValueId>; Field::COUNT],
    /// The exact parts of the closure, if these fields only approximate it.
    pub(super) parts: Parts,
}

impl Default for Fields {
    fn default() -> Fields {
        Fields { values: [None; Field::COUNT], parts: None }
    }
}

impl Fields {
    pub(super) fn get(&self, field: Field) -> Option<ValueId> {
        self.values[field.index()]
    }

    pub(super) fn set(&mut self, field: Field, value: impl Into<Option<ValueId>>) {
        self.values[field.index()] = value.into();
    }

    /// Takes the fields that `changes` sets.
    pub(super) fn amend(&mut self, changes: &Fields) {
        for (field, value) in changes.iter() {
            self.set(field, value);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Field, ValueId)> {
        Field::ALL.iter().filter_map(|&field| Some((field, self.get(field)?)))
    }
}

impl From<Fields> for Lowered {
    fn from(fields: Fields) -> Lowered {
        Lowered::Surface(Rc::new(fields))
    }
}

impl Lowering<'_> {
    /// The fields of a surface. An unconnected one is black.
    pub(super) fn fields(&mut self, surface: &Lowered) -> Fields {
        match surface {
            Lowered::Surface(fields) => Fields::clone(fields),
            _ => self.flatten(&Default::default()),
        }
    }

    /// The fields of `surface`, but for those that `changes` sets.
    pub(super) fn amended(&mut self, surface: &Lowered, changes: &Lowered) -> Fields {
        let (mut fields, changes) = (self.fields(surface), self.fields(changes));
        fields.amend(&changes);
        fields.parts = self.map_parts(&fields.parts, |_, part| part.amend(&changes));
        fields
    }

    /// A field's value or its default, at the field's width.
    pub(super) fn field(&mut self, fields: &Fields, field: Field) -> ValueId {
        let info = field.info();
        match (fields.get(field), field) {
            (Some(value), _) => {
                let value = self.ir.float(value);
                self.ir.fit(value, info.width)
            }
            (None, Field::Normal | Field::CoatNormal) => self.geometry(Geometry::WorldNormal),
            (None, Field::Tangent | Field::CoatTangent) => self.geometry(Geometry::WorldTangent),
            (None, _) => self.ir.constant(info.default, info.width),
        }
    }

    /// Joins the fields that either side sets.
    pub(super) fn zip_fields(
        &mut self,
        a: &Fields,
        b: &Fields,
        mut join: impl FnMut(&mut Self, Field, ValueId, ValueId) -> ValueId,
    ) -> Fields {
        let mut joined = Fields::default();
        for &field in Field::ALL.iter().filter(|&&field| a.get(field).or(b.get(field)).is_some()) {
            let (a, b) = (self.field(a, field), self.field(b, field));
            joined.set(field, join(self, field, a, b));
        }
        joined
    }

    /// Blends field by field. A mode is that of the heavier side.
    pub(super) fn blend_fields(&mut self, a: &Fields, b: &Fields, amount: ValueId) -> Fields {
        self.zip_fields(a, b, |this, field, a, b| match field.info().is_mode {
            true => this.ir.select(amount, b, a),
            false => this.ir.math(Math::Mix, &[a, b, amount]),
        })
    }

    /// The outputs for each part of a surface.
    pub(super) fn finish_parts(&mut self, fields: &Fields) -> Vec<ValueId> {
        let mut outputs = Vec::new();
        for part in fields.parts.iter().flat_map(|parts| parts.iter()) {
            for (&field, id) in Field::ALL.iter().zip(self.finish(&part.fields)) {
                let zero = self.ir.constant([0.0; 4], field.info().width);
                outputs.push(if field.is_of_parts() { id } else { zero });
            }
            let [low, high] = [-HUGE, HUGE].map(|x| self.ir.constant([x; 4], 3));
            outputs.push(self.ir.math(Math::Clamp, &[part.weight, low, high]));
        }
        outputs
    }

    /// The value of every field, as the generated functions give it.
    pub(super) fn finish(&mut self, fields: &Fields) -> Vec<ValueId> {
        let mut outputs: Vec<ValueId> = Field::ALL.iter().map(|&f| self.field(fields, f)).collect();
        // USD's normal is a tangent-space value. Giving the other models such a value too lets
        // the constant materials of all models share a program.
        let geometric = self.geometry(Geometry::WorldNormal);
        let mut tilted = None;
        for field in [Field::Normal, Field::CoatNormal] {
            let mut normal = outputs[field.index()];
            if normal == geometric {
                normal = *tilted.get_or_insert_with(|| {
                    let upright = self.ir.literal([0.0, 0.0, 1.0, 0.0], 3);
                    directions::tilted(&mut self.ir, upright)
                });
            }
            outputs[field.index()] = directions::seen(&mut self.ir, normal);
        }
        outputs.into_iter().map(|id| self.bounded(id)).collect()
    }

    /// Clamps the result of an author's branch to finite numbers. The printer assumes that every
    /// branch gives a finite value, as those of supersets do.
    pub(super) fn bounded(&mut self, id: ValueId) -> ValueId {
        let inst = self.ir.inst(id);
        let is_when = |id: &ValueId| self.ir.inst(*id).op == Op::When;
        // A pass may later fold a selection to one of its sides, so a branch there counts too.
        let is_selection = matches!(inst.op, Op::Math(math) if math.is_selection());
        if !(is_when(&id) || is_selection && inst.operands()[2..].iter().any(is_when)) {
            return id;
        }
        let [low, high] = [-HUGE, HUGE].map(|x| self.ir.number(x));
        self.ir.math(Math::Clamp, &[id, low, high])
    }
}
