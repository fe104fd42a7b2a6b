//! Writes a built-in node. Where MaterialX lacks it, or lacks its signature, others stand in.

use smol_str::SmolStr;

use super::network::{Call, Network, Written};
use super::wire::{Wire, inexpressible, type_name};
use crate::materialx::standard::AS_GLTF;
use crate::{Geometry, PortDefault, Type, Value, channel_index};

/// The nodes that take no colours in MaterialX.
const VECTORS_ONLY: [&str; 9] = ["sqrt", "ln", "exp", "sin", "cos", "tan", "asin", "acos", "atan2"];

/// The nodes that MaterialX has no equivalent for, besides those of the group `scene`.
#[rustfmt::skip]
const OURS_ALONE: [&str; 12] = [
    "element", "cameraposition", "screenuv", "viewdepth", "imagegradient", "imagelevel", "imagesize",
    "arrayimage", "cubeimage", "volumeimage", "flipbook", "diffuse_transmission",
];

fn as_vector(ty: Type) -> Type {
    match ty {
        Type::Color3 => Type::Vector3,
        Type::Color4 => Type::Vector4,
        _ => ty,
    }
}

fn width(ty: Type) -> usize {
    ty.shape().map_or(0, |shape| shape.width)
}

/// The index of a choice, or an enum switch that has the same ones.
pub(super) fn choice(wire: &Wire, choices: &[SmolStr]) -> Written {
    match wire {
        Wire::Value(Value::String(text)) => Ok(choices
            .iter()
            .position(|choice| choice == text)
            .map_or(-1, |index| index as i32)
            .into()),
        Wire::Enum { choices: own, .. } if own == choices => Ok(wire.clone()),
        _ => Err(inexpressible("a comparison of text", "compare a switch with one of its choices")),
    }
}

impl Network<'_, '_> {
    pub(super) fn translate(&mut self, mut call: Call<'_>) -> Written<Vec<Wire>> {
        let (op, ty) = (call.node.def().name(), call.signature.outputs()[0]);
        let first = call.signature.input(0).unwrap_or(ty);
        let wire = match op {
            _ if call.node.def().custom().is_some() => {
                return Err(inexpressible("custom WGSL", "build it from nodes"));
            }
            _ if call.node.def().group() == "scene"
                || call.node.def().namespace().is_some()
                || OURS_ALONE.contains(&op) =>
            {
                return Err(inexpressible("this node", "remove it"));
            }
            _ if call.node.input("filtertype") == Some(&"anisotropic".into()) => {
                return Err(inexpressible("anisotropic filtering", "use `linear`"));
            }
            "dpdx" | "dpdy" | "fwidth" => {
                return Err(inexpressible(
                    "a derivative",
                    "remove the node, or use `heighttonormal` or `bump`",
                ));
            }
            "dot"
                if ty.is_closure()
                    || matches!(call.inputs.first(), Some((0, Wire::Enum { .. }))) =>
            {
                self.raw(&call, "in")?
            }
            "convert" if ty != Type::Surface => {
                let source = self.port(&call, "in")?;
                self.convert(&source, ty)?
            }
            "select" | "branch" => self.select(&call, ty)?,
            "ifequal" if first == Type::String => self.compare_text(&call, ty)?,
            "swizzle" => self.swizzle(&call, ty)?,
            "combine2" | "combine3"
                if call.node.def().ports().len() < width(ty)
                    || op == "combine2" && width(ty) == 3 =>
            {
                self.join(&call, ty)?
            }
            "transformuv" => {
                let uv = self.port(&call, "texcoord")?;
                let transform = self.port(&call, "transform")?;
                self.emit("transformmatrix", ty, &[("in", &uv), ("mat", &transform)])?
            }
            "magnitude" if first == Type::Float => self.unary("absval", &call)?,
            "distance" if first == Type::Float => {
                let (a, b) = (self.port(&call, "in1")?, self.port(&call, "in2")?);
                let difference = self.binary("subtract", &a, &b)?;
                self.emit("absval", ty, &[("in", &difference)])?
            }
            "step" => {
                let (x, edge) = (self.port(&call, "in")?, self.port(&call, "edge")?);
                let past = self.binary("subtract", &x, &edge)?;
                let sign = self.emit("sign", ty, &[("in", &past)])?;
                let raised = self.binary("add", &sign, &1.0.into())?;
                self.binary("min", &raised, &1.0.into())?
            }
            "trunc" => {
                let size = self.unary("absval", &call)?;
                let sign = self.unary("sign", &call)?;
                let whole = self.emit("floor", ty, &[("in", &size)])?;
                self.binary("multiply", &whole, &sign)?
            }
            "log2" => {
                let natural = self.standard("ln", &call)?.remove(0);
                self.binary("multiply", &natural, &std::f32::consts::LOG2_E.into())?
            }
            "gltf_surface" => {
                let surface = self.standard("gltf_pbr", &call)?.remove(0);
                let written = self.nodes.pop().map(|tag| tag.with(AS_GLTF, true));
                self.nodes.extend(written);
                surface
            }
            "gltf_image" if ty == Type::Vector3 => {
                let factor = self.port(&call, "factor")?;
                call.inputs.retain(|input| Some(input.0) != call.node.def().port_index("factor"));
                let texel = self.standard(op, &call)?.remove(0);
                self.binary("multiply", &texel, &factor)?
            }
            _ => return self.standard(op, &call),
        };
        Ok(vec![wire])
    }

