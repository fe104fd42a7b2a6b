//! The part of a material that depends only on constants and parameters. The CPU runs it when a
//! value changes, and writes the results into the instance's row.

use std::fmt;

use matgraph_graph::{Composite, Compression, Texture, Value};
use rustc_hash::FxHashMap;

use crate::Assumptions;
use crate::ir::math::finite;
use crate::ir::{self, Asset, ByValue, Code, Inst, Ir, Kind, Lanes, Location, Op, Rate, ValueId};
use crate::program::layout::FRAME;
use crate::program::sampling::Sampling;

/// The globals that every library has. Their indices follow those of a graph's parameters.
pub(crate) const CLOCK: [&str; 2] = ["time", "frame"];

/// A row of a numeric value, as a register holds it.
pub(crate) fn register_of(value: &Value, row: usize) -> Lanes {
    match *value {
        Value::Integer(n) => ir::math::scalar(f32::from_bits(n as u32)),
        _ => value.row(row),
    }
}

/// A value that goes into a slot.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Write {
    pub(crate) value: ValueId,
    pub(crate) location: Location,
}

/// Computes an instance's slots from its parameters.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Preshader {
    insts: Vec<Inst>,
    /// For each value, whether it depends on a parameter or a global. The others are computed only
    /// once.
    is_dynamic: ByValue<bool>,
    /// The results of the values that depend on no parameter.
    settled: ByValue<Lanes>,
    numbers: Vec<Write>,
    /// The sampler writes, in the order of the program's sampler slots.
    samplers: Vec<Write>,
    parameter_count: usize,
    /// The textures and arrays written in the graph. Their numbers follow those of the clock.
    #[serde(skip)]
    pub(crate) literals: Vec<Value>,
}

/// Scratch space for running preshaders. One can be reused for any preshader and any slice.
#[derive(Clone, Debug, Default)]
pub struct Registers(ByValue<Lanes>);

/// The part of a preshader that some change needs.
#[derive(Clone, Debug)]
pub struct UpdateSlice {
    steps: Vec<ValueId>,
    numbers: Vec<Write>,
    has_samplers: bool,
    segments: u8,
    assumptions: Assumptions,
}

impl UpdateSlice {
    /// The bit of the segment that holds every sampler slot.
    pub const SAMPLER_SEGMENT: u8 = 1 << crate::program::layout::PATTERN;

    /// Whether the instance's images can change.
    pub fn has_samplers(&self) -> bool {
        self.has_samplers
    }

    /// The assumptions that running this slice can make true or false.
    pub fn assumptions(&self) -> Assumptions {
        self.assumptions
    }

