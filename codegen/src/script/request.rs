//! One `#varyings` directive, and the locations that the pass around it leaves free.

use matgraph_graph::script::code_tokens;
use matgraph_graph::{Code, Diagnostic, Place};

use super::Inputs;
use super::listing::Listing;

/// The built-in inputs of a fragment stage that count against the limit, and how much.
const COUNTED_BUILT_INS: [(&str, usize); 9] = [
    ("front_facing", 1),
    ("sample_index", 1),
    ("sample_mask", 1),
    ("primitive_index", 1),
    ("view_index", 1),
    ("subgroup_invocation_id", 1),
    ("subgroup_size", 1),
    ("barycentric", 3),
    ("barycentric_no_perspective", 3),
];

pub(crate) struct Request {
    /// The name of the struct that has the directive.
    pub(crate) owner: String,
    /// The fields that the pass wants, whether the program reads them or not.
    pub(crate) wanted: Inputs,
    /// The byte of the listing at which the members go.
    pub(crate) offset: usize,
    pub(crate) place: Place,
    first_location: usize,
}

/// The locations that generated members can take.
pub(crate) struct Room {
    /// How many of the locations are within the device's limit.
    pub(crate) count: usize,
    first: usize,
    taken: Vec<usize>,
}

impl Request {
    /// `words` follow the directive, and `before` is the pass up to its line.
    pub(crate) fn new(words: &str, before: &Listing, place: &Place) -> Result<Request, Diagnostic> {
        let mut words = words.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let first = words.next().and_then(|word| word.parse::<u8>().ok()).ok_or_else(|| {
            Diagnostic::error(Code::Syntax, "`#varyings` needs the first free location")
                .with_help("write it as in `#varyings 1 position`")
        })?;
        let add = |wanted: Inputs, word| Inputs::of_field(word).map(|field| wanted.with(field));
        Ok(Request {
            owner: before.last_struct().unwrap_or_default().to_owned(),
            wanted: words.try_fold(Inputs::default(), add)?,
            offset: before.text.len(),
            place: place.clone(),
            first_location: first.into(),
        })
    }

    /// Finds the free locations, counting as WebGPU does. `code` is the whole pass, and `limit` is
    /// the device's. The size of a point counts among the `built_in_outputs`.
    pub(crate) fn room(&self, code: &Listing, built_in_outputs: usize, limit: u32) -> Room {
        let tokens: Vec<&str> = code_tokens(&code.text).map(|token| token.text).collect();
        let start = tokens.windows(2).position(|pair| pair == ["struct", &self.owner]);
        let own = tokens[start.unwrap_or(tokens.len())..].split(|&token| token == "}").next();
        let own = own.unwrap_or_default();

        // A location that is an expression counts too, and is taken to be below the first free one.
        let locations: Vec<&str> = arguments(own, "location").collect();
        let taken: Vec<usize> = locations.iter().filter_map(|token| integer(token)).collect();
        let is_used = |name: &str| arguments(&tokens, "builtin").any(|found| found == name);
        let built_ins: usize =
            COUNTED_BUILT_INS.iter().filter(|entry| is_used(entry.0)).map(|entry| entry.1).sum();
        let clip_distances = own
            .iter()
            .position(|&token| token == "clip_distances")
            .and_then(|at| own[at..].iter().find_map(|token| integer(token)))
            .map_or(0, |count| count.div_ceil(4));

        let limit = limit as usize;
        let built_in_outputs = clip_distances + built_in_outputs;
        let unspent = limit.saturating_sub(locations.len() + built_ins.max(built_in_outputs));
        let mut room = Room { count: 0, first: self.first_location, taken };
        let is_allowed = |location: &usize| location + clip_distances < limit;
        room.count = room.locations().take(unspent.min(MOST_MEMBERS)).filter(is_allowed).count();
        room
    }
}

/// No layout has more members than this, so there is no need to count further on a device without a
/// limit.
const MOST_MEMBERS: usize = 64;

impl Room {
    /// The free locations in their order. They go on past the limit.
    pub(crate) fn locations(&self) -> impl Iterator<Item = usize> {
        (self.first..).filter(|location| !self.taken.contains(location))
    }
}

/// The first token inside each attribute of this name.
fn arguments<'t>(tokens: &[&'t str], attribute: &str) -> impl Iterator<Item = &'t str> {
    tokens.windows(4).filter(move |four| four[..3] == ["@", attribute, "("]).map(|four| four[3])
}

fn integer(token: &str) -> Option<usize> {
    token.trim_end_matches(['u', 'i']).parse::<u16>().ok().map(usize::from)
}
