//! Reads and writes the table `state`.

use crate::tree::{Kind, Reader, Tree};
use crate::{
    Blend, BlendFactor, BlendOperation, Code, Compare, Cull, DepthBias, Diagnostic, Preset,
    RenderState, Stencil, StencilOperation,
};

/// The keys of the table. The last three belong to the graph, and are no part of a [`RenderState`].
pub(super) const KEYS: [&str; 16] = [
    "preset",
    "double_sided",
    "cull",
    "blend",
    "alpha_blend",
    "write_mask",
    "depth_test",
    "depth_write",
    "depth_bias",
    "stencil",
    "alpha_to_coverage",
    "priority",
    "deferred",
    "cutoff",
    "depth_offset",
    "skip",
];
const BLEND_KEYS: [&str; 3] = ["source", "destination", "operation"];
const BIAS_KEYS: [&str; 2] = ["constant", "slope"];
const STENCIL_KEYS: [&str; 7] =
    ["compare", "reference", "pass", "fail", "depth_fail", "read_mask", "write_mask"];
const CHANNELS: [char; 4] = ['r', 'g', 'b', 'a'];

impl Reader<'_> {
    /// The state, then the values of `cutoff`, `depth_offset` and `skip`.
    pub(super) fn state<'t>(
        &mut self,
        tree: Option<&'t Tree>,
    ) -> (RenderState, [Option<&'t Tree>; 3]) {
        let [
            preset,
            sides,
            cull,
            blend,
            alpha_blend,
            mask,
            test,
            write,
            bias,
            stencil,
            coverage,
            priority,
            deferred,
            cutoff,
            depth_offset,
            skip,
        ] = self.fields(tree, "`state`", KEYS);
        let state = RenderState {
            preset: preset.and_then(|word| self.word(word, "preset", Preset::NAMES)),
            cull: self.cull(cull, sides),
            blend: blend.map(|blend| self.blend(blend)),
            alpha_blend: alpha_blend.map(|blend| self.blend(blend)),
            write_mask: mask.and_then(|mask| self.write_mask(mask)),
            depth_test: test.and_then(|word| self.word(word, "test", Compare::NAMES)),
            depth_write: write.and_then(|flag| self.boolean(flag)),
            depth_bias: bias.map(|bias| self.depth_bias(bias)),
            stencil: stencil.map(|stencil| self.stencil(stencil)),
            alpha_to_coverage: coverage.and_then(|flag| self.boolean(flag)),
            priority: priority
                .and_then(|number| self.whole(number, "a whole number from -128 to 127")),
            deferred: deferred.and_then(|flag| self.boolean(flag)),
        };
        (state, [cutoff, depth_offset, skip])
    }

    /// Reads the culling, which either `cull` or `double_sided` can state.
    fn cull(&mut self, cull: Option<&Tree>, sides: Option<&Tree>) -> Option<Cull> {
        let stated = cull.and_then(|word| self.word(word, "side", Cull::NAMES));
        let Some(sides) = sides else { return stated };
        let is_double_sided = self.boolean(sides)?;
        if stated.is_some_and(|cull| (cull == Cull::None) != is_double_sided) {
            let message = "`double_sided` contradicts `cull`, so it is left out";
            let warning = Diagnostic::warning(Code::InvalidValue, message);
            self.faults.push(warning.with_help("remove one of them").at(self.place(sides)));
        }
        stated.or(Some(if is_double_sided { Cull::None } else { Cull::Back }))
    }

    fn whole<T: TryFrom<i64>>(&mut self, tree: &Tree, what: &str) -> Option<T> {
        let number = match tree.kind {
            Kind::Integer(number) => Some(number.into()),
            Kind::Float(number) if number.fract() == 0.0 => Some(number as i64),
            _ => None,
        };
        number.and_then(|number| T::try_from(number).ok()).or_else(|| self.expected(tree, what))
    }

    fn blend(&mut self, tree: &Tree) -> Blend {
        let [source, destination, operation] = self.fields(tree, "a blend", BLEND_KEYS);
        let [source, destination] =
            [source, destination].map(|word| self.word(word?, "factor", BlendFactor::NAMES));
        Blend {
            source: source.unwrap_or(BlendFactor::One),
            destination: destination.unwrap_or(BlendFactor::Zero),
            operation: operation
                .and_then(|word| self.word(word, "operation", BlendOperation::NAMES))
                .unwrap_or(BlendOperation::Add),
        }
    }

    fn write_mask(&mut self, tree: &Tree) -> Option<[bool; 4]> {
        let letters = self.text(tree)?;
        match letters.trim_matches(CHANNELS).is_empty() {
            true => Some(CHANNELS.map(|channel| letters.contains(channel))),
            false => self.expected(tree, "some of the letters `rgba`"),
        }
    }

    fn depth_bias(&mut self, tree: &Tree) -> DepthBias {
        let [constant, slope] = self.fields(tree, "a depth bias", BIAS_KEYS);
        let constant = constant.and_then(|number| self.whole(number, "a whole number"));
        DepthBias::new(
            constant.unwrap_or(0),
            slope.and_then(|slope| self.number(slope)).unwrap_or(0.0),
        )
    }

    fn stencil(&mut self, tree: &Tree) -> Stencil {
        let [compare, reference, pass, fail, depth_fail, read_mask, write_mask] =
            self.fields(tree, "a stencil test", STENCIL_KEYS);
        let [pass, fail, depth_fail] = [pass, fail, depth_fail].map(|word| {
            word.and_then(|word| self.word(word, "operation", StencilOperation::NAMES))
                .unwrap_or(StencilOperation::Keep)
        });
        let [reference, read_mask, write_mask] =
            [(reference, 0), (read_mask, 255), (write_mask, 255)].map(|(number, default)| {
                number
                    .and_then(|number| self.whole(number, "a whole number from 0 to 255"))
                    .unwrap_or(default)
            });
        let compare = compare
            .and_then(|word| self.word(word, "test", Compare::NAMES))
            .unwrap_or(Compare::Always);
        Stencil { compare, reference, pass, fail, depth_fail, read_mask, write_mask }
    }
}

