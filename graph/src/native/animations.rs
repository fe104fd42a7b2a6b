//! Reads and writes the tables `animations` and `clips`.

use std::path::Path;

use super::literal;
use crate::tree::{Entry, Kind, Reader, Tree, find};
use crate::{Animation, Clip, Interpolation, Material, Repeat, Type, Value, Wave};

const KEYFRAME_KEYS: [&str; 3] = ["keys", "interpolation", "repeat"];
const WAVE_KEYS: [&str; 5] = ["wave", "from", "to", "period", "phase"];

impl Reader<'_> {
    pub(super) fn animate(&mut self, material: &mut Material, table: Option<&Tree>) {
        for entry in self.table(table) {
            if let Some(animation) = self.animation(material, entry) {
                self.keep_at(material.animate(&entry.key, animation), self.key_place(entry));
            }
        }
    }

    pub(super) fn add_clips(&mut self, material: &mut Material, table: Option<&Tree>) {
        for written in self.table(table) {
            let mut clip = Clip::new(&written.key);
            for entry in self.table(&written.value) {
                if let Some(animation) = self.animation(material, entry) {
                    let added = clip.animate(material.graph(), &entry.key, animation);
                    self.keep_at(added, self.key_place(entry));
                }
            }
            material.clips.push(clip);
        }
    }

    /// The animation of the parameter that an entry names.
    fn animation(&mut self, material: &Material, entry: &Entry) -> Option<Animation> {
        let ty = self.keep_at(material.get(&entry.key).map(Value::ty), self.key_place(entry))?;
        match &entry.value.kind {
            Kind::Table(entries) if find(entries, "wave").is_some() => self.wave(&entry.value, ty),
            _ => self.keyframes(&entry.value, ty),
        }
    }

    fn wave(&mut self, tree: &Tree, ty: Type) -> Option<Animation> {
        let [shape, from, to, period, phase] = self.fields(tree, "a wave", WAVE_KEYS);
        let shape = self.word(shape?, "wave", Wave::NAMES)?;
        let [from, to] = [(from, 0.0), (to, 1.0)].map(|(end, default)| {
            end.map_or(Some(default.into()), |end| self.literal(end, Some(ty)))
        });
        let [period, phase] = [(period, 1.0), (phase, 0.0)]
            .map(|(number, default)| number.map_or(Some(default), |number| self.number(number)));
        Some(Animation::wave(shape, [from?, to?], period?, phase?))
    }

    fn keyframes(&mut self, tree: &Tree, ty: Type) -> Option<Animation> {
        let [keys, interpolation, repeat] = self.fields(tree, "an animation", KEYFRAME_KEYS);
        let Some(Tree { kind: Kind::List(keys), .. }) = keys else {
            return self.expected(keys.unwrap_or(tree), "a `wave`, or a list of `keys`");
        };
        let key = |key: &Tree| match &key.kind {
            Kind::List(pair) if pair.len() == 2 => {
                Some((self.number(&pair[0])?, self.literal(&pair[1], Some(ty))?))
            }
            _ => self.expected(key, "a time and a value, as in [0.5, 1]"),
        };
        let keys: Vec<(f32, Value)> = keys.iter().map(key).collect::<Option<_>>()?;
        let interpolation = interpolation.map_or(Some(Interpolation::Linear), |word| {
            self.word(word, "interpolation", Interpolation::NAMES)
        });
        let repeat = repeat
            .map_or(Some(Repeat::Loop), |word| self.word(word, "way to repeat", Repeat::NAMES));
        Some(Animation::keys(keys, interpolation?, repeat?))
    }
}

pub(super) fn write_clip(clip: &Clip, file: &Path) -> (String, Kind) {
    let animations = clip.animations().map(|(name, animation)| (name, write(animation, file)));
    (clip.name().to_owned(), Kind::table(animations))
}

pub(super) fn write(animation: &Animation, file: &Path) -> Kind {
    let value = |value: &Value| literal::write(value, file);
    match animation {
        Animation::Keys { keys, interpolation, repeat } => {
            let keys = keys.iter().map(|key| {
                Kind::List(vec![Kind::Float(key.0).into(), value(&key.1).into()]).into()
            });
            Kind::table(KEYFRAME_KEYS.into_iter().zip([
                Kind::List(keys.collect()),
                Kind::text(interpolation.name()),
                Kind::text(repeat.name()),
            ]))
        }
        Animation::Wave { shape, from, to, period, phase } => {
            Kind::table(WAVE_KEYS.into_iter().zip([
                Kind::text(shape.name()),
                value(from),
                value(to),
                Kind::Float(*period),
                Kind::Float(*phase),
            ]))
        }
    }
}
