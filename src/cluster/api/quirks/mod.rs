//! All that ekn knows of the API server's oddities, each with its reason.

mod advice;
mod allocations;
mod autoscaler;
mod body;
mod defaults;
mod duplicates;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod namespaces;
mod nulls;
mod quantity;
mod refusal;
mod stored;
mod wording;

pub(crate) use advice::advise;
pub(crate) use allocations::{holds_what_it_needs, without_allocations};
pub(crate) use autoscaler::{Scaled, scaled_by};
pub(crate) use body::{content, only_if_absent, prepare, unaddressable};
pub(crate) use defaults::{field, names_an_undeclared_field, outlived_defaults};
pub(crate) use nulls::without_refused_nulls;
pub(crate) use refusal::{Conflict, Refusal, is_about_immutability};
pub(crate) use stored::Field;
pub(crate) use wording::{is_about_permission, warning};
