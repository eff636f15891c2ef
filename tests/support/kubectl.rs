//! The real kubectl as the judge of what YAML means.

use serde_json::Value;

/// The objects that kubectl reads from `yaml`, with no cluster. Needs `"kubectl"`.
#[track_caller]
pub fn kubectl_reads(yaml: impl AsRef<[u8]>) -> Vec<Value> {
    let patch = "patch --local --filename - --type json --patch [] --output json";
    let output = super::program("kubectl").words(patch).stdin(yaml).ok();
    let values = serde_json::Deserializer::from_str(&output.stdout).into_iter();
    values.map(|value| with_floats(value.unwrap())).collect()
}

/// Go prints a float beyond int64 without a point, which serde would take for an integer.
fn with_floats(mut value: Value) -> Value {
    match &mut value {
        Value::Number(number) if !number.is_i64() => return number.as_f64().into(),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| *item = with_floats(item.take())),
        Value::Object(map) => map
            .values_mut()
            .for_each(|item| *item = with_floats(item.take())),
        _ => {}
    }
    value
}
