//! An import adds its Namespace, which whoever may write only inside it cannot apply.

use super::wording::is_about_permission;
use crate::manifest::Object;
use crate::problem::Fault;

/// Adds how to leave the Namespace out, if `fault` says that `object` is one and may not be written.
pub(super) fn advise_on_namespace(object: &Object, fault: &mut Fault) {
    if (object.group(), object.kind()) == ("", "Namespace") && is_about_permission(fault) {
        fault.message += &format!(
            "\nIf someone else creates it, leave it out: kubernetes.objects.none.Namespace.{:?} = lib.mkRemove;",
            object.name()
        );
    }
}
