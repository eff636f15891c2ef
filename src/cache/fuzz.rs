//! The private parsers of this folder, for [`crate::fuzz`].

use super::store::Store;
use crate::bundle::Cache;

/// A store's URI as messages show it.
pub fn shown_store(uri: &str) -> String {
    Store::new(uri, &Cache::default()).to_string()
}
