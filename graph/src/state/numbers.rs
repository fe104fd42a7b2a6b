//! A render state as a list of numbers, which packs hold. A new field goes at the end.

use super::{
    Blend, BlendFactor, BlendOperation, Compare, Cull, DepthBias, Preset, RenderState, Stencil,
    StencilOperation,
};

/// A visitor that gets each number of a value, and returns the number to replace it with.
type Swap<'s> = &'s mut dyn FnMut(i64) -> i64;

fn word<T: Copy + PartialEq, const N: usize>(value: T, names: [(T, &str); N], swap: Swap<'_>) -> T {
    names[swap(names.iter().position(|entry| entry.0 == value).unwrap_or(0) as i64) as usize % N].0
}

fn flag(value: bool, swap: Swap<'_>) -> bool {
    swap(value.into()) != 0
}

fn optional<T>(
    value: Option<T>,
    any: T,
    swap: Swap<'_>,
    visit: impl FnOnce(T, Swap<'_>) -> T,
) -> Option<T> {
    flag(value.is_some(), swap).then(|| visit(value.unwrap_or(any), swap))
}

fn blend(blend: Blend, swap: Swap<'_>) -> Blend {
    let [source, destination] =
        [blend.source, blend.destination].map(|factor| word(factor, BlendFactor::NAMES, swap));
    Blend { source, destination, operation: word(blend.operation, BlendOperation::NAMES, swap) }
}

fn stencil(s: Stencil, swap: Swap<'_>) -> Stencil {
    let [pass, fail, depth_fail] = [s.pass, s.fail, s.depth_fail]
        .map(|operation| word(operation, StencilOperation::NAMES, swap));
    let [read_mask, write_mask] = [s.read_mask, s.write_mask].map(|mask| swap(mask.into()) as u8);
    Stencil {
        compare: word(s.compare, Compare::NAMES, swap),
        reference: 0,
        pass,
        fail,
        depth_fail,
        read_mask,
        write_mask,
    }
}

fn bias(bias: DepthBias, swap: Swap<'_>) -> DepthBias {
    DepthBias::new(
        swap(bias.constant.into()) as i32,
        f32::from_bits(swap(bias.slope_bits.into()) as u32),
    )
}

impl RenderState {
    /// The numbers of the fields that reach a pipeline.
    #[doc(hidden)]
    pub fn to_numbers(self) -> Vec<i64> {
        let mut numbers = Vec::new();
        self.swapped(&mut |number| {
            numbers.push(number);
            number
        });
        numbers
    }

    /// Decodes a state. Any list of numbers gives some valid state.
    #[doc(hidden)]
    pub fn from_numbers(numbers: &[i64]) -> RenderState {
        let mut numbers = numbers.iter();
        RenderState::default().swapped(&mut |_| numbers.next().map_or(0, |&number| number))
    }

    fn swapped(self, swap: Swap<'_>) -> RenderState {
        let any_blend = Blend::new(BlendFactor::One, BlendFactor::Zero);
        RenderState {
            preset: optional(self.preset, Preset::Opaque, swap, |value, swap| {
                word(value, Preset::NAMES, swap)
            }),
            cull: optional(self.cull, Cull::Back, swap, |value, swap| {
                word(value, Cull::NAMES, swap)
            }),
            blend: optional(self.blend, any_blend, swap, blend),
            alpha_blend: optional(self.alpha_blend, any_blend, swap, blend),
            write_mask: optional(self.write_mask, [true; 4], swap, |mask, swap| {
                mask.map(|channel| flag(channel, swap))
            }),
            depth_test: optional(self.depth_test, Compare::Always, swap, |value, swap| {
                word(value, Compare::NAMES, swap)
            }),
            depth_write: optional(self.depth_write, true, swap, flag),
            depth_bias: optional(self.depth_bias, DepthBias::default(), swap, bias),
            stencil: optional(self.stencil, Stencil::default(), swap, stencil),
            alpha_to_coverage: optional(self.alpha_to_coverage, true, swap, flag),
            priority: None,
            deferred: None,
        }
    }
}
