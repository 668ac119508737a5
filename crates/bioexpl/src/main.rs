//! The `bioexpl` command.

use std::io::Write;

fn main() {
    let status = bioexpl::run(std::env::args_os().collect());
    let _ = std::io::stdout().flush();
    // A plain exit would have libtorch unregister each of its operators, which takes longer than a small job.
    // SAFETY: every file is written and closed, and nothing waits for the exit handlers.
    unsafe { libc::_exit(status.into()) }
}
