//! Decides how materials are drawn: which share a shader, which get a specialised pipeline, and
//! which a G-buffer or a pass of opaque objects can hold. No decision here changes a picture.

mod gbuffer;
pub(crate) mod merge;
pub(crate) mod promotion;
mod transmission;
