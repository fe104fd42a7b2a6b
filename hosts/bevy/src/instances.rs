//! Keeps the store in step with the main world.
//!
//! - An asset gets its template when an entity first uses it, so a large pack costs only what is drawn.
//! - An entity without [`GraphValues`] draws the template itself.
//! - A change of values alone leaves the render world's record of the entity as it is.

use bevy::diagnostic::FrameCount;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use matgraph_store::compiler::ProgramKey;
use matgraph_store::{Diagnostics, Error, Instance, Severity, Store, StoreOptions, Template, Type};

use crate::bounds::OffsetBound;
use crate::extents::{ReadsBounds, state_bounds};
use crate::{GraphGlobals, GraphMaterial, GraphValue, GraphValues};

type MaterialId = AssetId<GraphMaterial>;

/// Marks a mesh whose transform has a negative determinant, so that its other faces are culled.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
pub struct Mirrored;

#[derive(Resource)]
pub(crate) struct Instances {
    pub(crate) store: Store,
    templates: HashMap<MaterialId, CompiledAsset>,
    pub(crate) entities: EntityHashMap<Drawn>,
    /// The entity of each instance that is no template.
    pub(crate) owners: HashMap<Instance, Entity>,
    /// The entities whose assets are not loaded, or do not compile.
    pub(crate) waiting: EntityHashMap<MaterialId>,
    /// The entities that the render world must place again, or forget.
    pub(crate) stale: EntityHashSet,
    new_bounds: Vec<(Entity, f32)>,
    new_bounds_readers: Vec<Entity>,
    /// Whether each program reads the mesh's bounds, which takes a walk over it to find out.
    reading_bounds: HashMap<ProgramKey, bool>,
    /// A crowd may repeat one mistake in every frame, so each is logged once.
    logged: HashSet<String>,
}

struct CompiledAsset {
    /// `None` until some version of the asset has compiled.
    template: Option<Template>,
    users: EntityHashSet,
    /// Bevy follows the parents and includes of a file only while the file's own asset lives.
    _file: Option<Handle<GraphMaterial>>,
}

/// An entity whose material is in the store.
pub(crate) struct Drawn {
    pub(crate) instance: Instance,
    pub(crate) is_mirrored: bool,
    asset: MaterialId,
    /// What the entity's own instance was last given, if it has one.
    values: Option<GraphValues>,
    transmits: bool,
    offset_bound: f32,
    reads_bounds: bool,
}

type Meshes<'w, 's, Filter = ()> = Query<
    'w,
    's,
    (
        Entity,
        Ref<'static, Mesh3d>,
        &'static MeshMaterial3d<GraphMaterial>,
        Option<&'static GraphValues>,
        Has<Mirrored>,
    ),
    Filter,
>;

type HasChanged = Or<(
    Changed<Mesh3d>,
    Changed<MeshMaterial3d<GraphMaterial>>,
    Changed<GraphValues>,
    Added<Mirrored>,
)>;

type Removals<'w, 's> = (
    RemovedComponents<'w, 's, Mesh3d>,
    RemovedComponents<'w, 's, MeshMaterial3d<GraphMaterial>>,
    RemovedComponents<'w, 's, GraphValues>,
    RemovedComponents<'w, 's, Mirrored>,
);

pub(crate) fn build(app: &mut App, options: StoreOptions) {
    app.insert_resource(Instances {
        store: Store::new(options),
        templates: default(),
        entities: default(),
        owners: default(),
        waiting: default(),
        stale: default(),
        new_bounds: default(),
        new_bounds_readers: default(),
        reading_bounds: default(),
        logged: default(),
    })
    .add_systems(Last, (follow_entities, follow_globals, state_bounds).chain());
}

pub(crate) fn log(diagnostics: &Diagnostics) {
    for diagnostic in diagnostics.iter() {
        match diagnostic.severity() {
            Severity::Error => error!("{diagnostic}"),
            _ => warn!("{diagnostic}"),
        }
    }
}

