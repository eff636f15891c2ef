//! The private parsers of this folder, for [`crate::fuzz`].

use super::flags;

pub fn server_flag(flag: &str) -> Option<String> {
    flags::checked(flag).ok()
}