    /// Writes the node as MaterialX's `op`, which has the same ports.
    fn standard(&mut self, op: &str, call: &Call<'_>) -> Written<Vec<Wire>> {
        let (def, types) = (call.node.def(), call.signature.outputs());
        let is_noise = op.starts_with("noise") || op.starts_with("fractal");
        let adapt = |ty: Type| if VECTORS_ONLY.contains(&op) { as_vector(ty) } else { ty };
        let mut inputs = Vec::new();
        for (index, port) in def.ports().iter().enumerate() {
            let Some(ty) = call.signature.input(index) else { continue };
            // Without `in`, MaterialX may take another signature.
            if port.name() == "in" || call.inputs.iter().any(|input| input.0 == index) {
                let ty = if is_noise { as_vector(ty) } else { adapt(ty) };
                let wire = self.raw(call, port.name())?;
                inputs.push((port.name(), self.settle(call, index, &wire, ty)?));
            }
        }
        let inputs: Vec<(&str, &Wire)> = inputs.iter().map(|(port, wire)| (*port, wire)).collect();
        let is_material = matches!(op, "surfacematerial" | "LamaSurface");
        let ty = match types {
            _ if is_material => "material",
            [only] => type_name(adapt(*only)),
            _ => "multioutput",
        };
        let name = self.push(op, call.node.name().unwrap_or(op), ty, &inputs)?;
        // Our node has outputs under both sets of names, and MaterialX's has only the set that fits
        // its type.
        let letters = if matches!(call.signature.input(0), Some(Type::Color3 | Type::Color4)) {
            "rgba"
        } else {
            "xyzw"
        };
        let mut wires = Vec::new();
        for (index, (output, &ty)) in def.outputs().iter().zip(types).enumerate() {
            let output = match op {
                "separate3" | "separate4" => {
                    format!("out{}", &letters[index % (types.len() / 2)..][..1])
                }
                _ => output.to_string(),
            };
            let wire = match (op, output.as_str()) {
                ("UsdUVTexture", "rgba") => {
                    self.emit("combine2", ty, &[("in1", &wires[0]), ("in2", &wires[4])])?
                }
                _ => Wire::Node {
                    name: name.clone(),
                    output: (types.len() > 1).then_some(output),
                    ty: adapt(ty),
                    is_material,
                },
            };
            wires.push(self.convert(&wire, ty)?);
        }
        Ok(wires)
    }

    /// What reaches a port, or its default.
    fn raw(&mut self, call: &Call<'_>, port: &str) -> Written {
        let index = call.node.def().port_index(port).expect("the node has the port");
        match (call.inputs.iter().find(|input| input.0 == index), call.signature.default(index)) {
            (Some((_, wire)), _) => Ok(wire.clone()),
            (None, Some(PortDefault::Value(value))) => Ok(value.clone().into()),
            (None, Some(PortDefault::Geometry(geometry))) => self.geometry(*geometry),
            (None, None) => unreachable!("the signature has the port"),
        }
    }

    /// As `raw`, converted to the port's type.
    fn port(&mut self, call: &Call<'_>, port: &str) -> Written {
        let wire = self.raw(call, port)?;
        let ty = call.node.def().port_index(port).and_then(|index| call.signature.input(index));
        self.convert(&wire, ty.unwrap_or(wire.ty()))
    }

