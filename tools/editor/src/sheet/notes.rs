//! What `[layout]` holds besides positions: frames, comments, and the wires of muted nodes.

use std::collections::HashMap;

use egui::{Pos2, pos2};
use toml_edit::{Array, Item, value};

use super::shape::Shape;
use super::{Refusal, Sheet, free_name, spelling, toml};

/// A labelled box round some blocks, which follows them as they move.
#[derive(Clone)]
pub struct Frame {
    pub label: String,
    pub blocks: Vec<usize>,
}

#[derive(Clone)]
pub struct Comment {
    pub text: String,
    pub position: Pos2,
}

/// A change to the frame or the comment at an index.
pub enum NoteEdit {
    /// Round the selection.
    AddFrame,
    Label(usize, String),
    RemoveFrame(usize),
    AddComment(Pos2),
    /// A comment without text is removed.
    Write(usize, String),
}

#[derive(Clone, Copy)]
pub enum Alignment {
    Column,
    Row,
}

pub fn position_of(item: &Item) -> Option<Pos2> {
    let number = |value: &toml_edit::Value| {
        let number = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
        (number.abs() < 1e7).then_some(number as f32)
    };
    let pair = item.as_array()?;
    Some(pos2(number(pair.get(0)?)?, number(pair.get(1)?)?))
}

fn list<'i>(table: &'i Item, key: &str) -> impl Iterator<Item = &'i toml_edit::Value> {
    toml::get(table, &[key]).and_then(Item::as_array).into_iter().flatten()
}

impl Sheet {
    pub fn edit_note(&mut self, edit: NoteEdit) -> Result<(), Refusal> {
        let is_label = |frames: &[Frame], label: &str| frames.iter().any(|own| own.label == label);
        match edit {
            NoteEdit::AddFrame => {
                let label = free_name("Frame", |label| is_label(&self.frames, label));
                self.frames.push(Frame { label, blocks: self.selected() });
            }
            NoteEdit::Label(_, label) if is_label(&self.frames, &label) => {
                return Err(super::edits::taken(&label));
            }
            NoteEdit::Label(index, label) => self.frames[index].label = label,
            NoteEdit::RemoveFrame(index) => drop(self.frames.remove(index)),
            NoteEdit::AddComment(position) => {
                self.comments.push(Comment { text: "Comment".into(), position })
            }
            NoteEdit::Write(index, text) if text.trim().is_empty() => {
                drop(self.comments.remove(index))
            }
            NoteEdit::Write(index, text) => self.comments[index].text = text,
        }
        self.has_layout = true;
        Ok(())
    }

    /// Puts each selected block into the frames that it has been dropped on.
    pub fn join_frames(&mut self) {
        let (selected, blocks) = (self.selected(), &self.blocks);
        let rect = |&index: &usize| Shape::of(&blocks[index]).rect(&blocks[index]);
        for frame in &mut self.frames {
            let resting = frame
                .blocks
                .iter()
                .filter(|&&own| !blocks[own].look.is_selected && !blocks[own].is_docked);
            let Some(bounds) = resting.map(rect).reduce(egui::Rect::union) else { continue };
            let joins =
                |own: &&usize| !frame.blocks.contains(own) && bounds.contains(rect(own).center());
            let joining = Vec::from_iter(selected.iter().filter(joins));
            frame.blocks.extend(joining);
        }
    }

    /// Lines the selection up, and moves apart what would then overlap.
    pub fn align(&mut self, alignment: Alignment) {
        const GAP: f32 = 18.0;
        let (across, along) = match alignment {
            Alignment::Column => (0, 1),
            Alignment::Row => (1, 0),
        };
        let position =
            |&index: &usize| (index, self.blocks[index].look.position.unwrap_or_default());
        let mut placed = Vec::from_iter(self.selected().iter().map(position));
        placed.sort_by(|a, b| a.1[along].total_cmp(&b.1[along]));
        let edge = placed.iter().map(|own| own.1[across]).fold(f32::MAX, f32::min);
        let mut free = f32::MIN;
        for (index, mut position) in placed {
            (position[across], position[along]) = (edge, position[along].max(free));
            free = position[along] + Shape::of(&self.blocks[index]).size[along] + GAP;
            self.blocks[index].look.position = Some(position);
        }
        self.has_layout = true;
    }

