//! What the text of a scalar means to kubectl: YAML 1.1 as Go reads it, then turned into JSON.

use anyhow::{Result, anyhow};
use base64::Engine;
use serde_json::Value;

/// The meaning of a scalar. `Text` is the scalar's own text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Null,
    Bool(bool),
    Int(i64),
    /// Above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
    Text,
}

/// Why a scalar is refused. It never holds the scalar, which may be a secret.
pub(super) type Refusal = &'static str;

/// The value of `text` when it stands in YAML without quotes: `0644` is 420 and `on` is true.
pub fn resolve_plain(text: &str) -> Result<Value> {
    Meaning::of_plain(text)
        .into_value(text)
        .map_err(|refusal| anyhow!(refusal))
}

impl Meaning {
    pub(super) fn of_plain(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False"
            | "FALSE" => Self::Bool(false),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            _ => number(text).unwrap_or(Self::Text),
        }
    }

    /// The meaning under `!!tag`. A tag that kubectl does not know gives text.
    pub(super) fn of_tagged(tag: &str, text: &str) -> Result<Self, Refusal> {
        match (tag, Self::of_plain(text)) {
            ("null", meaning @ Self::Null)
            | ("bool", meaning @ Self::Bool(_))
            | ("int", meaning @ (Self::Int(_) | Self::Unsigned(_)))
            | ("float", meaning @ Self::Float(_)) => Ok(meaning),
            ("float", Self::Int(integer)) => Ok(Self::Float(integer as f64)),
            ("timestamp", _) if starts_like_date(text) => Ok(Self::Text),
            ("null" | "bool" | "int" | "float" | "timestamp", _) => {
                Err("this value is not of the type that its tag names")
            }
            _ => Ok(Self::Text),
        }
    }

    pub(super) fn into_value(self, text: impl Into<String>) -> Result<Value, Refusal> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(boolean) => boolean.into(),
            Self::Int(integer) => integer.into(),
            Self::Unsigned(integer) => (integer as f64).into(),
            Self::Float(float) if !float.is_finite() => {
                return Err("Kubernetes has no infinity or NaN; quote this value if it is text");
            }
            // JSON prints a whole float with no point, and it is then read as an integer.
            Self::Float(float) => float
                .to_string()
                .parse::<i64>()
                .map_or(float.into(), Value::from),
            Self::Text => Value::String(text.into()),
        })
    }

    /// JSON keys are text, so a key is resolved and printed again: `on` becomes `true`.
    pub(super) fn into_key(self, text: impl Into<String>) -> Result<String, Refusal> {
        Ok(match self {
            Self::Null => return Err("a key cannot be null or empty; quote it if it is text"),
            Self::Unsigned(_) => return Err("this key is too large a number; quote it"),
            Self::Bool(boolean) => boolean.to_string(),
            Self::Int(integer) => integer.to_string(),
            Self::Float(float) => match float as f32 {
                f32::INFINITY => ".inf".to_owned(),
                f32::NEG_INFINITY => "-.inf".to_owned(),
                short if short.is_nan() => ".nan".to_owned(),
                short => exponent_form(short).unwrap_or_else(|| short.to_string()),
            },
            Self::Text => text.into(),
        })
    }
}

/// How Go prints a float, if it does so with an exponent: `1e+06`, `2.5e-05`.
pub(crate) fn exponent_form(float: impl std::fmt::LowerExp) -> Option<String> {
    let printed = format!("{float:e}");
    let (digits, exponent) = printed.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    (!(-4..6).contains(&exponent)).then(|| format!("{digits}e{exponent:+03}"))
}

/// The text under `!!binary`.
pub(super) fn decode_binary(text: &str) -> Result<String, Refusal> {
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(text.replace(['\n', '\r'], ""))
        .map_err(|_| "this !!binary value is not base64")?;
    // Go replaces each invalid byte, where Rust would replace each invalid sequence.
    let mut decoded = String::new();
    for chunk in bytes.utf8_chunks() {
        decoded.push_str(chunk.valid());
        decoded.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    Ok(decoded)
}

pub(super) fn starts_like_date(text: &str) -> bool {
    matches!(text.as_bytes(), [a, b, c, d, b'-', e, ..] if [a, b, c, d, e].iter().all(|digit| digit.is_ascii_digit()))
}

fn number(text: &str) -> Option<Meaning> {
    let bytes = text.as_bytes();
    match bytes.first()? {
        b'0'..=b'9' | b'+' | b'-' => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits))
        }
        // After a leading point an underscore counts only between two digits.
        b'.' => {
            let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
            let mut underscores = text.match_indices('_');
            let well_placed = underscores.all(|(at, _)| is_digit(at - 1) && is_digit(at + 1));
            well_placed.then(|| float(&text.replace('_', "")))?
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<Meaning> {
    if let Some(Ok(binary)) = text
        .strip_prefix("0b")
        .map(|rest| i64::from_str_radix(rest, 2))
    {
        // Only here may the sign follow the prefix.
        return Some(Meaning::Int(binary));
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    match i64::try_from(sign * i128::from(magnitude)) {
        Ok(integer) => Some(Meaning::Int(integer)),
        Err(_) => (text == unsigned).then_some(Meaning::Unsigned(magnitude)),
    }
}

/// A number too large for a float stays text, and so do the words `inf` and `nan`.
fn float(text: &str) -> Option<Meaning> {
    text.parse()
        .ok()
        .filter(|float: &f64| float.is_finite())
        .map(Meaning::Float)
}
