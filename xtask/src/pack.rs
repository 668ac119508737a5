//! `cargo xtask pack`: the GPU's test and benchmark, for a machine where nothing can be built or fetched.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::bench::path_variable;
use crate::test::ON_GPU;
use crate::{setup, workspace};

const NAME: &str = "bioexpl-gpu";

/// The files that the jobs on a GPU read, within the data folder.
const DATA: [&str; 5] = [
    "tcga/LUAD",
    "biomarkers/LUAD.txt",
    "multiomics/TCGA_BRCA_subtype",
    "priors/reactome.gmt.gz",
    "priors/string_edges.tsv.gz",
];

#[derive(clap::Args)]
#[command(
    after_help = "On that machine, unpack it and call `bioexpl-gpu/run test` or `bioexpl-gpu/run bench [JOB...]`."
)]
pub struct Options {
    /// The folder for the archive, bioexpl-gpu.tar.gz
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The folder that holds the benchmark's cohorts, which are packed too [default: BIOEXPL_DATA]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let (shell, targets) = (Shell::new()?, ["--bins", "--test", "study"]);
    let programs = [("bioexpl", "bin"), ("benches", "bin"), ("study", "test")];
    let (built, staging) = (setup::build(&targets, programs)?, shell.create_temp_dir()?);
    let (out, archive) = (shell.create_dir(staging.path().join(NAME))?, format!("{NAME}.tar.gz"));
    for (program, (name, _)) in built.iter().zip(programs) {
        cmd!(shell, "strip {program} -o {out}/{name}").quiet().run()?;
    }
    for file in shell.read_dir(workspace::root().join("benches"))? {
        if file.extension().is_some_and(|extension| extension == "py") {
            shell.copy_file(file, &out)?;
        }
    }
    if let Some(data) = options.data.clone().or_else(|| path_variable("BIOEXPL_DATA")) {
        let copy = shell.create_dir(out.join("data"))?;
        let _inside = shell.push_dir(data);
        cmd!(shell, "cp --recursive --parents --no-preserve=mode {DATA...} {copy}").quiet().run()?;
    }
    shell.write_file(out.join("run"), include_str!("pack.sh").replace("ON_GPU", ON_GPU))?;
    std::fs::set_permissions(out.join("run"), PermissionsExt::from_mode(0o755))?;
    let (staging, archive) = (staging.path(), shell.create_dir(&options.out)?.join(archive));
    cmd!(shell, "tar --create --gzip --directory {staging} --file {archive} {NAME}").quiet().run()?;
    println!("{}", archive.display());
    Ok(())
}
