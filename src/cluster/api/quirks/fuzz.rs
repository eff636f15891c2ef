//! The private parsers of this folder, for [`crate::fuzz`].

use super::refusal::Refusal;
use super::{advice, quantity, wording};
use crate::manifest::Object;
use crate::redact;

pub fn canonical_quantity(text: &str) -> Option<String> {
    quantity::canonical(text)
}

pub fn warning_header(header: &str) -> String {
    wording::warning(header)
}

/// What is shown of the server's refusal of `object`, and whether it is about immutable fields.
pub fn refusal(object: &Object, status: u16, body: &[u8]) -> (Vec<String>, bool) {
    let refusal = Refusal::answered(status, body, Vec::new(), None);
    let mut shown = Vec::from_iter(refusal.conflicts().into_iter().map(|each| each.manager));
    for mut error in refusal.faults() {
        advice::advise(object, &mut error);
        redact::mask_fault(object, &mut error);
        shown.extend(error.field.into_iter().chain([error.message]));
    }
    (shown, refusal.is_immutable())
}
