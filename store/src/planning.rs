//! Gives new variants their shaders, and new classes their draw keys.
//!
//! All the variants that came since the last plan are planned together, so their order does not matter.

use std::sync::Arc;

use matgraph_codegen::{Assumptions, Planner, Shader};
use rustc_hash::FxHashMap;

use crate::handles::ClassKey;
use crate::rows::{Rows, lifetimes, paging};
use crate::variants::VariantKey;
use crate::{ClassId, DrawKey, ImageId, ShaderChoice, StoreOptions};

pub(crate) struct Planning {
    planner: Planner,
    /// Whether a reload made some of the unplanned variants, whose new values must build nothing.
    pub(crate) is_edit: bool,
}

impl Planning {
    pub(crate) fn new(options: &StoreOptions) -> Planning {
        let planner = Planner::new(&options.shader, options.shader_budget)
            .supersets(options.has_supersets)
            .specializations(options.has_specializations)
            .for_driver(options.driver());
        Planning { planner, is_edit: false }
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
            for class in std::mem::take(&mut rows.classes.undescribed) {
                if let Some(draw_key) = draw_key(rows, class) {
                    rows.classes.describe(class, draw_key);
                }
            }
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
                    self.planner.adopt(&rows.variants[key].compiled, &mut assignment);
                    assigned.push((key, assignment));
                }
                None => unplanned.push(key),
            }
        }
        let compiled: Vec<_> = unplanned.iter().map(|&key| &*rows.variants[key].compiled).collect();
        let assignments = if std::mem::take(&mut self.is_edit) {
            self.planner.assign_edited(&compiled)
        } else {
            self.planner.assign(&compiled)
        };
        assigned.extend(unplanned.into_iter().zip(assignments));
        for (key, assignment) in assigned {
            rows.variants.assign(key, assignment, &mut rows.table, &rows.options);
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
        *self = Planning::new(&rows.options);
        // By the address of what was compiled, which the copies in other pages share.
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

/// `None` for a class that is gone, or whose instances have moved to their variant's successor.
fn draw_key(rows: &Rows, key: ClassKey) -> Option<DrawKey> {
    let (class, identity) = (rows.classes.get(key)?, rows.classes.identity(key));
    let variant = &rows.variants[identity.variant];
    let assigned = variant.assigned()?;
    let assignment = &assigned.assignment;
    let graph = rows.variants.family(identity.variant).graph.clone();
    let choice = |shader: &Arc<Shader>, assumptions| ShaderChoice {
        shader: shader.clone(),
        assumptions,
        driver: rows.options.driver(),
    };
    let specialized =
        assignment.assumptions().filter(|&planned| identity.assumptions.include(planned));
    let shaders = specialized.into_iter().chain([Assumptions::default()]);
    let interpreter = Shader::interpreter_for(variant.layout.requirements()).into();
    Some(DrawKey {
        program: variant.compiled.program().key(),
        state: identity.state,
        shaders: shaders.map(|assumptions| choice(assignment.shader(), assumptions)).collect(),
        interpreter: (!assignment.shader().is_whole())
            .then(|| choice(&interpreter, Assumptions::default())),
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
        graph,
    })
}
