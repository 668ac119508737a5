//! Reads files as users give them, through the public interface.

mod cases;
#[cfg(feature = "fetch")]
mod fetch;
mod formats;
mod genes;
mod leaks;
mod limits;
mod outcomes;
mod priors;
mod properties;
mod real_data;
mod samples;
#[cfg(feature = "fetch")]
mod server;
mod support;
mod tables;
