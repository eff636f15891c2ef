//! The sources of values that are known only at apply time. A configuration has something else in
//! the place of each. nix/objects/secretSources.nix says the same for the modules.

use super::{ciphertext, seed};
use crate::bundle::Item;
use crate::manifest::{FieldPath, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// A file that SOPS has encrypted.
    Sops,
    /// An environment variable.
    Seed,
}

impl Source {
    pub(crate) const ALL: [Self; 2] = [Self::Sops, Self::Seed];

    /// The source of the value that `text` stands for.
    pub(crate) fn of_text(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|source| match source {
            Self::Sops => ciphertext::is_ciphertext(text),
            Self::Seed => seed::variable_of(text).is_some(),
        })
    }

    /// Whether a file with this text could hold an object that has a source.
    pub(crate) fn may_be_in(text: &str) -> bool {
        Self::ALL.iter().any(|source| {
            text.contains(match source {
                Self::Sops => ciphertext::START,
                Self::Seed => seed::MARK,
            })
        })
    }

    /// The fields of `object` whose values come from here.
    pub(super) fn fields(self, object: &Object) -> Vec<FieldPath> {
        match self {
            Self::Sops if object.is_encrypted() => ciphertext::encrypted_parts(object),
            Self::Sops => Vec::new(),
            Self::Seed => Vec::from_iter(seed::references(object).into_iter().map(|r| r.path)),
        }
    }

    /// Whether an apply takes a value of `item` from here.
    fn fills(self, item: &Item) -> bool {
        match self {
            Self::Sops => item.needs_decrypting(),
            Self::Seed => item.object.is_seeded(),
        }
    }

    /// Whether a GitOps engine can get the values too.
    fn serves_engines(self) -> bool {
        match self {
            Self::Sops => true,
            Self::Seed => false,
        }
    }
}

impl Item {
    /// Whether it has a value that is known only at apply time.
    #[cfg(feature = "cli")]
    pub(crate) fn is_filled_at_apply(&self) -> bool {
        Source::ALL.iter().any(|source| source.fills(self))
    }

    /// Whether only `ekn kubeapply` can fill it, so that the deploy branch must not hold it.
    pub(crate) fn is_kept_off_the_branch(&self) -> bool {
        (Source::ALL.iter()).any(|source| !source.serves_engines() && source.fills(self))
    }
}
