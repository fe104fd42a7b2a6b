//! Lowers what the host gives: globals, object values, attributes, features and shading paths.

use matgraph_graph::nodes::StandardAttribute;
use matgraph_graph::{Code, Diagnostic, Parameter, ParameterKind, Type, Value};

use super::Lowering;
use super::lowered::Lowered;
use super::ports::Visibility;
use crate::ir::{Math, ValueId, Varying};
use crate::program::options::Values;

impl Lowering<'_> {
    pub(super) fn hosts_value(&mut self, index: usize, parameter: &Parameter) -> Lowered {
        let (name, default) = (parameter.name.as_str(), &parameter.default);
        match parameter.kind {
            ParameterKind::Global if default.ty() == Type::Texture => {
                self.value(&matgraph_graph::Texture::host(name).into(), Visibility::Opaque)
            }
            ParameterKind::Global => self.value(default, Visibility::Global(index)),
            ParameterKind::Object => {
                let default = self.value(default, Visibility::Opaque).number();
                let declared = self.options.object_values.iter().position(|known| known == name);
                declared
                    .map_or(default, |at| self.or_default(Varying::Object(at as u8), default))
                    .into()
            }
            _ => self.feature(parameter),
        }
    }

    /// Reads the host's attribute of this name. If the host declares none, the name may be an
    /// exporter's name for texture coordinates or vertex colours. Any other name gives the default.
    pub(super) fn attribute(&mut self, name: &str, default: ValueId) -> ValueId {
        if let Some(at) = self.options.attributes.iter().position(|known| known == name) {
            return self.or_default(Varying::Attribute(at as u8), default);
        }
        if let Some(value) = self.standard_attribute(name, self.ir.width(default)) {
            return value;
        }
        if !name.is_empty() {
            self.approximate(&format!(
                "`{name}` gives its default, unless the renderer declares such an attribute"
            ));
        }
        default
    }

    fn standard_attribute(&mut self, name: &str, width: usize) -> Option<ValueId> {
        let value = match (StandardAttribute::from_name(name)?, width) {
            (StandardAttribute::Uv(set), 2 | 3) if set < Varying::UV_SETS => {
                if StandardAttribute::is_ambiguous(name) {
                    self.approximate(&format!(
                        "`{name}` reads set {set}, counted from 0; if its tool counts from 1, use a `texcoord` node"
                    ));
                }
                self.ir.varying(Varying::Uv(set))
            }
            (StandardAttribute::Color(set), 1 | 3 | 4) if set < Varying::COLOR_SETS => {
                self.ir.varying(Varying::Color(set))
            }
            (StandardAttribute::Alpha, 1) => {
                let color = self.ir.varying(Varying::Color(0));
                self.ir.swizzle(color, &[3])
            }
            _ => return None,
        };
        Some(self.ir.fit(value, width))
    }

    fn or_default(&mut self, varying: Varying, default: ValueId) -> ValueId {
        let given = self.ir.varying(varying);
        let given = self.ir.fit(given, self.ir.width(default));
        self.ir.math(Math::OrElse, &[given, default])
    }

    fn feature(&mut self, parameter: &Parameter) -> Lowered {
        let features = &self.options.features;
        let Some(at) = features.iter().position(|feature| feature.name == parameter.name) else {
            return self.value(&parameter.default, Visibility::Constant);
        };
        let number = self.ir.varying(Varying::Feature(at as u8));
        match (&features[at].values, &parameter.default) {
            (Values::Choices(choices), Value::String(_)) => {
                Lowered::Choice(number, choices.as_slice().into())
            }
            (Values::Flag, Value::Boolean(_)) | (Values::UpTo(_), Value::Integer(_)) => {
                number.into()
            }
            _ => {
                let message = format!(
                    "the renderer's feature `{}` has another type than {}",
                    parameter.name,
                    parameter.ty()
                );
                self.faults.push(
                    Diagnostic::error(Code::TypeMismatch, message)
                        .with_help("declare it as the renderer does")
                        .at(parameter.place.clone()),
                );
                self.value(&parameter.default, Visibility::Constant)
            }
        }
    }

    /// `own` on the host's path of this name, and `usual` on the others.
    pub(super) fn on_path(&mut self, path: &str, own: &Lowered, usual: Lowered) -> Lowered {
        let Some(at) = self.options.paths.iter().position(|known| known == path) else {
            return usual;
        };
        let taken = self.ir.varying(Varying::Path);
        let wanted = self.ir.number(at as f32 + 1.0);
        let is_taken = self.ir.compare(Math::IfEqual, taken, wanted);
        self.select(is_taken, own, &usual)
    }
}
