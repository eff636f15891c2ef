//! Kubernetes objects, and the YAML and JSON that hold them.

mod object;

pub use object::{Identity, Object};
