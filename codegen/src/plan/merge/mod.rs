//! Merging lets materials with different programs share a shader, so that a level needs fewer
//! pipelines before it shows. `structure.rs` explains how one wider program, a superset, can draw
//! several others.
//!
//! - Programs join a superset where the cost model says that is cheap.
//! - Under a shader budget, the remaining programs go under switches, or stay on the interpreter.
//! - A program that a software driver would take minutes to build also stays on the interpreter.
//! - Materials that are planned together get the same result in any order.
//! - A material that has a shader keeps it, so a later material rebuilds nothing.

mod affine;
mod assignment;
mod budget;
pub(crate) mod cost;
mod form;
mod grouping;
mod reasons;
mod structure;
mod superset;

use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub use self::assignment::Assignment;
pub(crate) use self::assignment::Membership;
use self::budget::Unit;
use self::form::Form;
pub(crate) use self::reasons::Reason;
use self::structure::Kind;
pub(crate) use self::structure::Structure;
pub(crate) use self::superset::{Leaf, Superset};
use crate::back::wgsl::interpreted_inputs;
use crate::program::driver::Driver;
use crate::{Bytecode, Compiled, Program, Shader, ShaderOptions};

/// Decides which shader draws each material. It remembers a shader while any [`Assignment`] has it.
///
/// ```
/// use matgraph::compiler::{Planner, compile};
/// use matgraph::{GraphBuilder, ShaderOptions};
///
/// let patterned = |is_noisy: bool| {
///     let g = GraphBuilder::new("patterned");
///     g.surface().roughness(if is_noisy { g.uv().noise() } else { g.uv().x().fract() });
///     compile(&g.finish()?.into())
/// };
/// let (noisy, striped) = (patterned(true)?, patterned(false)?);
/// let plan = Planner::new(&ShaderOptions::default(), Some(1)).assign(&[&noisy, &striped]);
/// assert_eq!(plan[0].shader(), plan[1].shader());
/// assert!(plan[0].explanation().contains("a switch of 2 programs"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Debug)]
pub struct Planner {
    options: ShaderOptions,
    budget: usize,
    driver: Driver,
    has_supersets: bool,
    /// The supersets, grouped by what their members must have in common, and from the oldest.
    supersets: FxHashMap<Kind, Vec<Weak<Superset>>>,
    /// The shader of each program, and its case there.
    cases: FxHashMap<Arc<Program>, (Weak<Shader>, u32)>,
    shaders: Vec<Weak<Shader>>,
    interpreter: Arc<Shader>,
}

impl Planner {
    /// A planner that makes at most `budget` shaders, besides the interpreter. Only programs that
    /// the interpreter cannot run may exceed that.
    pub fn new(options: &ShaderOptions, budget: Option<usize>) -> Planner {
        let (supersets, cases, shaders) = Default::default();
        Planner {
            options: options.clone(),
            budget: budget.unwrap_or(usize::MAX),
            driver: Driver::Hardware,
            has_supersets: true,
            supersets,
            cases,
            shaders,
            interpreter: Shader::interpreter().into(),
        }
    }

    /// Whether programs merge into supersets, as they do by default.
    pub fn supersets(self, has_supersets: bool) -> Planner {
        Planner { has_supersets, ..self }
    }

    /// The kind of driver that will draw. By default, a GPU's.
    #[doc(hidden)]
    pub fn for_driver(self, driver: Driver) -> Planner {
        Planner { driver, ..self }
    }

    /// Gives each material a shader: an earlier one where it fits, and else one planned for these.
    pub fn assign(&mut self, materials: &[&Compiled]) -> Vec<Assignment> {
        self.forget_unused();
        let mut assignments = self.join_supersets(materials);
        for assignment in assignments.iter_mut() {
            self.interpret_if_slow_to_build(assignment);
        }
        self.give_shaders(&mut assignments);
        assignments
    }

    /// Whether the budget allows another shader.
    #[doc(hidden)]
    pub fn has_room(&self) -> bool {
        self.shaders.iter().filter(|shader| shader.strong_count() > 0).count() < self.budget
    }

