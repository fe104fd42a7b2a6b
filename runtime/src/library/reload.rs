//! Gives a template a new material. Overrides follow parameters by name.

use std::path::Path;

use matgraph_codegen::ProgramKey;
use matgraph_graph::{Animation, Code, Diagnostic, Graph, Material, Value};
use rustc_hash::FxHashSet;

use super::Library;
use crate::family::VariantKey;
use crate::handles::{InstanceKey, name_hash};
use crate::instances::Named;
use crate::{Error, Template};

/// The overrides that an instance will have, by their new parameters, and those that do not fit.
type Sorted = (Vec<(usize, Value, Option<Animation>)>, Vec<Named>);

impl Library {
    /// Replaces a template's material. Its instances keep their handles, ids and overrides, and
    /// [`Param`](crate::Param)s follow their names. New values alone build no pipeline.
    ///
    /// An override that no longer fits gives a warning and lies dormant, for a reload in which it
    /// does. After an error, the old material stays.
    pub fn reload(&mut self, template: Template, material: &Material) -> Result<(), Error> {
        let root = self.key(template.into())?;
        let old = self.template_files[&root].material.clone();
        let did_fit = self.check_subtree_fits(root).is_ok();
        let old_programs: FxHashSet<ProgramKey> = self
            .instances
            .subtree(root)
            .map(|key| self.variant(key).compiled.program().key())
            .collect();
        let checkpoint = self.checkpoint();
        self.replace_material(root, material)?;
        if did_fit && let Err(error) = self.check_subtree_fits(root) {
            self.replace_material(root, &old)?;
            self.discard_since(checkpoint);
            return Err(error);
        }
        self.pipeline_log.replaced.extend(old_programs);
        for key in self.instances.subtree(root).collect::<Vec<_>>() {
            let program = self.variant(key).compiled.program().key();
            self.pipeline_log.replaced.remove(&program);
        }
        Ok(())
    }

    fn replace_material(&mut self, root: InstanceKey, material: &Material) -> Result<(), Error> {
        let graph = material.graph();
        let keys: Vec<InstanceKey> = self.instances.subtree(root).collect();
        let sorted: Vec<Sorted> =
            keys.iter().map(|&key| sort(self.named_overrides(key), graph)).collect();
        let picked = self.pick_variants(material, &keys, &sorted)?;

        self.unplanned.is_edit = !self.unplanned.variants.is_empty();
        let old = self.template_files[&root].state;
        let own_state = self.instances.own_state(root).unwrap_or_default();
        for (&key, (fitting, dormant)) in keys.iter().zip(sorted) {
            let newly_dormant =
                dormant.iter().filter(|named| !self.instances.is_dormant(key, &named.name));
            self.warnings.extend(newly_dormant.map(|named| dormancy_warning(named, material)));
            self.instances.reset(key, dormant);
            if key == root {
                self.adopt(root, material, picked[0]);
            }
            for (parameter, value, animation) in fitting {
                self.instances.replace(key, parameter, Some(value));
                self.instances.set_animation(key, parameter, animation);
            }
        }
        self.instances
            .set_state(root, own_state.apart_from(old).over(self.template_files[&root].state));
        for (key, &variant) in keys.into_iter().zip(&picked) {
            self.rewrite(key, variant);
        }
        let family = &mut self.families[self.variants[picked[0]].family];
        family.name_hashes =
            graph.parameters().iter().map(|parameter| name_hash(&parameter.name)).collect();
        for variant in picked {
            self.release_variant(variant);
        }
        Ok(())
    }

    /// Reads an image file again. The old picture stays until the new one is ready, or if it is broken.
    pub fn reload_image(&mut self, path: impl AsRef<Path>) {
        self.textures.reload(path.as_ref());
    }

    /// What the host has overridden on an instance, and what lies dormant on it.
    fn named_overrides(&self, key: InstanceKey) -> Vec<Named> {
        let parameters = self.family(key).graph.parameters();
        let source = self.template_files.get(&key).map(|source| &source.material);
        let is_from_file = |index: usize, value: &Value, animation: Option<&Animation>| {
            source.is_some_and(|file| match animation {
                Some(_) => file
                    .animations()
                    .any(|entry| (entry.0.index(), Some(entry.1)) == (index, animation)),
                None => file
                    .overrides()
                    .iter()
                    .any(|entry| (entry.0.index(), entry.1) == (index, value)),
            })
        };
        let own = self
            .instances
            .own(key)
            .map(|(index, value)| (index, value, self.instances.animation(key, index)));
        let own = own.filter(|&(index, value, animation)| !is_from_file(index, value, animation));
        let mut named: Vec<Named> = own
            .map(|(index, value, animation)| Named {
                name: parameters[index].name.to_string(),
                value: value.clone(),
                animation: animation.cloned(),
            })
            .collect();
        let dormant: Vec<Named> = self
            .instances
            .dormant(key)
            .iter()
            .filter(|dormant| named.iter().all(|own| own.name != dormant.name))
            .cloned()
            .collect();
        named.extend(dormant);
        named
    }

    /// Counts a user of the variant that each instance will have. `keys` has parents first.
    fn pick_variants(
        &mut self,
        material: &Material,
        keys: &[InstanceKey],
        sorted: &[Sorted],
    ) -> Result<Vec<VariantKey>, Error> {
        let mut picked = Vec::with_capacity(keys.len());
        let mut ancestors = Vec::<(InstanceKey, Vec<&Value>)>::new();
        for (&key, (fitting, _)) in keys.iter().zip(sorted) {
            while ancestors.pop_if(|last| Some(last.0) != self.instances.parent(key)).is_some() {}
            let mut values =
                ancestors.last().map_or_else(|| material.values(), |parent| parent.1.clone());
            for (index, value, _) in fitting.iter() {
                values[*index] = value;
            }
            match self.acquire_variant(material.graph(), &values) {
                Ok(variant) => picked.push(variant),
                Err(error) => {
                    for variant in picked {
                        self.release_variant(variant);
                    }
                    return Err(error);
                }
            }
            ancestors.push((key, values));
        }
        Ok(picked)
    }
}

fn sort(overrides: Vec<Named>, graph: &Graph) -> Sorted {
    let (mut fitting, mut dormant) = Sorted::default();
    for named in overrides {
        let index = graph.parameters().iter().position(|parameter| {
            let takes = || {
                parameter.accept(&named.value).is_ok()
                    && named
                        .animation
                        .clone()
                        .is_none_or(|animation| animation.fitted(parameter).is_ok())
            };
            parameter.name == named.name
                && parameter.ty() == named.value.ty()
                && !parameter.kind.is_hosts()
                && takes()
        });
        match index {
            Some(index) => fitting.push((index, named.value, named.animation)),
            None => dormant.push(named),
        }
    }
    (fitting, dormant)
}

fn dormancy_warning(named: &Named, material: &Material) -> Diagnostic {
    let parameter =
        material.graph().parameters().iter().find(|parameter| parameter.name == named.name);
    let (code, cause) = match parameter {
        Some(parameter) => (
            Code::TypeMismatch,
            format!("its `{}`, of type {}, no longer takes it", named.name, parameter.ty()),
        ),
        None => (Code::UnknownParameter, format!("it has no `{}` any more", named.name)),
    };
    Diagnostic::warning(
        code,
        format!(
            "an override of type {} on `{}` is kept aside: {cause}",
            named.value.ty(),
            material.name()
        ),
    )
    .with_help("it applies again if the parameter comes back")
    .at(parameter.and_then(|parameter| parameter.place.clone()))
}
