//! What changes from frame to frame: the time, globals and images.

use indexmap::IndexSet;
use matgraph_codegen::Dimension;
use matgraph_graph::{Code, Diagnostic, Graph, ParameterKind, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Library;
use crate::Error;
use crate::checked::unless_lost;
use crate::family::VariantKey;
use crate::textures::HostView;

#[derive(Default)]
pub(super) struct Globals {
    pub(super) seconds: f64,
    frame: u32,
    values: FxHashMap<String, Value>,
    /// The variants that declare a global or read the clock.
    pub(super) readers: IndexSet<VariantKey, FxBuildHasher>,
    has_changed: bool,
}

fn declared(graph: &Graph) -> impl Iterator<Item = (usize, &matgraph_graph::Parameter)> {
    graph.parameters().iter().enumerate().filter(|(_, parameter)| {
        parameter.kind == ParameterKind::Global && parameter.ty() != Type::Texture
    })
}

impl Globals {
    /// Each global that a graph declares, in its type.
    pub(super) fn values_for(&self, graph: &Graph) -> Result<Vec<(usize, Value)>, Error> {
        let value = |(index, parameter): (usize, &matgraph_graph::Parameter)| {
            let value = parameter
                .accept(self.values.get(parameter.name.as_str()).unwrap_or(&parameter.default));
            value
                .map(|value| (index, value))
                .map_err(|fault| Error::refused(fault.at(parameter.place.clone())))
        };
        declared(graph).map(value).collect()
    }
}

impl Library {
    /// Sets what the `time` and `frame` nodes give, and moves animations there. Both start at 0,
    /// and a time that is not finite counts as 0.
    pub fn set_time(&mut self, seconds: f64, frame: u32) {
        let seconds = if seconds.is_finite() { seconds } else { 0.0 };
        self.globals.seconds = seconds;
        self.globals.frame = frame;
        self.globals.has_changed = true;
        let animations = std::mem::take(&mut self.instances.animations);
        for (&(key, parameter), animation) in &animations {
            if let Err(Error::Compile(faults)) = self.assign(key, parameter, animation.at(seconds))
            {
                self.warnings.extend(faults.iter().cloned());
            }
        }
        self.instances.animations = animations;
    }

    /// Sets a global for every material that declares it, now or later. No instance's row changes.
    pub fn set_global(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        let value = value.into();
        if value.ty() == Type::Texture || !value.is_finite() {
            let error = Diagnostic::error(
                Code::InvalidValue,
                format!("the global `{name}` cannot be {value:?}"),
            );
            return Err(Error::InvalidValue(
                error.with_help("give finite numbers; `set_texture` takes textures"),
            ));
        }
        let mut accepted = Vec::new();
        for family in self.globals.readers.iter().map(|&variant| self.variants[variant].family) {
            if let Some((at, (_, parameter))) = declared(&self.families[family].graph)
                .enumerate()
                .find(|entry| entry.1.1.name == name)
            {
                accepted.push((family, at, parameter.accept(&value).map_err(Error::refused)?));
            }
        }
        for (family, at, value) in accepted {
            self.families[family].globals[at].1 = value;
        }
        self.globals.values.insert(name.to_owned(), value);
        self.globals.has_changed = true;
        Ok(())
    }

    /// Gives the view that global textures and [`Texture::host`](matgraph_graph::Texture::host)
    /// mean by `name`. Without one, they are absent. One view can replace another at any time;
    /// the first, and `None`, need an [`upload`](Library::upload).
    ///
    /// It may be a 2D, array, cube or 3D view. One that cannot be filtered serves only as `scene_depth`.
    pub fn set_texture(
        &mut self,
        name: &str,
        view: Option<&wgpu::TextureView>,
    ) -> Result<(), Error> {
        let given = view
            .map(|view| self.textures.known_host(view).map_or_else(|| self.examine(name, view), Ok))
            .transpose()?;
        for (changed, has_come_or_gone) in self.textures.set_host(name, given, &mut self.warnings) {
            self.bindings.invalidate(|image| image == changed);
            if has_come_or_gone {
                self.refresh_sampler_slots(|image| image == changed);
            }
        }
        Ok(())
    }

    fn examine(&self, name: &str, view: &wgpu::TextureView) -> Result<HostView, Error> {
        let faults =
            Dimension::ALL.map(|dimension| self.bindings.layouts.check_view(view, dimension).err());
        match &faults[0] {
            Some(cause) if faults.iter().all(Option::is_some) => {
                let error = Diagnostic::error(
                    Code::InvalidValue,
                    format!("this view cannot be the texture `{name}`: {cause}"),
                );
                Err(Error::InvalidValue(error.with_help("give a view of floats or of depth alone, with one sample and `TEXTURE_BINDING`")))
            }
            _ => Ok(HostView { view: view.clone(), fits: faults.map(|fault| fault.is_none()) }),
        }
    }

    /// Ends a frame's changes: takes in the images and pipelines that are ready, frees what has expired, and
    /// queues the rows that changed. Call it once a frame, before any [`bind`](Library::bind).
    pub fn upload(&mut self) -> Result<(), Error> {
        self.frame += 1;
        self.expire(self.frame.saturating_sub(self.options.grace_frames.into()));
        self.plan_pending();
        self.receive_pipelines();
        self.receive_images();
        if std::mem::take(&mut self.globals.has_changed) {
            for index in 0..self.globals.readers.len() {
                self.run_frame(self.globals.readers[index]);
            }
        }
        let upload = unless_lost(&self.device, || self.table.upload(&self.device, &self.queue))??;
        self.uploaded_bytes = upload.bytes;
        if upload.has_grown {
            self.bindings.invalidate_all();
        }
        Ok(())
    }

    pub(super) fn receive_images(&mut self) {
        let arrived: FxHashSet<_> = self.textures.receive(&mut self.warnings).into_iter().collect();
        if !arrived.is_empty() {
            self.bindings.invalidate(|image| arrived.contains(&image));
            self.bindings.invalidate_arrays();
            self.refresh_sampler_slots(|image| arrived.contains(&image));
        }
    }

    /// Makes a new variant follow the globals, if it has anything to do with them.
    pub(super) fn follow_globals(&mut self, key: VariantKey) {
        let variant = &self.variants[key];
        if variant.frame.segments() != 0 || !self.families[variant.family].globals.is_empty() {
            self.globals.readers.insert(key);
            self.run_frame(key);
        }
    }

    fn run_frame(&mut self, key: VariantKey) {
        let variant = &self.variants[key];
        let family = &self.families[variant.family];
        let preshader = &variant.preshader;
        let clock = [self.globals.seconds as f32, self.globals.frame as f32].map(Value::Float);
        let value = |index: usize| match family.globals.iter().find(|global| global.0 == index) {
            Some(global) => &global.1,
            None => &clock[index - family.graph.parameters().len()],
        };
        let row = variant.frame_row();
        preshader.run(&variant.frame, &mut self.registers, value);
        preshader.write_numbers(&variant.frame, &self.registers, value, |at, floats| {
            self.table.write(&row, at, floats)
        });
    }
}
