//! Prints the values that some fields need, one `let` for each, with a branch for each run of
//! [`Op::When`].

use std::fmt::{self, Formatter};

use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::{ExprWriter, SEGMENT_NAMES, is_inline, segment_start};
use crate::ir::{Inst, Op, ValueId, live};
use crate::layout::{FRAME, PATTERN};

/// The first `When` of a branch, or `None` outside all of them.
type Branch = Option<ValueId>;

/// A segment, and a place in it.
type Chunk = (u8, u32);

/// Chunks that are loaded together take registers together. Past this many, each waits for its reader.
const MOST_CHUNKS_AT_ONCE: usize = 128;

struct Printer<'p> {
    writer: ExprWriter<'p>,
    /// By value: where it is computed, if it is needed.
    homes: Vec<Option<Branch>>,
    /// By branch: the values that are computed there, in order.
    members: FxHashMap<ValueId, Vec<ValueId>>,
    has_derivatives: bool,
    /// By value: whether a derivative depends on it.
    is_differentiated: Vec<bool>,
    /// What has a name outside all branches.
    loaded: FxHashSet<Chunk>,
}

fn takes_derivative(op: Op) -> bool {
    matches!(op, Op::Sample | Op::DerivativeX | Op::DerivativeY | Op::Call(_))
}

/// Loads the chunks, and names the values, that `roots` need.
pub(super) fn write(
    writer: ExprWriter<'_>,
    roots: &[ValueId],
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let insts = &writer.program.insts;
    let is_live = if writer.is_vertex {
        live(insts, roots.iter().copied())
    } else {
        writer.stages.needed(writer.program, roots.iter().copied())
    };
    let ids: Vec<ValueId> =
        (0..insts.len() as u32).map(ValueId).filter(|id| is_live[id.index()]).collect();
    let flag = |id: &ValueId| flag(&insts[id.index()]);
    let runs: Vec<&[ValueId]> =
        ids.chunk_by(|a, b| flag(a).is_some() && flag(a) == flag(b)).collect();
    let mut homes = homes(insts, &runs, roots);
    for (home, is_live) in homes.iter_mut().zip(is_live) {
        *home = home.filter(|_| is_live);
    }
    let mut members = FxHashMap::<ValueId, Vec<ValueId>>::default();
    for (branch, &id) in ids.iter().filter_map(|id| homes[id.index()].flatten().zip(Some(id))) {
        members.entry(branch).or_default().push(id);
    }

    let derivatives = ids
        .iter()
        .copied()
        .filter(|id| !writer.is_vertex && takes_derivative(insts[id.index()].op));
    let has_derivatives =
        derivatives.clone().next().is_some() || writer.is_antialiased && !writer.is_vertex;
    let is_differentiated = live(insts, derivatives);
    let mut printer = Printer {
        writer,
        homes,
        members,
        has_derivatives,
        is_differentiated,
        loaded: FxHashSet::default(),
    };
    let mut waiting = printer.chunks(&ids, None);
    if waiting.len() <= MOST_CHUNKS_AT_ONCE {
        printer.load_outside(std::mem::take(&mut waiting), f)?;
    }
    if ids.iter().any(|id| writer.reads_inverse(insts[id.index()].op)) {
        writeln!(f, "    let to_object = mg_inverse(p.transform);")?;
    }
    for run in runs {
        if !waiting.is_empty() {
            printer.load_outside(printer.chunks_before(run), f)?;
        }
        match flag(&run[0]) {
            Some(flag) => printer.branch(run, flag, f)?,
            None => printer.name(run[0], None, f)?,
        }
    }
    waiting.retain(|chunk| !printer.loaded.contains(chunk));
    printer.load_outside(waiting, f)
}

/// What a `When` tests.
fn flag(inst: &Inst) -> Option<ValueId> {
    (inst.op == Op::When).then(|| inst.operands()[0])
}

