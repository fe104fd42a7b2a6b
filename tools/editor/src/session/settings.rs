//! Joins the parameter panel to an open file.

use matgraph::graph::Parameter;
use matgraph::{Material, RenderState};
use toml_edit::Item;

use crate::panel::{Change, Panel, Row};
use crate::session::{Errors, Session, Surroundings};
use crate::sheet::{Refusal, declarations, spelling, toml};

/// The tables in which an instance overrides a name.
const OVERRIDES: [&str; 2] = ["values", "switches"];

/// What the panel shows of a file.
#[derive(Default)]
pub struct Settings {
    reading: u64,
    rows: Vec<Row>,
    state: RenderState,
    own_state: RenderState,
}

impl Settings {
    /// `read` has the names that the picture depends on, if those are known.
    pub fn panel(&mut self, session: &Session, read: Option<&[String]>) -> Panel {
        if std::mem::replace(&mut self.reading, session.readings) != session.readings {
            self.read(session);
        }
        let is_read =
            |row: &Row| read.is_none_or(|read| read.iter().any(|name| *name == row.parameter.name));
        let shown = |row: &Row| {
            let sketched = session
                .sketch
                .parameter
                .as_ref()
                .filter(|sketched| sketched.0 == row.parameter.name);
            let value = sketched.map_or(&row.value, |sketched| &sketched.1).clone();
            Row { is_read: is_read(row), value, ..row.clone() }
        };
        let rows = self.rows.iter().map(shown).collect();
        Panel::of_rows(rows, self.state, self.own_state)
            .relative_to(session.buffer.path.with_file_name(""))
    }

    fn read(&mut self, session: &Session) {
        let Some(root) = session.root() else { return };
        let material = session.material.as_ref();
        let graph = session.draft.graph.as_ref().or(material.map(|material| &**material.graph()));
        let row = |parameter: &Parameter| {
            let name = parameter.name.as_str();
            let has = |section: &str| toml::get(root, &[section, name]).is_some();
            let inherited = material
                .filter(|_| session.is_instance())
                .and_then(|material| material.get(name).ok());
            Row {
                parameter: parameter.clone(),
                value: inherited.unwrap_or(&parameter.default).clone(),
                is_read: true,
                is_overridden: session.is_instance()
                    && (OVERRIDES.into_iter().any(has) || has("animations")),
                animation: material.and_then(|material| animation_of(material, name)),
            }
        };
        self.rows = graph.iter().flat_map(|graph| graph.parameters()).map(row).collect();
        self.own_state = declarations::own_state(root);
        self.state =
            material.filter(|_| session.is_instance()).map_or(self.own_state, Material::state);
    }

    pub fn apply(&self, session: &mut Session, change: &Change) -> Result<(), Refusal> {
        let is_instance = session.is_instance();
        let parameter = |name: &str| {
            let row = self.rows.iter().find(|row| row.parameter.name == name);
            row.map(|row| &row.parameter).ok_or_else(|| format!("there is no parameter `{name}`"))
        };
        let clear = |root: &mut Item, sections: &[&str], name: &str| {
            for section in sections.iter() {
                toml::put(root, &[section, name], None);
            }
        };
        session.edit_document(Errors::Refused, |Surroundings { root, file, .. }| {
            match change {
                Change::Set(name, value) => {
                    let old = parameter(name)?;
                    let mut new = old.clone();
                    new.default = value.clone();
                    clear(root, &["animations"], name);
                    let section = declarations::section(old, None);
                    if is_instance {
                        let usual = if section == "switches" { section } else { "values" };
                        let written = OVERRIDES
                            .into_iter()
                            .find(|section| toml::get(root, &[section, name.as_str()]).is_some());
                        toml::put(
                            root,
                            &[written.unwrap_or(usual), name],
                            Some(spelling::literal(value, file)),
                        );
                    } else {
                        declarations::declare(
                            root,
                            &[section.to_owned(), name.clone()],
                            old,
                            &new,
                            file,
                        );
                    }
                }
                Change::Reset(name) => clear(root, &super::OVERRIDES, name),
                Change::Animate(name, animation) => {
                    let item = spelling::animation(parameter(name)?, animation, file)?;
                    toml::put(root, &["animations", name], Some(item));
                }
                Change::State(state) => declarations::set_state(root, self.own_state, *state),
            }
            Ok(())
        })
    }
}

fn animation_of(material: &Material, name: &str) -> Option<matgraph::animation::Animation> {
    let id = material.graph().find_parameter(name).ok()?;
    material.animations().find(|entry| entry.0 == id).map(|entry| entry.1.clone())
}
