//! Working through a list on several cores, with the results in the list's order.

use std::sync::Mutex;
use std::thread;

/// Past this, allocation and not parsing sets the pace.
const MAX_THREADS: usize = 8;

pub(crate) fn map<T, R: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let queue = Mutex::new(items.enumerate());
    let worker = || {
        let claim = || {
            let (index, item) = queue.lock().ok()?.next()?;
            Some((index, work(item)))
        };
        std::iter::from_fn(claim).collect::<Vec<_>>()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        // If no thread can be had, this one does it all.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..cores.min(MAX_THREADS)).filter_map(spawn).collect();
        let mut results = worker();
        for other in others {
            results.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