/// Writes the table. `own` has the values of `cutoff`, `depth_offset` and `skip`.
pub(super) fn write(state: RenderState, own: [Option<Kind>; 3]) -> Vec<(String, Kind)> {
    let blend = |blend: Blend| {
        let words = [blend.source.name(), blend.destination.name(), blend.operation.name()];
        Kind::table(BLEND_KEYS.into_iter().zip(words.map(Kind::text)))
    };
    let stencil = |s: Stencil| {
        let [compare, pass, fail, depth_fail] =
            [s.compare.name(), s.pass.name(), s.fail.name(), s.depth_fail.name()].map(Kind::text);
        let [reference, read, write] =
            [s.reference, s.read_mask, s.write_mask].map(|number| Kind::Integer(number.into()));
        Kind::table(
            STENCIL_KEYS.into_iter().zip([compare, reference, pass, fail, depth_fail, read, write]),
        )
    };
    let bias = |(constant, slope)| {
        Kind::table(BIAS_KEYS.into_iter().zip([Kind::Integer(constant), Kind::Float(slope)]))
    };
    let letters = |mask: [bool; 4]| {
        Kind::Text(
            CHANNELS
                .into_iter()
                .zip(mask)
                .filter_map(|(letter, is_set)| is_set.then_some(letter))
                .collect(),
        )
    };
    let [cutoff, depth_offset, skip] = own;
    let values = [
        state.preset.map(|preset| Kind::text(preset.name())),
        state.is_double_sided().then_some(Kind::Boolean(true)),
        state.cull.filter(|_| !state.is_double_sided()).map(|cull| Kind::text(cull.name())),
        state.blend.map(blend),
        state.alpha_blend.map(blend),
        state.write_mask.map(letters),
        state.depth_test.map(|test| Kind::text(test.name())),
        state.depth_write.map(Kind::Boolean),
        state.depth_bias.map(DepthBias::parts).map(bias),
        state.stencil.map(stencil),
        state.alpha_to_coverage.map(Kind::Boolean),
        state.priority.map(|priority| Kind::Integer(priority.into())),
        state.deferred.map(Kind::Boolean),
        cutoff,
        depth_offset,
        skip,
    ];
    KEYS.into_iter().zip(values).filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}
