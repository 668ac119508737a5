//! `--config`: a TOML file becomes further arguments, so that it faces the same checks as they do.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bioexpl_study::Provenance;
use clap::CommandFactory;
use clap::parser::ValueSource;
use toml::{Table, Value};

use crate::Cli;
use crate::output::say;

/// What a `study.toml` or `shard.toml` holds besides options.
const RECORDS: [&str; 4] = ["study", "sha256", "fingerprint", "part"];
const SECTIONS: [&str; 2] = ["inputs", "settings"];

pub fn expand(mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut cli = Cli::command().ignore_errors(true);
    let Ok(matches) = cli.try_get_matches_from_mut(&arguments) else { return Ok(arguments) };
    let (mut command, mut given, mut name) = (&cli, &matches, String::from("bioexpl"));
    while let Some((word, inner)) = given.subcommand()
        && let Some(subcommand) = command.find_subcommand(word)
    {
        (command, given, name) = (subcommand, inner, format!("{name} {word}"));
    }
    let Some(path) = given.get_one::<PathBuf>("config").filter(|_| matches.subcommand().is_some()) else {
        return Ok(arguments);
    };
    let context = || format!("cannot read the options in {}", path.display());
    let mut table: Table = fs::read_to_string(path)
        .with_context(context)?
        .trim_start_matches('\u{feff}')
        .parse()
        .with_context(context)?;
    if let Some(Value::Table(recorded)) = table.get("sha256") {
        let files = recorded.keys().map(PathBuf::from).collect();
        for (file, checksum) in (Provenance { files, ..Provenance::default() }).checksums()? {
            if recorded.get(&file) != Some(&checksum) {
                say(format_args!("note: {file} has changed since {} was written", path.display()));
            }
        }
    }
    table.retain(|key, _| !RECORDS.contains(&key));
    for section in SECTIONS {
        if let Some(Value::Table(options)) = table.remove(section) {
            table.extend(options);
        }
    }

    for (key, value) in table {
        let flag = key.to_lowercase().replace('_', "-");
        let Some(option) = command.get_arguments().find(|option| option.get_long() == Some(&flag)) else {
            bail!("{}: `{name}` has no option {key:?}; see `{name} --help`", path.display());
        };
        if given.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine) {
            continue;
        }
        for value in if let Value::Array(values) = value { values } else { vec![value] } {
            match value {
                Value::Boolean(set) if !option.get_action().takes_values() => {
                    arguments.extend(set.then(|| format!("--{flag}").into()))
                }
                Value::String(text) => arguments.push(format!("--{flag}={text}").into()),
                other => arguments.push(format!("--{flag}={other}").into()),
            }
        }
    }
    Ok(arguments)
}
