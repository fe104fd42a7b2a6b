//! Promotion decides which specialised pipelines are worth having. A specialised pipeline drops the
//! lobes that its materials lack, and so runs several times faster than a general one.
//!
//! - Materials with the same code, render state, lobes and Fresnel modes share a *wish*: a pipeline
//!   of that code alone, with all the assumptions that they have in common.
//! - Each wish is *granted* a pipeline that draws it exactly. Under a budget, that may be a wider
//!   one.
//! - A grant changes only under a budget, and then only if the whole plan gets faster.

mod clusters;
mod precedents;

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use matgraph_graph::{Cull, RenderState};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use self::precedents::Precedent;
use self::precedents::Precedents;
use crate::{Assignment, Assumptions, ProgramKey, Shader};

/// With more new pipelines than this at once, a machine's cores cannot build them all in parallel,
/// so they get starters.
const MOST_WITHOUT_STARTERS: usize = 16;

/// A new plan must save this share of the GPU's time, since changing plans costs builds.
const LEAST_SAVING: f32 = 0.02;

/// A shader, with the assumptions of its pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grant {
    /// The material's own code, or the shader that it shares.
    pub shader: Arc<Shader>,
    /// The assumptions that the pipeline relies on.
    pub assumptions: Assumptions,
}

/// The pipeline that one class of materials would be fastest with.
pub struct Need {
    code: Code,
    assumptions: Assumptions,
}

/// Names a wish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WishId(u64);

/// The materials that one general pipeline would draw. Only materials of one group can share a
/// grant.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Group {
    shared: Arc<Shader>,
    state: RenderState,
}

/// The materials of a group that have the same program, and so could share a shader with only that
/// program.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Code {
    group: Group,
    own: Arc<Shader>,
}

struct Wish {
    code: Code,
    /// The major assumptions of the wish's materials: their lobes and Fresnel modes.
    kind: Assumptions,
    /// Every assumption that holds for all of the wish's materials.
    assumptions: Assumptions,
    granted: Grant,
    /// A wider pipeline that the wish shares with others at first, so that a level shows after
    /// fewer builds.
    starter: Option<Grant>,
    users: u32,
}

/// The wishes of a set of materials, and their grants.
#[derive(Default)]
pub struct Promoter {
    budget: Option<usize>,
    wishes: BTreeMap<WishId, Wish>,
    by_code: FxHashMap<Code, Vec<WishId>>,
    made: u64,
    precedents: Precedents,
}

impl Need {
    /// The need of one class. `may_have_own_code` is false under a shader budget, which one shader
    /// for each program would exceed.
    pub fn new(
        assignment: &Assignment,
        state: RenderState,
        assumptions: Assumptions,
        may_have_own_code: bool,
    ) -> Need {
        let shared = assignment.shader().clone();
        let is_narrower = may_have_own_code
            && !shared.is_interpreter()
            && shared.cases[..] != [assignment.code().clone()];
        let own = if is_narrower {
            Shader::from(assignment.code().clone()).into()
        } else {
            shared.clone()
        };
        let assumptions = if shared.is_whole() {
            Assumptions::default()
        } else {
            assumptions | assignment.unused_steps()
        };
        Need {
            code: Code { group: Group { shared, state: pipeline_state(state) }, own },
            assumptions,
        }
    }

    /// The assumptions that keep wishes apart. An interpreter takes long to build, so for it they
    /// only tell whether there is a costly lobe.
    fn kind(&self) -> Assumptions {
        match self.code.own.is_interpreter() {
            true if self.assumptions.include(Assumptions::NO_COSTLY_LOBES) => {
                Assumptions::NO_COSTLY_LOBES
            }
            true => Assumptions::default(),
            false => self.assumptions & Assumptions::MAJOR,
        }
    }
}

