//! OpenTofu units: their committed files, their provider mirror, and running `tofu` on them.

mod files;

pub use files::files;
