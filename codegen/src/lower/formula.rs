//! Runs the node library's formulas. Each is resolved to a list of steps when it is first used.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use matgraph_graph::expression::{Argument, Expression, Operator, TermKind};
use matgraph_graph::nodes::{self, Formula, Statement};
use matgraph_graph::{Value, channel_index};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Lowering;
use super::fields::Fields;
use super::lowered::Lowered;
use super::primitives::{self, Primitive};
use super::repeat::Round;
use crate::ir::{Math, Op, ValueId};
use crate::program::surface::Field;

/// A register: an input of the formula, or the result of a step after those.
type Register = usize;

enum Step {
    Number(f32),
    /// A whole number that is too large for a float. A smaller one stays a float until it meets an
    /// integer.
    Integer(i32),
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
    /// Opens a loop, given its count and its most rounds. The steps up to its end are its body.
    Loop(Register, u16),
    /// A loop, and a variable's first value.
    Carried(Register, Register),
    /// Ends the innermost loop, given the next and the last value of each variable.
    End(Vec<[Register; 2]>),
    /// The end of a loop, and the position of a variable there.
    Result(Register, usize),
}

/// The steps that only one option of a `pick` needs.
struct Guard {
    steps: Range<usize>,
    index: Register,
    option: usize,
    options: usize,
}

struct Routine {
    steps: Vec<Step>,
    /// The guards, sorted by their first steps, with the outermost first.
    guards: Vec<Guard>,
    outputs: Vec<Register>,
}

static ROUTINES: LazyLock<Vec<OnceLock<Routine>>> =
    LazyLock::new(|| (0..nodes::formula_count()).map(|_| OnceLock::new()).collect());

pub(super) type Values = SmallVec<[Lowered; 4]>;

/// Resolves the names in a formula. A name that does not resolve is a bug in the node library,
/// which a test finds.
struct Resolver<'f> {
    inputs: usize,
    names: Vec<(&'f str, Register)>,
    steps: Vec<Step>,
    guards: Vec<Guard>,
}

impl<'f> Resolver<'f> {
    fn resolve(formula: &'f Formula) -> Routine {
        let names = formula.inputs.iter().map(SmolStr::as_str).zip(0..).collect();
        let (steps, guards) = Default::default();
        let mut resolver = Resolver { inputs: formula.inputs.len(), names, steps, guards };
        resolver.statements(&formula.statements);
        let outputs = formula.outputs.iter().map(|name| resolver.name(name)).collect();
        resolver.guards.sort_by_key(|guard| (guard.steps.start, Reverse(guard.steps.end)));
        Routine { steps: resolver.steps, guards: resolver.guards, outputs }
    }

    fn statements(&mut self, statements: &'f [Statement]) {
        for statement in statements {
            match statement {
                Statement::Let(name, value) => {
                    let register = self.expression(value);
                    self.names.push((name, register));
                }
                Statement::For { counter, count, most_rounds, body } => {
                    let count = self.expression(count);
                    let head = self.push(Step::Loop(count, *most_rounds));
                    self.loop_body(head, counter, body);
                }
            }
        }
    }

    fn expression(&mut self, expression: &Expression) -> Register {
        let mut registers = Vec::with_capacity(expression.terms.len());
        // For each term, how many steps exist once it is done. The terms of one argument are
        // consecutive.
        let mut ends = Vec::with_capacity(expression.terms.len());
        for term in &expression.terms {
            if let TermKind::Call(name, arguments) = &term.kind
                && name == primitives::PICK
            {
                let (index, options) = (registers[arguments[0].term], arguments.len() - 1);
                self.guards.extend(arguments.windows(2).enumerate().map(|(option, pair)| Guard {
                    steps: ends[pair[0].term]..ends[pair[1].term],
                    index,
                    option,
                    options,
                }));
            }
            let register = self.term(&term.kind, &registers);
            registers.push(register);
            ends.push(self.steps.len());
        }
        registers[registers.len() - 1]
    }

