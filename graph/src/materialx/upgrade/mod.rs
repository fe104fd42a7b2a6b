//! Brings older documents to MaterialX 1.39.
//!
//! Exporters put new version numbers over old elements, so whatever only an old version had is
//! upgraded in every document. The stated version counts only where a meaning changed.

mod materials;
mod names;
mod nodes;

pub(super) use self::names::rename;
use super::document::Mtlx;
use super::xml::{ElementId, Elements};

/// Rewrites what needs new nodes, from the element at `start` on. Names must be indexed, and
/// [`rename`] must have run.
pub(super) fn rewrite(mtlx: &mut Mtlx, start: usize) {
    let mut filmed = Default::default();
    let mut index = start;
    // Elements that are added on the way are visited too.
    while let Some(id) = mtlx.elements.since(index).next() {
        index += 1;
        match mtlx.elements[id].tag.as_str() {
            "input" | "output" => nodes::channels(mtlx, id),
            "material" => materials::material(mtlx, id),
            "swizzle" => nodes::swizzle(&mut mtlx.elements, id),
            "conductor_bsdf" => nodes::artistic_conductor(mtlx, id),
            "dielectric_bsdf" | "generalized_schlick_bsdf" | "sheen_bsdf" | "thin_film_bsdf" => {
                nodes::nested_layer(mtlx, id)
            }
            "normalmap" => nodes::normal_map(mtlx, id),
            "standard_surface" => nodes::first_standard_surface(&mut mtlx.elements, id),
            _ => {}
        }
    }
    for id in mtlx.elements.since(start) {
        if mtlx.elements[id].tag == "layer" {
            nodes::film_layer(mtlx, id, &mut filmed);
        }
    }
}

/// Whether an element's file states a version before 1.`minor`.
fn is_before(elements: &Elements, id: ElementId, minor: u32) -> bool {
    let root = elements.ancestry(id).last().unwrap_or(id);
    let stated = elements[root].get("version").and_then(|text| text.trim().strip_prefix("1."));
    let stated = stated.and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    stated.is_some_and(|stated| stated < minor)
}
