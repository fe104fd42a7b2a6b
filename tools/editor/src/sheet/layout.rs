//! Lays a sheet out in columns, with its results on the right (Sugiyama, Tagawa and Toda 1981).
//!
//! A wire that passes a column gets a lane there, so that it does not run under a block.

use std::collections::HashMap;

use egui::{Rect, pos2, vec2};

use super::shape::Shape;
use super::{OUTPUT, Sheet};

const COLUMN_GAP: f32 = 56.0;
const ROW_GAP: f32 = 18.0;
const SWEEPS: usize = 12;
/// Past this, long wires go without lanes.
const MOST_LANES: usize = 4000;

/// A block or a lane.
#[derive(Default)]
struct Cell {
    column: usize,
    height: f32,
    top: f32,
    /// The wires to the column on its right, then to that on its left.
    ties: [Vec<Tie>; 2],
}

/// A cell at a wire's other end, and how far below their tops this cell and that one have the wire.
#[derive(Clone, Copy)]
struct Tie {
    other: usize,
    here: f32,
    there: f32,
}

struct Grid {
    cells: Vec<Cell>,
    /// From the right, each from its top.
    columns: Vec<Vec<usize>>,
}

impl Sheet {
    pub fn arrange(&mut self) {
        let shapes: Vec<Shape> = self.blocks.iter().map(Shape::of).collect();
        let mut grid = Grid::new(self, &shapes);
        grid.untangle();
        let mut right = 0.0;
        for column in &grid.columns {
            let blocks = column.iter().filter(|&&cell| cell < shapes.len());
            let width = blocks.clone().map(|&index| shapes[index].size.x).fold(0.0, f32::max);
            for &index in blocks {
                let position = pos2(right - shapes[index].size.x, grid.cells[index].top);
                self.blocks[index].look.position = Some(position.round());
            }
            right -= width + COLUMN_GAP;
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
        let mut order = Vec::new();
        let mut is_seen = vec![false; self.blocks.len()];
        let mut pending: Vec<(usize, bool)> =
            (0..self.blocks.len()).rev().map(|index| (index, false)).collect();
        while let Some((index, is_done)) = pending.pop() {
            if is_done {
                order.push(index);
            } else if !std::mem::replace(&mut is_seen[index], true) {
                pending.push((index, true));
                pending.extend(self.blocks[index].wires().map(|wire| (wire.1.0, false)));
            }
        }
        order.reverse();
        order
    }
}

impl Grid {
    fn new(sheet: &Sheet, shapes: &[Shape]) -> Grid {
        let cell = |shape: &Shape| Cell { column: 1, height: shape.size.y, ..Cell::default() };
        let mut grid = Grid { cells: shapes.iter().map(cell).collect(), columns: Vec::new() };
        grid.cells[OUTPUT].column = 0;
        let order = sheet.readers_first();
        let mut is_fixed = vec![false; shapes.len()];
        for &index in &order {
            is_fixed[index] = true;
            for (_, (from, _)) in
                sheet.blocks[index].shown_wires().filter(|wire| !is_fixed[wire.1.0])
            {
                grid.cells[from].column = grid.cells[from].column.max(grid.cells[index].column + 1);
            }
        }
        // The wires of one outlet share their lanes.
        let mut lanes = HashMap::new();
        for &index in &order {
            for (inlet, from) in sheet.blocks[index].shown_wires() {
                let mut left = (from.0, shapes[from.0].outlet(from.1).y);
                for column in (grid.cells[index].column + 1..grid.cells[from.0].column).rev() {
                    if lanes.len() == MOST_LANES {
                        break;
                    }
                    left = (
                        *lanes.entry((from, column)).or_insert_with(|| {
                            grid.cells.push(Cell { column, ..Cell::default() });
                            grid.tie(left, (grid.cells.len() - 1, 0.0));
                            grid.cells.len() - 1
                        }),
                        0.0,
                    );
                }
                grid.tie(left, (index, shapes[index].inlet(inlet).y));
            }
        }
        let is_shown = |index: usize| sheet.blocks.get(index).is_none_or(|block| !block.is_docked);
        for (index, cell) in grid.cells.iter().enumerate().filter(|entry| is_shown(entry.0)) {
            grid.columns.resize(grid.columns.len().max(cell.column + 1), Vec::new());
            grid.columns[cell.column].push(index);
        }
        grid
    }