    pub(super) fn geometry(&mut self, geometry: Geometry) -> Written {
        let (op, space) = geometry.node();
        let space = space.map(Wire::from);
        self.emit(op, geometry.ty(), &Vec::from_iter(space.as_ref().map(|space| ("space", space))))
    }

    fn unary(&mut self, op: &str, call: &Call<'_>) -> Written {
        let source = self.port(call, "in")?;
        self.emit(op, source.ty(), &[("in", &source)])
    }

    fn binary(&mut self, op: &str, a: &Wire, b: &Wire) -> Written {
        self.emit(op, a.ty(), &[("in1", a), ("in2", b)])
    }

    fn select(&mut self, call: &Call<'_>, ty: Type) -> Written {
        let condition = self.port(call, "if")?;
        let then = self.port(call, "then")?;
        let otherwise = self.port(call, "else")?;
        match ty {
            Type::Texture => Err(inexpressible(
                "a choice between images",
                "sample each image, and select between the results",
            )),
            Type::Boolean => {
                let opposite = self.emit("not", ty, &[("in", &condition)])?;
                let yes = self.binary("and", &condition, &then)?;
                let no = self.binary("and", &opposite, &otherwise)?;
                self.binary("or", &yes, &no)
            }
            _ if ty.is_closure() => {
                let amount = self.convert(&condition, Type::Float)?;
                self.emit("mix", ty, &[("fg", &then), ("bg", &otherwise), ("mix", &amount)])
            }
            _ => self.emit(
                "ifequal",
                ty,
                &[
                    ("value1", &condition),
                    ("value2", &true.into()),
                    ("in1", &then),
                    ("in2", &otherwise),
                ],
            ),
        }
    }

    fn compare_text(&mut self, call: &Call<'_>, ty: Type) -> Written {
        let sides = [self.raw(call, "value1")?, self.raw(call, "value2")?];
        let choices = match &sides {
            [Wire::Enum { choices, .. }, _] | [_, Wire::Enum { choices, .. }] => choices.clone(),
            [Wire::Value(Value::String(text)), _] => vec![text.clone()],
            _ => Vec::new(),
        };
        let a = choice(&sides[0], &choices)?;
        let b = choice(&sides[1], &choices)?;
        if ty == Type::Boolean {
            return self.emit("ifequal", ty, &[("value1", &a), ("value2", &b)]);
        }
        let then = self.port(call, "in1")?;
        let otherwise = self.port(call, "in2")?;
        self.emit(
            "ifequal",
            ty,
            &[("value1", &a), ("value2", &b), ("in1", &then), ("in2", &otherwise)],
        )
    }

    pub(super) fn channel(&mut self, source: &Wire, index: usize) -> Written {
        match source.ty() {
            Type::Float => Ok(source.clone()),
            _ => self.emit(
                "extract",
                Type::Float,
                &[("in", source), ("index", &(index as i32).into())],
            ),
        }
    }

    /// A `ty` from floats. One spreads; a missing third channel is 0, and a missing fourth is 1.
    pub(super) fn combine(&mut self, mut channels: Vec<Wire>, ty: Type) -> Written {
        if channels.len() == 1 || ty == Type::Float {
            return self.convert(&channels[0], ty);
        }
        channels.extend((channels.len()..4).map(|index| f32::from(index == 3).into()));
        let inputs: Vec<_> =
            ["in1", "in2", "in3", "in4"].into_iter().zip(&channels).take(width(ty)).collect();
        self.emit(&format!("combine{}", width(ty)), ty, &inputs)
    }

    fn swizzle(&mut self, call: &Call<'_>, ty: Type) -> Written {
        let source = self.port(call, "in")?;
        let letters = match self.port(call, "channels")? {
            Wire::Value(Value::String(letters)) if !letters.is_empty() => letters,
            _ => {
                return Err(inexpressible(
                    "a swizzle whose channels are not written out",
                    "write them on the port",
                ));
            }
        };
        let pick = |letter| match channel_index(letter) {
            Some(index) => self.channel(&source, index),
            None => Ok(f32::from(letter == '1').into()),
        };
        let channels = letters.chars().take(4).map(pick).collect::<Written<_>>()?;
        self.combine(channels, ty)
    }

    fn join(&mut self, call: &Call<'_>, ty: Type) -> Written {
        let mut channels = Vec::new();
        for port in call.node.def().ports() {
            let part = self.port(call, port.name())?;
            for index in 0..width(part.ty()) {
                channels.push(self.channel(&part, index)?);
            }
        }
        self.combine(channels, ty)
    }
}
