//! Takes over what client-side `kubectl apply` owns, or fields that the configuration no longer has
//! would stay for ever.

use serde_json::{Map, Value};

use super::object::{Attempt, Stop, Stored};
use super::predict;
use crate::cluster::handle::Detail;
use crate::cluster::{diff, fields};
use crate::manifest::Object;

/// Controllers write to an object while its managers are being rewritten.
const ATTEMPTS: usize = 5;

/// A declaration of metadata alone labels someone else's object, and must not empty it.
pub(super) fn is_due(attempt: &Attempt<'_>, live: &Object) -> bool {
    let frame = ["apiVersion", "kind", "metadata"];
    let mut declared = attempt.desired.object().0.keys();
    let has_content = declared.any(|key| !frame.contains(&key.as_str()));
    let mut theirs = fields::entries(live)
        .iter()
        .filter(|e| fields::is_client_side(e));
    attempt.run.options.force && theirs.any(|entry| has_content || !fields::owns_content(entry))
}

/// Follows the apply that gave `stored`, and says whether there was anything to take.
pub(super) async fn take_over(
    attempt: &mut Attempt<'_>,
    stored: &mut Stored,
) -> Result<bool, Stop> {
    if !is_due(attempt, &stored.object) {
        return Ok(false);
    }
    let (cluster, at, manager) = (attempt.run.cluster, attempt.at, &attempt.desired.manager);
    let before = attempt.send(Detail::Whole).await?.object;
    stored.object = match attempt.dry_run {
        true => predict::adopted(cluster, at, &before).await?,
        false => before.clone(),
    };
    let rounds = if attempt.dry_run { 0 } else { ATTEMPTS };
    for round in 1..=rounds {
        let Some(entries) = fields::hand_over(&stored.object, fields::is_client_side, manager)
        else {
            break;
        };
        match cluster.set_managers(at, &stored.object, &entries).await {
            Err(refusal) if refusal.status != Some(409) || round == ATTEMPTS => {
                return Err(refusal.into());
            }
            _ => stored.object = attempt.send(Detail::Whole).await?.object,
        }
    }
    let mut lost = Vec::new();
    losses(
        &diff::content(&before).0,
        &diff::content(&stored.object).0,
        "",
        &mut lost,
    );
    let taken = "taken over from client-side `kubectl apply`";
    attempt.warnings.push(match lost.as_slice() {
        [] => taken.to_owned(),
        paths => format!(
            "{taken}, without what only that set in: {}",
            paths.join(", ")
        ),
    });
    Ok(true)
}

/// The path of each field of `before` that `after` lacks or has otherwise.
fn losses(
    before: &Map<String, Value>,
    after: &Map<String, Value>,
    prefix: &str,
    lost: &mut Vec<String>,
) {
    for (key, old) in before {
        match (old, after.get(key)) {
            (old, Some(new)) if old == new => {}
            (Value::Object(old), Some(Value::Object(new))) => {
                losses(old, new, &format!("{prefix}{key}."), lost);
            }
            _ => lost.push(format!("{prefix}{key}")),
        }
    }
}
