//! Lets Bevy's animation clips drive an entity's [`GraphValues`].

use std::any::TypeId;
use std::borrow::Cow;
use std::hash::BuildHasher;
use std::marker::PhantomData;

use bevy::animation::animation_curves::EvaluatorId;
use bevy::animation::{AnimationEntityMut, AnimationEvaluationError};
use bevy::platform::hash::{FixedHasher, Hashed};
use bevy::prelude::*;

use crate::{GraphValue, GraphValues};

/// A parameter as the property of an `AnimatableCurve`. Its entity needs [`GraphValues`], which may be empty.
#[derive(Clone)]
pub struct AnimatedParameter<T> {
    name: Cow<'static, str>,
    /// Bevy blends the curves that have one id.
    id: Hashed<(TypeId, usize)>,
    takes: PhantomData<T>,
}

/// The type of a [`GraphValue`] that Bevy can interpolate.
pub trait AnimatableValue: Animatable + Default + Into<GraphValue> {
    /// What a value holds, if it is of this type.
    fn within(value: &mut GraphValue) -> Option<&mut Self>;
}

impl<T: AnimatableValue> AnimatedParameter<T> {
    /// The parameter of this name.
    pub fn new(name: impl Into<Cow<'static, str>>) -> AnimatedParameter<T> {
        let name = name.into();
        let id = Hashed::new((TypeId::of::<Self>(), FixedHasher.hash_one(&name) as usize));
        AnimatedParameter { name, id, takes: PhantomData }
    }
}

impl<T: AnimatableValue> AnimatableProperty for AnimatedParameter<T> {
    type Property = T;

    fn get_mut<'a>(
        &self,
        entity: &'a mut AnimationEntityMut,
    ) -> Result<&'a mut T, AnimationEvaluationError> {
        let absent = AnimationEvaluationError::ComponentNotPresent(TypeId::of::<GraphValues>());
        let values = entity.get_mut::<GraphValues>().ok_or(absent)?.into_inner();
        if values.get_mut(&self.name).and_then(T::within).is_none() {
            values.set(self.name.clone(), T::default());
        }
        let value = values.get_mut(&self.name).and_then(T::within);
        value.ok_or(AnimationEvaluationError::PropertyNotPresent(TypeId::of::<T>()))
    }

    fn evaluator_id(&self) -> EvaluatorId<'_> {
        EvaluatorId::ComponentField(&self.id)
    }
}

macro_rules! animatable {
    ($($ty:ty => $variant:ident,)*) => {$(
        impl AnimatableValue for $ty {
            fn within(value: &mut GraphValue) -> Option<&mut $ty> {
                if let GraphValue::$variant(inner) = value { Some(inner) } else { None }
            }
        }
    )*};
}

animatable! {
    bool => Boolean,
    f32 => Float,
    Vec2 => Vector2,
    Vec3 => Vector3,
    Vec4 => Vector4,
    LinearRgba => Color,
}
