//! From a graph to shaders, and what those compute.

mod arithmetic;
mod art_nodes;
mod comments;
mod control_flow;
mod editing;
pub mod evaluators;
mod formula_noises;
mod handwritten;
mod loops;
mod merging;
mod rates;
mod sharing;
mod specializing;
mod variants;
