//! From a kubeconfig to a client. `kube` does the work; here is what it does otherwise than kubectl.

mod clean;
mod connector;
mod fault;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod kubeconfig;
mod plugin;
mod proxy;
mod tls;
mod transport;

pub use kubeconfig::{Access, Unreachable};
pub(super) use transport::{Session, Transport};