fn follow_entities(
    mut commands: Commands,
    mut instances: ResMut<Instances>,
    (assets, server): (Res<Assets<GraphMaterial>>, Res<AssetServer>),
    mut events: MessageReader<AssetEvent<GraphMaterial>>,
    (meshes, changed): (Meshes, Meshes<HasChanged>),
    mut removals: Removals,
) {
    let instances = &mut *instances;
    let mut touched: Vec<Entity> = Vec::new();
    let mut arrived = HashSet::new();
    for event in events.read() {
        match *event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                if let Some(asset) = assets.get(id) {
                    instances.reload(id, asset);
                }
                arrived.insert(id);
            }
            AssetEvent::Removed { id } => touched.extend(instances.unload(id)),
            _ => {}
        }
    }
    if !arrived.is_empty() {
        let served = instances.waiting.iter().filter(|(_, id)| arrived.contains(*id));
        touched.extend(served.map(|(&entity, _)| entity));
    }
    touched.extend(removals.0.read().chain(removals.1.read()));
    touched.extend(removals.2.read().chain(removals.3.read()));

    for &entity in touched.iter().filter(|&&entity| !meshes.contains(entity)) {
        instances.release(entity);
    }
    let present = touched.iter().filter_map(|&entity| meshes.get(entity).ok());
    for (entity, mesh, material, values, is_mirrored) in present.chain(&changed) {
        let id = material.id();
        let fits = |drawn: &Drawn| {
            (drawn.asset, drawn.values.is_some(), drawn.is_mirrored)
                == (id, values.is_some(), is_mirrored)
        };
        if !instances.entities.get(&entity).is_some_and(fits) {
            instances.release(entity);
            match instances.template(id, &assets, &server) {
                Some(template) => instances.add(entity, id, template, values, is_mirrored),
                None => _ = instances.waiting.insert(entity, id),
            }
        }
        if mesh.is_changed() {
            instances.stale.insert(entity);
        }
        instances.apply(entity, values);
    }
    for (entity, bound) in instances.new_bounds.drain(..) {
        commands.entity(entity).try_insert(OffsetBound(bound));
    }
    for entity in instances.new_bounds_readers.drain(..) {
        commands.entity(entity).try_insert(ReadsBounds);
    }
}

fn follow_globals(
    mut instances: ResMut<Instances>,
    globals: Res<GraphGlobals>,
    time: Res<Time>,
    frame: Res<FrameCount>,
) {
    let Instances { store, logged, .. } = &mut *instances;
    store.set_time(time.elapsed_secs_f64(), frame.0);
    if !globals.is_changed() {
        return;
    }
    for (name, value) in globals.iter().filter(|(_, value)| !matches!(value, GraphValue::Image(_)))
    {
        // The store does not tell a global's type, so a colour is tried without its alpha first.
        let outcome = store
            .set_global(name, value.to_value(Type::Color3))
            .or_else(|_| store.set_global(name, value.to_value(Type::Color4)));
        log_once(logged, outcome);
    }
}

fn log_once(logged: &mut HashSet<String>, outcome: Result<(), Error>) {
    if let Err(error) = outcome
        && logged.insert(error.to_string())
    {
        warn!("{error}");
    }
}

impl Instances {
    fn template(
        &mut self,
        id: MaterialId,
        assets: &Assets<GraphMaterial>,
        server: &AssetServer,
    ) -> Option<Template> {
        if !self.templates.contains_key(&id) {
            let asset = assets.get(id).filter(|asset| asset.material().is_some())?;
            let path = server.get_path(id).filter(|path| path.label().is_some());
            let file = path
                .filter(|_| server.watching_for_changes())
                .map(|path| server.load(path.without_label().into_owned()));
            self.templates
                .insert(id, CompiledAsset { template: None, users: default(), _file: file });
            self.reload(id, asset);
        }
        self.templates[&id].template
    }

