//! The list of jobs. Names, sizes and the inputs' distributions are those of `time_peers.py`.

use anyhow::{Context, Result};

use crate::peers::Peer;
use crate::{Options, binding, biographai, command, fits, kernels, library, paths, scale};

/// Our seconds, and the fastest peer's for the same work.
pub type Times = Result<(f64, Peer)>;

pub struct Job {
    pub name: &'static str,
    pub sizes: &'static [&'static str],
    pub time: fn(&str, &Options) -> Times,
    pub needs_data: bool,
    pub on_gpu: bool,
    /// It runs only when named.
    pub on_request: bool,
}

const fn job(name: &'static str, sizes: &'static [&str], time: fn(&str, &Options) -> Times) -> Job {
    Job { name, sizes, time, needs_data: false, on_gpu: false, on_request: false }
}

const fn on_data(name: &'static str, sizes: &'static [&str], time: fn(&str, &Options) -> Times) -> Job {
    Job { needs_data: true, ..job(name, sizes, time) }
}

impl Job {
    const fn on_gpu(self) -> Self {
        Self { on_gpu: true, ..self }
    }

    const fn on_request(self) -> Self {
        Self { on_request: true, ..self }
    }
}

pub const JOBS: &[Job] = &[
    job(
        "distance",
        &["32x100", "400x142", "1000x478", "4000x16", "4000x478", "500x20000"],
        kernels::distance,
    ),
    job("kal", &["32x3x100", "300x147x140", "1000x147x140", "4000x147x140"], kernels::kal),
    job("cindex", &["400", "10000", "100000"], kernels::cindex),
    job("cox", &["400", "10000"], kernels::cox),
    job("ig", &["100x19452"], kernels::ig),
    on_data("read", &["tcga/LUAD/expression.tsv.gz"], kernels::read),
    on_data("ridge", &["tcga/LUAD"], paths::ridge),
    on_data("elastic-net", &["tcga/LUAD"], paths::elastic_net),
    job("simulation", &["200"], command::simulation).on_gpu(),
    on_data("cox-nnet", &[command::LUAD], |size, options| command::network("cox-nnet", size, options))
        .on_gpu(),
    on_data("deepsurv", &[command::LUAD], |size, options| command::network("deepsurv", size, options))
        .on_gpu(),
    on_data("aesurv", &[command::LUAD], |size, options| command::network("aesurv", size, options)).on_gpu(),
    on_data("biographai", &["multiomics/TCGA_BRCA_subtype"], biographai::epoch).on_gpu(),
    on_data("library", library::MODELS, library::study).on_gpu(),
    on_data("study", &[command::LUAD], command::default_study).on_gpu(),
    on_data("threads", &["2"], command::threads),
    job("gene-space", fits::MODELS, fits::gene_space),
    job("row-space", fits::MODELS, fits::row_space),
    job("python", binding::SIZES, binding::kernel).on_request(),
    job("scale", scale::SIZES, scale::study).on_gpu().on_request(),
];

/// Reads a size such as `400x142`.
pub fn dimensions<const N: usize>(size: &str) -> Result<[usize; N]> {
    let numbers: Option<Vec<usize>> = size.split('x').map(|number| number.parse().ok()).collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers.with_context(|| format!("the size is {size:?}; give {N} whole numbers joined by x"))
}
