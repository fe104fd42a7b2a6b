//! Places each value in a tree of branches and loops, which every back end then walks.
//!
//! - A value goes in the innermost region that holds all of its uses, so a branch skips what only it needs.
//! - A value stays outside every loop that it does not depend on.
//! - Within a region, steps keep the order of the list, so operands still come first.

use rustc_hash::FxHashMap;

use super::{ByValue, Inst, Op, ValueId, values};

/// The deepest nesting of branches. Deeper ones compute both sides, since walks of the tree recurse
/// and WGSL limits nesting too.
const MOST_DEPTH: usize = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RegionId(usize);

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Value(ValueId),
    Region(RegionId),
}

pub(crate) enum Control {
    Always,
    /// The region runs where the flag is not 0. Each result is an [`Op::When`], whose first value
    /// the region computes.
    Branch {
        flag: ValueId,
        results: Vec<ValueId>,
    },
    /// The region is a loop's body. Its steps include the [`Op::Yield`]s, but not the head or the
    /// carried values.
    Loop {
        head: ValueId,
        yields: Vec<ValueId>,
    },
}

pub(crate) struct Region {
    pub(crate) control: Control,
    pub(crate) steps: Vec<Step>,
    pub(crate) depth: usize,
    parent: RegionId,
    /// The head of the innermost loop that contains this region, which may be the region itself.
    scope: Option<ValueId>,
    /// Whether all pixels of a quad reach this region together, as derivatives require.
    is_uniform: bool,
}

pub(crate) struct Regions {
    list: Vec<Region>,
    /// For each value that is needed, the region in which it can be read.
    homes: ByValue<Option<RegionId>>,
    /// The region that each result of a branch, and each end of a loop, comes from.
    made_by: FxHashMap<ValueId, RegionId>,
}

/// For each value, the head of the innermost loop in which it changes.
pub(crate) fn scopes(insts: &[Inst]) -> ByValue<Option<ValueId>> {
    let mut scopes: ByValue<Option<ValueId>> = ByValue::with_capacity(insts.len());
    for (id, inst) in values(insts) {
        // The head of an inner loop comes after that of an outer one.
        let innermost = inst.operands().iter().map(|operand| scopes[*operand]).max().flatten();
        scopes.push(match inst.op {
            Op::Loop { .. } => Some(id),
            Op::Result => innermost.and_then(|head| outer_loop(insts, head)),
            _ => innermost,
        });
    }
    scopes
}

fn outer_loop(insts: &[Inst], head: ValueId) -> Option<ValueId> {
    insts[head].operands().get(1).copied()
}

/// The head of a loop, and then those of the loops around it.
fn nest(insts: &[Inst], scope: Option<ValueId>) -> impl Iterator<Item = ValueId> {
    std::iter::successors(scope, |&head| outer_loop(insts, head))
}

/// For each value, the most times that it is computed.
pub(crate) fn repeats(insts: &[Inst]) -> impl Iterator<Item = u32> {
    let rounds = |head: ValueId| match insts[head].op {
        Op::Loop { most_rounds, .. } => u32::from(most_rounds),
        _ => unreachable!("a scope is the head of a loop"),
    };
    scopes(insts)
        .into_iter()
        .map(move |own| nest(insts, own).map(rounds).fold(1, u32::saturating_mul))
}

/// For each value, whether it is the head of a loop in which a derivative is taken.
pub(crate) fn differentiating_loops(insts: &[Inst], scopes: &[Option<ValueId>]) -> ByValue<bool> {
    let mut found = ByValue::filled(insts, false);
    for (_, &scope) in insts.iter().zip(scopes).filter(|(inst, _)| inst.op.takes_derivative()) {
        nest(insts, scope).for_each(|head| found[head] = true);
    }
    found
}

/// What a back end can do under a branch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Branching {
    /// The back end computes both sides.
    Never,
    /// Each pixel goes its own way. Derivatives and loads stay where a whole quad runs them.
    ByPixel,
    /// A quad takes a branch if any of its pixels does.
    ByQuad,
}

