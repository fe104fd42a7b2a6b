//! The cache in a pack. Only the compiler that wrote it reads it, so it is free to change.

use matgraph_graph::packed::stored::Value;
use serde::{Deserialize, Serialize};

use crate::ir::{Inst, Location};
use crate::plan::merge::{Leaf, Structure};
use crate::program::Outputs;
use crate::{Assumptions, Preshader, ShaderOptions};

/// The hash that a cache starts with, in every release. It identifies the compiler and the host
/// that the cache is for.
pub(super) fn heading(options: &ShaderOptions) -> [u8; 32] {
    let ShaderOptions {
        features, paths, attributes, object_values, targets, surface_fields, ..
    } = options;
    blake3::hash(
        format!(
            "{} {features:?} {paths:?} {attributes:?} {object_values:?} {targets:?} {surface_fields:?}",
            env!("MATGRAPH_COMPILER")
        )
        .as_bytes(),
    )
    .into()
}

/// The stored form of a cache. Each `u32` is an index into one of these lists, and no list has
/// repeats.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cache {
    /// A hash of everything that the cache was made from.
    pub(super) inputs: [u8; 32],
    pub(super) budget: Option<usize>,
    pub(super) textures: u32,
    pub(super) programs: Vec<Program>,
    pub(super) preshaders: Vec<(Preshader, Vec<Value>)>,
    pub(super) supersets: Vec<Superset>,
    /// The programs and the requirements of each shader. An interpreter has no programs.
    pub(super) shaders: Vec<(Vec<u32>, crate::Requirements)>,
    pub(super) variants: Vec<Variant>,
    pub(super) precedents: Vec<crate::Precedent>,
    /// Each program's index, with its bytecode.
    pub(super) bytecode: Vec<(u32, Vec<[f32; 4]>)>,
    pub(super) paragraphs: Vec<String>,
    /// The paragraphs of each shader's WGSL.
    pub(super) texts: Vec<Vec<u32>>,
    /// A hash of a shader, a pass and the options, with the index of the resulting text.
    pub(super) pass_variants: Vec<([u8; 32], u32)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Program {
    pub(super) insts: Vec<Inst>,
    pub(super) outputs: Outputs,
    pub(super) chunks: [u32; crate::SEGMENTS + 1],
    pub(super) sampler_slots: u32,
    pub(super) is_bounded: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Superset {
    pub(super) structure: Structure,
    pub(super) program: u32,
    pub(super) leaves: Vec<(Leaf, Location, usize)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Variant {
    /// The index of the graph in the pack.
    pub(super) graph: u32,
    /// The parameters that pick this variant, by index, with their values.
    pub(super) picked_by: Vec<(usize, Value)>,
    pub(super) program: u32,
    pub(super) preshader: u32,
    /// A bit for each parameter.
    pub(super) is_read: Vec<u8>,
    pub(super) assumptions: Assumptions,
    pub(super) shader: u32,
    pub(super) case: u32,
    /// The variant's superset, its preshader for that superset, and the part of the superset's
    /// program that it uses.
    pub(super) superset: Option<[u32; 3]>,
    /// The index of the paragraph that explains the variant's shader.
    pub(super) reason: u32,
}

pub(super) fn text_key(
    shader: &crate::Shader,
    pass: &crate::PassSource,
    options: &ShaderOptions,
) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    pass.hash_into(hasher.update(&shader.key().0).update(format!("{options:?}").as_bytes()));
    hasher.finalize().into()
}
