//! Lowers calls of hand-written code: custom nodes, surfaces and whole shaders.

use std::sync::Arc;

use matgraph_graph::nodes::Custom;
use matgraph_graph::{Code, Diagnostic, Graph, NodeDef, Parameter, ParameterKind, Script, Type};

use super::fields::Fields;
use super::lowered::Lowered;
use super::open::{Decision, Switches, Tested};
use super::ports::kind_of;
use super::{Lowering, Values};
use crate::ir::{Inst, Math, Op, Ty, ValueId};
use crate::program::surface::{Field, Stage};
use crate::script::function::Output;
use crate::script::{Definition, Function};

impl Lowering<'_> {
    pub(super) fn custom(
        &mut self,
        def: &NodeDef,
        custom: &Custom,
        arguments: &[Lowered],
    ) -> Values {
        let (signature, ports) = (&def.signatures()[0], def.ports());
        let switches = ports.iter().zip(arguments).filter(|entry| entry.0.is_structural());
        let definitions: Vec<_> = switches
            .filter_map(|(port, value)| self.definition(port.name(), port.choices(), value))
            .collect();
        let inputs: Vec<Type> =
            (0..custom.arguments).filter_map(|port| signature.input(port)).collect();
        let first = signature.outputs()[0];
        let in_ir = |ty: Type| ty.shape().map_or(Ty::RECORD, |shape| kind_of(ty).of(shape.width));
        let (output, result) = match custom.gives_struct {
            true => (Output::Members(def.outputs().to_vec()), Ty::RECORD),
            false => (Output::One(first), in_ir(first)),
        };
        let (script, known) = self.script_for(&custom.script, &definitions);
        let function = Function::node(&script, &known, def.name(), inputs, output);
        let call = self.call_function(function, &arguments[..custom.arguments], result);
        self.note_call(&custom.script, call, definitions);
        let result = |(position, &ty): (usize, &Type)| match ty {
            Type::Surface => self.surface_of(call),
            _ if custom.gives_struct => {
                self.ir.add_inst(Inst::new(Op::Member(position as u8), in_ir(ty), &[call])).into()
            }
            _ => call.into(),
        };
        signature.outputs().iter().enumerate().map(result).collect()
    }

    /// The fields of the `MgSurface` that a call gives.
    fn surface_of(&mut self, call: ValueId) -> Lowered {
        let (mut fields, blank) = (Fields::default(), Fields::default());
        for &field in Field::ALL.iter().filter(|field| field.info().stage == Stage::Surface) {
            let mut value =
                self.ir.add(Op::Member(field.index() as u8), field.info().width, &[call]);
            if field.is_direction() {
                // The default surface has zeros for its normals and tangents, which mean the mesh's
                // own.
                let size = self.ir.math(Math::Dot, &[value, value]);
                let zero = self.ir.number(0.0);
                let own = self.field(&blank, field);
                value = self.ir.math(Math::IfGreater, &[size, zero, value, own]);
            }
            fields.set(field, value);
        }
        fields.into()
    }

    /// The call that gathers a whole shader's parameters, then the time and the frame.
    pub(super) fn shader(
        &mut self,
        graph: &Graph,
        script: &Script,
        values: &[Option<Lowered>],
    ) -> ValueId {
        let mut definitions = Vec::new();
        let mut members = Vec::new();
        let mut arguments = Vec::new();
        for (parameter, value) in graph.parameters().iter().zip(values.iter().flatten()) {
            if parameter.kind == ParameterKind::Switch {
                definitions.extend(self.definition(&parameter.name, &parameter.choices, value));
            } else if self.faults.keep(check_member(parameter)).is_some() {
                members.push((parameter.name.to_string(), parameter.ty()));
                arguments.push(value.clone());
            }
        }
        let unshadowed = crate::program::preshader::CLOCK
            .into_iter()
            .enumerate()
            .filter(|entry| graph.lookup(entry.1).is_none());
        for (index, name) in unshadowed {
            members.push((name.to_owned(), Type::Float));
            arguments.push(self.clock(index).into());
        }
        let (code, known) = self.script_for(script, &definitions);
        let call =
            self.call_function(Function::shader(&code, &known, &members), &arguments, Ty::RECORD);
        self.note_call(script, call, definitions);
        call
    }

    fn script_for(&self, script: &Script, definitions: &[Tested]) -> (Script, Vec<Definition>) {
        let branched = (self.switches == Switches::Open)
            .then(|| crate::script::with_branches(script))
            .flatten();
        (
            branched.unwrap_or_else(|| script.clone()),
            definitions.iter().map(|tested| tested.definition.clone()).collect(),
        )
    }

    fn note_call(&mut self, script: &Script, call: ValueId, definitions: Vec<Tested>) {
        if self.switches == Switches::Open {
            self.decisions.push(Decision::Script { script: script.clone(), call, definitions });
        }
    }

    fn definition(
        &mut self,
        name: &str,
        choices: &[smol_str::SmolStr],
        value: &Lowered,
    ) -> Option<Tested> {
        let mut decided = Vec::new();
        let number = match &self.settle_choice(value.clone(), &mut decided) {
            Lowered::Text(text) => {
                choices.iter().position(|choice| choice == text).map(|index| index as f32)
            }
            Lowered::Number(id) => self.ir.peek(*id).map(|lanes| lanes[0]),
            _ => None,
        };
        if number.is_none() && !choices.is_empty() {
            self.fail(
                Code::InvalidValue,
                format!("`{name}` needs one of its choices"),
                "give it one, or a switch with the same ones",
            );
        }
        let (id, counted) = match value {
            Lowered::Choice(id, own) => (*id, own.to_vec()),
            Lowered::Number(id) => (*id, Vec::new()),
            _ => (self.ir.number(number?), Vec::new()),
        };
        self.decide(decided);
        let definition =
            Definition { name: name.into(), number: number?, choices: choices.to_vec() };
        Some(Tested { definition, value: id, choices: counted })
    }

    fn call_function(
        &mut self,
        function: Result<Function, matgraph_graph::Diagnostics>,
        arguments: &[Lowered],
        result: Ty,
    ) -> ValueId {
        let Ok(function) = function.map_err(|faults| self.faults.extend(faults)) else {
            return self.ir.add_inst(Inst::new(Op::Call([0; 4]), result, &[]));
        };
        let mut list = None;
        for (argument, &ty) in arguments.iter().zip(&function.inputs) {
            let values = match argument {
                Lowered::Rows(rows) => rows.to_vec(),
                _ if ty == Type::Texture => vec![self.plain_sampler(argument.number())],
                _ => vec![argument.number()],
            };
            for value in values {
                list = Some(self.ir.add(
                    Op::Argument,
                    1,
                    &list.into_iter().chain([value]).collect::<Vec<_>>(),
                ));
            }
        }
        let call = self.ir.add_inst(Inst::new(Op::Call(function.key), result, list.as_slice()));
        if self.functions.iter().all(|known| known.key != function.key) {
            self.functions.push(Arc::new(function));
        }
        call
    }

    /// A sampler that repeats and filters, and decodes as the texture says.
    fn plain_sampler(&mut self, texture: ValueId) -> ValueId {
        let (periodic, linear) = (self.ir.number(2.0), self.ir.number(1.0));
        self.sampler(
            Op::Sampler { is_color: true, layer: None },
            &[texture, periodic, periodic, linear],
        )
    }
}

/// Checks that a parameter's name is a plain identifier, since it becomes the name of a struct's
/// member.
fn check_member(parameter: &Parameter) -> Result<(), Diagnostic> {
    let (name, ty) = (&parameter.name, parameter.ty());
    let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_identifier && (ty.shape().is_some() || ty == Type::Texture) {
        return Ok(());
    }
    Err(Diagnostic::error(Code::Unsupported, format!("a hand-written shader cannot read the {ty} `{name}`"))
        .with_help("it takes numbers, vectors, matrices and textures, named with ASCII letters, digits and `_`")
        .at(parameter.place.clone()))
}
