//! All that talks to a Kubernetes API server.
//!
//! A verb gets a [`Cluster`] by passing the fence, makes a pure plan of its objects, and takes the
//! plan through the apply engine. It returns a [`Report`], and prints nothing.

pub(crate) mod apply;
mod client;
pub(crate) mod crd;
mod diff;
mod discovery;
mod fence;
mod fields;
mod handle;
mod kubeapply;
mod kubeconfig;
mod labels;
mod owners;
pub(crate) mod plan;
mod poll;
mod prune;
mod quirks;
mod ready;
mod reclaim;
pub(crate) mod report;
mod survey;
mod wait;

pub use diff::{Difference, differences};
pub use fence::Unreachable;
pub use handle::{Cluster, Connection};
pub use kubeapply::{Confirm, Kubeapply, Options};
pub use kubeconfig::Access;
pub use prune::Options as PruneOptions;
pub use reclaim::Reclaim;
pub use report::{
    Change, Event, Failure, Fault, Observer, Outcome, Report, Subject, Taken, objects,
};

use anyhow::{Context, Result};

/// Runs `work` on this thread. A [`Cluster`] lives no longer than the call that it was made in.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().build();
    runtime.context("cannot start the runtime")?.block_on(work)
}