    pub(super) fn read_notes(&mut self, layout: Option<&Item>) {
        let by_key: HashMap<String, usize> =
            self.blocks.iter().map(|own| own.key.clone()).zip(0..).collect();
        let block = |key: &toml_edit::Value| by_key.get(key.as_str()?).copied();
        for (key, table) in toml::entries(layout).filter(|entry| entry.1.is_table_like()) {
            match key.split_once(' ') {
                Some(("frame", label)) => self.frames.push(Frame {
                    label: label.into(),
                    blocks: list(table, "nodes").filter_map(block).collect(),
                }),
                Some(("comment", _)) => {
                    let text =
                        toml::get(table, &["text"]).and_then(Item::as_str).map(str::to_owned);
                    let position = toml::get(table, &["at"]).and_then(position_of);
                    self.comments.extend(
                        text.zip(position).map(|(text, position)| Comment { text, position }),
                    );
                }
                Some(("muted", key)) if let Some(&index) = by_key.get(key) => {
                    let wire = |entry: &toml_edit::Value| {
                        let entry = entry.as_array()?;
                        let (reader, port) = (block(entry.get(0)?)?, entry.get(1)?.as_str()?);
                        let inlet =
                            self.blocks[reader].inlets.iter().position(|own| own.name == port)?;
                        let outlet = usize::try_from(entry.get(2)?.as_integer()?).ok();
                        Some((
                            (reader, inlet),
                            outlet.filter(|&own| own < self.blocks[index].outlets.len())?,
                        ))
                    };
                    let wires = list(table, "readers").filter_map(wire).collect();
                    // A node that feeds something again is no longer muted.
                    self.blocks[index].muted = self.readers(index).is_empty().then_some(wires);
                }
                _ => {}
            }
        }
    }

    pub(super) fn write_notes(&self, root: &mut Item) {
        let key = |&index: &usize| {
            Some(&self.blocks[index]).filter(|own| !own.is_removed).map(|own| &own.key)
        };
        let mut notes = Vec::new();
        for Frame { label, blocks } in &self.frames {
            let keys = Array::from_iter(blocks.iter().filter_map(key));
            if !keys.is_empty() {
                notes.push((format!("frame {label}"), spelling::inline([("nodes", value(keys))])));
            }
        }
        for (number, Comment { text, position }) in (1..).zip(&self.comments) {
            let at = Array::from_iter([position.x, position.y].map(|x| x.round() as i64));
            notes.push((
                format!("comment {number}"),
                spelling::inline([("text", value(text)), ("at", value(at))]),
            ));
        }
        for (_, block) in self.alive() {
            let Some(readers) = &block.muted else { continue };
            let wires = readers.iter().filter_map(|&((reader, inlet), outlet)| {
                let port = &self.blocks[reader].inlets[inlet].name;
                Some(Array::from_iter::<[toml_edit::Value; 3]>([
                    key(&reader)?.into(),
                    port.into(),
                    (outlet as i64).into(),
                ]))
            });
            notes.push((
                format!("muted {}", block.key),
                spelling::inline([("readers", value(Array::from_iter(wires)))]),
            ));
        }

        let path = self.layout_path();
        let is_note = |(key, item): &(&str, &Item)| {
            item.is_table_like()
                && ["frame ", "comment ", "muted "].iter().any(|kind| key.starts_with(kind))
        };
        let stored = toml::entries(toml::get(root, &path)).filter(is_note);
        let before = spelling::inline(stored.map(|(key, item)| (key, toml::detached(item))));
        let after = spelling::inline(notes.iter().map(|(key, item)| (key.as_str(), item.clone())));
        toml::patch(root, &path, Some(&before), Some(&after));
    }
}
