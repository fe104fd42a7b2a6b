//! Which materials the G-buffer of `script/library/gbuffer.wgsl` holds without loss.

use matgraph_graph::Value;

use crate::Compiled;
use crate::back::cpu::Data;
use crate::ir::Op;
use crate::program::surface::Field;

/// The fields that the G-buffer leaves out, and that affect the picture even while the other fields
/// are at their defaults.
const DROPPED: [Field; 18] = {
    use Field::*;
    [
        DiffuseRoughness,
        SpecularColor,
        SpecularF82,
        SpecularF90,
        SpecularExponent,
        SpecularAnisotropy,
        MetalExponent,
        MetalEdgeColor,
        MetalTint,
        MetalF90,
        TransmissionWeight,
        SubsurfaceWeight,
        FuzzWeight,
        CoatWeight,
        ThinFilmWeight,
        EmissionFacing,
        EmissionGrazing,
        EmissionExponent,
    ]
};
const BURLEY: f32 = 2.0;

impl Compiled {
    /// `values` has the value of each parameter.
    #[doc(hidden)]
    pub fn fits_gbuffer(&self, values: &[&Value]) -> bool {
        let program = self.program().without_pass();
        let data = Data::of(self, values);
        let constant = |field: Field| match program.insts[program.output(field)].op {
            Op::Slot(at) if at.segment != crate::program::layout::FRAME => {
                Some(data.read(at, field.info().width))
            }
            _ => None,
        };
        let is_default =
            |field: Field| constant(field) == Some(&field.info().default[..field.info().width]);
        let is_grey = |color: &[f32]| color.iter().all(|&channel| channel == color[0]);
        program.shader().is_none()
            && !self.program().has_parts()
            && !program.moves_depth()
            && self.graph.target().is_none()
            && DROPPED.into_iter().all(is_default)
            && constant(Field::DiffuseModel).is_some_and(|model| model != [BURLEY])
            && constant(Field::SpecularF0).is_some_and(is_grey)
            && constant(Field::SpecularCover)
                .is_some_and(|cover| Some(cover) == constant(Field::SpecularWeight))
    }
}
