//! Reads the values of inputs, with their colour spaces and units.

use smallvec::SmallVec;

use super::Importer;
use super::connections::is_connected;
use super::xml::{Element, ElementId};
use crate::{
    Code, ColorSpace, Diagnostic, Node, Parameter, PortDefault, Semantic, Type, Value, limits,
};

/// The type of an element. `None` for `multioutput`, or where it states none.
pub(crate) fn type_of(element: &Element) -> Result<Option<Type>, Diagnostic> {
    match element.get("type") {
        None | Some("multioutput") => Ok(None),
        Some("filename") => Ok(Some(Type::Texture)),
        Some("material") => Ok(Some(Type::Surface)),
        // Older versions' names.
        Some("color2") => Ok(Some(Type::Vector2)),
        Some("vector") => Ok(Some(Type::Vector3)),
        Some("matrix") => Ok(Some(Type::Matrix44)),
        Some(name) => Type::from_name(name).map(Some).ok_or_else(|| {
            Diagnostic::error(Code::Unsupported, format!("the type `{name}` is not supported"))
                .with_help("volumes, lights and structs cannot be part of a material")
                .suggest(name, Type::NAMES.map(|entry| entry.1))
                .at(element.place_of("type"))
        }),
    }
}

fn floats(text: &str) -> Option<SmallVec<[f32; 16]>> {
    // The most numbers that are read. It is past the longest array, in whole elements of any width.
    const MOST: usize = 12 * (limits::ARRAY_LENGTH / 3 + 1);
    parts(text).take(MOST).map(|part| part.parse().ok()).collect()
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ', '\t', '\n', '\r']).filter(|part| !part.is_empty())
}

fn leading_number(text: &str) -> Option<f32> {
    const LONGEST: usize = 64;
    (1..=text.len().min(LONGEST)).rev().find_map(|end| text.get(..end)?.parse().ok())
}

pub(crate) fn parse(ty: Type, text: &str) -> Option<Value> {
    match (ty, text.trim()) {
        (Type::Boolean, "true" | "True" | "1") => Some(Value::Boolean(true)),
        (Type::Boolean, "false" | "False" | "0") => Some(Value::Boolean(false)),
        (Type::Integer, digits) if digits.parse::<i32>().is_ok() => {
            digits.parse().ok().map(Value::Integer)
        }
        (_, text) => match floats(text)?[..] {
            [x] => Value::Float(x).convert(ty),
            ref floats => Value::from_floats(ty, floats),
        },
    }
}

