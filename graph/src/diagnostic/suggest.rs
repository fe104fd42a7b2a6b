//! Finds the suggestion for a "did you mean" in a diagnostic.

use std::cell::Cell;

use crate::limits;

thread_local! {
    /// How many more suggestions the file that this thread is loading gets.
    static RATION: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Bounds the work for each diagnostic, so that a large file full of them is still refused quickly.
const MOST_COMPARED: usize = 500;
const LONGEST_NAME: usize = 100;
const MOST_LISTED: usize = 12;

/// Other tools' words for inputs and functions, with ours in order of preference.
const SYNONYMS: &[(&[&str], &[&str])] = &[
    (
        &["albedo", "diffuse", "color", "colour", "basecolor"],
        &["base_color", "baseColor", "diffuseColor"],
    ),
    (&["metallic", "metalness", "metal"], &["base_metalness", "metalness", "metallic"]),
    (&["roughness", "rough"], &["specular_roughness", "roughness"]),
    (&["normal", "normal_map"], &["geometry_normal", "normal"]),
    (&["alpha", "opacity"], &["geometry_opacity", "opacity", "alpha"]),
    (&["emission", "emissive"], &["emission_color", "emissive", "emissiveColor"]),
    (&["ior"], &["specular_ior", "specular_IOR"]),
    (&["ao"], &["occlusion"]),
    (&["lerp"], &["mix"]),
    (&["frac"], &["fract"]),
    (&["texture", "tex2d"], &["image"]),
    (&["voronoi"], &["art.voronoi"]),
    (&["color_ramp", "gradient"], &["art.gradient"]),
];

/// Runs the load of one file, with a limit on its suggestions. A suggestion costs far more than its
/// diagnostic, so only about as many are made as can be listed.
pub(crate) fn rationed<T>(load: impl FnOnce() -> T) -> T {
    let outer = RATION.replace(Some(2 * limits::FAULTS));
    let loaded = load();
    RATION.set(outer);
    loaded
}

/// Whether the file that this thread is loading may have one more suggestion.
pub(crate) fn take_ration() -> bool {
    let left = RATION.get();
    RATION.set(left.map(|left| left.saturating_sub(1)));
    left != Some(0)
}

/// Offers the closest of the known names, or lists them if they are few.
pub(crate) fn help<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    if !take_ration() {
        return None;
    }
    let known = known.into_iter().take(MOST_COMPARED);
    let known: Vec<&str> = known.filter(|name| name.len() <= LONGEST_NAME).collect();
    if let Some(name) = closest(wrong, &known) {
        return Some(format!("did you mean `{name}`?"));
    }
    (1..=MOST_LISTED).contains(&known.len()).then(|| format!("use one of: {}", known.join(", ")))
}

fn closest<'a>(wrong: &str, known: &[&'a str]) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let synonyms = SYNONYMS.iter().filter(|entry| entry.0.contains(&wrong.as_str()));
    let mut ours = synonyms.flat_map(|entry| entry.1);
    if let Some(name) = ours.find_map(|word| known.iter().find(|name| *name == word)) {
        return Some(name);
    }
    let allowed = (wrong.len() / 3).max(1);
    let misspelt = known
        .iter()
        .filter(|name| name.len().abs_diff(wrong.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed && *distance < wrong.len())
        .min()
        .map(|(_, name)| name);
    // Finds a name that contains the wrong one, such as `thin_film_thickness` for `thickness`.
    let shortened = || known.iter().find(|name| wrong.len() >= 4 && name.contains(&wrong));
    misspelt.or_else(shortened).copied()
}
