//! A provider's source address, such as `registry.opentofu.org/hashicorp/random`.

use std::fmt;

use anyhow::{Result, bail};

const DEFAULT_HOST: &str = "registry.opentofu.org";

/// Each part is safe as the name of a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) host: String,
    pub(crate) owner: String,
    pub(crate) name: String,
}

impl Address {
    /// Reads `OWNER/NAME` or `HOST/OWNER/NAME`, keeping its case.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let parts: Vec<&str> = text.split('/').collect();
        let (host, owner, name) = match parts[..] {
            [owner, name] => (DEFAULT_HOST, owner, name),
            [host, owner, name] => (host, owner, name),
            _ => ("", "", ""),
        };
        if !(is_word(host, "-.:") && is_word(owner, "-_") && is_word(name, "-_.")) {
            bail!(
                "`{text}` is not a provider's address\n  Write OWNER/NAME, such as hashicorp/random."
            );
        }
        Ok(Self {
            host: host.into(),
            owner: owner.into(),
            name: name.into(),
        })
    }

    /// As OpenTofu compares and stores it.
    pub(crate) fn normalized(&self) -> Self {
        Self {
            host: self.host.to_ascii_lowercase(),
            owner: self.owner.to_ascii_lowercase(),
            name: self.name.to_ascii_lowercase(),
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn is_in_the_registry(&self) -> bool {
        self.host.eq_ignore_ascii_case(DEFAULT_HOST)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.owner, self.name)
    }
}

/// Whether `text` is letters, digits and `marks`, and does not start with a mark.
pub(super) fn is_word(text: &str, marks: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && (text.chars()).all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}
