//! Values that follow the time: keyframes and periodic waves.

use crate::state::named;
use crate::{Code, Diagnostic, Parameter, ParameterKind, Type, UvTransform, Value};

/// How a numeric parameter changes over time, which is in seconds.
///
/// ```
/// use matgraph::animation::{Animation, Wave};
/// use matgraph::{GraphBuilder, Material, Value};
///
/// let g = GraphBuilder::new("wet");
/// g.surface().coat(g.param("wetness", 0.0));
/// let mut material = Material::from(g.finish()?);
/// material.animate("wetness", Animation::wave(Wave::Triangle, [0.0, 1.0], 2.0, 0.25))?;
/// assert_eq!(material.get("wetness")?, &Value::Float(0.5)); // At time 0.
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Animation {
    /// Values at rising times. Before the first and after the last, `repeat` decides.
    #[non_exhaustive]
    #[allow(missing_docs)]
    Keys { keys: Vec<(f32, Value)>, interpolation: Interpolation, repeat: Repeat },
    /// Swings from `from` to `to` and back in each `period`. `phase` is the share of a period
    /// that has passed at time 0.
    #[non_exhaustive]
    #[allow(missing_docs)]
    Wave { shape: Wave, from: Value, to: Value, period: f32, phase: f32 },
}

named! {
    /// What happens between two keys.
    Interpolation {
        /// The earlier key's value holds until the next key.
        Step "step",
        /// A straight line.
        Linear "linear",
        /// A curve that is level at each key.
        Smooth "smooth",
    }
    /// What happens past the last key.
    Repeat {
        /// The last key's value holds.
        Once "once",
        /// The keys start again.
        Loop "loop",
        /// The keys run backwards, then forwards again.
        PingPong "ping_pong",
    }
    /// The shape of a wave. Each starts at `from`.
    Wave {
        /// Smooth, with `to` halfway.
        Sine "sine",
        /// Straight, with `to` halfway.
        Triangle "triangle",
        /// `from` for half of the period, then `to`.
        Square "square",
        /// Rises for the whole period, then drops.
        Sawtooth "sawtooth",
    }
}

impl Animation {
    /// Keyframes, as pairs of a time and a value.
    pub fn keys<T: Into<Value>>(
        keys: impl IntoIterator<Item = (f32, T)>,
        interpolation: Interpolation,
        repeat: Repeat,
    ) -> Animation {
        Animation::Keys {
            keys: keys.into_iter().map(|(time, value)| (time, value.into())).collect(),
            interpolation,
            repeat,
        }
    }

    /// A periodic wave between two values.
    pub fn wave<T: Into<Value>>(shape: Wave, ends: [T; 2], period: f32, phase: f32) -> Animation {
        let [from, to] = ends.map(Into::into);
        Animation::Wave { shape, from, to, period, phase }
    }

    /// Converts the animation to a parameter's type, or says why it cannot drive that parameter.
    #[doc(hidden)]
    pub fn fitted(mut self, parameter: &Parameter) -> Result<Animation, Diagnostic> {
        let invalid = |cause: &str, help: &str| {
            Diagnostic::error(
                Code::InvalidValue,
                format!("the animation of `{}` {cause}", parameter.name),
            )
            .with_help(help)
        };
        if parameter.kind != ParameterKind::Value || parameter.ty().shape().is_none() {
            return Err(invalid(
                "has nothing to move",
                "only numeric parameters that pick no code can be animated",
            ));
        }
        match &mut self {
            Animation::Keys { keys, .. } => {
                if keys.is_empty()
                    || !keys.is_sorted_by(|a, b| a.0 < b.0)
                    || !keys.iter().all(|key| key.0.is_finite())
                {
                    return Err(invalid(
                        "needs keys at rising times",
                        "give at least one, and no two the same time",
                    ));
                }
                keys.iter_mut()
                    .try_for_each(|key| parameter.accept(&key.1).map(|value| key.1 = value))?;
            }
            Animation::Wave { from, to, period, phase, .. } => {
                if !(period.is_normal() && *period > 0.0 && phase.is_finite()) {
                    return Err(invalid("has no period", "give a number of seconds above 0"));
                }
                (*from, *to) = (parameter.accept(from)?, parameter.accept(to)?);
            }
        }
        Ok(self)
    }

    /// The value at a time, for an animation that is [`fitted`](Self::fitted).
    #[doc(hidden)]
    pub fn at(&self, seconds: f64) -> Value {
        let there_and_back = |turns: f64| 1.0 - (turns.rem_euclid(2.0) - 1.0).abs();
        match self {
            Animation::Wave { shape, from, to, period, phase } => {
                let turns = (seconds / f64::from(*period) + f64::from(*phase)).rem_euclid(1.0);
                let amount = match shape {
                    Wave::Sine => 0.5 - 0.5 * libm::cos(turns * std::f64::consts::TAU),
                    Wave::Triangle => there_and_back(2.0 * turns),
                    Wave::Square => f64::from(turns >= 0.5),
                    Wave::Sawtooth => turns,
                };
                between(from, to, amount as f32)
            }
            Animation::Keys { keys, interpolation, repeat } => {
                let start = f64::from(keys[0].0);
                let length = f64::from(keys[keys.len() - 1].0) - start;
                let time = match repeat {
                    _ if length == 0.0 => start,
                    Repeat::Once => seconds,
                    Repeat::Loop => start + (seconds - start).rem_euclid(length),
                    Repeat::PingPong => start + length * there_and_back((seconds - start) / length),
                } as f32;
                let next = keys.partition_point(|key| key.0 <= time);
                let before = &keys[next.saturating_sub(1)];
                let after = &keys[next.min(keys.len() - 1)];
                let share =
                    if after.0 > before.0 { (time - before.0) / (after.0 - before.0) } else { 0.0 };
                let amount = match interpolation {
                    Interpolation::Step => 0.0,
                    Interpolation::Linear => share,
                    Interpolation::Smooth => share * share * (3.0 - 2.0 * share),
                };
                between(&before.1, &after.1, amount)
            }
        }
    }
}

/// The value at the share `amount` of the way from one key to the next.
pub(crate) fn between(from: &Value, to: &Value, amount: f32) -> Value {
    let mix = |a: f32, b: f32| a * (1.0 - amount) + b * amount;
    let pair = |a: [f32; 2], b: [f32; 2]| [mix(a[0], b[0]), mix(a[1], b[1])];
    match (from, to) {
        (Value::Integer(a), Value::Integer(b)) => {
            Value::Integer(mix(*a as f32, *b as f32).round() as i32)
        }
        (Value::UvTransform(a), Value::UvTransform(b)) => UvTransform::new(
            pair(a.scale, b.scale),
            mix(a.rotation, b.rotation),
            pair(a.offset, b.offset),
        )
        .into(),
        _ if from.ty() == Type::Boolean => if amount < 0.5 { from } else { to }.clone(),
        _ => {
            let floats: smallvec::SmallVec<[f32; 16]> =
                from.floats().iter().zip(to.floats()).map(|(&a, &b)| mix(a, b)).collect();
            Value::from_floats(from.ty(), &floats).unwrap_or_else(|| from.clone())
        }
    }
}
