//! The commands that change a graph, whether the canvas, the inspector or a menu gives them.

use std::sync::Arc;

use egui::{Context, Pos2};
use matgraph::graph::{NodeDef, Parameter};
use matgraph::{Type, Value};

use crate::session::{Errors, Session, Surroundings};
use crate::sheet::{Feed, Kind, Refusal, Sheet, Socket, toml};

pub enum Action {
    Feed(Socket, Feed),
    /// Moves the end of a wire from one inlet to another.
    Replug(Socket, Socket),
    Add(Addition),
    Promote(Socket),
    Rename(usize, String),
    RenameOutput(usize, String),
    /// By a node that uses it.
    RenameSubgraph(usize, String),
    Retype(usize, Option<Type>),
    Redeclare(usize, Box<Parameter>),
    /// Of the parameter of this name.
    SetDefault(String, Value),
    /// Gives a broken node another text.
    Mend(usize, String),
    /// Stores the positions that the blocks have been dragged to.
    Move,
    /// Puts a node that has been dragged onto a wire between its ends, by these of its sockets.
    Insert {
        inlet: Socket,
        outlet: Socket,
        before: Socket,
    },
    Arrange,
    Delete,
    Duplicate,
    Copy,
    Cut,
    Paste(String, Pos2),
    Collapse,
    /// Shows a subgraph, by the way that leads to it.
    Enter(Vec<String>),
}

pub struct Addition {
    pub block: NewBlock,
    pub at: Pos2,
    /// A loose end, and the inlet or outlet of the new block that takes it.
    pub wire: Option<(End, usize)>,
}

#[derive(Clone)]
pub enum NewBlock {
    Node(String, Arc<NodeDef>, Option<Type>),
    Parameter(Box<Parameter>),
}

/// The end at which a loose wire is fixed.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Outlet(Socket),
    Inlet(Socket),
}

impl Action {
    pub fn apply(self, session: &mut Session, context: &Context) -> Result<(), Refusal> {
        match self {
            Action::Enter(trail) => {
                session.enter(trail);
                Ok(())
            }
            Action::Copy | Action::Cut => {
                let sheet = session.sheet.as_ref().filter(|sheet| !sheet.selected().is_empty());
                let (sheet, root) = sheet.zip(session.root()).ok_or("select some nodes first")?;
                context.copy_text(sheet.copy(root, &session.buffer.path, &session.used_files()));
                if matches!(self, Action::Cut) {
                    Action::Delete.apply(session, context)
                } else {
                    Ok(())
                }
            }
            _ => session.edit_sheet(self.errors(), |sheet, around| self.edit(sheet, around)),
        }
    }

    /// Taking a graph apart may break it. Putting one together must not.
    fn errors(&self) -> Errors {
        match self {
            Action::Feed(_, Feed::Default | Feed::Text(_))
            | Action::Mend(..)
            | Action::Retype(..) => Errors::Allowed,
            Action::Delete
            | Action::Duplicate
            | Action::Paste(..)
            | Action::Move
            | Action::Arrange => Errors::Allowed,
            _ => Errors::Refused,
        }
    }

    fn edit(self, sheet: &mut Sheet, around: &mut Surroundings<'_>) -> Result<(), Refusal> {
        match self {
            Action::Feed(socket, feed) => sheet.set(socket, feed),
            Action::Replug(from, to) => {
                let feed = sheet.blocks[from.0].inlets[from.1].feed.clone();
                sheet.feed(from, Feed::Default);
                sheet.feed(to, feed);
            }
            Action::Add(Addition { block, at, wire }) => {
                let index = match block {
                    NewBlock::Node(op, def, declared) => sheet.add_node(&op, def, declared, at),
                    NewBlock::Parameter(parameter) => sheet.add_parameter(*parameter, Some(at)),
                };
                match wire {
                    Some((End::Outlet(from), inlet)) => {
                        sheet.feed((index, inlet), Feed::Wire(from))
                    }
                    Some((End::Inlet(to), outlet)) => sheet.feed(to, Feed::Wire((index, outlet))),
                    None => {}
                }
                sheet.select(|other| other == index);
            }
            Action::Promote(socket) => sheet.promote(socket)?,
            Action::Rename(index, name) => sheet.rename(index, &name)?,
            Action::RenameOutput(inlet, name) => sheet.rename_output(inlet, &name, around.root)?,
            Action::RenameSubgraph(index, name) => {
                sheet.rename_subgraph(index, &name, around.root)?
            }
            Action::Retype(index, ty) => sheet.retype(index, ty),
            Action::Redeclare(index, parameter) => {
                sheet.blocks[index].kind = Kind::Parameter(parameter)
            }
            Action::SetDefault(name, value) => {
                let own = sheet.blocks.iter_mut().find(|block| block.name.as_ref() == Some(&name));
                if let Some(Kind::Parameter(parameter)) = own.map(|block| &mut block.kind) {
                    parameter.default = value;
                }
            }
            Action::Mend(index, text) => {
                let table = text.parse().ok().filter(toml_edit::Value::is_inline_table);
                let item = table.map_or_else(|| text.into(), toml_edit::value);
                toml::put(
                    around.root,
                    &sheet.path(&["nodes", sheet.blocks[index].title()]),
                    Some(item),
                );
            }
            Action::Insert { inlet, outlet, before } => {
                sheet.feed(inlet, sheet.blocks[before.0].inlets[before.1].feed.clone());
                sheet.feed(before, Feed::Wire(outlet));
                sheet.has_layout = true;
            }
            Action::Move => sheet.has_layout = true,
            Action::Arrange => {
                sheet.arrange();
                sheet.has_layout = true;
            }
            Action::Delete => sheet.remove(&sheet.selected()),
            Action::Duplicate => sheet.duplicate(),
            Action::Paste(text, at) => {
                sheet.paste(&text, at, around.root, around.file, around.loader)?
            }
            Action::Collapse => sheet.collapse(around.root, around.file)?,
            Action::Copy | Action::Cut | Action::Enter(_) => {}
        }
        Ok(())
    }
}
