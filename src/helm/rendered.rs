//! Reading Helm's output template by template, so that a fault names its template.

use anyhow::Result;
use memchr::memmem;

use crate::manifest::{Origin, Parsed, read_as};

const HEADER: &[u8] = b"---\n# Source: ";

pub(super) fn read(output: &[u8]) -> Result<Parsed> {
    let headers =
        memmem::find_iter(output, HEADER).filter(|&at| at == 0 || output[at - 1] == b'\n');
    let mut all = Parsed::default();
    let mut start = 0;
    for end in headers.chain([output.len()]) {
        let (name, text) = template_of(&output[start..end]);
        all.append(read_as(Origin::Chart, &name, text, None)?);
        start = end;
    }
    Ok(all)
}

/// The name for messages, and the text below the header.
fn template_of(part: &[u8]) -> (String, &[u8]) {
    let Some(rest) = part.strip_prefix(HEADER) else {
        return ("Helm's output".to_owned(), part);
    };
    let mut lines = rest.splitn(2, |byte| *byte == b'\n');
    let template = String::from_utf8_lossy(lines.next().unwrap_or_default());
    (
        format!("{template} (as rendered)"),
        lines.next().unwrap_or_default(),
    )
}
