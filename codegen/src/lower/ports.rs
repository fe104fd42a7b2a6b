//! Brings values to the form that a port takes: its width, a choice's index, or a constant.

use matgraph_graph::{Code, Input, Node, Port, PortDefault, Signature, Type, Value};

use super::closure::Closure;
use super::lowered::Lowered;
use super::{Lowering, Switches};
use crate::ir::math::scalar;
use crate::ir::{Asset, Inst, Kind, Lanes, Op, Rate, Ty, ValueId};
use crate::program::preshader::{CLOCK, register_of};

/// What the compiler may know of a value.
#[derive(Clone, Copy)]
pub(super) enum Visibility {
    Constant,
    Opaque,
    Parameter(usize),
    Global(usize),
}

/// The kind of a numeric type's lanes.
pub(super) fn kind_of(ty: Type) -> Kind {
    if ty == Type::Integer { Kind::Int } else { Kind::Float }
}

impl Lowering<'_> {
    pub(super) fn value(&mut self, value: &Value, visibility: Visibility) -> Lowered {
        match (value, visibility) {
            (Value::String(text), _) => return Lowered::Text(text.clone()),
            (Value::Nothing(Type::Surface), _) => return Lowered::Nothing,
            (Value::Nothing(Type::Bsdf), _) => return Closure::default().into(),
            (Value::Nothing(Type::Edf), _) => return Lowered::Emitter(self.dark_emitter()),
            (Value::Nothing(Type::Vdf | Type::Displacement), _) => {
                return self.ir.constant([0.0; 4], 3).into();
            }
            (Value::Nothing(ty), _) => return self.value(&Value::neutral(*ty), visibility),
            (Value::Texture(_), _) => return self.asset(value, Ty::IMAGE, visibility).into(),
            (Value::Array(ty, elements), _) => {
                let number = self.asset(value, Ty::ARRAY, visibility);
                let length = elements.len() as u16;
                let width = ty.element().and_then(Type::shape).map_or(1, |shape| shape.width);
                return Lowered::Array(
                    self.ir.add(
                        Op::Array {
                            length,
                            is_global: matches!(visibility, Visibility::Global(_)),
                        },
                        1,
                        &[number],
                    ),
                    width,
                );
            }
            _ => {}
        }
        let shape = value.ty().shape().expect("the other values are numeric");
        let ty = kind_of(value.ty()).of(shape.width);
        let mut row = |row: usize| self.leaf(ty, row, register_of(value, row), visibility);
        if shape.rows == 1 {
            row(0).into()
        } else {
            Lowered::Rows((0..shape.rows).map(row).collect())
        }
    }

    fn leaf(&mut self, ty: Ty, row: usize, lanes: Lanes, visibility: Visibility) -> ValueId {
        let row = row as u8;
        match visibility {
            Visibility::Constant => self.ir.typed_constant(lanes, ty),
            Visibility::Opaque => self.ir.leaf(Op::Literal, ty, lanes),
            Visibility::Parameter(index) => {
                self.ir.leaf(Op::Parameter { index: index as u32, row }, ty, lanes)
            }
            Visibility::Global(index) => {
                self.ir.add_inst(Inst::new(Op::Global { index: index as u32, row }, ty, &[]))
            }
        }
    }

    /// A texture or an array. One that is written in the graph goes to the preshader's literals.
    fn asset(&mut self, value: &Value, ty: Ty, visibility: Visibility) -> ValueId {
        let (index, visibility) = match visibility {
            Visibility::Parameter(index) | Visibility::Global(index) => (index, visibility),
            Visibility::Constant | Visibility::Opaque => {
                self.literals.push(value.clone());
                (
                    self.is_structural.len() + CLOCK.len() + self.literals.len() - 1,
                    Visibility::Opaque,
                )
            }
        };
        self.leaf(ty, 0, Asset::Value(index).to_lanes(), visibility)
    }

    pub(super) fn fit(&mut self, value: Lowered, ty: Type) -> Lowered {
        let (Some(shape), &Lowered::Number(id)) = (ty.shape(), &value) else { return value };
        let id = self.ir.convert(id, kind_of(ty));
        let row = self.ir.fit(id, shape.width);
        if shape.rows == 1 {
            row.into()
        } else {
            Lowered::Rows(smallvec::smallvec![row; shape.rows])
        }
    }

    /// The value on each port of a node. `read` lowers a connected port.
    pub(super) fn arguments(
        &mut self,
        node: &Node,
        signature: &Signature,
        read: impl Fn(&mut Self, &Input) -> Lowered,
    ) -> Vec<Lowered> {
        let mut links = node.links().iter().peekable();
        let mut decided = Vec::new();
        let argument = |index: usize| {
            let input = links.next_if(|(linked, _)| *linked == index).map(|(_, link)| &link.input);
            let Some(ty) = signature.input(index) else { return Lowered::Nothing };
            let key = self.shared_key(node, index, input);
            if let Some(known) = key.and_then(|key| self.shared.as_ref()?.get(&key)) {
                return known.clone();
            }
            let value = match (input, signature.default(index)) {
                (Some(input), _) => read(self, input),
                (None, Some(PortDefault::Geometry(geometry))) => self.geometry(*geometry).into(),
                (None, Some(PortDefault::Value(value))) => self.value(value, Visibility::Opaque),
                (None, _) => Lowered::Nothing,
            };
            let value = self.fit(value, ty);
            let value = self.for_port(node, signature, index, value, &mut decided);
            if let Some((key, shared)) = key.zip(self.shared.as_mut()) {
                shared.insert(key, value.clone());
            }
            value
        };
        let arguments = (0..node.def().ports().len()).map(argument).collect();
        // A subgraph or a script records for itself how its switches act together.
        let together = if signature.formula().is_none() { 1 } else { usize::MAX };
        for ports in decided.chunks(together) {
            self.decide(ports.into());
        }
        arguments
    }

    /// The key under which the rounds of a loop share a port's value, if the port has a literal or
    /// its default.
    fn shared_key(
        &self,
        node: &Node,
        port: usize,
        input: Option<&Input>,
    ) -> Option<(*const Node, usize)> {
        // Built-in inputs are made from temporary nodes, whose addresses cannot serve as keys.
        let is_lasting = self.site.node.is_some_and(|own| std::ptr::eq(own, node));
        (is_lasting && input.is_none_or(|input| matches!(input, Input::Value(_))))
            .then_some((std::ptr::from_ref(node), port))
    }

    /// Converts a value for a port: a choice becomes its index, and a value that picks code becomes
    /// a constant. Open switches that pick code are added to `decided`.
    fn for_port(
        &mut self,
        node: &Node,
        signature: &Signature,
        index: usize,
        value: Lowered,
        decided: &mut Vec<ValueId>,
    ) -> Lowered {
        let port = &node.def().ports()[index];
        let is_built_in = signature.formula().is_some();
        let is_open = self.switches == Switches::Open;
        let passes_choices = !is_built_in || matches!(node.def().name(), "ifequal" | "dot");
        match if passes_choices { value } else { self.settle_choice(value, decided) } {
            Lowered::Text(text) if !port.choices().is_empty() && is_built_in => {
                self.choice(port, &text).into()
            }
            Lowered::Choice(..) if !passes_choices => {
                let cause = format!("`{}` cannot take the renderer's feature", port.name());
                self.fail(
                    Code::Unsupported,
                    cause,
                    "compare the feature with a choice, and `select`",
                );
                match port.choices() {
                    [] => Lowered::Text(Default::default()),
                    _ => self.ir.number(0.0).into(),
                }
            }
            value @ (Lowered::Number(_) | Lowered::Rows(_))
                if port.is_structural() && signature.input(index) != Some(Type::Texture) =>
            {
                self.each_row([&value], |this, [row]| {
                    if is_open {
                        decided.push(row);
                    }
                    if is_open && !is_built_in { row } else { this.freeze(port.name(), row) }
                })
            }
            value => value,
        }
    }

    fn choice(&mut self, port: &Port, text: &str) -> ValueId {
        let index = port.choices().iter().position(|choice| choice == text).unwrap_or_else(|| {
            let help = format!("use one of: {}", port.choices().join(", "));
            self.fail(
                Code::InvalidValue,
                format!("`{}` has no choice `{text}`", port.name()),
                &help,
            );
            0
        });
        let index = scalar(index as f32);
        if port.is_structural() { self.ir.constant(index, 1) } else { self.ir.literal(index, 1) }
    }

    /// Turns a value into a constant. The parameters that it depends on become structural, and so
    /// pick a variant.
    pub(super) fn freeze(&mut self, port: &str, id: ValueId) -> ValueId {
        let value = self.ir.peek(id).map(|_| self.ir.bits(id)).unwrap_or_else(|| {
            let cause = format!(
                "`{port}` picks code, so it cannot vary over the surface or come from the host"
            );
            self.fail(Code::InvalidValue, cause, "give it a number, a parameter or a switch");
            [0.0; 4]
        });
        self.is_frozen.grow(self.ir.insts(), false);
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if self.ir.rate(id) != Rate::Instance
                || std::mem::replace(&mut self.is_frozen[id], true)
            {
                continue;
            }
            if let Op::Parameter { index, .. } = self.ir.inst(id).op {
                self.is_structural[index as usize] = true;
            }
            pending.extend(self.ir.inst(id).operands());
        }
        self.ir.typed_constant(value, self.ir.ty(id))
    }
}
