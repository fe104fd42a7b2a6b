//! The part of a material that depends only on constants and parameters. The CPU runs it when a
//! value changes, and writes the results into the instance's row.

use std::fmt;

use matgraph_graph::{Texture, Value};

use crate::ir::math::finite;
use crate::ir::{self, Inst, Ir, Lanes, Location, Op, Rate, ValueId};
use crate::sampling::Sampling;

/// A value that goes into a slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    pub(crate) value: ValueId,
    pub(crate) location: Location,
}

/// Computes an instance's slots from its parameters.
#[derive(Clone, Debug)]
pub struct Preshader {
    insts: Vec<Inst>,
    /// By value: whether it depends on a parameter. The others are computed once.
    is_dynamic: Vec<bool>,
    /// By value, for those that depend on no parameter.
    settled: Vec<Lanes>,
    numbers: Vec<Write>,
    /// In the order of the program's sources.
    samplers: Vec<Write>,
    parameter_count: usize,
    textures: Vec<Texture>,
}

/// Room to run in. It can be used again and again, for any preshader and any plan.
#[derive(Clone, Debug, Default)]
pub struct Registers(Vec<Lanes>);

/// The part of a preshader that some change needs.
#[derive(Clone, Debug)]
pub struct Plan {
    steps: Vec<ValueId>,
    numbers: Vec<Write>,
    has_samplers: bool,
    segments: u8,
}

impl Plan {
    /// The bit of the segment that holds every source.
    pub const SOURCE_SEGMENT: u8 = 1 << crate::surface::PATTERN;

    /// Whether the instance's images can change.
    pub fn has_samplers(&self) -> bool {
        self.has_samplers
    }

    /// A bit for each segment that the plan writes to.
    pub fn segments(&self) -> u8 {
        self.segments
    }
}

impl Preshader {
    /// Keeps the values of `ir` that `writes` need.
    pub(crate) fn new(
        ir: &Ir,
        writes: Vec<Write>,
        parameter_count: usize,
        textures: Vec<Texture>,
    ) -> Preshader {
        let is_live = ir::live(ir.insts(), writes.iter().map(|write| write.value));
        let mut renumbered = vec![ValueId::default(); is_live.len()];
        let (mut insts, mut is_dynamic, mut settled) = (Vec::new(), Vec::new(), Vec::new());
        for id in (0..is_live.len() as u32).map(ValueId).filter(|id| is_live[id.index()]) {
            let mut inst = *ir.inst(id);
            inst.operands_mut()
                .iter_mut()
                .for_each(|operand| *operand = renumbered[operand.index()]);
            renumbered[id.index()] = ValueId(insts.len() as u32);
            insts.push(inst);
            is_dynamic.push(ir.rate(id) == Rate::Instance);
            settled.push(ir.peek(id).unwrap_or_default());
        }
        debug_assert_eq!(ir::verify(&insts), Ok(()));
        let writes = writes
            .into_iter()
            .map(|write| Write { value: renumbered[write.value.index()], ..write });
        let (samplers, numbers) =
            writes.partition(|write| matches!(insts[write.value.index()].op, Op::Sampler { .. }));
        Preshader { insts, is_dynamic, settled, numbers, samplers, parameter_count, textures }
    }

    /// By parameter: whether any slot depends on it.
    pub(crate) fn reads(&self) -> Vec<bool> {
        let mut is_read = vec![false; self.parameter_count];
        for inst in &self.insts {
            if let Op::Parameter { index, .. } = inst.op {
                is_read[index as usize] = true;
            }
        }
        is_read
    }

    fn read(&self, registers: &Registers, id: ValueId) -> Lanes {
        if self.is_dynamic[id.index()] { registers.0[id.index()] } else { self.settled[id.index()] }
    }

    /// The plan that writes every slot.
    pub fn whole(&self) -> Plan {
        self.plan(|_| true)
    }

    /// The plan that writes the slots that depend on one parameter.
    pub fn depending_on(&self, parameter: usize) -> Plan {
        let mut depends = vec![false; self.insts.len()];
        for (at, inst) in self.insts.iter().enumerate() {
            depends[at] = matches!(inst.op, Op::Parameter { index, .. } if index as usize == parameter)
                || inst.operands().iter().any(|operand| depends[operand.index()]);
        }
        self.plan(|write| depends[write.value.index()])
    }

    fn plan(&self, is_wanted: impl Fn(&Write) -> bool) -> Plan {
        let numbers: Vec<Write> = self.numbers.iter().copied().filter(&is_wanted).collect();
        // Images share bindings, so a change to one can move the others.
        let has_samplers = self.samplers.iter().any(is_wanted);
        let writes = || numbers.iter().chain(self.samplers.iter().filter(|_| has_samplers));
        let is_needed = ir::live(&self.insts, writes().map(|write| write.value));
        let all = (0..self.insts.len() as u32).map(ValueId);
        let steps = all.filter(|id| is_needed[id.index()] && self.is_dynamic[id.index()]).collect();
        let segments = writes().fold(0, |bits, write| bits | 1 << write.location.segment);
        Plan { steps, numbers, has_samplers, segments }
    }

    /// Runs a plan. `parameter` gives the value of a parameter by its index.
    pub fn run<'v>(
        &self,
        plan: &Plan,
        registers: &mut Registers,
        parameter: impl Fn(usize) -> &'v Value,
    ) {
        registers.0.resize(registers.0.len().max(self.insts.len()), Lanes::default());
        for step in &plan.steps {
            let inst = &self.insts[step.index()];
            registers.0[step.index()] = match inst.op {
                Op::Parameter { index, row } => match parameter(index as usize) {
                    Value::Texture(_) => ir::math::scalar(index as f32),
                    value => value.row(row.into()),
                },
                _ => inst.evaluate(&self.insts, |id| self.read(registers, id)).unwrap_or_default(),
            };
        }
    }

    /// After [`run`](Self::run), gives each float that the plan writes, and where.
    pub fn write_numbers(
        &self,
        plan: &Plan,
        registers: &Registers,
        mut write: impl FnMut(Location, &[f32]),
    ) {
        for Write { value, location } in &plan.numbers {
            write(
                *location,
                &self.read(registers, *value).map(finite)[..self.insts[value.index()].width()],
            );
        }
    }

    /// After running a plan that has samplers, the image of each source of the program, and
    /// where its [`Sampling::word`] goes.
    pub fn samplings<'v>(
        &self,
        registers: &Registers,
        parameter: impl Fn(usize) -> &'v Value,
    ) -> Vec<(Location, Sampling)> {
        let sampling = |write: &Write| {
            let [number, u, v, filter] = self.read(registers, write.value);
            let texture = match (number as usize).checked_sub(self.parameter_count) {
                Some(written) => self.textures[written].clone(),
                None => match parameter(number as usize) {
                    Value::Texture(texture) => texture.clone(),
                    _ => Texture::none(),
                },
            };
            let is_color = self.insts[write.value.index()].op == Op::Sampler { is_color: true };
            (write.location, Sampling::new(texture, [u, v, filter], is_color))
        };
        self.samplers.iter().map(sampling).collect()
    }
}

impl fmt::Display for Preshader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ir::dump(&self.insts, f)?;
        let mut writes = self.samplers.iter().chain(&self.numbers);
        writes.try_for_each(|w| {
            writeln!(f, "slot {}:{} = v{}", w.location.segment, w.location.word, w.value.0)
        })
    }
}
