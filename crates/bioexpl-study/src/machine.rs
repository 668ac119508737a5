//! Where work runs. None of it changes a result on the CPU.

use std::num::NonZeroUsize;

use bioexpl_nn::Engine;
use clap::{Args, ValueEnum};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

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
    /// Fails if the device is not there. A program that uses both must ask for the GPU before it trains on the CPU.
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
