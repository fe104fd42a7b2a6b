//! Lays a node graph out in columns, with its result on the right (Sugiyama, Tagawa and Toda 1981).
//!
//! A wire that passes a column gets a lane there, so that it does not run under a card.

use std::collections::HashMap;

/// The space between two columns.
pub const COLUMN_GAP: f32 = 56.0;
/// The space between two cards of a column.
pub const ROW_GAP: f32 = 18.0;
const SWEEPS: usize = 12;
/// Past this, long wires go without lanes.
const MOST_LANES: usize = 4000;

/// The box of one node.
pub struct Card {
    /// Its width and height.
    pub size: [f32; 2],
    /// The wires that enter it from the left.
    pub inputs: Vec<Wire>,
    /// A hidden card takes no room, and gets no position.
    pub is_hidden: bool,
}

/// A wire into a card.
pub struct Wire {
    /// The index of the card that it leaves.
    pub source: usize,
    /// How far below the top of that card it starts.
    pub start: f32,
    /// How far below the top of its own card it ends.
    pub end: f32,
}

/// A card or a lane.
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

/// The top left corner of each card. The card `result` stands alone in the last column, which ends at x = 0.
///
/// `readers_first` lists every card after those that read it. A wire against that order is ignored.
pub fn arrange(cards: &[Card], readers_first: &[usize], result: usize) -> Vec<Option<[f32; 2]>> {
    let mut grid = Grid::new(cards, readers_first, result);
    grid.untangle();
    let (mut corners, mut right) = (vec![None; cards.len()], 0.0);
    for column in &grid.columns {
        let own = column.iter().filter(|&&cell| cell < cards.len());
        let width = own.clone().map(|&index| cards[index].size[0]).fold(0.0, f32::max);
        for &index in own {
            corners[index] =
                Some([right - cards[index].size[0], grid.cells[index].top].map(f32::round));
        }
        right -= width + COLUMN_GAP;
    }
    corners
}

impl Grid {
    fn new(cards: &[Card], readers_first: &[usize], result: usize) -> Grid {
        let cell = |card: &Card| Cell { column: 1, height: card.size[1], ..Cell::default() };
        let mut grid = Grid { cells: cards.iter().map(cell).collect(), columns: Vec::new() };
        grid.cells[result].column = 0;
        let mut is_fixed = vec![false; cards.len()];
        for &index in readers_first {
            is_fixed[index] = true;
            for &Wire { source, .. } in
                cards[index].inputs.iter().filter(|wire| !is_fixed[wire.source])
            {
                grid.cells[source].column =
                    grid.cells[source].column.max(grid.cells[index].column + 1);
            }
        }
        // The wires of one output share their lanes.
        let mut lanes = HashMap::new();
        for &index in readers_first {
            for &Wire { source, start, end } in &cards[index].inputs {
                let mut left = (source, start);
                for column in (grid.cells[index].column + 1..grid.cells[source].column).rev() {
                    if lanes.len() == MOST_LANES {
                        break;
                    }
                    let lane =
                        *lanes.entry((source, start.to_bits(), column)).or_insert_with(|| {
                            grid.cells.push(Cell { column, ..Cell::default() });
                            grid.tie(left, (grid.cells.len() - 1, 0.0));
                            grid.cells.len() - 1
                        });
                    left = (lane, 0.0);
                }
                grid.tie(left, (index, end));
            }
        }
        let is_shown = |index: usize| cards.get(index).is_none_or(|card| !card.is_hidden);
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
