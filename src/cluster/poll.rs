//! Bounded waiting for something that the server or a controller brings about.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::discovery::Address;
use super::handle::{Cluster, Detail};
use crate::manifest::Object;

const SHORTEST_PAUSE: Duration = Duration::from_millis(15);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Looks often at first and then more seldom.
pub(super) struct Poll {
    start: Instant,
    limit: Duration,
    shortest_pause: Duration,
    looked: bool,
}

impl Poll {
    pub(super) fn new(limit: Duration) -> Self {
        Self {
            start: Instant::now(),
            limit,
            shortest_pause: SHORTEST_PAUSE,
            looked: false,
        }
    }

    pub(super) fn no_faster_than_a_controller(self) -> Self {
        let shortest_pause = SHORTEST_PAUSE * 10;
        Self {
            shortest_pause,
            ..self
        }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Pauses, except the first time. False once the time is up.
    pub(super) async fn again(&mut self) -> bool {
        if !std::mem::replace(&mut self.looked, true) {
            return true;
        }
        let left = self.limit.saturating_sub(self.elapsed());
        let pause = (self.elapsed() / 3).clamp(self.shortest_pause, LONGEST_PAUSE);
        sleep(pause.min(left)).await;
        !left.is_zero()
    }
}

pub(super) fn uid(object: &Object) -> &str {
    (object.metadata("uid").and_then(Value::as_str)).unwrap_or_default()
}

pub(super) fn is_terminating(object: &Object) -> bool {
    (object.metadata("deletionTimestamp")).is_some_and(Value::is_string)
}

pub(super) fn finalizers(object: &Object) -> impl Iterator<Item = &str> {
    let list = object.metadata("finalizers").and_then(Value::as_array);
    list.into_iter().flatten().filter_map(Value::as_str)
}

/// Waits until `object` is gone, for at most `limit`. The error says what holds it.
pub(super) async fn until_gone(
    cluster: &Cluster,
    at: &Address,
    object: &Object,
    limit: Duration,
) -> Result<(), String> {
    let mut poll = Poll::new(limit);
    let mut held_by = Vec::new();
    while poll.again().await {
        match cluster.read(at, Detail::Metadata).await {
            Ok(Some(live)) if uid(&live) == uid(object) => {
                held_by = finalizers(&live).map(str::to_owned).collect();
            }
            Ok(_) => return Ok(()),
            Err(refusal) => return Err(refusal.to_string()),
        }
    }
    let late = format!("still being deleted after {} s", cluster.timeout.as_secs());
    Err(match held_by.as_slice() {
        [] => late,
        names => format!("{late}; its finalizers are {}", names.join(", ")),
    })
}
