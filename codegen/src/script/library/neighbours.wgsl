var<private> mg_right: MgPoint;
var<private> mg_below: MgPoint;

// `mg_surface` for a stage that has no derivatives. `right` and `below` are the point at the next
// pixels. A later `mg_coverage` takes them too.
fn mg_surface_gradient(material: u32, p: MgPoint, right: MgPoint, below: MgPoint) -> MgSurface {
    mg_right = right;
    mg_below = below;
    return mg_surface(material, p);
}
