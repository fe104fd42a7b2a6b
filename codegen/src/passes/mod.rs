//! Functions from code to code. `split` makes a program from a lowered graph, in the order that
//! `canonical` gives, and `for_pass` cuts one down. None changes what a program computes.

pub(crate) mod canonical;
mod for_pass;
pub(crate) mod split;
