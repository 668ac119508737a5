//! The kernels through the Python package, against the same kernels called from Rust.

use anyhow::{Context, bail};

use crate::jobs::Times;
use crate::peers::Peer;
use crate::{Options, kernels};

pub const SIZES: &[&str] = &[
    "distance/1000x478",
    "distance/4000x16",
    "distance/4000x478",
    "distance/500x20000",
    "kal/1000x147x140",
    "kal/4000x147x140",
    "cindex/10000",
    "cindex/100000",
];

/// The ratio is the share of its speed that a kernel keeps. The peers' Python must have the package.
pub fn kernel(size: &str, options: &Options) -> Times {
    let (job, size) = size.split_once('/').context("give the size as JOB/SIZE")?;
    let time = match job {
        "distance" => kernels::distance,
        "kal" => kernels::kal,
        "cindex" => kernels::cindex,
        _ => bail!("the package has no kernel {job:?}"),
    };
    let peer_script = options.peer_script.with_file_name("time_binding.py");
    let (from_rust, from_python) = time(size, &Options { peer_script, ..options.clone() })?;
    Ok((from_python.seconds, Peer { name: "rust".to_owned(), seconds: from_rust }))
}
