//! All that a configuration declares, which no deletion may touch.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::manifest::Identity;
use crate::substitute::IdentityPattern;

/// Every object of the configuration, in whatever unit, and whether or not this run applies it.
#[derive(Default)]
pub(crate) struct Declared {
    /// Each with its unit.
    pub(crate) exact: BTreeMap<Identity, Option<String>>,
    /// Names that hold a variable, in units that this run did not resolve.
    pub(crate) patterns: Vec<(IdentityPattern, Option<String>)>,
    /// By a volume's name, the claim that asks for it and may not be bound yet.
    pub(crate) claims: HashMap<String, Identity>,
    /// Where the configuration has objects, also those that this run deletes. Whoever may not list
    /// across namespaces searches these.
    pub(crate) namespaces: BTreeSet<String>,
    /// The run has not evaluated every unit, so whatever ekn has applied may be declared.
    pub(crate) is_partial: bool,
}

impl Declared {
    /// If it is declared, by which unit.
    pub(crate) fn unit_of(&self, identity: &Identity) -> Option<Option<&str>> {
        let by_pattern = || {
            let found = self.patterns.iter().find(|(p, _)| p.matches(identity));
            found.map(|(_, unit)| unit)
        };
        (self.exact.get(identity).or_else(by_pattern)).map(Option::as_deref)
    }

    pub(crate) fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.exact.keys()
    }
}
