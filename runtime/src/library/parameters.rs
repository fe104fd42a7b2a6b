//! Reading and overriding parameters.

use std::marker::PhantomData;

use matgraph_graph::{Animation, Code, Diagnostic, Value, ValueType};

use super::Library;
use crate::handles::{InstanceKey, name_hash};
use crate::{Error, Instance, Param};

impl Library {
    /// Looks up a parameter once, for [`set`](Library::set). `T` must be its type.
    pub fn param<T: ValueType>(
        &self,
        template: impl Into<Instance>,
        name: &str,
    ) -> Result<Param<T>, Error> {
        let (key, index) = self.find(template.into(), name)?;
        let ty = self.family(key).graph.parameters()[index].ty();
        if ty != T::TYPE {
            let error = Diagnostic::error(
                Code::TypeMismatch,
                format!("`{name}` has type {ty}, not {}", T::TYPE),
            );
            return Err(Error::WrongType(
                error.with_help(format!("ask for the Rust type that stands for {ty}")),
            ));
        }
        let family = self.variant(key).family;
        Ok(Param {
            library: self.id,
            family,
            index: index as u32,
            name_hash: name_hash(name),
            takes: PhantomData,
        })
    }

    /// Overrides a parameter, for an instance and its descendants. It looks up no name, and runs
    /// only the part of the preshader that depends on the parameter. A texture that the device
    /// could not bind beside the others is refused.
    pub fn set<T: ValueType>(
        &mut self,
        instance: impl Into<Instance>,
        param: Param<T>,
        value: T,
    ) -> Result<(), Error> {
        let key = self.key(instance.into())?;
        let index = match param.family == self.variant(key).family {
            true => Some(param.index as usize),
            false => self.family(key).name_hashes.iter().position(|&hash| hash == param.name_hash),
        };
        let Some(index) = index.filter(|_| param.library == self.id) else {
            let message =
                format!("this parameter is not one of `{}`", self.family(key).graph.name());
            let error = Diagnostic::error(Code::UnknownParameter, message);
            return Err(Error::NoSuchParameter(
                error.with_help("look it up on this instance's template"),
            ));
        };
        self.set_checked(key, index, value.into())
    }

    /// Overrides a parameter or a switch by its name.
    pub fn set_by_name(
        &mut self,
        instance: impl Into<Instance>,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let (key, index) = self.find(instance.into(), name)?;
        self.set_checked(key, index, value.into())
    }

    /// Lets a numeric parameter follow [`set_time`](Library::set_time), until it is set or cleared.
    pub fn animate(
        &mut self,
        instance: impl Into<Instance>,
        name: &str,
        animation: Animation,
    ) -> Result<(), Error> {
        let (key, index) = self.find(instance.into(), name)?;
        let animation = animation
            .fitted(&self.family(key).graph.parameters()[index])
            .map_err(Error::refused)?;
        self.assign(key, index, animation.at(self.globals.seconds))?;
        self.instances.set_animation(key, index, Some(animation));
        Ok(())
    }

    /// Drops an override, so that the instance follows its parent again.
    pub fn clear(&mut self, instance: impl Into<Instance>, name: &str) -> Result<(), Error> {
        let (key, index) = self.find(instance.into(), name)?;
        self.change_structure(key, index, None)?;
        self.instances.set_animation(key, index, None);
        Ok(())
    }

    /// The value of a parameter or a switch: an override, an inherited one, or the default. For a
    /// global, that is what [`set_global`](Library::set_global) gave last.
    pub fn get(&self, instance: impl Into<Instance>, name: &str) -> Result<&Value, Error> {
        let (key, index) = self.find(instance.into(), name)?;
        Ok(self.present_value(key, index))
    }

    pub(super) fn present_value(&self, key: InstanceKey, parameter: usize) -> &Value {
        let family = self.family(key);
        match family.globals.iter().find(|global| global.0 == parameter) {
            Some((_, value)) => value,
            None => self.instances.value(key, parameter, &family.graph),
        }
    }

    fn find(&self, instance: Instance, name: &str) -> Result<(InstanceKey, usize), Error> {
        let key = self.key(instance)?;
        Ok((
            key,
            self.family(key).graph.find_parameter(name).map_err(Error::NoSuchParameter)?.index(),
        ))
    }

    fn set_checked(&mut self, key: InstanceKey, index: usize, value: Value) -> Result<(), Error> {
        let parameter = &self.family(key).graph.parameters()[index];
        parameter.check_overridable().map_err(Error::refused)?;
        let fits = match value.floats() {
            [] => false,
            floats => value.ty() == parameter.ty() && floats.iter().all(|x| x.is_finite()),
        };
        let value = if fits { value } else { parameter.accept(&value).map_err(Error::refused)? };
        self.assign(key, index, value)?;
        self.instances.set_animation(key, index, None);
        Ok(())
    }
}