impl std::ops::Index<RegionId> for Regions {
    type Output = Region;

    fn index(&self, id: RegionId) -> &Region {
        &self.list[id.0]
    }
}

impl Regions {
    pub(crate) const ROOT: RegionId = RegionId(0);

    /// Places the values that the `roots` need, except those for which `is_given` is true.
    pub(crate) fn new(
        insts: &[Inst],
        roots: &[ValueId],
        branching: Branching,
        is_given: impl Fn(ValueId) -> bool,
    ) -> Regions {
        let root = Region {
            control: Control::Always,
            steps: Vec::with_capacity(insts.len()),
            depth: 0,
            parent: Regions::ROOT,
            scope: None,
            is_uniform: true,
        };
        let scopes = scopes(insts);
        let mut placer = Placer {
            regions: Regions {
                list: vec![root],
                homes: ByValue::filled(insts, None),
                made_by: Default::default(),
            },
            insts,
            branching,
            differentiates: differentiating_loops(insts, &scopes),
            scopes,
            first_uses: ByValue::filled(insts, u32::MAX),
            open: FxHashMap::default(),
        };
        roots.iter().for_each(|root| placer.regions.homes[*root] = Some(Regions::ROOT));
        for id in (0..insts.len() as u32).rev().map(ValueId) {
            match placer.regions.home(id) {
                Some(_) if is_given(id) => placer.regions.homes[id] = None,
                Some(uses) => placer.place(id, uses),
                None => {}
            }
        }
        placer.regions.list.iter_mut().for_each(|region| region.steps.reverse());
        placer.regions
    }

    pub(crate) fn home(&self, id: ValueId) -> Option<RegionId> {
        self.homes[id]
    }

    /// The region that a result of a branch, or the end of a loop, comes from.
    pub(crate) fn maker(&self, id: ValueId) -> Option<RegionId> {
        self.made_by.get(&id).copied()
    }

    /// Appends to `reads` the values that a step reads, including those that any steps inside it
    /// read.
    pub(crate) fn list_reads(&self, insts: &[Inst], step: Step, reads: &mut Vec<ValueId>) {
        let operands = |id: ValueId| insts[id].operands();
        let region = match step {
            Step::Value(id) if insts[id].op == Op::Result => {
                return reads.push(operands(id)[0]);
            }
            Step::Value(id) => return reads.extend(operands(id)),
            Step::Region(region) => &self[region],
        };
        match &region.control {
            Control::Always => {}
            Control::Branch { results, .. } => {
                reads.extend(results.iter().flat_map(|&id| operands(id)))
            }
            Control::Loop { head, yields } => {
                reads.push(operands(*head)[0]);
                reads.extend(yields.iter().map(|&id| operands(operands(id)[1])[1]));
            }
        }
        region.steps.iter().for_each(|&inner| self.list_reads(insts, inner, reads));
    }

    /// The innermost region that contains both `a` and `b`.
    fn common(&self, mut a: RegionId, mut b: RegionId) -> RegionId {
        while a != b {
            let deeper = if self[a].depth > self[b].depth { &mut a } else { &mut b };
            *deeper = self[*deeper].parent;
        }
        a
    }
}

/// Goes through the list from its end, so that every use of a value is placed before the value is.
struct Placer<'i> {
    regions: Regions,
    insts: &'i [Inst],
    branching: Branching,
    scopes: ByValue<Option<ValueId>>,
    differentiates: ByValue<bool>,
    first_uses: ByValue<u32>,
    /// For each region and flag, the earliest branch so far, and its position in the list.
    open: FxHashMap<(RegionId, ValueId), (RegionId, u32)>,
}

