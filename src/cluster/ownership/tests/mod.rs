//! The claim and the guard, as tables.

mod claim;
mod guard;
mod objects;
