var<private> mg_is_previous: bool;

// `mg_vertex` with the parameters and globals of the last upload but one. Give it that frame's point.
fn mg_previous_vertex(material: u32, p: MgPoint) -> MgVertex {
    mg_is_previous = true;
    let moved = mg_vertex(material, p);
    mg_is_previous = false;
    return moved;
}
