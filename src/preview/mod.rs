//! Previews: manifests and diffs without what a reviewer need not read.

mod compare;
mod crds;
mod documents;
mod normalize;
mod on_disk;
mod store_path;
mod unified;

#[cfg(feature = "cli")]
pub(crate) use compare::quote_path;
pub use compare::{Change, FileDiff, Filters, Versions, compare};
pub use normalize::normalize;
pub use on_disk::read_versions;
#[cfg(feature = "cli")]
pub(crate) use store_path::PLACEHOLDER;
pub(crate) use store_path::refuse_placeholders;
pub use store_path::store_path_warning;
pub use unified::coloured;
pub(crate) use unified::unified_diff;