/// A render state with its defaults filled in, and without what only a draw call needs.
pub fn pipeline_state(mut state: RenderState) -> RenderState {
    state.preset = Some(state.preset());
    state.cull = state.cull.or(Some(Cull::Back));
    state.priority = None;
    state.deferred = None;
    if let Some(stencil) = &mut state.stencil {
        stencil.reference = 0;
    }
    state
}

impl Grant {
    /// The narrowest pipeline that can draw the materials of both grants.
    fn joined(&self, other: &Grant, group: &Group) -> Grant {
        let shader = if self.shader == other.shader { &self.shader } else { &group.shared };
        Grant { shader: shader.clone(), assumptions: self.assumptions & other.assumptions }
    }
}

impl Wish {
    fn ideal(&self) -> Grant {
        Grant { shader: self.code.own.clone(), assumptions: self.assumptions }
    }

    fn is_drawn_by(&self, grant: &Grant) -> bool {
        let reads_rows = grant.shader == self.code.own || grant.shader == self.code.group.shared;
        reads_rows && self.assumptions.include(grant.assumptions)
    }

    /// Orders wishes by what they are, so that a plan does not depend on when each came.
    fn sort_key(&self) -> (ProgramKey, Vec<i64>, ProgramKey, Assumptions) {
        let Code { group, own } = &self.code;
        (group.shared.key(), group.state.to_numbers(), own.key(), self.assumptions)
    }
}

impl Promoter {
    /// A promoter that grants at most `budget` pipelines for one pass. Each shared shader still
    /// gets one in each of its render states, even past the budget.
    pub fn new(budget: Option<usize>) -> Promoter {
        Promoter { budget, ..Promoter::default() }
    }

    /// Finds or makes the wish for each need, and counts one more user of it. Call
    /// [`fit_budget`](Self::fit_budget) next.
    pub fn join(&mut self, needs: &[Need]) -> Vec<WishId> {
        let mut unmet: IndexMap<(&Code, Assumptions), Assumptions, FxBuildHasher> =
            IndexMap::default();
        for need in needs.iter().filter(|need| self.find(need).is_none()) {
            let common = unmet.entry((&need.code, need.kind())).or_insert(need.assumptions);
            *common = *common & need.assumptions;
        }
        let new: Vec<WishId> = unmet
            .into_iter()
            .map(|((code, kind), common)| self.insert(code, kind, common))
            .collect();
        if self.is_over_budget() {
            self.borrow_grants(&new);
        }
        let ids: Vec<WishId> =
            needs.iter().map(|need| self.find(need).expect("a wish was made for it")).collect();
        for id in &ids {
            self.wish_mut(*id).users += 1;
        }
        ids
    }

    /// Counts one user less of a wish, which is dropped with its last.
    pub fn leave(&mut self, id: WishId) {
        let Some(wish) = self.wishes.get_mut(&id) else { return };
        wish.users -= 1;
        if wish.users > 0 {
            return;
        }
        let code = self.wishes.remove(&id).expect("it was just found").code;
        let alike = self.by_code.get_mut(&code).expect("every wish is listed");
        alike.retain(|&other| other != id);
        if alike.is_empty() {
            self.by_code.remove(&code);
        }
    }

    fn wish_mut(&mut self, id: WishId) -> &mut Wish {
        self.wishes.get_mut(&id).expect("the wish has a user")
    }

    fn with_code(&self, code: &Code) -> impl Iterator<Item = (WishId, &Wish)> {
        self.by_code.get(code).into_iter().flatten().map(|&id| (id, &self.wishes[&id]))
    }

    /// Finds the narrowest wish that fits a need. That is the oldest, since each later wish is
    /// wider.
    fn find(&self, need: &Need) -> Option<WishId> {
        let fits = |(_, wish): &(WishId, &Wish)| {
            wish.kind == need.kind() && need.assumptions.include(wish.assumptions)
        };
        self.with_code(&need.code).find(fits).map(|(id, _)| id)
    }

