use std::path::PathBuf;

use anyhow::Result;
use bioexpl_report::words::counted;
use bioexpl_report::write_atomically;

use crate::Training;
use crate::output::{refuse_to_replace, say, tell};

/// Train one model on all samples, and save it
#[derive(clap::Args)]
#[command(after_help = "Example:
  bioexpl train --features rna.tsv.gz --outcome survival.tsv --genes known.txt --out model.safetensors")]
pub struct Options {
    /// The model file to write
    #[arg(long, value_name = "MODEL_FILE")]
    out: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    training: Training,
}

impl Options {
    pub fn run(self) -> Result<()> {
        refuse_to_replace(&[&self.out], self.force)?;
        let model = self.training.run(&false.into(), tell)?;
        write_atomically(&self.out, model.to_bytes()?)?;
        let (kind, strategy) = model.kind();
        say(format_args!(
            "Saved {kind}/{strategy}, on {}, as {}",
            counted(model.features().count(), "feature"),
            self.out.display()
        ));
        Ok(())
    }
}
