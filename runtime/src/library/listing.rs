//! An instance's settings as a whole: to show them, or to save them.

use std::ops::Range;

use matgraph_codegen::Descriptor;
use matgraph_graph::{Animation, Material, Value};

use super::Library;
use crate::pool::slot;
use crate::{Error, Instance, table};

/// A parameter or a switch of one instance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setting<'a> {
    /// What the graph declares, and what the instance's variant makes of it.
    pub descriptor: Descriptor<'a>,
    /// An override, an inherited one, or the default.
    pub value: &'a Value,
    /// Whether the instance has an override of its own.
    pub is_overridden: bool,
    /// What moves it, here or in an ancestor.
    pub animation: Option<&'a Animation>,
    /// The bytes of the table of values that depend on it. They hold what the preshader makes of
    /// it, may be an ancestor's, and can move when the instance changes.
    pub offsets: Vec<Range<u64>>,
}

impl Library {
    /// The parameters and switches of an instance, in the graph's order.
    pub fn parameters(&self, instance: impl Into<Instance>) -> Result<Vec<Setting<'_>>, Error> {
        let key = self.key(instance.into())?;
        let variant = self.variant(key);
        let row = self.table.row(slot(key));
        let bytes = |(at, floats): (_, usize)| {
            4 * table::word(&row, at) as u64..4 * (table::word(&row, at) + floats) as u64
        };
        let setting = |(index, descriptor)| Setting {
            descriptor,
            value: self.present_value(key, index),
            is_overridden: self.instances.own_value(key, index).is_some(),
            animation: self.instances.animation(key, index),
            offsets: variant
                .preshader
                .slots(variant.update_slice(index))
                .into_iter()
                .map(bytes)
                .collect(),
        };
        Ok(variant.compiled.parameters().enumerate().map(setting).collect())
    }

    /// Overrides in `material` each value, animation and field of state in which an instance differs
    /// from it. Given a new [`Material::instance_of`] the template's file, it makes an instance file.
    pub fn save_into(
        &self,
        instance: impl Into<Instance>,
        material: &mut Material,
    ) -> Result<(), Error> {
        let (instance, mut saved) = (instance.into(), material.clone());
        for Setting { descriptor, value, animation, .. } in self.parameters(instance)? {
            let name = descriptor.parameter.name.as_str();
            let id = material.graph().find_parameter(name).map_err(Error::NoSuchParameter)?;
            let had = material.animations().find(|entry| entry.0 == id).map(|entry| entry.1);
            match animation {
                _ if descriptor.parameter.kind.is_hosts() => Ok(()),
                Some(_) if animation == had => Ok(()),
                Some(animation) => saved.animate(name, animation.clone()),
                None if had.is_none() && material.get(name).ok() == Some(value) => Ok(()),
                None => saved.set(name, value.clone()),
            }
            .map_err(Error::refused)?;
        }
        saved.override_state(self.state(instance)?);
        *material = saved;
        Ok(())
    }
}
