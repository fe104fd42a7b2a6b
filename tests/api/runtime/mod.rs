//! The library that a renderer holds.

mod engine;
mod images;
mod instances;
mod layered;
mod lifetimes;
mod passes;
mod states;
mod streaming;
mod tables;
mod tiers;
