//! Paths of prims and properties, as text: `/World/Looks/Paint.inputs:color`.

pub(super) const ROOT: &str = "/";

/// The path of a child. In a layer, the parent may be a variant such as `/Car{paint=red}`.
pub(super) fn child(parent: &str, name: &str) -> String {
    if parent.ends_with(['/', '}']) {
        [parent, name].concat()
    } else {
        [parent, "/", name].concat()
    }
}

pub(super) fn variant(prim: &str, set: &str, selection: &str) -> String {
    format!("{prim}{{{set}={selection}}}")
}

pub(super) fn names(prim: &str) -> impl Iterator<Item = &str> {
    prim.split('/').filter(|name| !name.is_empty())
}

pub(super) fn last_name(prim: &str) -> &str {
    prim.rsplit('/').next().unwrap_or_default()
}

/// The prim and the name of a property. A variant's name may have a `.` too.
pub(super) fn split_property(path: &str) -> Option<(&str, &str)> {
    path.rsplit_once('.').filter(|(_, name)| !name.contains('}'))
}

/// What follows `prim` in `path`, if that is the prim itself, or a prim or a property within it.
pub(super) fn within<'p>(path: &'p str, prim: &str) -> Option<&'p str> {
    path.strip_prefix(prim).filter(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
}

pub(super) fn without_variants(path: &str) -> String {
    let mut pieces = path.split('{');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for (_, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
        if !rest.is_empty() && !rest.starts_with(['/', '.']) {
            plain.push('/');
        }
        plain += rest;
    }
    plain
}
