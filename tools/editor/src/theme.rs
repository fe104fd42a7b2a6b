//! The editor's colours and spacing.

use egui::{Color32, Context, CornerRadius, Theme, vec2};
use matgraph::{Severity, Type};

pub const ACCENT: Color32 = Color32::from_rgb(255, 176, 72);
pub const ERROR: Color32 = Color32::from_rgb(255, 104, 96);
pub const PARAMETER: Color32 = Color32::from_rgb(240, 184, 208);
pub const CANVAS: Color32 = Color32::from_rgb(25, 26, 30);
pub const GRID: Color32 = Color32::from_rgb(33, 35, 40);
pub const BLOCK: Color32 = Color32::from_rgb(46, 48, 54);
pub const COMMENT: Color32 = Color32::from_rgb(78, 70, 40);
pub const TEXT: Color32 = Color32::from_rgb(218, 220, 226);
pub const FAINT: Color32 = Color32::from_rgb(146, 150, 160);
pub const POPUP_WIDTH: f32 = 260.0;

pub fn install(context: &Context) {
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        style.spacing.interact_size.y = 20.0;
        style.spacing.item_spacing = vec2(6.0, 4.0);
        style.spacing.button_padding = vec2(6.0, 2.0);
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.panel_fill = Color32::from_rgb(35, 37, 42);
        visuals.window_fill = Color32::from_rgb(39, 41, 47);
        visuals.extreme_bg_color = Color32::from_rgb(22, 23, 27);
        visuals.weak_text_color = Some(FAINT);
        visuals.selection.bg_fill = Color32::from_rgb(62, 100, 158);
        visuals.selection.stroke.color = Color32::WHITE;
        let widgets = &mut visuals.widgets;
        widgets.inactive.weak_bg_fill = Color32::from_rgb(66, 69, 77);
        widgets.inactive.bg_fill = Color32::from_rgb(72, 75, 84);
        for look in [
            &mut widgets.noninteractive,
            &mut widgets.inactive,
            &mut widgets.hovered,
            &mut widgets.active,
        ] {
            look.fg_stroke.color = TEXT;
            look.corner_radius = CornerRadius::same(3);
            look.expansion = 0.0;
        }
    });
}

/// The colour of a wire or a socket.
pub fn of_type(ty: Option<Type>) -> Color32 {
    let [r, g, b] = match ty {
        None => [110, 112, 120],
        Some(Type::Float) => [176, 182, 192],
        Some(Type::Integer) => [88, 176, 140],
        Some(Type::Boolean) => [220, 150, 210],
        Some(Type::Color3) => [232, 208, 72],
        Some(Type::Color4) => [240, 156, 84],
        Some(Type::Vector2) => [96, 200, 224],
        Some(Type::Vector3 | Type::Displacement) => [124, 136, 244],
        Some(Type::Vector4) => [176, 120, 236],
        Some(Type::Texture) => [236, 108, 108],
        Some(Type::Surface) => [104, 212, 104],
        Some(Type::Bsdf | Type::Edf | Type::Vdf) => [168, 216, 136],
        Some(Type::String) => [140, 184, 220],
        Some(_) => [196, 108, 156],
    };
    Color32::from_rgb(r, g, b)
}

/// The colour of a block's header, by its category in the palette.
pub fn of_category(category: &str) -> Color32 {
    let [r, g, b] = match category {
        "Output" => [104, 48, 56],
        "Parameter" => [132, 58, 84],
        "Surface" => [44, 104, 62],
        "Texture" | "Pattern" => [132, 82, 38],
        "Colour" | "Blend" => [112, 104, 40],
        "Input" | "Vector" | "Normal" => [74, 68, 140],
        "Function" => [38, 104, 104],
        _ => [44, 88, 124],
    };
    Color32::from_rgb(r, g, b)
}

pub fn of_severity(severity: Severity) -> Color32 {
    if severity == Severity::Error { ERROR } else { ACCENT }
}
