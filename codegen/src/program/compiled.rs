//! A program with the preshader that fills its slots.

use std::sync::Arc;

use matgraph_graph::{Diagnostics, Graph, Parameter, Value};

use super::Program;
use super::preshader::Preshader;

/// One variant of a graph, as [`compile`](crate::compile()) gives it. It needs no GPU.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub(crate) graph: Arc<Graph>,
    /// The assumptions that hold for the values that the variant was compiled with.
    pub(crate) assumptions: crate::Assumptions,
    pub(crate) program: Arc<Program>,
    pub(crate) preshader: Arc<Preshader>,
    pub(crate) is_read: Vec<bool>,
    pub(crate) is_structural: Vec<bool>,
    pub(crate) warnings: Diagnostics,
}

/// A parameter or a switch, as one variant sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Descriptor<'a> {
    /// What the graph declares: name, type, default, label, group, range and so on.
    pub parameter: &'a Parameter,
    /// Whether this variant reads it. A user interface can grey out the others.
    pub is_read: bool,
    /// Whether a new value picks another variant, and so perhaps another pipeline.
    pub picks_variant: bool,
}

impl Compiled {
    /// The code, which many materials may share.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The parameters and switches, in the graph's order.
    pub fn parameters(&self) -> impl Iterator<Item = Descriptor<'_>> {
        let flags = self.is_read.iter().zip(&self.is_structural);
        self.graph.parameters().iter().zip(flags).map(|(parameter, (&is_read, &picks_variant))| {
            Descriptor { parameter, is_read, picks_variant }
        })
    }

    /// The preshader's operations and the slots that they fill, for people to read.
    pub fn preshader_listing(&self) -> String {
        self.preshader.to_string()
    }

    /// Warnings about whatever is drawn only approximately.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    #[doc(hidden)]
    pub fn preshader(&self) -> &Arc<Preshader> {
        &self.preshader
    }

    /// Whether two values of a parameter that picks a variant pick the same one.
    #[doc(hidden)]
    pub fn picks_alike(&self, parameter: usize, a: &Value, b: &Value) -> bool {
        self.graph.parameters()[parameter].picks_alike(a, b)
    }

    #[doc(hidden)]
    pub fn picks_variant(&self, parameter: usize) -> bool {
        self.is_structural[parameter]
    }
}
