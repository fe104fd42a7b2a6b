//! Writes the lasting part of a pack: its graphs, its materials and their images.

use std::sync::Arc;

use indexmap::IndexMap;
use matgraph_codegen::compile_for;
use matgraph_graph::packed::{MaterialFile, PackWriter};
use matgraph_graph::{Checked, Diagnostics, Graph, Material, Pack, Texture};
use rayon::prelude::*;

use super::baking::Baker;
use super::images::PackedImages;
use super::usage::TextureOwner;
use super::{PackReport, Packer, mip_rules};

/// A graph as the pack stores it.
struct StoredGraph {
    /// The graph with its defaults.
    defaults: Material,
    checked: Checked,
}

/// A library without a cache.
pub(super) fn write(
    packer: &Packer,
    materials: &[(MaterialFile<'_>, &Material)],
    baker: &Baker<'_>,
    report: &mut PackReport,
) -> Result<Pack, Diagnostics> {
    let mut originals = IndexMap::new();
    let graph_indices: Vec<usize> = materials
        .iter()
        .map(|(_, material)| {
            originals.insert_full(Arc::as_ptr(material.graph()).addr(), material.graph()).0
        })
        .collect();
    let graphs: Vec<StoredGraph> = Vec::from_iter(originals.into_values())
        .into_par_iter()
        .map(|graph| stored_graph(packer, graph, baker))
        .collect::<Result<_, _>>()?;

    let compiled: Vec<_> =
        materials.par_iter().map(|(_, material)| compile_for(material, &packer.shader)).collect();
    for compiled in compiled {
        report.warnings.extend(compiled?.warnings().iter().cloned());
    }

    let stored: Vec<Material> = materials
        .iter()
        .zip(&graph_indices)
        .map(|((_, material), &index)| stored_material(packer, material, &graphs[index]))
        .collect::<Result<_, _>>()?;
    let reads: Vec<_> =
        graphs.iter().map(|graph| graph.defaults.graph().texture_reads(&graph.checked)).collect();
    let of_graphs = graphs
        .iter()
        .zip(&reads)
        .map(|(graph, reads)| TextureOwner::graph(&graph.defaults, reads, baker));
    let of_materials = stored
        .iter()
        .zip(&graph_indices)
        .map(|(material, &index)| TextureOwner::material(material, &reads[index], baker));
    let mut owners: Vec<TextureOwner<'_>> = of_graphs.chain(of_materials).collect();
    let images = PackedImages::bake(&mut owners, baker, &*packer.progress)?;
    images.report(report);

    let (of_graphs, of_materials) = owners.split_at(graphs.len());
    let mut writer = PackWriter::default();
    let mut numbers = Vec::new();
    for (graph, owner) in graphs.iter().zip(of_graphs) {
        let packing = |texture: &Texture| images.substitute(texture, owner, baker);
        numbers.push(writer.add_graph(graph.defaults.graph(), &packing));
    }
    for (at, material) in stored.iter().enumerate() {
        let index = graph_indices[at];
        let graph_packing =
            |texture: &Texture| images.substitute(texture, &of_graphs[index], baker);
        let own_packing = |texture: &Texture| images.substitute(texture, &of_materials[at], baker);
        writer.add(materials[at].0, material, numbers[index], &graph_packing, &own_packing);
    }
    Ok(writer.finish())
}

/// A material as the pack stores it. An image that is a parameter can have other mip rules in each
/// material, since the cutoff or the normal map may differ.
fn stored_material(
    packer: &Packer,
    material: &Material,
    graph: &StoredGraph,
) -> Result<Material, Diagnostics> {
    let mut stored = material.on_graph(graph.defaults.graph().clone());
    if !packer.has_mip_rules() {
        return Ok(stored);
    }
    let with_rules = mip_rules::ruling(packer, material);
    for (parameter, value) in material.graph().parameters().iter().zip(material.values()) {
        if let Some(ruled) = value.texture().filter(|_| !parameter.kind.is_hosts()).map(&with_rules)
            && stored.get(&parameter.name)?.texture() != Some(&ruled)
        {
            stored.set(&parameter.name, ruled)?;
        }
    }
    Ok(stored)
}

fn stored_graph(
    packer: &Packer,
    graph: &Arc<Graph>,
    baker: &Baker<'_>,
) -> Result<StoredGraph, Diagnostics> {
    let defaults = Material::from(graph.clone());
    let ruled = packer
        .has_mip_rules()
        .then(|| defaults.with_textures(mip_rules::ruling(packer, &defaults)));
    let graph = ruled.as_ref().map_or(graph, Material::graph);
    if packer.makes_composites
        && let Some(joined) = graph.with_composites(|texture| baker.texel_layout(texture))
    {
        return Ok(StoredGraph { checked: joined.check()?, defaults: joined.into() });
    }
    Ok(StoredGraph { checked: graph.check()?, defaults: graph.clone().into() })
}
