//! Where work runs. None of it changes a result on the CPU.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use bioexpl_nn::Engine;
use clap::{Args, ValueEnum};
use rayon::iter::{IndexedParallelIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::StudyError;
use crate::error::Result;

/// Folds run side by side only while their copies of the features stay within this many bytes.
pub(crate) const FOLD_MEMORY: usize = 3 << 30;

/// The processors to use.
#[derive(Debug, Clone, Copy, Default, Args)]
#[command(about = None, long_about = None, next_help_heading = "Machine")]
pub struct Machine {
    /// The most threads to compute on [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Where networks are trained
    #[arg(long, value_enum, default_value_t)]
    pub device: Device,
}

/// A kind of processor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Device {
    #[default]
    Cpu,
    Cuda,
    /// The CPU, by the code that a GPU runs. It is slower, and lets that code be tested anywhere.
    #[value(skip)]
    CpuTensors,
}

/// How far a run has come, in units of roughly equal time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// Work done by this run.
    pub done: u64,
    /// Work that this run has to do, which leaves out what was stored.
    pub total: u64,
}

impl Machine {
    /// Fails if the device is not there.
    pub fn engine(&self) -> Result<Engine> {
        Ok(match self.device {
            Device::Cpu => Engine::Fused,
            Device::Cuda => Engine::cuda()?,
            Device::CpuTensors => Engine::Tensors(tch::Device::Cpu),
        })
    }

    pub(crate) fn pool(&self) -> Result<ThreadPool> {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = self.threads.map_or(cores, NonZeroUsize::get).min(4 * cores);
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        Ok(builder.start_handler(|_| tch::set_num_threads(1)).build()?)
    }
}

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

    pub fn advance(&self, cost: u64) -> Result<()> {
        let done = self.done.fetch_add(cost, Ordering::Relaxed) + cost;
        if !(self.watch)(Progress { done, total: self.total }) {
            self.stopped.store(true, Ordering::Relaxed);
        }
        if self.stopped.load(Ordering::Relaxed) { Err(StudyError::Stopped) } else { Ok(()) }
    }
}

/// Runs `work` on each item in `pool`, with no more items under way than threads or than memory allows.
///
/// Plain `par_iter` would start any number of them, since a thread that waits for a nested job takes on new ones.
pub(crate) fn map_bounded<T: Sync, R: Send>(
    pool: &ThreadPool,
    items: &[T],
    bytes_each: usize,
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
    let feeders = (FOLD_MEMORY / bytes_each.max(1)).clamp(1, pool.current_num_threads());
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
