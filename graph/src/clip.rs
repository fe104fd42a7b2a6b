//! Animations that belong together, and that play only when the host picks them.

use smol_str::SmolStr;

use crate::{Animation, Diagnostic, Graph};

/// A named set of animations of one material, such as its part of a glTF animation.
///
/// [`Material::play`](crate::Material::play) starts one before the material joins a library. On a
/// live instance, give each of its [`animations`](Clip::animations) to `Library::animate`.
///
/// ```
/// use matgraph::{Loader, Value};
///
/// let text = "format = 1\nparameters.glow = 0\nsurface.emission_luminance = 'glow'
///     clips.alarm.glow.keys = [[0, 5], [1, 0]]";
/// let mut lamp = Loader::default().load_bytes("lamp.mat.toml", text).into_material()?;
/// assert_eq!((lamp.clips()[0].name(), lamp.get("glow")?), ("alarm", &Value::Float(0.0)));
/// lamp.play("alarm")?;
/// assert_eq!(lamp.get("glow")?, &Value::Float(5.0)); // At time 0.
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clip {
    name: SmolStr,
    pub(crate) gltf_index: Option<usize>,
    /// Sorted by the parameter's name. Each fits its parameter.
    animations: Vec<(SmolStr, Animation)>,
}

impl Clip {
    pub(crate) fn new(name: &str) -> Clip {
        Clip { name: name.into(), gltf_index: None, animations: Vec::new() }
    }

    /// Adds or replaces the animation of one of `graph`'s parameters, if it can drive that.
    pub(crate) fn animate(
        &mut self,
        graph: &Graph,
        parameter: &str,
        animation: Animation,
    ) -> Result<(), Diagnostic> {
        let animation =
            animation.fitted(&graph.parameters()[graph.find_parameter(parameter)?.index()])?;
        match self.animations.binary_search_by(|(name, _)| name.as_str().cmp(parameter)) {
            Ok(at) => self.animations[at].1 = animation,
            Err(at) => self.animations.insert(at, (parameter.into(), animation)),
        }
        Ok(())
    }

    /// This clip for an edited graph, without the animations that no longer fit a parameter.
    pub(crate) fn fitted(&self, graph: &Graph) -> Clip {
        let mut clip = Clip { gltf_index: self.gltf_index, ..Clip::new(&self.name) };
        for (parameter, animation) in self.animations() {
            clip.animate(graph, parameter, animation.clone()).ok();
        }
        clip
    }

    /// The name, which is unique in its material. The materials of one glTF file agree on it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The position of its animation in the glTF file that it comes from.
    pub fn gltf_index(&self) -> Option<usize> {
        self.gltf_index
    }

    /// The name of each parameter that it moves, and how.
    pub fn animations(&self) -> impl Iterator<Item = (&str, &Animation)> {
        self.animations.iter().map(|(name, animation)| (name.as_str(), animation))
    }
}

/// Clips are equal when their names and their animations are.
impl PartialEq for Clip {
    fn eq(&self, other: &Clip) -> bool {
        self.name == other.name && self.animations == other.animations
    }
}