    /// A bit for each segment that the slice writes to.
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
        literals: Vec<Value>,
    ) -> Preshader {
        let is_live = ir::live(ir.insts(), writes.iter().map(|write| write.value));
        let (insts, renumbered) = ir::compact(ir.insts(), &is_live);
        let kept = ir::values(ir.insts()).map(|(id, _)| id).filter(|&id| is_live[id]);
        let (is_dynamic, settled) = kept
            .map(|id| match ir.rate(id) >= Rate::Instance {
                true => (true, Lanes::default()),
                false => (false, ir.bits(id)),
            })
            .unzip();
        debug_assert_eq!(ir::verify(&insts), Ok(()));
        let writes =
            writes.into_iter().map(|write| Write { value: renumbered[write.value], ..write });
        let (samplers, numbers) =
            writes.partition(|write| matches!(insts[write.value].op, Op::Sampler { .. }));
        Preshader { insts, is_dynamic, settled, numbers, samplers, parameter_count, literals }
    }

    /// Copies the preshader into a list, and returns the value in that list of each slot.
    pub(crate) fn replay(&self, ir: &mut Ir) -> FxHashMap<Location, ValueId> {
        let writes = || self.numbers.iter().chain(&self.samplers);
        let outputs: Vec<ValueId> = writes().map(|write| write.value).collect();
        let code = Code { insts: &self.insts, leaves: &self.settled, outputs: &outputs };
        let ids = code.copy_to(ir, |_, _, _| None);
        writes().map(|write| (write.location, ids[write.value])).collect()
    }

    /// A preshader of the same graph that fills other slots, from a list that has its [`replay`](Self::replay).
    pub(crate) fn with_writes(&self, ir: &Ir, writes: Vec<Write>) -> Preshader {
        Preshader::new(ir, writes, self.parameter_count, self.literals.clone())
    }

    /// For each parameter, and then for the time and the frame, whether any slot depends on it.
    pub fn reads(&self) -> Vec<bool> {
        let mut is_read = vec![false; self.parameter_count + CLOCK.len()];
        for inst in &self.insts {
            if let Op::Parameter { index, .. } | Op::Global { index, .. } = inst.op {
                is_read[index as usize] = true;
            }
        }
        is_read
    }

    fn read(&self, registers: &Registers, id: ValueId) -> Lanes {
        if self.is_dynamic[id] { registers.0[id] } else { self.settled[id] }
    }

    /// The slice that writes every slot of an instance.
    pub fn whole(&self) -> UpdateSlice {
        self.slice(|write| write.location.segment != FRAME)
    }

    /// The slice that writes the slots that depend on globals.
    pub fn frame(&self) -> UpdateSlice {
        self.slice(|write| write.location.segment == FRAME)
    }

    /// Where each slot that a slice writes is, and its floats.
    pub fn slots(&self, slice: &UpdateSlice) -> Vec<(Location, usize)> {
        let floats = |inst: &Inst| match inst.op {
            Op::Array { length, .. } => 4 * usize::from(length),
            Op::Sampler { .. } => 2,
            _ => inst.width(),
        };
        let writes =
            slice.numbers.iter().chain(self.samplers.iter().filter(|_| slice.has_samplers));
        writes.map(|write| (write.location, floats(&self.insts[write.value]))).collect()
    }

    /// Where each sampler slot is.
    pub fn sampler_slots(&self) -> impl Iterator<Item = Location> {
        self.samplers.iter().map(|write| write.location)
    }

    /// The [`Sampling::word`] of each sampler slot, given the value of each parameter.
    pub(crate) fn sampler_words(&self, values: &[&Value]) -> impl Iterator<Item = f32> {
        let mut registers = Registers::default();
        let value = |index: usize| values[index];
        if !self.samplers.is_empty() {
            let is_sampler =
                |write: &Write| matches!(self.insts[write.value].op, Op::Sampler { .. });
            self.run(&self.slice(is_sampler), &mut registers, value);
        }
        self.samplings(&registers, value).into_iter().map(|entry| entry.1.word(None))
    }

    /// The texture or the array of an [`Asset::Value`].
    fn asset<'v>(&'v self, index: usize, parameter: impl Fn(usize) -> &'v Value) -> &'v Value {
        match index.checked_sub(self.parameter_count + CLOCK.len()) {
            Some(written) => &self.literals[written],
            None => parameter(index),
        }
    }

    /// The texture of an image or a sampler. Lowering refuses a composite of composites, so this
    /// recurses once at most.
    fn texture<'v>(
        &self,
        id: ValueId,
        registers: &Registers,
        parameter: &impl Fn(usize) -> &'v Value,
    ) -> Texture {
        let found = match Asset::from_lanes(self.read(registers, id)) {
            Asset::None => None,
            Asset::Value(index) => match self.asset(index, |index| parameter(index)) {
                Value::Texture(texture) => Some(texture.clone()),
                _ => None,
            },
            Asset::Composite(wanted) => self.insts.iter().find_map(|inst| match inst.op {
                Op::Composite { ordinal, channels, fill, compression } if ordinal == wanted => {
                    let source =
                        |at: usize| self.texture(inst.operands()[at], registers, parameter);
                    let channels = std::array::from_fn(|at| Some((source(at), channels[at])));
                    let compression = Compression::ALL[usize::from(compression)];
                    Some(
                        Composite { channels, fill, compression, packed_channels: 0 }
                            .into_texture(),
                    )
                }
                _ => None,
            }),
        };
        found.unwrap_or_else(Texture::none)
    }

    /// The slice that writes the slots that depend on one parameter.
    pub fn depending_on(&self, parameter: usize) -> UpdateSlice {
        let mut depends = ByValue::filled(&self.insts, false);
        for (id, inst) in ir::values(&self.insts) {
            depends[id] = matches!(inst.op, Op::Parameter { index, .. } | Op::Global { index, .. } if index as usize == parameter)
                || inst.operands().iter().any(|operand| depends[*operand]);
        }
        let slice = self.slice(|write| depends[write.value]);
        UpdateSlice {
            assumptions: slice.numbers.iter().fold(Assumptions::default(), |assumptions, write| {
                assumptions | Assumptions::about(write.location)
            }),
            ..slice
        }
    }

    fn slice(&self, is_wanted: impl Fn(&Write) -> bool) -> UpdateSlice {
        let numbers: Vec<Write> = self.numbers.iter().copied().filter(&is_wanted).collect();
        // Images share bindings, so a change to one can move the others.
        let has_samplers = self.samplers.iter().any(is_wanted);
        let writes = || numbers.iter().chain(self.samplers.iter().filter(|_| has_samplers));
        let is_needed = ir::live(&self.insts, writes().map(|write| write.value));
        let all = (0..self.insts.len() as u32).map(ValueId);
        let steps = all.filter(|id| is_needed[*id] && self.is_dynamic[*id]).collect();
        let segments = writes().fold(0, |bits, write| bits | 1 << write.location.segment);
        UpdateSlice { steps, numbers, has_samplers, segments, assumptions: Assumptions::ALL }
    }

    /// Runs a slice. `parameter` gives the value of a parameter or a global by its index.
    pub fn run<'v>(
        &self,
        slice: &UpdateSlice,
        registers: &mut Registers,
        parameter: impl Fn(usize) -> &'v Value,
    ) {
        registers.0.grow(&self.insts, Lanes::default());
        for step in &slice.steps {
            let inst = &self.insts[*step];
            registers.0[*step] = match inst.op {
                Op::Parameter { index, row } | Op::Global { index, row } => match inst.ty.kind {
                    Kind::Image | Kind::Array => Asset::Value(index as usize).to_lanes(),
                    _ => register_of(parameter(index as usize), row.into()),
                },
                _ => inst.evaluate(&self.insts, |id| self.read(registers, id)).unwrap_or_default(),
            };
        }
    }

    /// After [`run`](Self::run), gives each float that the slice writes, and where.
    pub fn write_numbers<'v>(
        &self,
        slice: &UpdateSlice,
        registers: &Registers,
        parameter: impl Fn(usize) -> &'v Value,
        mut write: impl FnMut(Location, &[f32]),
    ) {
        for Write { value, location } in &slice.numbers {
            let inst = &self.insts[*value];
            let lanes = self.read(registers, *value);
            if !matches!(inst.op, Op::Array { .. }) {
                write(*location, &lanes.map(finite)[..inst.width()]);
                continue;
            }
            let Asset::Value(index) = Asset::from_lanes(lanes) else { continue };
            for (index, element) in (0..).zip(self.asset(index, |at| parameter(at)).elements()) {
                write(Location { word: location.word + 4 * index, ..*location }, element);
            }
        }
    }

    /// After running a slice that has samplers, the image of each sampler slot of the program, and
    /// where its [`Sampling::word`] goes.
    pub fn samplings<'v>(
        &self,
        registers: &Registers,
        parameter: impl Fn(usize) -> &'v Value,
    ) -> Vec<(Location, Sampling)> {
        let sampling = |write: &Write| {
            let [_, u, v, filter] = self.read(registers, write.value);
            let mut texture = self.texture(write.value, registers, &parameter);
            let Op::Sampler { is_color, layer } = self.insts[write.value].op else {
                unreachable!("only samplers are written to sampler slots");
            };
            if let Some(Value::String(name)) = layer.map(|at| &self.literals[at as usize]) {
                texture = texture.with_layer(name);
            }
            (write.location, Sampling::new(texture, [u, v, filter], is_color))
        };
        self.samplers.iter().map(sampling).collect()
    }
}

impl fmt::Display for Preshader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ir::text::write(&self.insts, f)?;
        let mut writes = self.samplers.iter().chain(&self.numbers);
        writes.try_for_each(|w| {
            writeln!(f, "slot {}:{} = v{}", w.location.segment, w.location.word, w.value.0)
        })
    }
}
