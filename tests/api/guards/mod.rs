//! What keeps bad or hostile input from doing harm.

mod fuzz;
mod limits;
mod strangers;
