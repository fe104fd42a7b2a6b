//! What the preview puts round its subject: a contact shadow, checkers behind glass, and the exposure.

use matgraph::{Error, Instance, Library, Loader};

const SHADOW: &str = "format = 1
[nodes]
near = '1 - saturate(length(uv * 2 - 1))'
[surface]
model = 'surface_unlit'
emission = 0
opacity = 'smoothstep(0, 0.85, near) * 0.9'
[state]
preset = 'blended'
priority = -100";

const EXPOSURE: &str = "format = 1
[parameters]
gain = 1.0
[surface]
model = 'surface_unlit'
emission_color = 'scenecolor() * gain'";

pub struct Props {
    pub shadow: Instance,
    pub checkers: Instance,
    /// A post effect, with the parameter `gain`.
    pub exposure: Instance,
}

impl Props {
    pub fn new(library: &mut Library) -> Result<Props, Error> {
        let checkers = library.add(&matgraph_render::checkers())?.into();
        let mut add = |text: &str| {
            let material = Loader::default().load_bytes("prop.mat.toml", text).into_material()?;
            library.add(&material).map(Instance::from)
        };
        Ok(Props { shadow: add(SHADOW)?, exposure: add(EXPOSURE)?, checkers })
    }
}