    fn tie(&mut self, left: (usize, f32), right: (usize, f32)) {
        if self.cells[left.0].column == self.cells[right.0].column + 1 {
            self.cells[left.0].ties[0].push(Tie { other: right.0, here: left.1, there: right.1 });
            self.cells[right.0].ties[1].push(Tie { other: left.0, here: right.1, there: left.1 });
        }
    }

    /// Sweeps to and fro, and keeps the order with the fewest crossings.
    fn untangle(&mut self) {
        let (count, mut best) = (self.columns.len(), (usize::MAX, Vec::new()));
        for sweep in 0..SWEEPS {
            let side = sweep % 2;
            for step in 0..count {
                let column = if side == 0 { step } else { count - 1 - step };
                let mut order = std::mem::take(&mut self.columns[column]);
                let loose = if sweep == 0 { Some(f32::MAX) } else { None };
                let key = |&cell: &usize| {
                    let cell = &self.cells[cell];
                    let ends = mean(
                        cell.ties[side].iter().map(|tie| self.cells[tie.other].top + tie.there),
                    );
                    ends.or(loose).unwrap_or(cell.top + cell.height / 2.0)
                };
                order.sort_by(|a, b| key(a).total_cmp(&key(b)));
                self.columns[column] = order;
                self.stack(column, &[side]);
            }
            if sweep > 0 {
                for column in 0..count {
                    self.swap_neighbours(column);
                }
            }
            let crossings = self.crossings();
            if crossings < best.0 {
                best = (crossings, self.columns.clone());
            }
        }
        self.columns = best.1;
        for sides in [&[0][..], &[0, 1], &[0, 1], &[0, 1], &[0, 1]] {
            for column in 0..count {
                self.stack(column, sides);
            }
        }
    }

    fn swap_neighbours(&mut self, column: usize) {
        for at in 1..self.columns[column].len() {
            let above = self.columns[column][at - 1];
            let below = self.columns[column][at];
            let crossed = |a, b| self.crossed(a, b, 0) + self.crossed(a, b, 1);
            if crossed(below, above) < crossed(above, below) {
                self.columns[column].swap(at - 1, at);
            }
        }
        self.stack(column, &[0, 1]);
    }

    /// How often the wires on one side of two cells cross, with the first above the second.
    fn crossed(&self, above: usize, below: usize, side: usize) -> usize {
        let ends = |cell: usize| {
            self.cells[cell].ties[side].iter().map(|tie| self.cells[tie.other].top + tie.there)
        };
        ends(above).map(|high| ends(below).filter(|&low| low < high).count()).sum()
    }

    fn crossings(&self) -> usize {
        const NEAREST: usize = 64;
        let in_column = |column: &Vec<usize>| -> usize {
            let pairs = (0..column.len()).flat_map(|at| {
                column[at + 1..].iter().take(NEAREST).map(move |&below| (column[at], below))
            });
            pairs.map(|(above, below)| self.crossed(above, below, 0)).sum()
        };
        self.columns.iter().map(in_column).sum()
    }

    /// Moves a column's cells, in their order, as near as can be to where their wires would be
    /// level. Neighbours that would overlap are pooled, and move as one.
    fn stack(&mut self, column: usize, sides: &[usize]) {
        // Each pool has the sum of its wanted starts, its weight, and its count of cells.
        let mut pools = Vec::<(f32, f32, usize)>::new();
        let mut offsets = Vec::new();
        let mut offset = 0.0;
        for &index in &self.columns[column] {
            let cell = &self.cells[index];
            let ties = sides.iter().flat_map(|&side| &cell.ties[side]);
            let level = mean(ties.map(|tie| self.cells[tie.other].top + tie.there - tie.here));
            let weight = if level.is_some() { 1.0 } else { 0.01 };
            let mut pool = (weight * (level.unwrap_or(cell.top) - offset), weight, 1);
            while let Some(last) = pools.pop_if(|last| last.0 / last.1 > pool.0 / pool.1) {
                pool = (pool.0 + last.0, pool.1 + last.1, pool.2 + last.2);
            }
            pools.push(pool);
            offsets.push(offset);
            offset += cell.height + ROW_GAP;
        }
        let starts = pools.iter().flat_map(|pool| std::iter::repeat_n(pool.0 / pool.1, pool.2));
        for ((&index, offset), start) in self.columns[column].iter().zip(offsets).zip(starts) {
            self.cells[index].top = start + offset;
        }
    }
}

fn mean(numbers: impl Iterator<Item = f32>) -> Option<f32> {
    let (sum, count) = numbers.fold((0.0, 0.0), |(sum, count), number| (sum + number, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
