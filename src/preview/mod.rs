//! Previews: manifests and diffs without what a reviewer need not read.

mod by_object;
mod compare;
mod crds;
mod documents;
mod hooks;
mod labels;
mod markdown;
mod normalize;
mod on_disk;
mod review;
mod store_path;
mod unified;

pub use by_object::by_object;
pub use compare::{Filters, Versions, compare};
pub use labels::VERSION_LABELS;
pub use normalize::normalize;
pub use on_disk::read_versions;
pub use review::{Change, Diff, Form, Review};
pub use store_path::store_path_warning;
pub use unified::coloured;
#[cfg(feature = "cli")]
pub(crate) use {
    by_object::object_path,
    compare::{is_tofu, quote_path},
    hooks::lineage,
    labels::{ignore_labels, remove_labels},
    store_path::{PLACEHOLDER, fields_that, roots},
    unified::unified_diff,
};
