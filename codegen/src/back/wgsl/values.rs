//! Prints the values that some fields need, one `let` for each, within their branches and loops.

use std::cell::RefCell;
use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashSet;

use super::expression::{ExprWriter, SEGMENT_NAMES, is_inline, segment_start, type_of};
use super::pieces::{self, Piece};
use crate::ir::regions::{Branching, Control, RegionId, Regions, Step};
use crate::ir::{ByValue, Inst, Kind, Op, ValueId, live, values};
use crate::program::layout::{FRAME, PATTERN};

/// A segment, and the index of a chunk in it.
type Chunk = (u8, u32);

/// Chunks that are loaded together all occupy registers. Past this many, each chunk is loaded just
/// before its first reader.
const MOST_CHUNKS_AT_ONCE: usize = 128;

struct Printer<'p> {
    writer: ExprWriter<'p>,
    regions: &'p Regions,
    has_derivatives: bool,
    /// For each value, whether a derivative depends on it.
    is_differentiated: ByValue<bool>,
    /// The chunks that have been loaded at this point of the code.
    loaded: FxHashSet<Chunk>,
}

/// Loads the chunks, and names the values, that `roots` need.
pub(super) fn write(
    writer: ExprWriter<'_>,
    roots: &[ValueId],
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let insts = &writer.program.insts;
    let is_passed = |id| !writer.is_vertex && writer.stages.word(id).is_some();
    let regions = &Regions::new(insts, roots, Branching::ByPixel, is_passed);
    let needed = || values(insts).filter(|(id, _)| regions.home(*id).is_some());
    let derivatives = needed().filter(|(_, inst)| !writer.is_vertex && inst.op.takes_derivative());
    let derivatives: Vec<ValueId> = derivatives.map(|(id, _)| id).collect();
    let mut printer = Printer {
        writer,
        regions,
        has_derivatives: !derivatives.is_empty() || writer.is_antialiased && !writer.is_vertex,
        is_differentiated: differentiated(insts, derivatives),
        loaded: FxHashSet::default(),
    };
    let reads_inverse = needed().any(|(_, inst)| writer.reads_inverse(inst.op));
    let opening = if reads_inverse { "    let to_object = mg_inverse(p.transform);\n" } else { "" };
    // Separate functions could not name a hand-written struct, or see the loads that the cases of a
    // switch share.
    let can_be_cut = writer.program.functions.is_empty() && !writer.is_case;
    match pieces::of(insts, regions, roots, |id| !is_inline(&insts[id])).filter(|_| can_be_cut) {
        Some(pieces) => printer.pieces(&pieces, opening, roots, f),
        None => f.write_str(opening).and_then(|()| printer.steps(Regions::ROOT, f)),
    }
}

/// Finds the values that any of the `derivatives` depends on, in the same round of a loop or a
/// later one.
fn differentiated(insts: &[Inst], derivatives: Vec<ValueId>) -> ByValue<bool> {
    let found = live(insts, derivatives.iter().copied());
    let feeds_back = |inst: &Inst| inst.op == Op::Yield && found[inst.operands()[1]];
    let yields = values(insts).filter(|(_, inst)| feeds_back(inst));
    match yields.clone().next() {
        Some(_) => live(insts, yields.map(|(id, _)| id).chain(derivatives)),
        None => found,
    }
}

fn chunk(op: Op) -> Option<Chunk> {
    if let Op::Slot(at) | Op::SamplerSlot(at, _) = op {
        Some((at.segment, at.word / 4))
    } else {
        None
    }
}

