//! The library that a renderer holds.

mod budgets;
mod descriptors;
mod engine;
mod failures;
mod hosting;
mod images;
mod instances;
mod layered;
mod lifetimes;
mod lists;
mod passes;
mod pixels;
mod platforms;
mod promotion;
mod states;
mod streaming;
mod tables;
pub mod tiers;
mod transitions;
mod views;
