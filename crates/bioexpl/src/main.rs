//! The `bioexpl` command.

fn main() -> std::process::ExitCode {
    bioexpl::run(std::env::args_os().collect()).into()
}
