//! Parallel work whose progress is counted, and whose results and errors come in order.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rayon::ThreadPool;
use rayon::iter::{IndexedParallelIterator, ParallelIterator};

use crate::error::Result;
use crate::{Progress, StudyError};

/// Counts finished work, tells the caller, and passes on a wish to stop.
pub(crate) struct Meter<'a> {
    done: AtomicU64,
    total: u64,
    pub stopped: AtomicBool,
    watch: &'a (dyn Fn(Progress) -> bool + Sync),
}

impl<'a> Meter<'a> {
    pub fn new(total: u64, watch: &'a (dyn Fn(Progress) -> bool + Sync)) -> Self {
        Self { done: AtomicU64::new(0), total, stopped: AtomicBool::new(false), watch }
    }

    /// Runs `work`, and meanwhile keeps asking the caller, who would otherwise wait for an arm to end.
    pub fn during<R>(&self, work: impl FnOnce() -> R) -> R {
        const PAUSE: Duration = Duration::from_millis(200);
        std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) && self.advance(0).is_ok() {
                }
            });
            work()
        })
    }

    pub fn advance(&self, cost: u64) -> Result<()> {
        let done = self.done.fetch_add(cost, Ordering::Relaxed) + cost;
        if !(self.watch)(Progress { done, total: self.total }) {
            self.stopped.store(true, Ordering::Relaxed);
        }
        if self.stopped.load(Ordering::Relaxed) { Err(StudyError::Stopped) } else { Ok(()) }
    }
}

/// Runs `work` on each item in `pool`, with no more items under way than `at_once`, and at most one more than threads.
///
/// Plain `par_iter` would start any number of them, since a thread that waits for a nested job takes on new ones.
pub(crate) fn map_bounded<T: Sync, R: Send>(
    pool: &ThreadPool,
    items: &[T],
    at_once: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let feed = || {
        let mut finished = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return finished };
            let result = pool.install(|| work(item));
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            finished.push((index, result));
        }
    };
    // A spare item gives work to a thread whose own item waits for another thread.
    let threads = pool.current_num_threads();
    let feeders = at_once.clamp(1, threads + usize::from(threads > 1));
    let mut finished: Vec<_> = std::thread::scope(|scope| {
        let handles: Vec<_> = (0..feeders).map(|_| scope.spawn(feed)).collect();
        let join = |handle: std::thread::ScopedJoinHandle<'_, _>| {
            handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        handles.into_iter().flat_map(join).collect()
    });
    finished.sort_by_key(|(index, _)| *index);
    finished.into_iter().map(|(_, result)| result).collect()
}

/// Collects parallel results so that the error reported is the first in order, whatever the timing.
pub(crate) fn in_order<T: Send>(results: impl IndexedParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.with_max_len(1).collect::<Vec<_>>().into_iter().collect()
}
