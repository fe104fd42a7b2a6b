//! Shows a value that is being dragged, without writing the text of a large graph in every frame.
//!
//! `end_drag` makes the real edit, and the sketch lasts until that has been read.

use matgraph::{Graph, Value};

use super::Session;
use crate::sheet::{Feed, Kind, Sheet, Socket};

/// A smaller graph is written and read again within a frame, so its thumbnails follow too.
const FEWEST_BLOCKS: usize = 150;

#[derive(Default)]
pub struct Sketch {
    /// Counts the values that were sketched.
    pub values: u64,
    pub(super) parameter: Option<(String, Value)>,
    /// The sheet as the text has it.
    pub(super) written: Option<Sheet>,
}

impl Session {
    /// Gives whether the value could be sketched.
    pub fn sketch_parameter(&mut self, name: &str, value: &Value) -> bool {
        let is_set = self.can_sketch()
            && self
                .material
                .as_mut()
                .is_some_and(|material| material.set(name, value.clone()).is_ok());
        let Some(sheet) = self.begin_sketch(is_set) else { return false };
        let own = sheet.blocks.iter().position(|block| block.name.as_deref() == Some(name));
        for (index, block) in sheet.blocks.iter_mut().enumerate() {
            if let (Kind::Parameter(parameter), true) = (&mut block.kind, Some(index) == own) {
                parameter.default = value.clone();
            }
            let fed = block
                .inlets
                .iter_mut()
                .filter(|inlet| matches!(inlet.feed, Feed::Wire(from) if Some(from.0) == own));
            for docked in fed.filter_map(|inlet| inlet.docked.as_mut()) {
                *docked = value.clone();
            }
        }
        self.sketch.parameter = Some((name.into(), value.clone()));
        true
    }

    pub fn sketch_inlet(&mut self, socket: Socket, value: &Value) -> bool {
        let Some((sheet, material)) =
            self.sheet.as_ref().zip(self.material.as_ref()).filter(|_| self.can_sketch())
        else {
            return false;
        };
        let block = &sheet.blocks[socket.0];
        let inlet = &sheet.blocks[socket.0].inlets[socket.1];
        if let Feed::Wire((from, _)) = inlet.feed {
            let name = sheet.blocks[from].name.clone().unwrap_or_default();
            return self.sketch_parameter(&name, value);
        }
        let mut graph = Graph::clone(material.graph());
        let is_set =
            block.node.is_some_and(|node| graph.connect(node, &inlet.name, value.clone()).is_ok());
        self.material = material.with_graph(graph).ok();
        self.begin_sketch(is_set)
            .map(|sheet| sheet.feed(socket, Feed::Value(value.clone())))
            .is_some()
    }

    pub(super) fn end_sketch(&mut self) {
        self.sheet = self.sketch.written.take().or(self.sheet.take());
        self.material = self.draft.document.materials.first().cloned().or(self.material.take());
        (self.sketch.parameter, self.sketch.values) = (None, self.sketch.values + 1);
    }

    pub(super) fn can_sketch(&self) -> bool {
        self.is_sound() && self.trail.is_empty() && self.is_large()
    }

    pub fn is_large(&self) -> bool {
        self.shapes.len() >= FEWEST_BLOCKS
    }

    fn begin_sketch(&mut self, is_set: bool) -> Option<&mut Sheet> {
        let sheet = self.sheet.as_mut().filter(|_| is_set)?;
        self.sketch.written.get_or_insert_with(|| sheet.clone());
        self.sketch.values += 1;
        Some(sheet)
    }
}
