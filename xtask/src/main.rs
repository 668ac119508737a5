//! The project's chores. Nothing here links libtorch, so they run before it is installed.

mod bench;
mod dist;
mod libtorch_cache;
mod pack;
mod reproduce;
mod setup;
mod test;
mod workspace;

use anyhow::Result;
use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Provide libtorch, unless LIBTORCH names a copy of your own
    Setup {
        /// Also get the CUDA libraries (several gigabytes)
        #[arg(long)]
        cuda: bool,
    },
    /// Set up, then run every test; with BIOEXPL_DATA set, also those on real cohorts
    Test {
        /// With cuda, run only the test that a GPU gives the CPU's studies
        #[arg(long, value_enum, default_value_t)]
        device: setup::Device,
    },
    /// Rerun the paper's experiments, and set the results beside the published ones
    Reproduce(reproduce::Options),
    /// Time our code beside the fastest Python peer, in seconds
    Bench(bench::Options),
    /// Pack the GPU's test and benchmark for a machine that has PyTorch 2.11, but no Rust or network
    Pack(pack::Options),
    /// Build an archive of the command with libtorch, which runs from any folder
    Dist(dist::Options),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Setup { cuda } => setup::run(cuda),
        Task::Test { device } => test::run(device),
        Task::Reproduce(options) => reproduce::run(&options),
        Task::Pack(options) => pack::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Bench(options) => bench::run(&options),
    }
}
