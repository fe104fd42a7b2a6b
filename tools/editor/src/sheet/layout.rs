//! Gives the blocks of a sheet their positions.

use egui::{Pos2, Rect, vec2};
use matgraph_graph::walk::post_order;
use matgraph_layout::{COLUMN_GAP, Card, ROW_GAP, Wire};

use super::shape::Shape;
use super::{Block, OUTPUT, Sheet};

impl Sheet {
    pub fn arrange(&mut self) {
        let shapes: Vec<Shape> = self.blocks.iter().map(Shape::of).collect();
        let card = |(block, shape): (&Block, &Shape)| {
            let wires = block.shown_wires().map(|(inlet, (source, outlet))| Wire {
                source,
                start: shapes[source].outlet(outlet).y,
                end: shape.inlet(inlet).y,
            });
            Card { size: shape.size.into(), inputs: wires.collect(), is_hidden: block.is_docked }
        };
        let cards: Vec<Card> = self.blocks.iter().zip(&shapes).map(card).collect();
        let corners = matgraph_layout::arrange(&cards, &self.readers_first(), OUTPUT);
        for (block, corner) in self.blocks.iter_mut().zip(corners) {
            block.look.position = corner.map(Pos2::from).or(block.look.position);
        }
    }

    /// Gives each block without a position a free one, on the left of its reader.
    pub fn place_the_rest(&mut self) {
        let unplaced = self.shown().filter(|entry| entry.1.look.position.is_none()).count();
        if unplaced == 0 {
            return;
        }
        // Positions that the file holds were set by hand, so they stay however many blocks are new.
        let kept = self.shown().count() - unplaced;
        if kept == 0 || unplaced > kept && !self.has_layout {
            return self.arrange();
        }
        let shapes: Vec<Shape> = self.blocks.iter().map(Shape::of).collect();
        let placed =
            self.blocks.iter().zip(&shapes).filter(|entry| entry.0.look.position.is_some());
        let mut taken: Vec<Rect> = placed.map(|(block, shape)| shape.rect(block)).collect();
        for index in self.readers_first() {
            if self.blocks[index].look.position.is_some() || self.blocks[index].is_docked {
                continue;
            }
            let inlet = self.blocks.iter().zip(&shapes).find_map(|(reader, shape)| {
                let (inlet, _) = reader.wires().find(|wire| wire.1.0 == index)?;
                Some(reader.look.position? + shape.inlet(inlet))
            });
            let outlet = inlet.or(self.blocks[OUTPUT].look.position).unwrap_or_default()
                - vec2(COLUMN_GAP, 0.0);
            let mut rect =
                Rect::from_min_size(outlet - shapes[index].outlet(0), shapes[index].size);
            while let Some(other) =
                taken.iter().find(|other| other.expand(ROW_GAP / 2.0).intersects(rect))
            {
                rect = rect.translate(vec2(0.0, other.bottom() + ROW_GAP - rect.top()));
            }
            self.blocks[index].look.position = Some(rect.min.round());
            taken.push(rect);
        }
    }

    /// Every block, after all that read it unless they form a cycle.
    pub fn readers_first(&self) -> Vec<usize> {
        let sources = |index: usize| self.blocks[index].wires().map(|wire| wire.1.0);
        let mut order = post_order(0..self.blocks.len(), sources);
        order.reverse();
        order
    }
}