impl Importer<'_> {
    /// The literal of an input, in the working colour space and units. `None` if it has none.
    pub(super) fn literal(
        &mut self,
        id: ElementId,
        port: Option<Type>,
    ) -> Result<Option<Value>, Diagnostic> {
        let element = &self.mtlx.elements[id];
        let Some(text) = element.get("value") else { return Ok(None) };
        let Some(ty) = type_of(element)?.or(port) else {
            let fault =
                Diagnostic::error(Code::Incomplete, format!("`{}` has no type", element.name()));
            return Err(fault.with_help("add the attribute `type`").at(element.place.clone()));
        };
        let value = match ty {
            Type::String if port != Some(Type::Texture) => return Ok(Some(text.into())),
            Type::String | Type::Texture => return Ok(Some(self.texture(id, text).into())),
            _ => parse(ty, text).or_else(|| self.salvage(id, ty, text)).ok_or_else(|| {
                let numbers = ty.shape().map_or(0, |shape| shape.rows * shape.width);
                let help = match ty {
                    Type::Boolean => "write `true` or `false`".to_owned(),
                    Type::Integer => "write a whole number".to_owned(),
                    _ if numbers == 1 => {
                        "write one number, with a decimal point and not a comma".to_owned()
                    }
                    _ if ty.is_closure() => "connect a node instead".to_owned(),
                    _ => format!("write {numbers} numbers with commas between them"),
                };
                let fault =
                    Diagnostic::error(Code::InvalidValue, format!("`{text}` is not a {ty}"));
                fault.with_help(help).at(element.place_of("value"))
            })?,
        };
        if let Value::Array(_, elements) = &value {
            let scale = self.unit_scale(id)?;
            let space = matches!(ty.element(), Some(Type::Color3 | Type::Color4))
                .then(|| self.color_space(id));
            let convert =
                |&[r, g, b, a]: &[f32; 4]| match space.map(|space| space.to_linear([r, g, b])) {
                    Some([r, g, b]) => [r, g, b, a],
                    None => [r, g, b, a].map(|x| x * scale.unwrap_or(1.0)),
                };
            return Ok(Some(Value::Array(ty, elements.iter().map(convert).collect())));
        }
        let mut floats = SmallVec::<[f32; 16]>::from_slice(value.floats());
        if let (Type::Color3 | Type::Color4, Some(rgb)) = (ty, floats.first_chunk_mut()) {
            *rgb = self.color_space(id).to_linear(*rgb);
        } else if let Some(scale) = self.unit_scale(id)? {
            for x in floats.iter_mut() {
                *x *= scale;
            }
        }
        Ok(Some(Value::from_floats(ty, &floats).unwrap_or(value)))
    }

    /// Reads a malformed value as MaterialX does, which takes each number as far as it can.
    fn salvage(&mut self, id: ElementId, ty: Type, text: &str) -> Option<Value> {
        let is_scalar = matches!(ty, Type::Float | Type::Integer);
        let numbers = parts(text).take(if is_scalar { 1 } else { 17 }).map(leading_number);
        let value = match (ty, &numbers.collect::<Option<Vec<f32>>>()?[..]) {
            (Type::Integer, &[x]) => Value::Integer(x as i32),
            (_, numbers) => Value::from_floats(ty, numbers)?,
        };
        let read = if is_scalar { vec![value.row(0)[0]] } else { value.floats().to_vec() };
        let message = format!("`{text}` is not a {ty}; as in MaterialX, it is read as {read:?}");
        let warning = Diagnostic::warning(Code::InvalidValue, message)
            .with_help("write decimal points, and commas only between numbers");
        self.notes.push(warning.at(self.mtlx.elements[id].place_of("value")));
        Some(value)
    }

    pub(super) fn color_space(&mut self, id: ElementId) -> ColorSpace {
        // A definition can exempt an input from the colour space of the elements around a node.
        let elements = &self.mtlx.elements;
        let declaration = self.mtlx.declaration_of(id);
        if declaration.is_some_and(|input| elements[input].get("colorspace") == Some("none"))
            && elements[id].get("colorspace").is_none()
        {
            return ColorSpace::Linear;
        }
        let Some((owner, name)) = self.mtlx.elements.inherited(id, "colorspace") else {
            return ColorSpace::Linear;
        };
        ColorSpace::from_name(name).unwrap_or_else(|| {
            let message = format!("the colour space `{name}` is unknown, so it is read as linear");
            let warning =
                Diagnostic::warning(Code::Unsupported, message).suggest(name, ColorSpace::names());
            self.notes.push(warning.at(owner.place_of("colorspace")));
            ColorSpace::Linear
        })
    }

    /// Whether an input is unconnected on a port that then reads the geometry. MaterialX ignores
    /// its value, and exporters leave zeros or an axis there.
    pub(super) fn is_overruled(&mut self, id: ElementId, node: &Node, port: usize) -> bool {
        let element = &self.mtlx.elements[id];
        let default = node.def().signatures().iter().find_map(|signature| signature.default(port));
        let (Some(PortDefault::Geometry(geometry)), false) = (default, is_connected(element))
        else {
            return false;
        };
        let numbers = element.get("value").and_then(floats).unwrap_or_default();
        if numbers.iter().any(|&x| x != 0.0 && x != 1.0) {
            let message = format!(
                "as in MaterialX, `{}` reads `{}` and not this value",
                element.name(),
                geometry.name()
            );
            let warning = Diagnostic::warning(Code::Unsupported, message)
                .with_help("connect a `constant` node instead");
            self.notes.push(warning.at(element.place_of("value")));
        }
        true
    }

    /// Copies what an input says about its user interface.
    pub(super) fn describe(&self, input: ElementId, parameter: &mut Parameter) {
        let element = &self.mtlx.elements[input];
        let number = |names: [&str; 2]| {
            let first = |name: &&str| floats(element.get(name)?)?.first().copied();
            names.iter().find_map(first).filter(|x| x.is_finite())
        };
        if let (Some(low), Some(high)) =
            (number(["uisoftmin", "uimin"]), number(["uisoftmax", "uimax"]))
        {
            parameter.range = Some([low, high]);
        }
        parameter.label = element.get("uiname").map(Into::into);
        parameter.group = element.get("uifolder").map(Into::into);
        parameter.hidden = element.get("uivisible") == Some("false");
        parameter.place = Some(element.place_of("name"));
        let semantic = match element.get("unittype") {
            Some("angle") => Semantic::Angle,
            Some("distance") => Semantic::Distance,
            _ => return,
        };
        if self.has_scene_unit(input) {
            parameter.semantic = Some(semantic);
        }
    }
}
