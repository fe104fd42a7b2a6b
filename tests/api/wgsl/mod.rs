//! What a host's passes call and set, as `docs/wgsl.md` has it.

mod closures;
mod custom_nodes;
pub mod glass;
mod host_fields;
mod lighting;
mod manual;
pub mod mip_bias;
mod projection;
pub mod rest_pose;
mod screen;
pub mod varyings;
