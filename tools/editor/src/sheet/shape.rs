//! How large a block is, and where its sockets are.

use egui::{Pos2, Rect, Vec2, vec2};
use matgraph::Type;

use super::{Block, Feed, Inlet, Kind};

pub const WIDTH: f32 = 156.0;
const WIDE: f32 = 250.0;
pub const HEADER: f32 = 24.0;
pub const ROW: f32 = 22.0;
pub const THUMBNAIL: f32 = 58.0;
pub const MARGIN: f32 = 5.0;
/// A node with more ports shows only those in use and the usual ones, until it is expanded.
const MOST_PORTS: usize = 6;

#[rustfmt::skip]
const USUAL_PORTS: [&str; 24] = [
    "base_color", "baseColor", "diffuseColor", "base_metalness", "metalness", "metallic", "specular_roughness",
    "roughness", "geometry_normal", "normal", "emission_color", "emission_luminance", "emissive", "emissiveColor",
    "geometry_opacity", "opacity", "alpha", "file", "texcoord", "position", "in", "color", "surface", "vertex.offset",
];

#[derive(Clone)]
pub struct Shape {
    pub size: Vec2,
    /// The inlets that show, from the top.
    pub rows: Vec<usize>,
    pub can_expand: bool,
    pub has_thumbnail: bool,
    /// Where the first row starts.
    body: f32,
}

impl Shape {
    pub fn of(block: &Block) -> Shape {
        if block.is_reroute() {
            return Shape {
                size: vec2(2.0 * ROW, ROW),
                rows: vec![0],
                can_expand: false,
                has_thumbnail: false,
                body: 0.0,
            };
        }
        let exists = |&inlet: &usize| {
            let inlet = &block.inlets[inlet];
            inlet.ty.is_some() || inlet.feed != Feed::Default || block.def().is_none()
        };
        let mut rows: Vec<usize> = (0..block.inlets.len()).filter(exists).collect();
        let is_output = matches!(block.kind, Kind::Output);
        let can_expand = is_output || rows.len() > MOST_PORTS;
        if can_expand && !block.look.is_expanded {
            rows.retain(|&inlet| {
                let inlet = &block.inlets[inlet];
                inlet.is_set() || inlet.ty.is_none() || USUAL_PORTS.contains(&inlet.name.as_str())
            });
        }
        let has_thumbnail = block.def().is_some() && block.outlets[0].1.is_none_or(has_picture);
        let outlets = match block.kind {
            Kind::Parameter(_) => ROW,
            _ => ROW * block.outlets.len() as f32,
        };
        let body =
            HEADER + MARGIN + outlets.max(if has_thumbnail { THUMBNAIL + MARGIN } else { 0.0 });
        let longest = rows
            .iter()
            .map(|&inlet| block.label(&block.inlets[inlet].name).len())
            .max()
            .unwrap_or(0);
        let has_long_text = |inlet: &Inlet| {
            inlet.name.len() > 5 && inlet.text().is_some_and(|text| text.len() > 11)
        };
        let most_letters = if is_output { 18 } else { 10 };
        let is_wide = longest > most_letters || block.inlets.iter().any(has_long_text);
        let width = if is_wide { WIDE } else { WIDTH };
        let height = body + ROW * (rows.len() + usize::from(can_expand)) as f32 + MARGIN;
        Shape { size: vec2(width, height), rows, can_expand, has_thumbnail, body }
    }

    pub fn rect(&self, block: &Block) -> Rect {
        Rect::from_min_size(block.look.position.unwrap_or(Pos2::ZERO), self.size)
    }

    /// From the block's top left corner to the middle of a row's left edge.
    pub fn row(&self, row: usize) -> Vec2 {
        vec2(0.0, self.body + ROW * (row as f32 + 0.5))
    }

    pub fn inlet(&self, inlet: usize) -> Vec2 {
        self.row(self.rows.iter().position(|&shown| shown == inlet).unwrap_or(0))
    }

    pub fn outlet(&self, outlet: usize) -> Vec2 {
        vec2(self.size.x, self.body.min(HEADER + MARGIN) + ROW * (outlet as f32 + 0.5))
    }
}

/// Whether a value of this type can be drawn.
fn has_picture(ty: Type) -> bool {
    use Type::*;
    matches!(
        ty,
        Boolean | Integer | Float | Color3 | Color4 | Vector2 | Vector3 | Vector4 | Surface
    )
}
