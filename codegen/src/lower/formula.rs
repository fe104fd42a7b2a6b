//! Runs the node library's formulas. Each is resolved to a list of steps when it is first used.

use std::sync::{LazyLock, OnceLock};

use matgraph_graph::expression::{Argument, Operator, TermKind};
use matgraph_graph::nodes::{self, Formula};
use matgraph_graph::{Value, channel_index};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Lowering;
use super::fields::Fields;
use super::lowered::Lowered;
use super::primitives::{self, Primitive};
use crate::ir::Math;
use crate::program::surface::Field;

/// A register: an input of the formula, or the result of a step after those.
type Register = usize;

enum Step {
    Number(f32),
    Text(SmolStr),
    Swizzle(Register, SmallVec<[u8; 4]>),
    Negate(Register),
    Not(Register),
    Binary(Operator, Register, Register),
    /// The named arguments of a call, as fields of a surface.
    Record(Vec<(Field, Register)>),
    Math(Math, Vec<Register>),
    Primitive(Primitive, Vec<Register>),
    Call(&'static Formula, Vec<Register>),
}

struct Routine {
    steps: Vec<Step>,
    outputs: Vec<Register>,
}

static ROUTINES: LazyLock<Vec<OnceLock<Routine>>> =
    LazyLock::new(|| (0..nodes::formula_count()).map(|_| OnceLock::new()).collect());

pub(super) type Values = SmallVec<[Lowered; 4]>;

/// A name that does not resolve is a fault in the library, which a test finds.
struct Resolver<'f> {
    inputs: usize,
    names: Vec<(&'f str, Register)>,
    steps: Vec<Step>,
}

impl<'f> Resolver<'f> {
    fn resolve(formula: &'f Formula) -> Routine {
        let names = formula.inputs.iter().map(SmolStr::as_str).zip(0..).collect();
        let mut resolver = Resolver { inputs: formula.inputs.len(), names, steps: Vec::new() };
        for (name, expression) in &formula.statements {
            let mut registers = Vec::with_capacity(expression.terms.len());
            for term in &expression.terms {
                let register = resolver.term(&term.kind, &registers);
                registers.push(register);
            }
            resolver.names.push((name, registers[registers.len() - 1]));
        }
        let outputs = formula.outputs.iter().map(|name| resolver.name(name)).collect();
        Routine { steps: resolver.steps, outputs }
    }

    fn name(&self, name: &str) -> Register {
        let found = self.names.iter().rev().find(|entry| entry.0 == name);
        found.unwrap_or_else(|| panic!("a formula reads the unknown name `{name}`")).1
    }

    fn push(&mut self, step: Step) -> Register {
        self.steps.push(step);
        self.inputs + self.steps.len() - 1
    }

    fn term(&mut self, kind: &TermKind, registers: &[Register]) -> Register {
        let step = match kind {
            TermKind::Name(name) => return self.name(name),
            TermKind::Literal(Value::String(text)) => Step::Text(text.clone()),
            TermKind::Literal(number) => Step::Number(number.row(0)[0]),
            TermKind::Member(term, letters) => {
                let lane =
                    |letter| channel_index(letter).expect("a formula's swizzle is valid") as u8;
                Step::Swizzle(registers[*term], letters.chars().map(lane).collect())
            }
            TermKind::Negate(term) => Step::Negate(registers[*term]),
            TermKind::Not(term) => Step::Not(registers[*term]),
            TermKind::Binary(operator, a, b) => {
                Step::Binary(*operator, registers[*a], registers[*b])
            }
            TermKind::Call(name, arguments) => self.call(name, arguments, registers),
        };
        self.push(step)
    }

    fn call(&mut self, name: &str, arguments: &[Argument], registers: &[Register]) -> Step {
        let (mut positional, mut record) = (Vec::new(), Vec::new());
        for Argument { port, term } in arguments {
            match port.as_ref().map(|(name, _)| (Field::from_name(name), name)) {
                Some((Some(field), _)) => record.push((field, registers[*term])),
                Some((None, name)) => panic!("a formula sets the unknown field `{name}`"),
                None => positional.push(registers[*term]),
            }
        }
        if !record.is_empty() {
            positional.push(self.push(Step::Record(record)));
        }
        if let Some(primitive) = primitives::find(name) {
            return Step::Primitive(primitive, positional);
        }
        if let Some(&math) = Math::ALL.iter().find(|math| math.name() == name) {
            assert_eq!(positional.len(), math.arity(), "a formula's call of `{name}`");
            return Step::Math(math, positional);
        }
        let callee =
            nodes::function(name).unwrap_or_else(|| panic!("a formula calls the unknown `{name}`"));
        assert_eq!(positional.len(), callee.inputs.len(), "a formula's call of `{name}`");
        Step::Call(callee, positional)
    }
}

impl Lowering<'_> {
    /// Runs a helper function of the library.
    pub(super) fn call(&mut self, name: &str, arguments: &[Lowered]) -> Lowered {
        let formula = nodes::function(name).expect("the function is in the library");
        self.run(formula, arguments.iter().cloned()).swap_remove(0)
    }

    /// Recurses only as deep as the library's own functions call one another.
    pub(super) fn run(
        &mut self,
        formula: &Formula,
        arguments: impl IntoIterator<Item = Lowered>,
    ) -> Values {
        let routine = ROUTINES[formula.id].get_or_init(|| Resolver::resolve(formula));
        let mut registers = Vec::with_capacity(formula.inputs.len() + routine.steps.len());
        registers.extend(arguments);
        for step in &routine.steps {
            let result = self.step(step, &registers);
            registers.push(result);
        }
        routine.outputs.iter().map(|&output| registers[output].clone()).collect()
    }

    fn step(&mut self, step: &Step, registers: &[Lowered]) -> Lowered {
        let read =
            |list: &[Register]| list.iter().map(|&at| registers[at].clone()).collect::<Values>();
        match step {
            Step::Number(x) => self.ir.number(*x).into(),
            Step::Text(text) => Lowered::Text(text.clone()),
            Step::Swizzle(source, lanes) => {
                self.ir.swizzle(registers[*source].number(), lanes).into()
            }
            Step::Negate(source) => {
                let zero = self.ir.number(0.0).into();
                self.binary(Operator::Subtract, &zero, &registers[*source])
            }
            Step::Not(source) => self.complement(registers[*source].number()).into(),
            Step::Binary(operator, a, b) => self.binary(*operator, &registers[*a], &registers[*b]),
            Step::Record(entries) => {
                let mut fields = Fields::default();
                for &(field, source) in entries {
                    fields.set(field, self.ir.fit(registers[source].number(), field.info().width));
                }
                fields.into()
            }
            Step::Math(math, operands) => {
                let operands: SmallVec<[_; 4]> =
                    operands.iter().map(|&at| registers[at].number()).collect();
                self.ir.math(*math, &operands).into()
            }
            Step::Primitive(primitive, arguments) => primitive(self, &read(arguments)),
            Step::Call(formula, arguments) => self.run(formula, read(arguments)).swap_remove(0),
        }
    }
}