    /// A loop carries its counter, and each name from outside that its body sets.
    fn loop_body(&mut self, head: Register, counter: &'f str, body: &'f [Statement]) {
        let mut carried = Vec::new();
        Statement::list_names(body, &mut carried);
        carried.retain(|name| self.find(name).is_some());
        let outer_names = self.names.len();
        let [zero, one] = [0.0, 1.0].map(|x| self.push(Step::Number(x)));
        let round = self.push(Step::Carried(head, zero));
        let lasts: Vec<Register> =
            carried.iter().map(|name| self.push(Step::Carried(head, self.name(name)))).collect();
        self.names.extend(carried.iter().copied().zip(lasts.iter().copied()));
        self.names.push((counter, round));
        self.statements(body);

        let mut pairs: Vec<_> =
            carried.iter().zip(lasts).map(|(name, last)| [self.name(name), last]).collect();
        pairs.push([self.push(Step::Binary(Operator::Add, round, one)), round]);
        let end = self.push(Step::End(pairs));
        self.names.truncate(outer_names);
        for (position, name) in carried.into_iter().enumerate() {
            let result = self.push(Step::Result(end, position));
            self.names.push((name, result));
        }
    }

    fn find(&self, name: &str) -> Option<Register> {
        self.names.iter().rev().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    fn name(&self, name: &str) -> Register {
        self.find(name).unwrap_or_else(|| panic!("a formula reads the unknown name `{name}`"))
    }

    fn push(&mut self, step: Step) -> Register {
        self.steps.push(step);
        self.inputs + self.steps.len() - 1
    }

    fn term(&mut self, kind: &TermKind, registers: &[Register]) -> Register {
        let step = match kind {
            TermKind::Name(name) => return self.name(name),
            TermKind::Literal(Value::String(text)) => Step::Text(text.clone()),
            TermKind::Literal(Value::Integer(n)) if n.unsigned_abs() > 1 << 24 => Step::Integer(*n),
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
        let (mut guards, mut skips_to) = (routine.guards.iter().peekable(), 0);
        for (at, step) in routine.steps.iter().enumerate() {
            while let Some(guard) = guards.next_if(|guard| guard.steps.start == at) {
                let picked = || self.picked(&registers[guard.index], guard.options);
                if at >= skips_to && picked().is_some_and(|option| option != guard.option) {
                    skips_to = guard.steps.end;
                }
            }
            let result = if at < skips_to { Lowered::Nothing } else { self.step(step, &registers) };
            registers.push(result);
        }
        routine.outputs.iter().map(|&output| registers[output].clone()).collect()
    }

    fn step(&mut self, step: &Step, registers: &[Lowered]) -> Lowered {
        let read =
            |list: &[Register]| list.iter().map(|&at| registers[at].clone()).collect::<Values>();
        match step {
            Step::Number(x) => self.ir.number(*x).into(),
            Step::Integer(n) => self.ir.integer(*n).into(),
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
                    let value = self.ir.float(registers[source].number());
                    fields.set(field, self.ir.fit(value, field.info().width));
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
            Step::Loop(count, most_rounds) => {
                let (head, _) = self.loop_head(registers[*count].number(), *most_rounds);
                self.loops.open.push(head);
                head.into()
            }
            Step::Carried(head, first) => {
                let operands = [head, first].map(|&at| registers[at].number());
                let position = (registers.len() - head) as u32;
                self.ir.add(Op::Carried(position), self.ir.width(operands[1]), &operands).into()
            }
            Step::End(pairs) => {
                let steps = pairs.iter().map(|pair| pair.map(|at| registers[at].number()));
                Lowered::Rows(self.end_loop(steps.collect()).into())
            }
            Step::Result(end, position) => registers[*end].rows()[*position].into(),
        }
    }

    /// Ends a loop. `steps` has the next and the last value of each variable, whose types must
    /// agree.
    fn end_loop(&mut self, steps: Vec<[ValueId; 2]>) -> Vec<ValueId> {
        let head = self.loops.open.pop().expect("a loop is open");
        let holds = self.ir.number(1.0);
        self.close(head, Round { steps, holds }, false)
    }
}
