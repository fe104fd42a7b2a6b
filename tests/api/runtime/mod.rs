//! The library that a renderer holds.

mod engine;
mod failures;
mod images;
mod instances;
mod layered;
mod lifetimes;
mod passes;
mod platforms;
mod states;
mod streaming;
mod tables;
mod tiers;
