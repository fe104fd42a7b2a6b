//! The commands that change a graph, whether the canvas, the inspector or a menu gives them.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Pos2};
use matgraph::graph::{NodeDef, Parameter};
use matgraph::{Type, Value};

use crate::file::Format;
use crate::session::{Errors, Session, Surroundings};
use crate::sheet::notes::{Alignment, NoteEdit};
use crate::sheet::shape::{Shape, WIDTH};
use crate::sheet::{Feed, Kind, Refusal, Sheet, Socket, calls, free_name, functions, toml};

pub enum Action {
    Feed(Socket, Feed),
    /// Leads a wire into an inlet, with any conversion that it needs. It may have been `pulled` out of another.
    Connect {
        to: Socket,
        from: Socket,
        pulled: Option<Socket>,
    },
    /// Bends the wire of an inlet at a point.
    Reroute(Socket, Pos2),
    Add(Addition),
    AddImages(Vec<PathBuf>, Pos2),
    AddSet(Box<matgraph_maps::TextureSet>),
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
    Align(Alignment),
    Note(NoteEdit),
    Mute,
    Delete,
    /// Deletes, and joins the wires on the two sides.
    Dissolve,
    Duplicate,
    Copy,
    Cut,
    Paste(String, Pos2),
    Collapse,
    /// Shows a subgraph, by the way that leads to it.
    Enter(Vec<String>),
    Ungroup,
    /// Shows what the selected node gives in the preview, or else the material again.
    Preview,
    /// Selects a block. The canvas moves to it.
    Find(usize),
    /// Shows a block's function in its own file. The application does this.
    OpenFunction(usize),
    /// Moves the selected node's subgraph to a file. The application does this.
    Extract,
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
    /// A subgraph of another file, by its name there.
    Function(String, Arc<NodeDef>, PathBuf),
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
            Action::Find(found) => {
                session.sheet.iter_mut().for_each(|sheet| sheet.select(|index| index == found));
                Ok(())
            }
            Action::Preview => {
                let blocks = session.sheet.iter().flat_map(|sheet| &sheet.blocks);
                let picked = blocks
                    .filter(|own| own.look.is_selected && own.node.is_some())
                    .map(|own| own.look.id)
                    .next();
                session.previewed = picked.filter(|&id| session.previewed != Some(id));
                Ok(())
            }
            Action::Ungroup => ungroup(session),
            Action::Note(_) if session.buffer.format == Format::MaterialX => {
                Err("a MaterialX file keeps no frames or comments; save it as a native file first"
                    .into())
            }
            Action::Connect { to, from, pulled } => {
                let mut attempt = |join: fn(&mut Sheet, Socket, Socket)| {
                    session.edit_sheet(Errors::Refused, |sheet, _| {
                        pulled.into_iter().for_each(|socket| sheet.feed(socket, Feed::Default));
                        join(sheet, to, from);
                        Ok(())
                    })
                };
                // A node may take the wire's type, and yet its readers may not take what it then gives.
                attempt(Sheet::connect).or_else(|why| attempt(Sheet::convert).map_err(|_| why))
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
            | Action::Align(_)
            | Action::Mute
            | Action::Dissolve
            | Action::Arrange => Errors::Allowed,
            _ => Errors::Refused,
        }
    }

    fn edit(self, sheet: &mut Sheet, around: &mut Surroundings<'_>) -> Result<(), Refusal> {
        match self {
            Action::Feed(socket, feed) => sheet.set(socket, feed),
            Action::Reroute(to, at) => {
                let Feed::Wire(from) = sheet.blocks[to.0].inlets[to.1].feed else { return Ok(()) };
                let index = sheet.insert("dot", None, "in", from, to);
                sheet.blocks[index].look.position = Some(at);
                sheet.select(|other| other == index);
            }
            Action::AddImages(paths, at) => sheet.add_images(&paths, at),
            Action::AddSet(set) => sheet.add_set(&set, around.root, around.file, around.loader)?,
            Action::Add(Addition { block, at, wire }) => {
                let index = match block {
                    NewBlock::Node(op, def, declared) => sheet.add_node(&op, def, declared, at),
                    NewBlock::Function(name, def, source) => {
                        let is_taken = |op: &str| {
                            calls::is_own_kind(around.root, op) || NodeDef::builtin(op).is_some()
                        };
                        let op = free_name(&name, is_taken);
                        functions::import(around.root, around.file, &op, &source, &name);
                        sheet.add_node(&op, def, None, at)
                    }
                    NewBlock::Parameter(parameter) => sheet.add_parameter(*parameter, Some(at)),
                };
                match wire {
                    Some((End::Outlet(from), inlet)) => sheet.connect((index, inlet), from),
                    Some((End::Inlet(to), outlet)) => {
                        // A wide node grows to the left, so that it does not cover its reader.
                        let extra = Shape::of(&sheet.blocks[index]).size.x - WIDTH;
                        sheet.blocks[index].look.position = Some(at - egui::vec2(extra, 0.0));
                        sheet.feed(to, Feed::Wire((index, outlet)))
                    }
                    None => {}
                }
                sheet.select(|other| other == index);
            }
            Action::Promote(socket) => sheet.promote(socket)?,
            Action::Rename(index, name) => {
                if let (Kind::Parameter(input), Some(op)) =
                    (&sheet.blocks[index].kind, &sheet.scope)
                {
                    calls::rename_input(around.root, op, &input.name, &name);
                }
                sheet.rename(index, &name)?
            }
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
            Action::Move => {
                sheet.join_frames();
                sheet.has_layout = true;
            }
            Action::Arrange => {
                sheet.arrange();
                sheet.has_layout = true;
            }
            Action::Align(alignment) => sheet.align(alignment),
            Action::Note(edit) => sheet.edit_note(edit)?,
            Action::Mute => sheet.toggle_mute()?,
            Action::Dissolve => sheet.dissolve(),
            Action::Delete => sheet.remove(&sheet.selected()),
            Action::Duplicate => sheet.duplicate(),
            Action::Paste(text, at) => {
                sheet.paste(&text, at, around.root, around.file, around.loader)?
            }
            Action::Collapse => sheet.collapse(around.root, around.file)?,
            Action::Copy
            | Action::Cut
            | Action::Enter(_)
            | Action::Connect { .. }
            | Action::Ungroup => {}
            Action::Preview | Action::Find(_) | Action::OpenFunction(_) | Action::Extract => {}
        }
        Ok(())
    }
}

/// The subgraph's definition goes with its last use.
fn ungroup(session: &mut Session) -> Result<(), Refusal> {
    let sheet = session.sheet.as_ref().ok_or("there is no graph to edit")?;
    let group = |index: usize| Some((index, session.inner_sheet(sheet.blocks[index].op())?));
    let found = sheet.selected().into_iter().find_map(group);
    let (index, inner) = found.ok_or("select a node of one of this file's subgraphs first")?;
    let op = sheet.blocks[index].op().to_owned();
    let is_last = session.count_uses(&op) == 1 && !session.holds_only_functions();
    session.edit_sheet(Errors::Refused, |sheet, around| {
        if is_last {
            functions::forget(around.root, &op);
        }
        sheet.ungroup(index, inner)
    })
}
