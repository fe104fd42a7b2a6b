//! Gives a template its material, when it is added and on each reload. Overrides follow their
//! parameters by name.

use matgraph_graph::{Animation, Code, Diagnostic, Graph, Material, RenderState, Value};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::handles::{InstanceKey, name_hash};
use crate::instances::Named;
use crate::rows::{Rows, lifetimes, previous};
use crate::variants::VariantKey;

/// What each template got from its file, so that a reload can tell that apart from what the host
/// has set.
#[derive(Default)]
pub(crate) struct TemplateFiles(FxHashMap<InstanceKey, TemplateFile>);

struct TemplateFile {
    material: Material,
    state: RenderState,
}

/// An instance's overrides, sorted by whether a new graph takes them.
#[derive(Default)]
struct Overrides {
    fitting: Vec<Fitting>,
    dormant: Vec<Named>,
}

struct Fitting {
    parameter: usize,
    value: Value,
    animation: Option<Animation>,
}

impl TemplateFiles {
    pub(crate) fn add(
        &mut self,
        rows: &mut Rows,
        material: &Material,
    ) -> Result<InstanceKey, Error> {
        let checkpoint = lifetimes::checkpoint(rows);
        let variant = rows.variants.acquire(
            material.graph(),
            &material.values(),
            &mut rows.table,
            &rows.options,
        )?;
        let key = rows.instances.add(None);
        self.adopt(rows, key, material, variant);
        rows.rewrite(key, variant);
        rows.variants.release(variant, &mut rows.table);
        if let Err(error) = rows.check_fits(rows.class(key)) {
            self.remove(rows, key);
            lifetimes::discard_since(rows, checkpoint);
            return Err(error);
        }
        Ok(key)
    }

    /// Removes a template or any other instance.
    pub(crate) fn remove(&mut self, rows: &mut Rows, key: InstanceKey) {
        self.0.remove(&key);
        lifetimes::remove(rows, key);
    }

    /// The name of the material that an instance descends from.
    pub(crate) fn name<'r>(&'r self, rows: &'r Rows, key: InstanceKey) -> &'r str {
        let file = rows.instances.lineage(key).find_map(|key| self.0.get(&key));
        file.map_or(rows.family(key).graph.name(), |file| file.material.name())
    }

    pub(crate) fn reload(
        &mut self,
        rows: &mut Rows,
        root: InstanceKey,
        material: &Material,
    ) -> Result<(), Error> {
        let old = self.0[&root].material.clone();
        let files = std::cell::RefCell::new(self);
        lifetimes::unless_too_large(
            rows,
            root,
            |rows| files.borrow_mut().replace(rows, root, material),
            |rows| files.borrow_mut().replace(rows, root, &old),
        )
    }

    fn replace(
        &mut self,
        rows: &mut Rows,
        root: InstanceKey,
        material: &Material,
    ) -> Result<(), Error> {
        let graph = material.graph();
        let keys = rows.subtree(root);
        let sorted: Vec<Overrides> =
            keys.iter().map(|&key| sort(self.named_overrides(rows, key), graph)).collect();
        let picked = pick_variants(rows, material, &keys, &sorted)?;

        let hosts_state =
            rows.instances.own_state(root).unwrap_or_default().apart_from(self.0[&root].state);
        for (&key, Overrides { fitting, dormant }) in keys.iter().zip(sorted) {
            let newly_dormant =
                dormant.iter().filter(|named| !rows.instances.is_dormant(key, &named.name));
            rows.warnings.extend(newly_dormant.map(|named| dormancy_warning(named, material)));
            rows.instances.reset(key, dormant);
            if key == root {
                self.adopt(rows, root, material, picked[0]);
            }
            for Fitting { parameter, value, animation } in fitting {
                rows.instances.replace(key, parameter, Some(value));
                rows.instances.set_animation(key, parameter, animation);
            }
        }
        rows.instances.set_state(root, hosts_state.over(self.0[&root].state));
        previous::rewrite_keeping_looks(rows, &keys, &picked);
        let family = rows.variants[picked[0]].family;
        rows.variants.families[family].name_hashes =
            graph.parameters().iter().map(|parameter| name_hash(&parameter.name)).collect();
        for variant in picked {
            rows.variants.release(variant, &mut rows.table);
        }
        Ok(())
    }

