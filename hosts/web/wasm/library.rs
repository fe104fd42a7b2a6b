//! A store, and the calls that JavaScript makes on it.

use std::collections::HashMap;

use matgraph_store::compiler::PassSource;
use matgraph_store::{
    ClassId, Error, Events, ImageId, Instance, Script, Store, StoreOptions, UvOrigin,
};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::faults::{self, Outcome};
use crate::{adding, drawing, images, values};

/// JavaScript names instances, classes and images by their small numbers.
pub(crate) struct Library {
    store: Store,
    instances: HashMap<u32, Instance>,
    classes: HashMap<usize, ClassId>,
    images: HashMap<usize, ImageId>,
    passes: Vec<PassSource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Request {
    Configure(Options),
    /// The bytes of the call are a pack.
    Add(adding::Order),
    Instantiate {
        id: u32,
    },
    Remove {
        id: u32,
    },
    Parameters {
        id: u32,
    },
    Get {
        id: u32,
        name: String,
    },
    Set {
        id: u32,
        name: String,
        value: Json,
    },
    Clear {
        id: u32,
        name: String,
    },
    SetGlobal {
        name: String,
        value: Json,
    },
    SetTime {
        seconds: f64,
        frame: u32,
    },
    /// Gives the events so far.
    TakeEvents {
        plans: bool,
    },
    Commit {},
    /// The bytes of the reply are the image's embedded files.
    Image {
        image: usize,
        families: Vec<u8>,
    },
    SetImage {
        image: usize,
        layout: Option<images::Layout>,
    },
    AddPass {
        name: String,
        code: String,
    },
    Class {
        class: usize,
    },
    MarkDrawn {
        class: usize,
    },
    Pipelines {
        class: usize,
        pass: usize,
    },
    Wgsl {
        class: usize,
        pass: usize,
        choice: usize,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Options {
    group: Option<u32>,
    textures: Option<u32>,
    uv_origin: Option<Corner>,
    shader_budget: Option<usize>,
    pipeline_budget: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Corner {
    TopLeft,
    BottomLeft,
}

impl Default for Library {
    fn default() -> Library {
        let (instances, classes, images, passes) = Default::default();
        Library { store: Store::new(StoreOptions::default()), instances, classes, images, passes }
    }
}

impl Options {
    fn into_store(self) -> Store {
        let mut options = StoreOptions::default();
        options.shader.group = self.group.unwrap_or(options.shader.group);
        options.shader.textures = self.textures.unwrap_or(options.shader.textures);
        if let Some(Corner::BottomLeft) = self.uv_origin {
            options.shader.uv_origin = UvOrigin::BottomLeft;
        }
        options.shader_budget = self.shader_budget;
        options.pipeline_budget = self.pipeline_budget;
        Store::new(options)
    }
}

impl Library {
    pub(crate) fn run(&mut self, request: Request, bytes: &mut Vec<u8>) -> Outcome {
        self.answer(request, bytes).map_err(Error::into_diagnostics)
    }

    fn answer(&mut self, request: Request, bytes: &mut Vec<u8>) -> Result<Json, Error> {
        match request {
            Request::Configure(options) => self.store = options.into_store(),
            Request::Add(order) => {
                let Some(added) = adding::add(&mut self.store, &order, std::mem::take(bytes))?
                else {
                    return Ok(Json::Null);
                };
                let materials = added.templates.into_iter().map(|own| self.register(own.into()));
                return Ok(json!({
                    "materials": materials.collect::<Json>(),
                    "failed": added.failed,
                    "diagnostics": faults::describe(&added.diagnostics),
                }));
            }
            Request::Instantiate { id } => {
                let child = self.store.instantiate(self.instance(id)?)?;
                return Ok(self.register(child));
            }
            Request::Remove { id } => {
                self.store.remove(self.instance(id)?)?;
                self.instances.remove(&id);
            }
            Request::Parameters { id } => {
                let settings = self.store.parameters(self.instance(id)?)?;
                return Ok(settings.iter().map(values::describe).collect());
            }
            Request::Get { id, name } => {
                return Ok(values::to_json(self.store.get(self.instance(id)?, &name)?));
            }
            Request::Set { id, name, value } => {
                let instance = self.instance(id)?;
                let value = values::from_json(&name, &value, self.store.get(instance, &name).ok())?;
                self.store.set_by_name(instance, &name, value)?;
            }
            Request::Clear { id, name } => self.store.clear(self.instance(id)?, &name)?,
            Request::SetGlobal { name, value } => {
                self.store.set_global(&name, values::from_json(&name, &value, None)?)?;
            }
            Request::SetTime { seconds, frame } => self.store.set_time(seconds, frame),
            Request::TakeEvents { plans } => {
                if plans {
                    self.store.plan();
                }
                let events = self.store.take_events();
                return Ok(self.follow(events));
            }
            Request::Commit {} => {
                let commit = self.store.commit()?;
                let tables = commit.tables.iter().map(|own| drawing::change(&self.store, own));
                let tables: Json = tables.collect();
                return Ok(json!({ "tables": tables, "events": self.follow(commit.events) }));
            }
            Request::Image { image, families } => {
                let request = self.images.get(&image).and_then(|&id| self.store.image(id));
                return Ok(images::describe(request.ok_or(Error::StaleHandle)?, &families, bytes)?);
            }
            Request::SetImage { image, layout } => {
                let id = *self.images.get(&image).ok_or(Error::StaleHandle)?;
                self.store.set_image(id, images::state(layout));
            }
            Request::AddPass { name, code } => {
                let options = &self.store.options().shader;
                self.passes.push(PassSource::new(&Script::new(&name, &code), options, &[], None)?);
                return Ok(json!(self.passes.len() - 1));
            }
            Request::Class { class } => return Ok(drawing::class(self.draw_key(class)?)),
            Request::MarkDrawn { class } => self.store.mark_drawn(self.class(class)?),
            Request::Pipelines { class, pass } => {
                let (key, pass) = (self.draw_key(class)?, self.pass(pass)?);
                return Ok(drawing::pipelines(key, pass, self.store.options()));
            }
            Request::Wgsl { class, pass, choice } => {
                let (key, pass) = (self.draw_key(class)?, self.pass(pass)?);
                return drawing::wgsl(key, pass, choice, self.store.options());
            }
        }
        Ok(Json::Null)
    }

    fn register(&mut self, instance: Instance) -> Json {
        self.instances.insert(instance.id(), instance);
        json!({
            "id": instance.id(),
            "name": self.store.name(instance).ok(),
            "class": self.store.class(instance).ok().map(ClassId::index),
        })
    }

    fn follow(&mut self, events: Events) -> Json {
        for class in &events.dropped_classes {
            self.classes.remove(&class.index());
        }
        for image in &events.dropped_images {
            self.images.remove(&image.index());
        }
        self.classes.extend(events.changed_classes.iter().map(|&class| (class.index(), class)));
        self.images.extend(events.wanted_images.iter().map(|&image| (image.index(), image)));
        let images = |list: &[ImageId]| list.iter().map(|own| own.index()).collect::<Json>();
        let classes = |list: &[ClassId]| list.iter().map(|own| own.index()).collect::<Json>();
        let moved = events.moved_instances.iter().filter_map(|&instance| {
            Some(json!([instance.id(), self.store.class(instance).ok()?.index()]))
        });
        json!({
            "wantedImages": images(&events.wanted_images),
            "droppedImages": images(&events.dropped_images),
            "changedClasses": classes(&events.changed_classes),
            "droppedClasses": classes(&events.dropped_classes),
            "moved": moved.collect::<Json>(),
            "warnings": faults::describe(&self.store.take_warnings()),
        })
    }

    fn instance(&self, id: u32) -> Result<Instance, Error> {
        self.instances.get(&id).copied().ok_or(Error::StaleHandle)
    }

    fn class(&self, index: usize) -> Result<ClassId, Error> {
        self.classes.get(&index).copied().ok_or(Error::StaleHandle)
    }

    fn draw_key(&self, class: usize) -> Result<&matgraph_store::DrawKey, Error> {
        self.store.draw_key(self.class(class)?).ok_or(Error::StaleHandle)
    }

    fn pass(&self, index: usize) -> Result<&PassSource, Error> {
        self.passes.get(index).ok_or(Error::StaleHandle)
    }
}
