//! A pin file means here what it means to rnix, setting a value changes that value alone, and a
//! hash in its usual form stays as it is. The input is a line for the new value, and then the file.
#![no_main]

use ekn::fuzz::{known_hash, pin_attributes, set_pin_attribute};
use rnix::ast::{Attr, Expr, HasEntry, InterpolPart, Str};
use serde_json::{Map, Value};

fn string(quoted: &Str) -> String {
    let text = |part| match part {
        InterpolPart::Literal(text) => text,
        InterpolPart::Interpolation(_) => panic!("{quoted} is no literal"),
    };
    quoted.normalized_parts().into_iter().map(text).collect()
}

/// `None` for a syntax error or a nested name: Nix or `pkgs.fetchHelm` refuses those.
fn by_rnix(text: &str) -> Option<Map<String, Value>> {
    let Expr::AttrSet(set) = rnix::Root::parse(text).ok().ok()?.expr()? else {
        return None;
    };
    let attributes = set.attrpath_values().map(|entry| {
        let name = match &Vec::from_iter(entry.attrpath()?.attrs())[..] {
            [Attr::Str(quoted)] => string(quoted),
            [name] => name.to_string(),
            _ => return None,
        };
        let value = match entry.value()? {
            Expr::Str(quoted) => string(&quoted).into(),
            other if other.to_string().contains('/') => [other.to_string()].into(),
            other => other.to_string().parse().ok()?,
        };
        Some((name, value))
    });
    attributes.collect()
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (value, text) = input.split_once('\n').unwrap_or(("", input));
    if let Some(hash) = known_hash(value) {
        assert_eq!(known_hash(&hash), Some(hash));
    }
    let Some(mut attributes) = pin_attributes(text) else {
        return;
    };
    // In Nix a lone CR ends a comment, and in rnix it does not.
    let is_comparable = !text.replace("\r\n", "").contains('\r');
    let by_rnix = |text: &str| is_comparable.then(|| by_rnix(text))?;
    let theirs = by_rnix(text);
    assert!(theirs.iter().all(|set| *set == attributes), "{theirs:?}");
    if let Some(changed) = set_pin_attribute(text, "version", value) {
        attributes.insert("version".to_owned(), value.into());
        assert_eq!(pin_attributes(&changed).as_ref(), Some(&attributes));
        assert!(theirs.is_none() || by_rnix(&changed) == Some(attributes));
    }
});
