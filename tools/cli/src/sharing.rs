//! Which materials share a shader.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use matgraph::compiler::{Assignment, Compiled, Planner, Shader};
use matgraph::{Material, Options, Tier};
use matgraph_store::{DrawKey, Store, StoreOptions};

use crate::files;
use crate::inputs::{CompiledFile, File, built_in_host};

#[derive(Clone, Copy, clap::Args)]
pub struct Budget {
    /// Make at most this many shaders, and leave what does not fit to the interpreter
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// Build at most this many pipelines for a pass, or else one for each shader and render state
    #[arg(long, value_name = "N")]
    pipelines: Option<usize>,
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
        options.pipeline_budget = self.pipelines;
        options
    }
}

impl Member<'_> {
    pub fn full_name(&self) -> String {
        self.file.full_name(self.material.name())
    }
}

impl<'f> Sharing<'f> {
    pub fn of(files: &'f [CompiledFile], Budget { budget, .. }: Budget) -> Sharing<'f> {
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
}

/// The pipelines that some materials end on in a pass that shades.
pub struct Pipelines {
    pub count: usize,
    /// By material. One that a store refuses has none.
    pub keys: Vec<Option<DrawKey>>,
}

impl Pipelines {
    pub fn of<'m>(materials: impl Iterator<Item = &'m Material>, budget: Budget) -> Pipelines {
        let mut options = StoreOptions::default();
        options.shader = built_in_host();
        options.shader_budget = budget.budget;
        options.pipeline_budget = budget.pipelines;
        // No image is bound, so none may be refused.
        options.shader.tier = Tier::Bindless;
        options.bindless_images = 1 << 18;
        let mut store = Store::new(options);
        let templates: Vec<_> = materials.map(|material| store.add(material).ok()).collect();
        store.plan();
        let key = |template| store.draw_key(store.class(template).ok()?).cloned();
        Pipelines {
            count: store.pipeline_count(),
            keys: templates.into_iter().map(|template| key(template?)).collect(),
        }
    }
}

pub fn name(shader: &Shader) -> String {
    if shader.is_interpreter() { "interpreter".into() } else { shader.key().to_string() }
}
