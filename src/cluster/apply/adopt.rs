//! Takes over what client-side `kubectl apply` owns, or fields that the configuration no longer has
//! would stay for ever.

use http::Method;
use serde_json::{Map, Value};

use super::attempt::{Attempt, Stop, Stored};
use super::predict;
use crate::cluster::api::handle::Detail;
use crate::cluster::api::quirks;
use crate::cluster::ownership::{fields, labels};
use crate::cluster::report::{Change, Outcome};
use crate::manifest::Object;
use crate::secret;

/// Controllers write to an object while its managers are being rewritten.
const ATTEMPTS: usize = 5;

/// Nothing is taken from a shared object, or by a declaration of metadata alone.
pub(super) fn is_due(attempt: &Attempt<'_>, live: &Object) -> bool {
    attempt.run.options.force
        && attempt
            .desired
            .object()
            .annotation(labels::SHARED)
            .is_none()
        && fields::has_content(attempt.desired.object())
        && fields::entries(live).iter().any(fields::is_client_side)
}

/// Follows the apply that gave `stored`, and says whether there was anything to take.
pub(super) async fn take_over(
    attempt: &mut Attempt<'_>,
    stored: &mut Stored,
) -> Result<bool, Stop> {
    if !is_due(attempt, &stored.object) {
        return Ok(false);
    }
    let before = attempt.send(Detail::Whole, false).await?.object;
    stored.object = match attempt.dry_run {
        true => predict::adopted(attempt.run.cluster, attempt.at, &before).await?,
        false => hand_over(attempt, before.clone()).await?,
    };
    tell(attempt, &before, &stored.object);
    Ok(true)
}

/// Follows an apply that was refused, perhaps because a new field excludes one that is to go, as
/// `valueFrom` does `value`. `None` if taking over would not help.
pub(super) async fn before_applying(
    attempt: &mut Attempt<'_>,
    live: &Object,
) -> Result<Option<Change>, Stop> {
    let wanted = predict::without_kubectl(live, attempt.desired.object());
    let cluster = attempt.run.cluster;
    let Ok(mut stored) = cluster.rehearse(Method::PUT, attempt.at, &wanted).await else {
        return Ok(None);
    };
    if !attempt.dry_run {
        stored = hand_over(attempt, live.clone()).await?;
    }
    tell(attempt, live, &stored);
    let mut change = attempt.change(Outcome::Changed, &stored);
    if attempt.dry_run {
        let reason = "not checked by the server: what other managers own in its lists";
        change.reason = Some(reason.to_owned());
        change.sides = (Some(live.clone()), Some(stored));
    }
    Ok(Some(change))
}

/// Makes the fields ours, and applies again, which removes those that are not declared.
async fn hand_over(attempt: &mut Attempt<'_>, mut live: Object) -> Result<Object, Stop> {
    let (cluster, at, manager) = (attempt.run.cluster, attempt.at, &attempt.desired.manager);
    for round in 1..=ATTEMPTS {
        let Some(entries) = fields::hand_over(&live, fields::is_client_side, manager) else {
            break;
        };
        live = match cluster.set_managers(at, &live, &entries).await {
            Ok(()) => attempt.send(Detail::Whole, false).await?.object,
            Err(refusal) if refusal.status == Some(409) && round < ATTEMPTS => {
                cluster.read(at, Detail::Whole).await?.ok_or(refusal)?
            }
            Err(refusal) => return Err(refusal.into()),
        };
    }
    Ok(live)
}

fn tell(attempt: &mut Attempt<'_>, before: &Object, after: &Object) {
    let taken = "taken over from client-side `kubectl apply`";
    attempt
        .warnings
        .push(match losses(before, after).as_slice() {
            [] => taken.to_owned(),
            paths => format!(
                "{taken}, which removes the undeclared values in: {}",
                paths.join(", ")
            ),
        });
}

/// The path of each field of `before` that `after` lacks or has otherwise.
pub(super) fn losses(before: &Object, after: &Object) -> Vec<String> {
    fn below(before: &Map<String, Value>, after: &Value, prefix: &str, lost: &mut Vec<String>) {
        for (key, old) in before {
            match (old, &after[key]) {
                (old, new) if old == new => {}
                (Value::Object(old), new) if new.is_object() || prefix == "metadata." => {
                    below(old, new, &format!("{prefix}{key}."), lost);
                }
                _ => lost.push(format!("{prefix}{key}")),
            }
        }
    }
    let mut lost = Vec::new();
    let remaining = quirks::content(after).0.into();
    below(&quirks::content(before).0, &remaining, "", &mut lost);
    let shown = |path: &String| secret::hide_keys(&[before, after], path);
    lost.iter().map(shown).collect()
}
