//! Encodes one channel of a block as EAC. The same bytes serve as ETC2's alpha and as R11.

use crate::textures::formats::EAC_MODIFIERS;

/// Encodes values that are given row by row. Each table of modifiers is tried, stretched over the
/// values' range.
pub(super) fn encode(values: [u8; 16]) -> [u8; 8] {
    let values = values.map(i32::from);
    let [low, high] =
        [values.into_iter().fold(255, i32::min), values.into_iter().fold(0, i32::max)];
    let mut best = (i32::MAX, 0);
    for (table, modifiers) in (0u64..).zip(EAC_MODIFIERS) {
        let (below, above) = (modifiers[3], modifiers[7]);
        let multiplier = ((high - low + (above - below) / 2) / (above - below)).clamp(1, 15);
        let base = ((low + high - (below + above) * multiplier) / 2).clamp(0, 255);
        let palette = modifiers.map(|modifier| (base + modifier * multiplier).clamp(0, 255));
        let (mut error, mut bits) = (0, (base as u64) << 8 | (multiplier as u64) << 4 | table);
        // The indices run down the columns.
        for at in 0..16 {
            let value = values[at % 4 * 4 + at / 4];
            let nearest = (0..8)
                .map(|index| (palette[index as usize] - value).abs() << 3 | index)
                .fold(i32::MAX, i32::min);
            error += (nearest >> 3).pow(2);
            bits = bits << 3 | (nearest & 7) as u64;
        }
        best = best.min((error, bits));
    }
    best.1.to_be_bytes()
}
