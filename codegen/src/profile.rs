//! Tells an author where a material's GPU time goes.

use std::cmp::Reverse;
use std::fmt;

use matgraph_graph::{Diagnostics, Material, NodeId};

use crate::compile::lower_drawn;
use crate::ir::cost::of_inst;
use crate::ir::{Rate, ValueId, live};
use crate::lower::Switches;
use crate::plan::merge::cost::SHADING;
use crate::{Lobe, ShaderOptions, compile_for};

/// What one node or lobe of a material costs a pixel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// The node or the lobe, in words.
    pub name: String,
    /// The node, unless this is a lobe.
    pub node: Option<NodeId>,
    /// An estimate, in scalar instructions. A lobe's is for four lights.
    pub instructions: u32,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.instructions)
    }
}

/// The nodes and lobes that cost a material's pixels anything, from the dearest. Work that several
/// nodes have in common counts for the first.
///
/// ```
/// use matgraph::{GraphBuilder, ShaderOptions, compiler::costs};
///
/// let g = GraphBuilder::new("worn");
/// g.surface().roughness(g.uv().noise());
/// let costs = costs(&g.finish()?.into(), &ShaderOptions::default())?;
/// assert_eq!(costs[0].name, "the base lobes");
/// assert!(costs[1].name.contains("noise"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub fn costs(material: &Material, options: &ShaderOptions) -> Result<Vec<Cost>, Diagnostics> {
    let (graph, assumptions) = (material.graph(), compile_for(material, options)?.assumptions);
    let lowered = lower_drawn(graph, &material.values(), options, Switches::Settled)?;
    let (ir, is_live) = (&lowered.ir, live(lowered.ir.insts(), lowered.outputs.iter().copied()));
    let is_paid = |&id: &ValueId| is_live[id] && ir.rate(id) == Rate::Pixel;
    let nodes = lowered.node_values.iter().filter_map(|(id, values)| {
        let instructions = values
            .clone()
            .map(|at| ValueId(at as u32))
            .filter(is_paid)
            .map(|id| of_inst(ir.inst(id)))
            .fold(0, u32::saturating_add);
        Some(Cost { name: graph.node(*id)?.describe(), node: Some(*id), instructions })
    });
    let lobes = Lobe::ALL
        .iter()
        .filter(|&&lobe| assumptions.allow(lobe))
        .map(|lobe| (format!("the {} lobe", lobe.name()), lobe.cost()));
    let is_lit = graph.shader().is_none() && graph.target().is_none();
    let lobes = lobes.chain([("the base lobes".into(), SHADING)]).filter(|_| is_lit);
    let lobes = lobes.map(|(name, instructions)| Cost { name, node: None, instructions });
    let mut all: Vec<Cost> = lobes.chain(nodes).filter(|cost| cost.instructions > 0).collect();
    all.sort_by_key(|cost| Reverse(cost.instructions));
    Ok(all)
}