    /// Gives shaders to materials that are on the interpreter, as far as the budget has room. No row moves.
    #[doc(hidden)]
    pub fn give_shaders(&mut self, assignments: &mut [Assignment]) {
        self.forget_unused();
        let room = self.budget.saturating_sub(self.shaders.len());
        let shaders: Vec<Arc<Shader>> =
            budget::shaders(self.units(assignments), room).into_iter().map(Arc::new).collect();
        for shader in shaders.iter() {
            self.remember(shader);
        }
        for assignment in assignments.iter_mut().filter(|assignment| !assignment.is_slow_to_build())
        {
            if let Some(found) = self.case_of(&assignment.program) {
                (assignment.shader, assignment.case) = found;
            }
        }
    }

    /// The programs that have no shader yet.
    fn units(&self, assignments: &[Assignment]) -> Vec<Unit> {
        let is_wanting = |assignment: &&Assignment| {
            !assignment.is_slow_to_build() && !self.cases.contains_key(&assignment.program)
        };
        let mut units: IndexMap<&Arc<Program>, Unit> = IndexMap::new();
        for assignment in assignments.iter().filter(is_wanting) {
            let program = &assignment.program;
            let unit = units.entry(program).or_insert_with(|| Unit {
                program: program.clone(),
                cost: program.cost(),
                materials: 0,
                can_be_interpreted: self.budget != usize::MAX,
                can_be_switched: program.shader().is_none()
                    && interpreted_inputs(&self.options).covers(program.inputs()),
            });
            unit.materials += 1;
            unit.can_be_interpreted =
                unit.can_be_interpreted && Bytecode::new(assignment.code(), &self.options).is_ok();
        }
        units.into_values().collect()
    }

    /// Leaves a material on the interpreter if the driver would stall on its program.
    fn interpret_if_slow_to_build(&self, assignment: &mut Assignment) {
        if self.driver.stalls_on(&assignment.program)
            && Bytecode::on(self.driver, assignment.code(), &self.options).is_ok()
        {
            assignment.shader = self.interpreter(&assignment.program);
            assignment.case = 0;
            assignment.reason = Reason::SlowToBuild;
        }
    }

    fn interpreter(&self, program: &Program) -> Arc<Shader> {
        match program.requirements() == self.interpreter.requirements() {
            true => self.interpreter.clone(),
            false => Shader::interpreter_for(program.requirements()).into(),
        }
    }

    fn case_of(&self, program: &Arc<Program>) -> Option<(Arc<Shader>, u32)> {
        self.cases.get(program).and_then(|(shader, case)| Some((shader.upgrade()?, *case)))
    }

    /// Takes over a pack's plan for one material, so that later ones can join it.
    #[doc(hidden)]
    pub fn adopt(&mut self, assignment: &mut Assignment) {
        self.interpret_if_slow_to_build(assignment);
        let is_known = |shader: &Arc<Shader>| {
            self.shaders.iter().any(|known| known.as_ptr() == Arc::as_ptr(shader))
        };
        // Another pack may have brought an equal shader.
        match self.case_of(&assignment.program).filter(|known| known.0 == assignment.shader) {
            Some((known, _)) => assignment.shader = known,
            None if assignment.shader.is_interpreter() || is_known(&assignment.shader) => {}
            None => self.remember(&assignment.shader),
        }
        if let Some(Membership { superset, .. }) = &assignment.superset
            && !self
                .supersets
                .values()
                .flatten()
                .any(|known| known.as_ptr() == Arc::as_ptr(superset))
        {
            self.supersets
                .entry(superset.structure.kind())
                .or_default()
                .push(Arc::downgrade(superset));
        }
    }

    fn remember(&mut self, shader: &Arc<Shader>) {
        self.shaders.push(Arc::downgrade(shader));
        self.cases.extend(
            shader
                .cases
                .iter()
                .zip(0..)
                .map(|(program, case)| (program.clone(), (Arc::downgrade(shader), case))),
        );
    }