    /// Adds a wish. It is widened to fit the materials of all earlier wishes of its kind, so that
    /// one kind never has many wishes.
    fn insert(&mut self, code: &Code, kind: Assumptions, common: Assumptions) -> WishId {
        let earlier = self.with_code(code).filter(|(_, wish)| wish.kind == kind);
        let assumptions = earlier.fold(common, |common, (_, wish)| common & wish.assumptions);
        let granted = Grant { shader: code.own.clone(), assumptions };
        let mut wish =
            Wish { code: code.clone(), kind, assumptions, granted, starter: None, users: 0 };
        if let Some(granted) = self.precedents.grant_for(&wish) {
            wish.granted = granted;
        }
        self.made += 1;
        let id = WishId(self.made);
        self.wishes.insert(id, wish);
        self.by_code.entry(code.clone()).or_default().push(id);
        id
    }

    /// Gives each new wish the best existing pipeline that can draw it, if there is one.
    fn borrow_grants(&mut self, new: &[WishId]) {
        let Some(&first_new) = new.first() else { return };
        let mut existing: FxHashMap<Group, FxHashSet<Grant>> = FxHashMap::default();
        for (_, wish) in self.wishes.range(..first_new) {
            existing.entry(wish.code.group.clone()).or_default().insert(wish.granted.clone());
        }
        for &id in new {
            let wish = self.wish_mut(id);
            let fitting = existing
                .get(&wish.code.group)
                .into_iter()
                .flatten()
                .filter(|grant| wish.is_drawn_by(grant));
            if let Some(best) =
                fitting.min_by_key(|grant| (clusters::cost(wish, grant), grant.assumptions))
            {
                wish.granted = best.clone();
            }
        }
    }

    fn is_over_budget(&self) -> bool {
        self.budget.is_some_and(|budget| {
            let groups: FxHashSet<&Group> = self.by_code.keys().map(|code| &code.group).collect();
            self.pipeline_count() > budget.max(groups.len())
        })
    }

    /// How many pipelines one pass has, once all are built.
    fn pipeline_count(&self) -> usize {
        self.wishes
            .values()
            .map(|wish| (&wish.granted, wish.code.group.state))
            .collect::<FxHashSet<_>>()
            .len()
    }

    /// Plans afresh if there are too many pipelines. It gives the wishes whose grants have changed.
    pub fn fit_budget(&mut self, weights: impl FnOnce() -> FxHashMap<WishId, f32>) -> Vec<WishId> {
        if self.is_over_budget() { self.plan_again(&weights(), f32::INFINITY) } else { Vec::new() }
    }

    /// Plans afresh if that saves enough, now that other things are drawn. It gives the wishes whose
    /// grants have changed.
    pub fn rebalance(&mut self, weights: impl FnOnce() -> FxHashMap<WishId, f32>) -> Vec<WishId> {
        let is_short =
            self.budget.is_some() && self.wishes.values().any(|wish| wish.granted != wish.ideal());
        if is_short { self.plan_again(&weights(), 1.0 - LEAST_SAVING) } else { Vec::new() }
    }

    /// Takes a new plan if that costs at most this share of the present one.
    fn plan_again(&mut self, weights: &FxHashMap<WishId, f32>, most_share: f32) -> Vec<WishId> {
        let mut ids: Vec<WishId> = self.wishes.keys().copied().collect();
        ids.sort_by_cached_key(|id| self.wishes[id].sort_key());
        // A wish that is never drawn keeps a tiny weight, so that it still takes the best of the
        // remaining pipelines.
        let weighted: Vec<(&Wish, f32)> = ids
            .iter()
            .map(|id| (&self.wishes[id], weights.get(id).map_or(0.0, |&own| own).max(1e-3)))
            .collect();
        let grants = clusters::grants(&weighted, self.budget.unwrap_or(usize::MAX));
        let cost = |&(wish, weight): &(&Wish, f32), grant: &Grant| {
            weight * clusters::cost(wish, grant) as f32
        };
        let present: f32 = weighted.iter().map(|entry| cost(entry, &entry.0.granted)).sum();
        let planned: f32 =
            weighted.iter().zip(&grants).map(|(entry, grant)| cost(entry, grant)).sum();
        if planned > most_share * present {
            return Vec::new();
        }
        let mut changed = Vec::new();
        for (id, grant) in ids.into_iter().zip(grants) {
            let wish = self.wish_mut(id);
            if wish.granted != grant {
                wish.granted = grant;
                changed.push(id);
            }
        }
        changed
    }

