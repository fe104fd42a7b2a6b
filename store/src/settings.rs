//! Reads an instance's values, and checks those that a host gives it.

use std::marker::PhantomData;
use std::ops::Range;

use matgraph_codegen::Descriptor;
use matgraph_graph::{Animation, Code, Diagnostic, Input, Material, Terminal, Value, ValueType};

use crate::handles::{InstanceKey, Owner, name_hash};
use crate::rows::{Rows, overriding, settling};
use crate::{Error, Param, table};

/// A parameter or a switch of one instance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setting<'a> {
    /// What the graph declares, and what the instance's variant makes of it.
    pub descriptor: Descriptor<'a>,
    /// An override, an inherited one, or the default.
    pub value: &'a Value,
    /// Whether the instance has an override of its own.
    pub is_overridden: bool,
    /// The animation that moves the value, whether it is the instance's own or an ancestor's.
    pub animation: Option<&'a Animation>,
    /// The bytes of the table of values that depend on the parameter. They hold what the preshader
    /// computes from it, may be an ancestor's, and can move when the instance changes.
    pub offsets: Vec<Range<u64>>,
}

pub(crate) fn find(rows: &Rows, key: InstanceKey, name: &str) -> Result<usize, Error> {
    Ok(rows.family(key).graph.find_parameter(name).map_err(Error::NoSuchParameter)?.index())
}

pub(crate) fn param<T: ValueType>(
    rows: &Rows,
    store: Owner,
    key: InstanceKey,
    name: &str,
) -> Result<Param<T>, Error> {
    let index = find(rows, key, name)?;
    let ty = rows.family(key).graph.parameters()[index].ty();
    if ty != T::TYPE {
        let error = Diagnostic::error(
            Code::TypeMismatch,
            format!("`{name}` has type {ty}, not {}", T::TYPE),
        );
        return Err(Error::WrongType(
            error.with_help(format!("ask for the Rust type that stands for {ty}")),
        ));
    }
    let family = rows.variant(key).family;
    Ok(Param { store, family, index: index as u32, name_hash: name_hash(name), takes: PhantomData })
}

/// The parameter that a handle means for an instance. After a reload, it is found by its name.
#[inline]
pub(crate) fn resolve<T>(
    rows: &Rows,
    store: Owner,
    key: InstanceKey,
    param: Param<T>,
) -> Result<usize, Error> {
    let index = if param.family == rows.variant(key).family {
        Some(param.index as usize)
    } else {
        rows.family(key).name_hashes.iter().position(|&hash| hash == param.name_hash)
    };
    index.filter(|_| param.store == store).ok_or_else(|| {
        let message = format!("this parameter is not one of `{}`", rows.family(key).graph.name());
        let error = Diagnostic::error(Code::UnknownParameter, message);
        Error::NoSuchParameter(error.with_help("look it up on this instance's template"))
    })
}

pub(crate) fn set(
    rows: &mut Rows,
    key: InstanceKey,
    index: usize,
    value: Value,
) -> Result<(), Error> {
    let parameter = &rows.family(key).graph.parameters()[index];
    parameter.check_overridable().map_err(Error::refused)?;
    // Finite numbers of the right type are the common case, and need no conversion.
    let fits = match value.floats() {
        [] => false,
        floats => value.ty() == parameter.ty() && floats.iter().all(|x| x.is_finite()),
    };
    let value = if fits { value } else { parameter.accept(&value).map_err(Error::refused)? };
    overriding::assign(rows, key, index, value)?;
    rows.instances.set_animation(key, index, None);
    Ok(())
}

pub(crate) fn animate(
    rows: &mut Rows,
    key: InstanceKey,
    index: usize,
    animation: Animation,
) -> Result<(), Error> {
    let animation =
        animation.fitted(&rows.family(key).graph.parameters()[index]).map_err(Error::refused)?;
    settling::expect_changes(rows, key);
    overriding::assign(rows, key, index, animation.at(rows.variants.globals.seconds))?;
    rows.instances.set_animation(key, index, Some(animation));
    Ok(())
}

