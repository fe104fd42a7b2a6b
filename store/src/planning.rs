//! Gives new variants their shaders, and new classes their draw keys.
//!
//! All the variants that came since the last plan are planned together, so their order does not matter.

use std::collections::BTreeSet;
use std::sync::Arc;

use matgraph_codegen::{Assumptions, Grant, Planner, Promoter, Shader};
use rustc_hash::FxHashMap;

use crate::handles::ClassKey;
use crate::promoting::Promoting;
use crate::rows::{Rows, lifetimes, paging};
use crate::variants::VariantKey;
use crate::{
    ClassId, DrawKey, Error, ImageId, Material, ShaderChoice, ShaderOptions, Store, StoreOptions,
    Tier,
};

pub(crate) struct Planning {
    planner: Planner,
    pub(crate) promoting: Promoting,
    /// The variants that the shader budget has left on the interpreter. Some may be gone.
    awaiting_room: Vec<VariantKey>,
}

fn planner(options: &StoreOptions) -> Planner {
    Planner::new(&options.shader, options.shader_budget)
        .supersets(options.has_supersets)
        .for_driver(options.driver())
}

impl Planning {
    pub(crate) fn new(options: &StoreOptions) -> Planning {
        Planning {
            planner: planner(options),
            promoting: Promoting::new(options),
            awaiting_room: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn plan(&mut self, rows: &mut Rows) {
        if !rows.variants.unplanned.is_empty() {
            self.assign_shaders(rows);
        }
        if !rows.backlog.maybe_misplaced.is_empty() {
            paging::move_misplaced(rows);
        }
        if !rows.classes.undescribed.is_empty() {
            self.describe(rows);
        }
    }

    fn describe(&mut self, rows: &mut Rows) {
        self.promoting.grant(rows);
        for class in std::mem::take(&mut rows.classes.undescribed) {
            if let Some(draw_key) = draw_key(rows, class, &self.promoting.promoter) {
                rows.classes.describe(class, draw_key);
            }
        }
    }

    /// Moves variants off the interpreter, once the shaders of others have gone.
    pub(crate) fn use_free_room(&mut self, rows: &mut Rows) {
        if self.awaiting_room.is_empty() || !self.planner.has_room() {
            return;
        }
        let mut keys = std::mem::take(&mut self.awaiting_room);
        keys.retain(|&key| rows.variants.contains(key));
        // The copies in other pages must follow too.
        let copies =
            keys.iter().flat_map(|&key| rows.variants.family(key).variants.iter().copied());
        let awaiting = |key| {
            Some((
                key,
                rows.variants[key]
                    .assigned()
                    .filter(|own| own.assignment.awaits_room())?
                    .assignment
                    .clone(),
            ))
        };
        let (keys, mut assignments): (Vec<_>, Vec<_>) =
            BTreeSet::from_iter(copies).into_iter().filter_map(awaiting).unzip();
        self.planner.give_shaders(&mut assignments);

        let mut moved = BTreeSet::new();
        for (key, assignment) in keys.into_iter().zip(assignments) {
            if assignment.awaits_room() {
                self.awaiting_room.push(key);
            } else {
                rows.variants.reassign(key, assignment, &mut rows.table);
                moved.insert(key);
            }
        }
        let classes =
            rows.classes.iter().filter(|(_, identity, _)| moved.contains(&identity.variant));
        for class in classes.map(|(key, ..)| key).collect::<Vec<_>>() {
            let wish = rows.classes[class].wish.take();
            rows.classes.left_wishes.extend(wish);
            rows.classes.undescribed.push(class);
        }
    }

    fn assign_shaders(&mut self, rows: &mut Rows) {
        let mut assigned = Vec::new();
        let mut unplanned = Vec::new();
        for key in std::mem::take(&mut rows.variants.unplanned) {
            if !rows.variants.contains(key) {
                continue;
            }
            match rows.variants.take_packed_plan(key) {
                Some(mut assignment) => {
                    self.planner.adopt(&mut assignment);
                    assigned.push((key, assignment));
                }
                None => unplanned.push(key),
            }
        }
        let compiled: Vec<_> = unplanned.iter().map(|&key| &*rows.variants[key].compiled).collect();
        let assignments = self.planner.assign(&compiled);
        assigned.extend(unplanned.into_iter().zip(assignments));
        for (key, assignment) in assigned {
            let awaits_room = assignment.awaits_room() && rows.options.shader_budget != Some(0);
            rows.variants.assign(key, assignment, &mut rows.table, &rows.options);
            if awaits_room {
                self.awaiting_room.push(rows.variants[key].successor().unwrap_or(key));
            }
        }
        for root in std::mem::take(&mut rows.backlog.unplanned) {
            if rows.instances.is_live(root) && rows.variant(root).successor().is_some() {
                for key in rows.subtree(root) {
                    let variant =
                        rows.variant(key).successor().unwrap_or(rows.identity(key).variant);
                    rows.rewrite(key, variant);
                }
            }
        }
    }

    /// Gives every variant its shader afresh, since other options may allow other plans.
    pub(crate) fn plan_again(&mut self, rows: &mut Rows) {
        self.planner = planner(&rows.options);
        self.awaiting_room.clear();
        // The new copy of each variant, by the address of its compiled code, which its copies in
        // other pages share.
        let mut copies: FxHashMap<usize, VariantKey> = FxHashMap::default();
        for key in rows.instances.parents_first() {
            let old = rows.identity(key).variant;
            let graph = rows.family(key).graph.clone();
            let copy = *copies
                .entry(Arc::as_ptr(&rows.variants[old].compiled).addr())
                .or_insert_with(|| {
                    let values = rows.instances.values(key, &graph);
                    rows.variants.unplanned_copy(old, &values, &mut rows.table, &rows.options)
                });
            rows.rewrite(key, copy);
        }
        // The old variants go first, or their shaders and bytecode would be shared again.
        lifetimes::expire(rows, u64::MAX);
        self.plan(rows);
        lifetimes::expire(rows, u64::MAX);
    }
}

/// Makes a class's draw key. Returns `None` for a class that is gone, or whose instances have moved
/// to their variant's successor.
fn draw_key(rows: &Rows, key: ClassKey, promoter: &Promoter) -> Option<DrawKey> {
    let (class, identity) = (rows.classes.get(key)?, rows.classes.identity(key));
    let variant = &rows.variants[identity.variant];
    let assigned = variant.assigned()?;
    let assignment = &assigned.assignment;
    let driver = rows.options.driver();
    let choice = |grant: &Grant| ShaderChoice {
        shader: grant.shader.clone(),
        assumptions: grant.assumptions,
        driver,
    };
    let general = ShaderChoice::general(assignment.shader().clone(), driver);

    let granted = class.wish.map(|wish| promoter.granted(wish));
    let neighbours = class.wish.map(|wish| promoter.neighbours(wish)).unwrap_or_default();
    let holding = identity.assumptions | assignment.unused_steps() | Assumptions::HINTS;
    let (exact, mut inexact): (Vec<_>, Vec<_>) =
        neighbours.into_iter().partition(|grant| holding.include(grant.assumptions));
    let specialized =
        granted.into_iter().chain(exact).map(choice).take_while(|own| *own != general);
    let shaders = specialized.chain([general.clone()]).collect();
    // An approximation is offered only for a material that has been on screen. For that, a wrong
    // picture for a moment is better than none.
    inexact.retain(|_| variant.is_drawn);
    inexact.sort_by_key(|grant| (grant.assumptions & !holding).count());

    let is_whole = assignment.shader().is_whole();
    let interpreter = ShaderChoice::general(
        Shader::interpreter_for(variant.layout.requirements()).into(),
        driver,
    );
    Some(DrawKey {
        graph: rows.variants.family(identity.variant).graph.clone(),
        program: variant.compiled.program().key(),
        state: identity.state,
        shaders,
        starter: class.wish.and_then(|wish| promoter.starter(wish)).map(choice),
        approximations: inexact.into_iter().map(choice).collect(),
        interpreter: (!is_whole).then_some(interpreter),
        interpreter_refusal: rows
            .variants
            .bytecodes
            .refusal(assigned.bytecode)
            .map(|cause| cause.to_string()),
        bindings: class
            .arrangement
            .bindings
            .in_page(rows.variants.page(identity.variant, &rows.table)),
        images: identity
            .samplers
            .shown
            .iter()
            .filter_map(|slot| Some(ImageId(slot.sampled?.image)))
            .collect(),
        previous: identity.previous.map(ClassId),
        own_code: assignment.code().clone(),
        assumptions: identity.assumptions,
        precedent: class.wish.map(|wish| promoter.precedent(wish)),
        is_widened: class.wish.is_some_and(|wish| promoter.is_widened(wish)),
    })
}

/// [Says](DrawKey::explanation) which pipeline a material ends on if no other material shares it.
#[doc(hidden)]
pub fn pipeline_alone(material: &Material, options: &ShaderOptions) -> Result<String, Error> {
    let shader = ShaderOptions::clone(options);
    let mut options = StoreOptions { shader, ..StoreOptions::default() };
    // No image is really bound here, so the bindless tier keeps any from being refused.
    options.shader.tier = Tier::Bindless;
    let mut store = Store::new(options);
    let template = store.add(material)?;
    store.plan();
    Ok(store.draw_key(store.class(template)?).expect("every class in use is planned").explanation())
}