    /// The id of the next wish. All later wishes have higher ids.
    pub fn next_id(&self) -> WishId {
        WishId(self.made + 1)
    }

    /// If many wishes are new, gives those with the same costly lobes one shared pipeline to start
    /// on. A wish with a precedent starts on its final pipeline instead.
    pub fn pick_starters(&mut self, first_new: WishId) {
        let new = self
            .wishes
            .range(first_new..)
            .filter(|(_, wish)| self.precedents.grant_for(wish).is_none());
        let mut alike: IndexMap<(Group, Assumptions), Vec<WishId>, FxBuildHasher> =
            IndexMap::default();
        let mut distinct = FxHashSet::default();
        for (&id, wish) in new {
            distinct.insert((&wish.granted, wish.code.group.state));
            let costly_lobes = wish.granted.assumptions & Assumptions::NO_COSTLY_LOBES;
            alike.entry((wish.code.group.clone(), costly_lobes)).or_default().push(id);
        }
        if distinct.len() <= MOST_WITHOUT_STARTERS {
            return;
        }
        for ((group, _), ids) in alike {
            let grants = ids.iter().map(|id| self.wishes[id].granted.clone());
            let starter = grants.reduce(|a, b| a.joined(&b, &group));
            for id in ids {
                let wish = self.wish_mut(id);
                wish.starter = starter.clone().filter(|starter| *starter != wish.granted);
            }
        }
    }

    /// The pipeline that a wish ends on.
    pub fn granted(&self, id: WishId) -> &Grant {
        &self.wishes[&id].granted
    }

    /// Whether the budget has left a wish with a wider pipeline than it asked for.
    pub fn is_widened(&self, id: WishId) -> bool {
        self.wishes[&id].granted != self.wishes[&id].ideal()
    }

    /// The pipeline that a wish starts on, if that differs from its grant.
    pub fn starter(&self, id: WishId) -> Option<&Grant> {
        self.wishes[&id].starter.as_ref()
    }

    /// The pipelines of the wishes that have the same code, from the quickest. All can read this wish's rows.
    pub fn neighbours(&self, id: WishId) -> Vec<&Grant> {
        let wish = &self.wishes[&id];
        let all = self
            .with_code(&wish.code)
            .flat_map(|(_, other)| other.starter.iter().chain([&other.granted]));
        let mut grants: Vec<&Grant> = all.filter(|&grant| *grant != wish.granted).collect();
        grants.sort_by_key(|grant| (clusters::cost(wish, grant), grant.assumptions));
        grants.dedup();
        grants
    }

    /// What a later run needs to give a wish the same pipeline at once.
    pub fn precedent(&self, id: WishId) -> Precedent {
        Precedent::of(&self.wishes[&id])
    }

    /// Lets wishes that are made from now on follow an earlier plan.
    pub fn follow(&mut self, precedents: impl IntoIterator<Item = Precedent>) {
        self.precedents.extend(precedents);
    }

    /// Gives existing wishes the pipelines of their precedents, and returns the wishes that
    /// changed.
    pub fn apply_precedents(&mut self) -> Vec<WishId> {
        let mut changed = Vec::new();
        for (&id, wish) in &mut self.wishes {
            let granted = self.precedents.grant_for(wish);
            if let Some(granted) =
                granted.filter(|own| *own != wish.granted || wish.starter.is_some())
            {
                (wish.granted, wish.starter) = (granted, None);
                changed.push(id);
            }
        }
        changed
    }
}
