//! Lays pictures out in a grid, each over its label.

use std::convert::Infallible;

use embedded_graphics::mono_font::{MonoFont, MonoTextStyle, iso_8859_1};
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};

use crate::Frame;
use crate::recording::BACKDROP;

/// From the largest. A sheet takes the first that leaves room for `FEWEST_LETTERS` in a line.
const FONTS: [&MonoFont<'_>; 3] =
    [&iso_8859_1::FONT_10X20, &iso_8859_1::FONT_9X15, &iso_8859_1::FONT_7X13];
const FEWEST_LETTERS: u32 = 14;
const LABEL_LINES: u32 = 2;
const MARGIN: u32 = 6;
const INK: [f32; 4] = [0.9, 0.9, 0.9, 1.0];

/// A contact sheet of labelled pictures, a little wider than it is high.
pub fn contact_sheet(tiles: &[(String, Frame)]) -> Frame {
    let side = |axis: usize| tiles.iter().map(|tile| tile.1.size()[axis]).max().unwrap_or(0);
    let fits = |font: &&MonoFont<'_>| FEWEST_LETTERS * font.character_size.width <= side(0);
    let font = FONTS.into_iter().find(fits).unwrap_or(FONTS[2]);
    let cell = [side(0) + MARGIN, side(1) + LABEL_LINES * font.character_size.height + MARGIN];
    let count = tiles.len().max(1) as u32;
    let rows = count.div_ceil((count as f32 * 1.3).sqrt().ceil() as u32);
    let columns = count.div_ceil(rows);
    let mut sheet =
        Frame::from_fn([columns * cell[0] + MARGIN, rows * cell[1] + MARGIN], |_, _| BACKDROP);
    for (index, (label, tile)) in (0..).zip(tiles) {
        let left = MARGIN + index % columns * cell[0];
        let top = MARGIN + index / columns * cell[1];
        let [width, height] = tile.size();
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let pixel = tile.pixel(x, y);
            sheet.set_pixel(
                left + x,
                top + y,
                std::array::from_fn(|i| pixel[i] + BACKDROP[i] * (1.0 - pixel[3])),
            );
        }
        let text = wrapped(label, (width / font.character_size.width).max(1) as usize);
        let at = Point::new((left + width / 2) as i32, (top + height) as i32);
        let layout =
            TextStyleBuilder::new().alignment(Alignment::Center).baseline(Baseline::Top).build();
        let Ok(_) =
            Text::with_text_style(&text, at, MonoTextStyle::new(font, BinaryColor::On), layout)
                .draw(&mut Canvas(&mut sheet));
    }
    sheet
}

/// Breaks a label into lines. One that is too long keeps its end, which tells names apart.
fn wrapped(label: &str, width: usize) -> String {
    let letters: Vec<char> = label.chars().filter(|letter| !letter.is_control()).collect();
    let kept = &letters[letters.len().saturating_sub(width * LABEL_LINES as usize)..];
    let breaks = kept.len().saturating_sub(width).max(1)..=width;
    let after_word = breaks.rev().find(|&at| kept.len() > width && !kept[at - 1].is_alphanumeric());
    let (first, second) = kept.split_at(after_word.unwrap_or(width).min(kept.len()));
    first.iter().chain(&['\n']).chain(second).collect()
}

struct Canvas<'f>(&'f mut Frame);

impl OriginDimensions for Canvas<'_> {
    fn size(&self) -> Size {
        self.0.size().into()
    }
}

impl DrawTarget for Canvas<'_> {
    type Color = BinaryColor;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(at, _) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.0.set_pixel(at.x as u32, at.y as u32, INK);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn labels_break_after_a_word_and_keep_their_end() {
        assert_eq!(wrapped("gold", 8), "gold\n");
        assert_eq!(wrapped("rough_copper", 8), "rough_\ncopper");
        assert_eq!(wrapped("abcdefghij", 4), "cdef\nghij");
    }
}
