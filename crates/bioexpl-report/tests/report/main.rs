//! The crate as its users see it. Pages are left under `target/tmp`, to be looked at.

mod browser;
mod example;
mod pages;
mod tables;
