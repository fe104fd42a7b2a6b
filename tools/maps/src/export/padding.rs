//! Grows the islands of a map, so that filtering and mip levels take in no empty texel at a seam.

use matgraph_render::glam::{DVec4, Vec4};

pub(super) struct Padding {
    /// Each texel that is filled, and the neighbour that it copies, from the islands outwards.
    copies: Vec<(u32, u32)>,
    is_filled: Vec<bool>,
}

impl Padding {
    /// `counts` has how many samples of each texel met a triangle.
    pub fn new(counts: &[f32], side: usize, reach: u32) -> Padding {
        let mut is_filled: Vec<bool> = counts.iter().map(|&count| count > 0.0).collect();
        let mut copies = Vec::new();
        let has_gaps = is_filled.contains(&false);
        let mut ring: Vec<usize> =
            (0..counts.len()).filter(|&at| has_gaps && is_filled[at]).collect();
        for _ in 0..reach.min(side as u32) {
            let first = copies.len();
            // Sides come before corners, so that a texel copies its nearest neighbour.
            for (right, down) in
                [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
            {
                for &from in &ring {
                    let x = (from % side).wrapping_add_signed(right);
                    let y = (from / side).wrapping_add_signed(down);
                    if x < side
                        && y < side
                        && !std::mem::replace(&mut is_filled[y * side + x], true)
                    {
                        copies.push(((y * side + x) as u32, from as u32));
                    }
                }
            }
            ring = copies[first..].iter().map(|copy| copy.0 as usize).collect();
        }
        Padding { copies, is_filled }
    }

    /// What the padding does not reach gets the mean of the rest.
    pub fn apply(&self, layer: &mut [Vec4]) {
        for &(to, from) in &self.copies {
            layer[to as usize] = layer[from as usize];
        }
        let filled = self.is_filled.iter().filter(|&&is_filled| is_filled).count();
        if filled == layer.len() {
            return;
        }
        let mean = layer.iter().map(|texel| texel.as_dvec4()).sum::<DVec4>() / filled.max(1) as f64;
        for (texel, _) in layer.iter_mut().zip(&self.is_filled).filter(|texel| !texel.1) {
            *texel = mean.as_vec4();
        }
    }
}
