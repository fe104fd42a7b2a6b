//! The panel of a material's parameters, switches, animations and render state.

mod animation;
mod ramps;
mod state;
pub(crate) mod value;

use std::path::PathBuf;

use egui::{CollapsingHeader, Label, RichText, Ui};
use matgraph::animation::Animation;
use matgraph::graph::Parameter;
use matgraph::{Error, Instance, Library, RenderState, Value};

use self::value::Field;
use crate::theme;
use crate::widgets::{Icon, line};

/// A widget that edits an instance, made from the descriptors of its parameters.
///
/// ```no_run
/// # fn tool(ui: &mut egui::Ui, library: &mut matgraph::Library, instance: matgraph::Instance) -> Result<(), matgraph::Error> {
/// for change in matgraph_editor::Panel::new(library, instance)?.show(ui) {
///     change.apply(library, instance)?;
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Panel {
    rows: Vec<Row>,
    state: RenderState,
    own_state: RenderState,
    folder: PathBuf,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) parameter: Parameter,
    pub(crate) value: Value,
    pub(crate) is_read: bool,
    pub(crate) is_overridden: bool,
    pub(crate) animation: Option<Animation>,
}

/// What the user did in a [`Panel`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// Gave a parameter or a switch a value, which ends its animation.
    Set(String, Value),
    /// Dropped an override.
    Reset(String),
    /// Started or changed an animation.
    Animate(String, Animation),
    /// Changed the render state. The fields that it leaves unset are inherited.
    State(RenderState),
}

impl Change {
    /// Makes the change to an instance.
    pub fn apply(self, library: &mut Library, instance: impl Into<Instance>) -> Result<(), Error> {
        match self {
            Change::Set(name, value) => library.set_by_name(instance, &name, value),
            Change::Reset(name) => library.clear(instance, &name),
            Change::Animate(name, animation) => library.animate(instance, &name, animation),
            Change::State(state) => library.set_state(instance, state),
        }
    }
}

impl Panel {
    /// The panel of an instance or a template, as that is now.
    pub fn new(library: &Library, instance: impl Into<Instance>) -> Result<Panel, Error> {
        let instance = instance.into();
        let settings = library.parameters(instance)?.into_iter();
        let rows = settings.filter(|setting| !setting.descriptor.parameter.kind.is_hosts()).map(
            |setting| Row {
                parameter: setting.descriptor.parameter.clone(),
                value: setting.value.clone(),
                is_read: setting.descriptor.is_read,
                is_overridden: setting.is_overridden,
                animation: setting.animation.cloned(),
            },
        );
        let state = library.state(instance)?;
        Ok(Panel::of_rows(rows.collect(), state, state))
    }

    pub(crate) fn of_rows(rows: Vec<Row>, state: RenderState, own_state: RenderState) -> Panel {
        Panel { rows, state, own_state, folder: PathBuf::new() }
    }

    /// Shows the paths of images from this folder. By default, it is the current one.
    pub fn relative_to(self, folder: impl Into<PathBuf>) -> Panel {
        Panel { folder: folder.into(), ..self }
    }

    /// Draws it, and gives what the user did.
    #[must_use = "nothing changes until these are applied"]
    pub fn show(&self, ui: &mut Ui) -> Vec<Change> {
        let (mut changes, mut groups) = (Vec::new(), vec![None]);
        let shown = || self.rows.iter().filter(|row| !row.parameter.hidden);
        for row in shown() {
            groups.extend((!groups.contains(&row.group())).then(|| row.group()));
        }
        if shown().next().is_none() {
            ui.weak("This material has no parameters.");
        }
        for group in groups {
            let mut rows = |ui: &mut Ui| {
                for row in shown().filter(|row| row.group() == group) {
                    changes.extend(ui.push_id(&row.parameter.name, |ui| self.row(ui, row)).inner);
                }
            };
            match group {
                Some(group) => {
                    drop(CollapsingHeader::new(group).default_open(true).show_unindented(ui, rows))
                }
                None => rows(ui),
            }
        }
        CollapsingHeader::new("Render state").show_unindented(ui, |ui| {
            changes.extend(state::edit(ui, self.state, self.own_state).map(Change::State));
        });
        changes
    }

    fn row(&self, ui: &mut Ui, row: &Row) -> Option<Change> {
        let parameter = &row.parameter;
        let name = || row.parameter.name.to_string();
        let label = parameter.label.as_deref().unwrap_or(&parameter.name);
        let field = Field::of(parameter, label, &self.folder);
        let mut text = RichText::new(label);
        if row.is_overridden {
            text = text.color(theme::ACCENT);
        } else if !row.is_read {
            text = text.weak().italics();
        }
        let mut edited = None;
        let value = |ui: &mut Ui| match &row.animation {
            Some(_) => drop(
                ui.add_sized(ui.available_size(), Label::new(RichText::new("animated").weak())),
            ),
            None => edited = field.show(ui, &row.value).map(|value| Change::Set(name(), value)),
        };
        let pressed = line(ui, text, 2, value, |ui| row.icons(ui, label));
        pressed.or(edited).or_else(|| {
            let animation = row.animation.as_ref()?;
            let edited = ui.indent("animation", |ui| animation::edit(ui, &field, animation));
            edited.inner.map(|animation| Change::Animate(name(), animation))
        })
    }
}

impl Row {
    fn icons(&self, ui: &mut Ui, label: &str) -> Option<Change> {
        let name = || self.parameter.name.to_string();
        let start = animation::start(&self.parameter, &self.value);
        let is_animated = self.animation.is_some();
        let is_toggled = Icon::new("⏱", &format!("Animate {label}"))
            .shown_if(start.is_some())
            .lit_if(is_animated)
            .clicked(ui);
        if Icon::new("⟲", &format!("Reset {label}")).shown_if(self.is_overridden).clicked(ui) {
            Some(Change::Reset(name()))
        } else if is_toggled && is_animated {
            Some(Change::Set(name(), self.value.clone()))
        } else {
            start.filter(|_| is_toggled).map(|animation| Change::Animate(name(), animation))
        }
    }

    fn group(&self) -> Option<&str> {
        self.parameter.group.as_deref().or(self
            .parameter
            .kind
            .is_hosts()
            .then_some("Given by the renderer"))
    }
}
