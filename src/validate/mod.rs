//! Proves objects on a throwaway API server.
#![allow(dead_code)]

mod control_plane;
mod servers;
mod supervisor;

pub use control_plane::{ControlPlane, Readiness};
pub use servers::Servers;
pub use supervisor::supervise;
