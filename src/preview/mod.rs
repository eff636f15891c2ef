//! Previews: manifests and diffs without what a reviewer need not read.

mod store_path;
mod unified;

pub use store_path::{refuse_placeholders, store_path_warning};
pub use unified::{coloured, unified_diff};
