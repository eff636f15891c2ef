//! Proves objects on a throwaway API server, with the code that applies them to a real one.

mod control_plane;
mod engine;
mod flags;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod passes;
mod policies;
mod prove;
mod references;
mod report;
mod servers;
mod store;
mod supervisor;
mod trial;
mod undeclared_needs;
mod upgrade;
mod workloads;

pub use control_plane::{ControlPlane, Readiness};
pub use passes::Scope;
pub use report::{Report, Unchecked, Upgrade, Warning};
pub use servers::Servers;
pub use supervisor::supervise;
pub use upgrade::Earlier;

use std::time::Duration;

use anyhow::{Context, Result};

use crate::bundle::{Bundle, Validation};
use crate::cluster::{self, Access, Connection, Observer};
use passes::Passes;
use upgrade::Rehearsal;

/// Enough to keep the server busy on every core.
const CONCURRENCY: usize = 16;

/// Nothing here waits on anything but the server itself, which on a busy machine may need several
/// tries at large CRDs.
const TIMEOUT: Duration = Duration::from_secs(300);

/// A validation that may have begun to start its servers.
#[derive(Default)]
pub struct Validator {
    early: Option<ControlPlane>,
}

impl Validator {
    /// Starts the servers on PATH, so that they boot while the configuration is evaluated. They are
    /// replaced if it asks for others.
    pub fn with_head_start() -> Self {
        Self::starting(&Validation::default()).unwrap_or_default()
    }

    /// The same, with the settings that are known so far. An error means that those are wrong.
    pub fn starting(settings: &Validation) -> Result<Self> {
        servers::own_flags(settings)?;
        let early = Servers::for_validation(settings).and_then(start).ok();
        Ok(Self { early })
    }

    /// Objects that the server rejects are in the report. An error means that it could not judge.
    pub fn run(
        self,
        bundle: &Bundle,
        scope: &Scope,
        from: Option<Earlier>,
        observer: Observer,
    ) -> Result<Report> {
        let servers = Servers::for_validation(&bundle.settings.validation)?;
        let mut plane = match self.early.filter(|early| early.servers.same_as(&servers)) {
            Some(early) => early,
            None => start(servers)?,
        };
        let mut report = Report {
            warnings_are_errors: bundle.settings.validation.warnings_as_errors,
            ..Report::default()
        };
        let mut passes = Passes::new(bundle, scope, &mut report)?;
        if !plane.servers.enforce_policies() {
            let reason = "the admission plugin that enforces it is switched off";
            std::mem::take(&mut passes.policies).leave_unchecked(&mut report, reason);
        }
        let rehearsal = from.map(|earlier| Rehearsal::new(earlier, bundle, scope));
        plane.wait_until(passes.readiness())?;
        if let Some(folder) = plane.folder().filter(|_| plane.servers.debug) {
            let note = format!("the servers' folder is kept: {}", folder.display());
            report.notes.push(note);
        }
        let connection = Connection {
            access: Access::Text {
                name: "the throwaway server's kubeconfig".to_owned(),
                text: plane.kubeconfig(),
            },
            context: None,
            unnamed_is_fine: true,
            concurrency: CONCURRENCY,
            timeout: TIMEOUT,
            observer,
        };
        let proved = cluster::block_on(prove::run(
            connection,
            bundle,
            &passes,
            rehearsal.as_ref(),
            &mut report,
        ));
        // A server that died explains whatever else went wrong.
        plane.listen(Duration::ZERO)?;
        report.drop_repeats();
        proved.map(|()| report)
    }
}

fn start(servers: Servers) -> Result<ControlPlane> {
    control_plane::stop_before_dying();
    let ekn = std::env::current_exe().context("cannot find ekn's own program")?;
    ControlPlane::start(&ekn, servers)
}