/// Names each chunk that any case needs for some fields, for `mg_late`.
pub(super) fn write_early(
    cases: &[ExprWriter<'_>],
    fields: &[crate::program::surface::Field],
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let mut chunks = std::collections::BTreeSet::new();
    for ExprWriter { program, .. } in cases {
        let own = fields.iter().filter(|&&field| program.has(field));
        let is_live = live(&program.insts, own.map(|&field| program.output(field)));
        chunks.extend(
            program
                .insts
                .iter()
                .zip(is_live)
                .filter_map(|(inst, is_live)| chunk(inst.op).filter(|_| is_live)),
        );
    }
    chunks.into_iter().try_for_each(|(segment, chunk)| {
        writeln!(
            f,
            "    let early_{}{chunk} = mg_early({} + {chunk}u);",
            SEGMENT_NAMES[usize::from(segment)],
            segment_start(segment)
        )
    })
}

impl Printer<'_> {
    fn operand(&self, id: ValueId, at: usize) -> ValueId {
        self.writer.program.insts[id].operands()[at]
    }

    /// The indentation of a region's steps.
    fn indent(&self, region: RegionId) -> impl Display + use<> {
        let width = 4 * (self.regions[region].depth + 1);
        fmt::from_fn(move |f| write!(f, "{:width$}", ""))
    }

    /// The chunks that are still to be loaded, for those of `values` that belong to `region`.
    fn chunks(&self, values: impl Iterator<Item = ValueId>, region: RegionId) -> Vec<Chunk> {
        let mut chunks: Vec<Chunk> = values
            .filter_map(|id| {
                chunk(self.writer.program.insts[id].op)
                    .filter(|_| self.regions.home(id) == Some(region))
            })
            .filter(|chunk| !self.loaded.contains(chunk))
            .collect();
        chunks.sort_unstable();
        chunks.dedup();
        chunks
    }

    fn steps(&mut self, region: RegionId, f: &mut Formatter<'_>) -> fmt::Result {
        let regions = self.regions;
        let steps = regions[region].steps.iter().copied();
        let named = steps
            .clone()
            .filter_map(|step| if let Step::Value(id) = step { Some(id) } else { None });
        let own = self.chunks(named, region);
        let is_lazy = own.len() > MOST_CHUNKS_AT_ONCE;
        if !is_lazy {
            self.load(&own, region, f)?;
        }
        steps.into_iter().try_for_each(|step| self.step(step, region, is_lazy, f))?;
        self.load(&own, region, f)?;
        // The chunks' variables go out of scope with their block.
        own.iter().for_each(|chunk| _ = self.loaded.remove(chunk));
        Ok(())
    }

    /// A lazy step first loads the chunks that it reads.
    fn step(
        &mut self,
        step: Step,
        region: RegionId,
        is_lazy: bool,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        if is_lazy {
            let insts = &self.writer.program.insts;
            let mut reads = Vec::from_iter(match step {
                Step::Value(id) if !is_inline(&insts[id]) => Some(id),
                _ => None,
            });
            self.regions.list_reads(insts, step, &mut reads);
            self.load(&self.chunks(reads.into_iter(), region), region, f)?;
        }
        match step {
            Step::Value(id) => self.name(id, region, f),
            Step::Region(inner) => self.region(inner, region, f),
        }
    }

    /// Declares a function for each piece but the last, calls those functions, and declares the
    /// `roots`.
    fn pieces(
        self,
        pieces: &[Piece<'_>],
        opening: &str,
        roots: &[ValueId],
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let (insts, mut declarations) =
            (&self.writer.program.insts, self.writer.pieces.borrow_mut());
        // The length of the text so far makes a prefix that no other code's pieces have.
        let prefix = format!("mg_piece{}_", declarations.len());
        let import = |piece: &Piece<'_>, f: &mut Formatter<'_>| {
            piece
                .imports
                .iter()
                .try_for_each(|id| writeln!(f, "    let v{0} = {prefix}v{0};", id.0))
        };
        let (last, called) = pieces.split_last().expect("the roots have a piece");
        let printer = RefCell::new(self);
        for (number, piece) in called.iter().enumerate() {
            writeln!(f, "    {prefix}{number}(row, p);")?;
            let body = fmt::from_fn(|f| {
                let mut printer = printer.borrow_mut();
                import(piece, f)?;
                piece
                    .steps
                    .iter()
                    .try_for_each(|&step| printer.step(step, Regions::ROOT, true, f))?;
                printer.loaded.clear();
                piece
                    .exports
                    .iter()
                    .try_for_each(|id| writeln!(f, "    {prefix}v{0} = v{0};", id.0))
            });
            writeln!(
                declarations,
                "\nfn {prefix}{number}(row: vec4u, p: MgPoint) {{\n{opening}{body}}}"
            )?;
            for &id in &piece.exports {
                let ty = if insts[id].ty.kind == Kind::Sampler {
                    "MgTexture"
                } else {
                    type_of(insts[id].ty)
                };
                writeln!(declarations, "var<private> {prefix}v{}: {ty};", id.0)?;
            }
        }
        import(last, f)?;
        let mut printer = printer.into_inner();
        printer.load(&printer.chunks(roots.iter().copied(), Regions::ROOT), Regions::ROOT, f)
    }

    fn load(&mut self, chunks: &[Chunk], region: RegionId, f: &mut Formatter<'_>) -> fmt::Result {
        let indent = self.indent(region);
        for &(segment, chunk) in chunks.iter().filter(|&&chunk| self.loaded.insert(chunk)) {
            let name = format_args!("{}{chunk}", SEGMENT_NAMES[usize::from(segment)]);
            let index = format_args!("{} + {chunk}u", segment_start(segment));
            write!(f, "{indent}let {name} = ")?;
            match self.has_derivatives && matches!(segment, PATTERN | FRAME) {
                _ if self.writer.is_case => writeln!(f, "mg_late(early_{name}, {index});")?,
                true => writeln!(f, "mg_in_whole_quad(mg_chunk({index}));")?,
                false => writeln!(f, "mg_chunk({index});")?,
            }
        }
        Ok(())
    }

    fn name(&self, id: ValueId, region: RegionId, f: &mut Formatter<'_>) -> fmt::Result {
        let (writer, indent) = (self.writer, self.indent(region));
        let inst = &writer.program.insts[id];
        if inst.op == Op::While {
            let flag = self.operand(id, 1);
            return match writer.program.insts[flag].op {
                Op::Constant([bits, ..]) if bits != 0 => Ok(()),
                _ => writeln!(f, "{indent}if {} == 0.0 {{ break; }}", writer.value(flag)),
            };
        }
        if is_inline(inst) {
            return Ok(());
        }
        write!(f, "{indent}let v{} = ", id.0)?;
        match inst.op {
            Op::Element => writer.element(inst, self.is_differentiated[id], f)?,
            _ => writer.operation(inst, f)?,
        }
        writeln!(f, ";")
    }

    /// Declares the region's variables, and ends its block by setting them.
    fn region(&mut self, region: RegionId, parent: RegionId, f: &mut Formatter<'_>) -> fmt::Result {
        let (writer, outer, inner) = (self.writer, self.indent(parent), self.indent(region));
        let (heading, variables): (String, Vec<Variable>) = match &self.regions[region].control {
            Control::Branch { flag, results } => {
                let variable = |&id: &ValueId| Variable {
                    id,
                    first: self.operand(id, 2),
                    next: self.operand(id, 1),
                };
                (
                    format!("if {} != 0.0", writer.value(*flag)),
                    results.iter().map(variable).collect(),
                )
            }
            Control::Loop { head, yields } => {
                let variable = |&next: &ValueId| {
                    let id = self.operand(next, 1);
                    Variable { id, first: self.operand(id, 1), next }
                };
                let (round, count) = (writer.value(*head), writer.value(self.operand(*head, 0)));
                (
                    format!("for (var {round} = 0; {round} < i32({count}); {round}++)"),
                    yields.iter().map(variable).collect(),
                )
            }
            Control::Always => unreachable!("the root is in no region"),
        };
        for Variable { id, first, .. } in &variables {
            writeln!(f, "{outer}var v{} = {};", id.0, writer.value(*first))?;
        }
        writeln!(f, "{outer}{heading} {{")?;
        self.steps(region, f)?;
        for Variable { id, next, .. } in &variables {
            writeln!(f, "{inner}v{} = {};", id.0, writer.value(*next))?;
        }
        writeln!(f, "{outer}}}")
    }
}

/// A value that a branch or a loop may replace.
struct Variable {
    id: ValueId,
    first: ValueId,
    next: ValueId,
}
