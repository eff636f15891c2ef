//! The kinds that hold values in base64.

#[cfg(feature = "cli")]
use crate::manifest::FieldPath;
use crate::manifest::Object;

/// Whether this is a core Secret, and not a custom kind of the same name.
pub(crate) fn is_secret(object: &Object) -> bool {
    object.kind() == "Secret" && object.group().is_empty()
}

/// Whether the field at `path` holds its value in base64.
#[cfg(feature = "cli")]
pub(crate) fn is_base64(object: &Object, path: &FieldPath) -> bool {
    base64_field(object).is_some_and(|field| path.0.len() == 2 && path.root() == field)
}

pub(super) fn base64_field(object: &Object) -> Option<&'static str> {
    match object.kind() {
        "ConfigMap" if object.group().is_empty() => Some("binaryData"),
        _ => is_secret(object).then_some("data"),
    }
}