impl Placer<'_> {
    /// `uses` is the innermost region that holds every use of the value.
    fn place(&mut self, id: ValueId, uses: RegionId) {
        let (inst, scope) = (&self.insts[id], self.scopes[id]);
        let is_end = matches!(inst.op, Op::Yield | Op::While) && self.regions[uses].scope != scope;
        let mut home = match scope.filter(|_| is_end) {
            Some(head) => {
                self.hoisted(uses, outer_loop(self.insts, head), self.differentiates[head])
            }
            None => {
                let is_load = matches!(inst.op, Op::Slot(_) | Op::SamplerSlot(..));
                self.hoisted(uses, scope, is_load || inst.op.takes_derivative())
            }
        };
        self.regions.homes[id] = Some(home);
        if let Some(head) = scope.filter(|_| is_end) {
            home = self.add_loop(home, head, id);
        }
        let can_branch =
            self.branching != Branching::Never && self.regions[home].depth < MOST_DEPTH;
        match (inst.op, inst.operands()) {
            (Op::When, &[flag, then, otherwise]) if can_branch => {
                let branch = self.branch_for(home, flag, id);
                self.note_use(then, id, branch);
                [flag, otherwise].into_iter().for_each(|operand| self.note_use(operand, id, home));
            }
            (Op::Loop { .. } | Op::Carried(_), operands) => {
                operands.iter().for_each(|&operand| self.note_use(operand, id, home));
            }
            (op, operands) => {
                self.regions.list[home.0].steps.push(Step::Value(id));
                let read = if op == Op::Result { &operands[..1] } else { operands };
                read.iter().for_each(|&operand| self.note_use(operand, id, home));
            }
        }
    }

    /// Walks outwards from the region `id`, to the first region that can hold a value of this
    /// scope.
    fn hoisted(&self, mut id: RegionId, scope: Option<ValueId>, needs_quad: bool) -> RegionId {
        let needs_uniform = needs_quad && self.branching == Branching::ByPixel;
        while self.regions[id].scope != scope || needs_uniform && !self.regions[id].is_uniform {
            id = self.regions[id].parent;
        }
        id
    }

    fn note_use(&mut self, id: ValueId, user: ValueId, region: RegionId) {
        self.first_uses[id] = user.0;
        let others = self.regions.home(id);
        self.regions.homes[id] =
            Some(others.map_or(region, |own| self.regions.common(own, region)));
    }

    fn add(&mut self, parent: RegionId, control: Control) -> RegionId {
        let Region { depth, mut scope, mut is_uniform, .. } = self.regions[parent];
        match control {
            Control::Branch { flag, .. } => {
                is_uniform &= matches!(self.insts[flag].op, Op::Slot(_))
            }
            Control::Loop { head, .. } => scope = Some(head),
            Control::Always => {}
        }
        let id = RegionId(self.regions.list.len());
        self.regions.list.push(Region {
            control,
            steps: Vec::new(),
            depth: depth + 1,
            parent,
            scope,
            is_uniform,
        });
        self.regions.list[parent.0].steps.push(Step::Region(id));
        id
    }

    fn add_loop(&mut self, parent: RegionId, head: ValueId, end: ValueId) -> RegionId {
        let chain = std::iter::successors(Some(end), |id| Some(self.insts[*id].operands()[0]));
        let mut yields: Vec<ValueId> =
            chain.take_while(|id| self.insts[*id].op == Op::Yield).collect();
        yields.reverse();
        let body = self.add(parent, Control::Loop { head, yields });
        self.regions.made_by.insert(end, body);
        body
    }

    /// A result joins a later branch on the same flag, unless something needs it before that.
    fn branch_for(&mut self, parent: RegionId, flag: ValueId, result: ValueId) -> RegionId {
        let later = self.open.get(&(parent, flag)).filter(|(_, at)| *at < self.first_uses[result]);
        let branch = later.map(|&(branch, _)| branch).unwrap_or_else(|| {
            let branch = self.add(parent, Control::Branch { flag, results: Vec::new() });
            self.open.insert((parent, flag), (branch, result.0));
            branch
        });
        if let Control::Branch { results, .. } = &mut self.regions.list[branch.0].control {
            results.insert(0, result);
        }
        self.regions.made_by.insert(result, branch);
        branch
    }
}
