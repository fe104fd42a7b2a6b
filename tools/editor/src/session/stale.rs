//! Lets an instance open although its parent has lost a parameter that it overrides.

use matgraph::{Material, Severity};

use super::Session;
use crate::sheet::toml;

/// The tables in which an instance names its parent's parameters.
pub const OVERRIDES: [&str; 3] = ["values", "switches", "animations"];

impl Session {
    /// Lists the overrides whose names are errors, and gives the material as it is without them.
    pub(super) fn without_stale(&mut self) -> Option<Material> {
        self.stale.clear();
        let document = self.document.as_ref().filter(|_| self.is_instance())?;
        let errors =
            self.draft.document.diagnostics.iter().filter(|own| own.severity() == Severity::Error);
        let starts = Vec::from_iter(errors.filter_map(|fault| self.byte_of(fault)));
        let (mut rest, mut stale) = (document.clone().into_mut(), Vec::new());
        for section in OVERRIDES {
            let Some(table) = document.get(section).and_then(|own| own.as_table_like()) else {
                continue;
            };
            for (name, _) in table.iter() {
                if table
                    .key(name)
                    .and_then(|key| key.span())
                    .is_some_and(|span| starts.contains(&span.start))
                {
                    toml::put(rest.as_item_mut(), &[section, name], None);
                    stale.push(name.to_owned());
                }
            }
        }
        stale.first()?;
        let material = self.reading(&rest.to_string()).draft.document.materials.pop()?;
        self.stale = stale;
        Some(material)
    }
}
