//! Which materials share a shader.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use matgraph::compiler::{Assignment, Compiled, Planner, Shader};
use matgraph::state::Cull;
use matgraph::{Material, Options, RenderState};

use crate::files;
use crate::inputs::{CompiledFile, File, built_in_host};

#[derive(Clone, Copy, clap::Args)]
pub struct Budget {
    /// Make at most this many shaders, and leave what does not fit to the interpreter
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

pub struct Member<'f> {
    pub file: &'f File,
    pub material: &'f Material,
    pub compiled: &'f Compiled,
    pub assignment: Assignment,
}

pub struct Sharing<'f> {
    /// In the order of the files.
    pub members: Vec<Member<'f>>,
}

impl Budget {
    pub fn options(self) -> Options {
        let mut options = files::options();
        options.shader_budget = self.budget;
        options
    }
}

impl Member<'_> {
    pub fn full_name(&self) -> String {
        self.file.full_name(self.material.name())
    }
}

impl<'f> Sharing<'f> {
    pub fn of(files: &'f [CompiledFile], Budget { budget }: Budget) -> Sharing<'f> {
        let all =
            || files.iter().flat_map(|file| file.materials().map(|entry| (&file.file, entry)));
        let mut planner = Planner::new(&built_in_host(), budget);
        let assignments =
            planner.assign(&all().map(|(_, (_, compiled))| compiled).collect::<Vec<_>>());
        let member = |((file, (material, compiled)), assignment)| Member {
            file,
            material,
            compiled,
            assignment,
        };
        Sharing { members: all().zip(assignments).map(member).collect() }
    }

    /// Each shader with its materials, from the one that has most.
    pub fn groups(&self) -> Vec<(&Shader, Vec<&Member<'f>>)> {
        let mut groups: HashMap<&Shader, Vec<_>> = HashMap::new();
        for member in self.members.iter() {
            groups.entry(member.assignment.shader()).or_default().push(member);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(shader, members)| (Reverse(members.len()), shader.key()));
        groups
    }

    pub fn programs(&self) -> usize {
        self.members.iter().map(|member| member.compiled.program()).collect::<HashSet<_>>().len()
    }

    /// For one pass: a shader needs one for each render state that it is drawn in, and each specialisation.
    pub fn pipelines(&self) -> usize {
        let pipelines = |Member { assignment, material, .. }: &'_ Member<'_>| {
            let [state, planned] = [material.state(), material.graph().state()].map(in_pipeline);
            [None, assignment.specialization().filter(|_| state == planned)]
                .map(|facts| (assignment.shader().key(), state, facts))
        };
        self.members.iter().flat_map(pipelines).collect::<HashSet<_>>().len()
    }
}

pub fn name(shader: &Shader) -> String {
    if shader.is_interpreter() { "interpreter".into() } else { shader.key().to_string() }
}

/// Defaults are filled in, and what only a draw needs is left out.
fn in_pipeline(mut state: RenderState) -> RenderState {
    (state.preset, state.cull) = (Some(state.preset()), state.cull.or(Some(Cull::Back)));
    (state.priority, state.deferred) = (None, None);
    for stencil in state.stencil.iter_mut() {
        stencil.reference = 0;
    }
    state
}