/// Moves every animated parameter to the present time.
pub(crate) fn run_animations(rows: &mut Rows) {
    for at in 0..rows.instances.animations.len() {
        let (&(key, parameter), animation) =
            rows.instances.animations.get_index(at).expect("it is in range");
        let value = animation.at(rows.variants.globals.seconds);
        if let Err(error) = overriding::assign(rows, key, parameter, value) {
            rows.warnings.extend(error.into_diagnostics());
        }
    }
}

pub(crate) fn value(rows: &Rows, key: InstanceKey, parameter: usize) -> &Value {
    let family = rows.family(key);
    family.global(parameter).unwrap_or_else(|| rows.instances.value(key, parameter, &family.graph))
}

/// The bytes of the values that depend on a parameter.
pub(crate) fn offsets(
    rows: &Rows,
    key: InstanceKey,
    parameter: usize,
) -> impl Iterator<Item = Range<usize>> {
    let (variant, row) = (rows.variant(key), rows.row(key));
    let slots = variant.preshader.slots(variant.update_slice(parameter)).into_iter();
    slots.map(move |(at, floats)| 4 * table::word(&row, at)..4 * (table::word(&row, at) + floats))
}

pub(crate) fn list(rows: &Rows, key: InstanceKey) -> Vec<Setting<'_>> {
    let setting = |(index, descriptor)| Setting {
        descriptor,
        value: value(rows, key, index),
        is_overridden: rows.instances.own_value(key, index).is_some(),
        animation: rows.instances.animation(key, index),
        offsets: offsets(rows, key, index)
            .map(|bytes| bytes.start as u64..bytes.end as u64)
            .collect(),
    };
    rows.variant(key).compiled.parameters().enumerate().map(setting).collect()
}

/// A copy of `material` with an override for each value, animation and field of state in which an
/// instance differs from it.
pub(crate) fn saved(rows: &Rows, key: InstanceKey, material: &Material) -> Result<Material, Error> {
    let mut saved = material.clone();
    for Setting { descriptor, value, animation, .. } in list(rows, key) {
        let name = descriptor.parameter.name.as_str();
        let id = material.graph().find_parameter(name).map_err(Error::NoSuchParameter)?;
        let had = material.animations().find(|&(own, _)| own == id).map(|(_, had)| had);
        match animation {
            _ if descriptor.parameter.kind.is_hosts() => Ok(()),
            Some(_) if animation == had => Ok(()),
            Some(animation) => saved.animate(name, animation.clone()),
            None if had.is_none() && material.get(name).ok() == Some(value) => Ok(()),
            None => saved.set(name, value.clone()),
        }
        .map_err(Error::refused)?;
    }
    saved.override_state(rows.identity(key).state);
    Ok(saved)
}

pub(crate) fn offset_bound(rows: &Rows, key: InstanceKey) -> f32 {
    match rows.family(key).graph.terminal(Terminal::OffsetBound) {
        Some(Input::Value(bound)) => bound.row(0)[0],
        Some(Input::Parameter(id)) => value(rows, key, id.index()).row(0)[0].max(0.0),
        _ => {
            let (program, row) = (rows.variant(key).compiled.program(), rows.row(key));
            program.fixed_reach(|at| rows.table.floats_from(&row, at)).unwrap_or(f32::INFINITY)
        }
    }
}

pub(crate) fn is_deferred(rows: &Rows, key: InstanceKey) -> bool {
    let state = &rows.identity(key).state;
    let is_blended =
        state.preset().is_transparent() || state.blend.is_some() || state.write_mask.is_some();
    !is_blended && state.deferred.unwrap_or_else(|| rows.variant(key).fits_gbuffer())
}

pub(crate) fn transmits(rows: &Rows, key: InstanceKey) -> bool {
    let (compiled, row) = (&rows.variant(key).compiled, rows.row(key));
    let parameters = 0..rows.family(key).graph.parameters().len();
    let values = || parameters.map(|index| value(rows, key, index)).collect();
    compiled.transmits(|at| rows.table.floats_from(&row, at), values)
}