    /// Gives a template the overrides, the animations and the state of a material.
    fn adopt(
        &mut self,
        rows: &mut Rows,
        key: InstanceKey,
        material: &Material,
        variant: VariantKey,
    ) {
        let variant = &rows.variants[variant];
        let overrides = material.overrides();
        let mut state = material.state();
        if state.deferred.is_none()
            && !overrides.is_empty()
            && !variant.compiled.fits_gbuffer(&material.values())
            && variant.fits_gbuffer()
        {
            state.deferred = Some(false);
        }
        rows.warnings.extend(variant.compiled.warnings().iter().cloned());
        rows.instances.set_state(key, state);
        for (id, value) in overrides {
            rows.instances.replace(key, id.index(), Some(value.clone()));
        }
        for (id, animation) in material.animations() {
            rows.instances.replace(
                key,
                id.index(),
                Some(animation.at(rows.variants.globals.seconds)),
            );
            rows.instances.set_animation(key, id.index(), Some(animation.clone()));
        }
        self.0.insert(key, TemplateFile { material: material.clone(), state });
    }

    /// The overrides that the host has set on an instance, and its dormant ones.
    fn named_overrides(&self, rows: &Rows, key: InstanceKey) -> Vec<Named> {
        let parameters = rows.family(key).graph.parameters();
        let mut named = Vec::new();
        for (index, value) in rows.instances.own(key) {
            let animation = rows.instances.animation(key, index);
            let is_from_file =
                self.0.get(&key).is_some_and(|TemplateFile { material, .. }| match animation {
                    Some(animation) => material
                        .animations()
                        .any(|(id, own)| id.index() == index && own == animation),
                    None => material
                        .overrides()
                        .iter()
                        .any(|&(id, own)| id.index() == index && own == value),
                });
            if !is_from_file {
                let name = parameters[index].name.to_string();
                named.push(Named { name, value: value.clone(), animation: animation.cloned() });
            }
        }
        for dormant in rows.instances.dormant(key) {
            if named.iter().all(|own| own.name != dormant.name) {
                named.push(dormant.clone());
            }
        }
        named
    }
}

/// Counts a user of the variant that each instance will have. `keys` has parents first.
fn pick_variants(
    rows: &mut Rows,
    material: &Material,
    keys: &[InstanceKey],
    sorted: &[Overrides],
) -> Result<Vec<VariantKey>, Error> {
    let mut picked = Vec::with_capacity(keys.len());
    let mut ancestors = Vec::<(InstanceKey, Vec<&Value>)>::new();
    for (&key, overrides) in keys.iter().zip(sorted) {
        while ancestors.pop_if(|(last, _)| Some(*last) != rows.instances.parent(key)).is_some() {}
        let mut values =
            ancestors.last().map_or_else(|| material.values(), |(_, values)| values.clone());
        for Fitting { parameter, value, .. } in &overrides.fitting {
            values[*parameter] = value;
        }
        match rows.variants.acquire(material.graph(), &values, &mut rows.table, &rows.options) {
            Ok(variant) => picked.push(variant),
            Err(error) => {
                for variant in picked {
                    rows.variants.release(variant, &mut rows.table);
                }
                return Err(error);
            }
        }
        ancestors.push((key, values));
    }
    Ok(picked)
}

fn sort(overrides: Vec<Named>, graph: &Graph) -> Overrides {
    let mut sorted = Overrides::default();
    for named in overrides {
        let index = graph.parameters().iter().position(|parameter| {
            parameter.name == named.name
                && parameter.ty() == named.value.ty()
                && !parameter.kind.is_hosts()
                && parameter.accept(&named.value).is_ok()
                && named
                    .animation
                    .clone()
                    .is_none_or(|animation| animation.fitted(parameter).is_ok())
        });
        match index {
            Some(parameter) => sorted.fitting.push(Fitting {
                parameter,
                value: named.value,
                animation: named.animation,
            }),
            None => sorted.dormant.push(named),
        }
    }
    sorted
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
            "an override of type {} on `{}` lies dormant: {cause}",
            named.value.ty(),
            material.name()
        ),
    )
    .with_help("it applies again if the parameter comes back")
    .at(parameter.and_then(|parameter| parameter.place.clone()))
}