    /// Compiles an asset, if any entity has asked for it. After an error, the old material stays.
    fn reload(&mut self, id: MaterialId, asset: &GraphMaterial) {
        let Some(compiled) = self.templates.get_mut(&id) else { return };
        let mut faults = Diagnostics::default();
        let Some(material) = asset.with_values(&mut faults) else { return };
        log(&faults);
        let Some(template) = compiled.template else {
            compiled.template =
                self.store.add(&material).inspect_err(|fault| error!("{fault}")).ok();
            return;
        };
        let is_another = self.store.name(template).is_ok_and(|name| name != material.name());
        if asset.origin.may_be_stand_in && is_another {
            return;
        }
        let old_graph =
            self.store.class(template).ok().and_then(|class| self.store.draw_key(class));
        let is_new_graph =
            old_graph.is_none_or(|key| !std::sync::Arc::ptr_eq(&key.graph, material.graph()));
        if let Err(fault) = self.store.reload(template, &material) {
            return error!("{fault}");
        }
        for entity in self.templates[&id].users.clone() {
            // The new graph may have a parameter that the old one refused.
            let values = self.entities.get_mut(&entity).and_then(|drawn| drawn.values.as_mut());
            let values = values.filter(|_| is_new_graph).map(std::mem::take);
            self.apply(entity, values.as_ref());
        }
    }

    /// Gives the entities that drew the asset.
    fn unload(&mut self, id: MaterialId) -> EntityHashSet {
        let Some(compiled) = self.templates.remove(&id) else { return default() };
        for &entity in &compiled.users {
            self.release(entity);
        }
        if let Some(template) = compiled.template {
            self.store.remove(template).expect(ALIVE);
        }
        compiled.users
    }

    fn add(
        &mut self,
        entity: Entity,
        asset: MaterialId,
        template: Template,
        values: Option<&GraphValues>,
        is_mirrored: bool,
    ) {
        let mut instance = template.into();
        if values.is_some() {
            instance = self.store.instantiate(template).expect(ALIVE);
            self.owners.insert(instance, entity);
        }
        let values = values.map(|_| GraphValues::default());
        let drawn = Drawn {
            instance,
            is_mirrored,
            asset,
            values,
            transmits: false,
            offset_bound: 0.0,
            reads_bounds: false,
        };
        self.entities.insert(entity, drawn);
        self.templates.get_mut(&asset).expect("it has given the template").users.insert(entity);
        self.stale.insert(entity);
    }

    fn release(&mut self, entity: Entity) {
        self.waiting.remove(&entity);
        let Some(drawn) = self.entities.remove(&entity) else { return };
        if let Some(compiled) = self.templates.get_mut(&drawn.asset) {
            compiled.users.remove(&entity);
        }
        if self.owners.remove(&drawn.instance).is_some() {
            self.store.remove(drawn.instance).expect(ALIVE);
        }
        self.stale.insert(entity);
    }

    /// Sets the values that differ from the last ones, and notes what follows from them.
    fn apply(&mut self, entity: Entity, values: Option<&GraphValues>) {
        let Instances { store, entities, logged, .. } = self;
        let Some(drawn) = entities.get_mut(&entity) else { return };
        let instance = drawn.instance;
        if let (Some(old), Some(new)) = (&mut drawn.values, values) {
            for (name, _) in old.iter().filter(|(name, _)| new.get(name).is_none()) {
                // A name that the material refused has nothing to clear.
                _ = store.clear(instance, name);
            }
            for (name, value) in new.iter().filter(|&(name, value)| old.get(name) != Some(value)) {
                let ty = store.get(instance, name).map(|current| current.ty());
                let outcome =
                    ty.and_then(|ty| store.set_by_name(instance, name, value.to_value(ty)));
                log_once(logged, outcome);
            }
            old.copy_from(new);
        }

        let transmits = store.transmits(instance).expect(ALIVE);
        if std::mem::replace(&mut drawn.transmits, transmits) != transmits {
            self.stale.insert(entity);
        }
        let bound = store.offset_bound(instance).expect(ALIVE);
        if std::mem::replace(&mut drawn.offset_bound, bound) != bound {
            self.new_bounds.push((entity, bound));
        }
        let program = store.compiled(instance).expect(ALIVE).program();
        let reads = || program.inputs().contains("bounds_position");
        if !drawn.reads_bounds && *self.reading_bounds.entry(program.key()).or_insert_with(reads) {
            drawn.reads_bounds = true;
            self.new_bounds_readers.push(entity);
        }
    }
}

pub(crate) const ALIVE: &str = "an instance leaves the store only with its record";
