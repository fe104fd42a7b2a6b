//! Decides how materials are drawn. `merge` picks which share a shader, and `promotion` which get a
//! specialised pipeline. The other files tell which fit a G-buffer, and which let light through.
//!
//! Merging and promotion change only speed, and never a picture. Both give the same result for one
//! set of materials, whatever order those come in.

mod gbuffer;
pub(crate) mod merge;
pub(crate) mod promotion;
mod transmission;
