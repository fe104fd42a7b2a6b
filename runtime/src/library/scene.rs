//! What a renderer must know of a material to give it its place in a frame.

use super::Library;
use crate::pool::slot;
use crate::{Error, Instance, Pass, PassDescriptor};
use matgraph_graph::{Input, Terminal};

impl Library {
    /// The name of the host's target that an instance fills. Without one, it gives a surface. A
    /// pass that asks for another gives it no batch.
    pub fn target(&self, instance: impl Into<Instance>) -> Result<Option<&str>, Error> {
        let target = self.family(self.key(instance.into())?).graph.target();
        Ok(target.filter(|&name| self.options.shader.targets.iter().any(|own| own.name() == name)))
    }

    /// The names of the host's textures that an instance reads, such as `scene_color` and
    /// `scene_depth`. They must be ready before it is drawn. A name may repeat.
    pub fn host_textures(
        &self,
        instance: impl Into<Instance>,
    ) -> Result<impl Iterator<Item = &str>, Error> {
        let images = self.draw_key(self.key(instance.into())?).images.iter().flatten();
        Ok(images.filter_map(|pair| self.textures.host_name(pair.0)))
    }

    /// How far at most an instance moves any vertex, for culling: the bound that it declares, or
    /// else its offset if that is one vector, or else infinity.
    pub fn offset_bound(&self, instance: impl Into<Instance>) -> Result<f32, Error> {
        let key = self.key(instance.into())?;
        let (graph, row) = (&self.family(key).graph, self.table.row(slot(key)));
        Ok(match graph.terminal(Terminal::OffsetBound) {
            Some(Input::Value(bound)) => bound.row(0)[0],
            Some(Input::Parameter(id)) => {
                self.instances.value(key, id.index(), graph).row(0)[0].max(0.0)
            }
            _ => self
                .variant(key)
                .compiled
                .program()
                .fixed_reach(|at| self.table.floats_from(&row, at))
                .unwrap_or(f32::INFINITY),
        })
    }

    /// The variants of a pass that draw an instance's [extra passes](matgraph_graph::ExtraPass),
    /// in their order. Draw its mesh once more in each, with the same id. Most have none.
    pub fn extra_passes(
        &mut self,
        instance: impl Into<Instance>,
        pass: Pass,
    ) -> Result<&[Pass], Error> {
        let count = self.family(self.key(instance.into())?).graph.extra_passes().len();
        let pass = self.index(pass)?;
        for extra in self.uses[pass].extra.len()..count {
            let descriptor = PassDescriptor {
                extra: Some(extra as u8),
                ..self.pipelines.descriptor(pass).clone()
            };
            let added = self.add_pass(descriptor)?;
            self.uses[pass].extra.push(added);
        }
        Ok(&self.uses[pass].extra[..count])
    }
}