/// By value: where it is computed. That is a branch if only that branch needs it.
fn homes(insts: &[Inst], runs: &[&[ValueId]], roots: &[ValueId]) -> Vec<Option<Branch>> {
    let mut homes: Vec<Option<Branch>> = vec![None; insts.len()];
    for root in roots.iter() {
        homes[root.index()] = Some(None);
    }
    for (run, id) in runs.iter().rev().flat_map(|run| run.iter().map(move |id| (run, id))) {
        let inst = &insts[id.index()];
        let is_when = inst.op == Op::When;
        // A quad's pixels may part at a flag that is not a slot, so what needs them all stays outside.
        let can_enter = |branch: &ValueId| {
            let is_uniform = flag(&insts[branch.index()])
                .is_some_and(|flag| matches!(insts[flag.index()].op, Op::Slot(_)));
            !is_when && (is_uniform || !takes_derivative(inst.op) && chunk(inst.op).is_none())
        };
        homes[id.index()] = homes[id.index()].map(|home| home.filter(can_enter));
        for (at, operand) in inst.operands().iter().enumerate() {
            let wanted =
                if is_when && at == 1 { Some(run[0]) } else { homes[id.index()].flatten() };
            homes[operand.index()] =
                Some(wanted.filter(|_| homes[operand.index()].is_none_or(|home| home == wanted)));
        }
    }
    homes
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
    fields: &[crate::surface::Field],
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let mut chunks = std::collections::BTreeSet::new();
    for ExprWriter { program, .. } in cases {
        let is_live = live(&program.insts, fields.iter().map(|&field| program.output(field)));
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

fn indent(branch: Branch) -> &'static str {
    if branch.is_some() { "        " } else { "    " }
}

impl Printer<'_> {
    /// The chunks still to be loaded, for those of some values that are at home in a branch.
    fn chunks<'v>(
        &self,
        values: impl IntoIterator<Item = &'v ValueId>,
        branch: Branch,
    ) -> Vec<Chunk> {
        let mut chunks: Vec<Chunk> = values
            .into_iter()
            .filter(|id| self.homes[id.index()] == Some(branch))
            .filter_map(|id| chunk(self.writer.program.insts[id.index()].op))
            .filter(|chunk| !self.loaded.contains(chunk))
            .collect();
        chunks.sort_unstable();
        chunks.dedup();
        chunks
    }

    /// What a run needs from outside all branches. A branch's own values come earlier, as runs too.
    fn chunks_before(&self, run: &[ValueId]) -> Vec<Chunk> {
        let insts = &self.writer.program.insts;
        let named = run.iter().filter(|id| !is_inline(&insts[id.index()]));
        let read = named.flat_map(|id| insts[id.index()].operands().iter().chain([id]));
        self.chunks(read, None)
    }

    fn load_outside(&mut self, chunks: Vec<Chunk>, f: &mut Formatter<'_>) -> fmt::Result {
        self.loaded.extend(&chunks);
        self.load(&chunks, None, f)
    }

    fn load(&self, chunks: &[Chunk], branch: Branch, f: &mut Formatter<'_>) -> fmt::Result {
        for &(segment, chunk) in chunks {
            let name = SEGMENT_NAMES[usize::from(segment)];
            let load = format_args!("mg_chunk({} + {chunk}u)", segment_start(segment));
            match self.has_derivatives && matches!(segment, PATTERN | FRAME) {
                _ if self.writer.is_case => writeln!(
                    f,
                    "{}let {name}{chunk} = mg_late(early_{name}{chunk}, {} + {chunk}u);",
                    indent(branch),
                    segment_start(segment)
                )?,
                true => {
                    writeln!(f, "{}let {name}{chunk} = mg_in_whole_quad({load});", indent(branch))?
                }
                false => writeln!(f, "{}let {name}{chunk} = {load};", indent(branch))?,
            }
        }
        Ok(())
    }

    fn name(&self, id: ValueId, branch: Branch, f: &mut Formatter<'_>) -> fmt::Result {
        let inst = &self.writer.program.insts[id.index()];
        if self.homes[id.index()] != Some(branch) || is_inline(inst) {
            return Ok(());
        }
        writeln!(
            f,
            "{}let v{} = {};",
            indent(branch),
            id.0,
            fmt::from_fn(|f| match inst.op {
                Op::Element => self.writer.element(inst, self.is_differentiated[id.index()], f),
                _ => self.writer.operation(inst, f),
            })
        )
    }

    fn branch(&self, run: &[ValueId], flag: ValueId, f: &mut Formatter<'_>) -> fmt::Result {
        let operand = |id: &ValueId, at: usize| {
            self.writer.value(self.writer.program.insts[id.index()].operands()[at])
        };
        run.iter().try_for_each(|id| writeln!(f, "    var v{} = {};", id.0, operand(id, 2)))?;
        writeln!(f, "    if {} != 0.0 {{", self.writer.value(flag))?;
        let branch = Some(run[0]);
        let members = self.members.get(&run[0]).into_iter().flatten();
        self.load(&self.chunks(members.clone(), branch), branch, f)?;
        members.copied().try_for_each(|id| self.name(id, branch, f))?;
        run.iter().try_for_each(|id| writeln!(f, "        v{} = {};", id.0, operand(id, 1)))?;
        writeln!(f, "    }}")
    }
}