    /// Puts materials into supersets. A material that fits none, or needs none, keeps its own
    /// program.
    fn join_supersets(&mut self, materials: &[&Compiled]) -> Vec<Assignment> {
        let textures = self.options.textures as usize;
        let form = |compiled: &&Compiled| {
            self.bypass(compiled).map_or_else(|| Form::of(compiled), |_| None)
        };
        let forms: Vec<Option<Form>> = materials.iter().map(form).collect();
        let structures = || {
            materials.iter().zip(&forms).map(|(compiled, form)| {
                form.as_ref().map(|form| (&form.structure, compiled.program().key()))
            })
        };
        let earlier: Vec<_> = structures().map(|entry| self.find_superset(entry?.0)).collect();
        let without_superset = structures()
            .zip(&earlier)
            .filter_map(|(entry, earlier)| entry.filter(|_| earlier.is_none()));
        let planned: Vec<Arc<Superset>> =
            grouping::supersets(without_superset, textures).into_iter().map(Arc::new).collect();
        let homes: FxHashMap<&Structure, _> = planned
            .iter()
            .flat_map(|superset| {
                superset
                    .members
                    .iter()
                    .map(move |(structure, positions)| (structure, (superset, positions)))
            })
            .collect();

        let assign = |((compiled, form), earlier): ((&&Compiled, Option<Form>), Option<_>)| {
            let structure = form.as_ref().map(|form| &form.structure);
            let home = earlier.or_else(|| {
                homes
                    .get(structure?)
                    .map(|&(superset, positions)| (superset.clone(), positions.clone()))
            });
            let reason = match structure {
                Some(structure) if home.is_some() => Reason::merged(compiled, structure),
                Some(structure) => {
                    Reason::alone(compiled, structure, structure.most_images(textures))
                }
                None => self
                    .bypass(compiled)
                    .unwrap_or_else(|| Reason::without_structure(compiled.program())),
            };
            let program = home.as_ref().map_or(compiled.program(), |home| &home.0.program).clone();
            let superset = home.zip(form).map(|((superset, positions), form)| {
                let (preshader, code) = superset.adapt(compiled, form, &positions);
                Membership::new(superset, preshader.into(), code)
            });
            Assignment {
                shader: self.interpreter(&program),
                case: 0,
                program,
                superset,
                reason,
                assumptions: compiled.assumptions,
            }
        };
        let assignments = materials.iter().zip(forms).zip(earlier).map(assign).collect();
        for superset in &planned {
            self.supersets
                .entry(superset.structure.kind())
                .or_default()
                .push(Arc::downgrade(superset));
        }
        assignments
    }

    /// Why no superset is sought for a material, if none is.
    fn bypass(&self, compiled: &Compiled) -> Option<Reason> {
        match compiled.program() {
            program if program.is_constant() => Some(Reason::Constant),
            program if self.cases.contains_key(program) => Some(Reason::Earlier),
            _ => (!self.has_supersets).then_some(Reason::Unmerged),
        }
    }

    /// An existing superset that takes a structure as it is, and the positions of the structure's image reads there.
    fn find_superset(&self, structure: &Structure) -> Option<(Arc<Superset>, Vec<usize>)> {
        let known: Vec<Arc<Superset>> =
            self.supersets.get(&structure.kind())?.iter().filter_map(Weak::upgrade).collect();
        let as_member = known.iter().find_map(|superset| {
            Some((superset.clone(), superset.members.get(structure)?.clone()))
        });
        as_member.or_else(|| {
            known.into_iter().find_map(|superset| {
                let (joined, positions) =
                    superset.structure.joined(structure, superset.structure.images())?;
                (joined == superset.structure && cost::is_cheap(structure, &positions, &joined))
                    .then_some((superset, positions))
            })
        })
    }

    fn forget_unused(&mut self) {
        self.shaders.retain(|shader| shader.strong_count() > 0);
        self.cases.retain(|_, case| case.0.strong_count() > 0);
        self.supersets.retain(|_, supersets| {
            supersets.retain(|superset| superset.strong_count() > 0);
            !supersets.is_empty()
        });
    }
}
