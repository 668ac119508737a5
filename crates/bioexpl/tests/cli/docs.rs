use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Desk;

fn in_repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

/// Runs a page's `sh` blocks in order, but for the lines that build the binary, which exists already.
fn run_commands_of(page: &str) -> Desk {
    let (desk, text) = (Desk::new(), fs::read_to_string(in_repository(page)).unwrap());
    let blocks = text.split("```sh\n").skip(1).filter_map(|block| block.split("```").next());
    let lines = blocks.flat_map(str::lines).filter(|line| !line.starts_with("cargo "));
    let script = lines.collect::<Vec<_>>().join("\n");
    fs::create_dir_all(desk.path().join("target/release")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_bioexpl"), desk.path().join("target/release/bioexpl"))
        .unwrap();
    let output = Command::new("bash")
        .args(["-eu", "-o", "pipefail", "-c", &script])
        .current_dir(desk.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{page}: {}", String::from_utf8_lossy(&output.stderr));
    desk
}

#[test]
fn the_readme_leads_to_a_report() {
    assert!(run_commands_of("README.md").read("demo/study/report.html").contains("Did the gene list help?"));
}

#[test]
fn the_tutorial_runs_as_written() {
    assert!(
        run_commands_of("docs/tutorial.md").read("validation/report.html").contains("External validation")
    );
}

#[test]
fn the_multiomics_page_runs_as_written() {
    assert!(run_commands_of("docs/multiomics.md").read("omics/pathways.tsv").starts_with("sample\tpathway"));
}

#[test]
fn the_command_reference_is_current() {
    let desk = Desk::new();
    let overview = desk.run("-h");
    let mut page = format!(
        "# Command reference\n\nGenerated from `--help` by `BIOEXPL_UPDATE=1 cargo xtask test`.\n\n```text\n{overview}```\n"
    );
    let mut pending = subcommands(&overview, "");
    while let Some(command) = pending.pop() {
        let help = desk.run(&format!("{command} -h"));
        assert!(help.contains("\nExample"), "`{command} --help` has no example");
        page += &format!("\n## {command}\n\n```text\n{help}```\n");
        pending.extend(subcommands(&help, &format!("{command} ")));
    }
    let path = in_repository("docs/commands.md");
    if std::env::var_os("BIOEXPL_UPDATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "docs/commands.md is stale; run the tests with BIOEXPL_UPDATE=1"
    );
}

/// Last first.
fn subcommands(help: &str, prefix: &str) -> Vec<String> {
    let lines =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = lines
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !matches!(*name, "" | "help"));
    names.map(|name| format!("{prefix}{name}")).collect::<Vec<_>>().into_iter().rev().collect()
}
