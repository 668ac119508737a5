//! Runs the experiments.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bioexpl_report::{MetricRow, Results, read_table, write_atomically, write_table};
use serde::Deserialize;

use super::cohorts::{Cohort, option, place, words};
use super::files::{self, Labelled};
use super::{
    ABLATIONS, FULL, MISSING_PERCENTS, Measured, RIVALS, SEEDS, SIMULATED, SOFT_LABELS, TOP_PATHWAYS,
};
use crate::reproduce::studies::Studies;

/// The simulated cohort, and then the given ones.
pub fn measure(studies: &Studies, cohorts: &[Cohort]) -> Result<Measured> {
    let of_seed = |seed| {
        let mut measured = Measured::default();
        for cohort in [&Cohort::simulate(studies, seed)?].into_iter().chain(cohorts) {
            eprintln!("{}: seed {seed}", cohort.name);
            let labels = files::split_labels(&cohort.folder.join("labels.tsv"), seed)?;
            let folder = place(studies, &cohort.name, seed);
            Trial { studies, cohort, seed, folder, labels: &labels, measured: &mut measured }.run()?;
        }
        Ok(measured)
    };
    // A study of one split keeps about one core busy, so the seeds run side by side unless --threads limits them.
    let seeds: Vec<Result<Measured>> = match studies.thread_flags()[..] {
        [] => std::thread::scope(|scope| {
            let running = Vec::from_iter((0..SEEDS).map(|seed| scope.spawn(move || of_seed(seed))));
            running.into_iter().map(|seed| seed.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
        }),
        _ => (0..SEEDS).map(of_seed).collect(),
    };
    let names = [SIMULATED].into_iter().chain(cohorts.iter().map(|cohort| &*cohort.name));
    let mut all = Measured { cohorts: names.map(String::from).collect(), ..Measured::default() };
    for seed in seeds {
        seed?.values.into_iter().for_each(|(key, values)| all.values.entry(key).or_default().extend(values));
    }
    Ok(all)
}

/// One seed of one cohort.
struct Trial<'a> {
    studies: &'a Studies,
    cohort: &'a Cohort,
    seed: u64,
    folder: PathBuf,
    labels: &'a [Labelled],
    measured: &'a mut Measured,
}

#[derive(Deserialize)]
struct Attribution {
    pathway: String,
    attribution: f64,
}

impl Trial<'_> {
    fn run(&mut self) -> Result<()> {
        let (all, priors) = (self.outcome("labels.tsv", self.labels)?, self.cohort.priors());
        let mut full = [all.clone(), priors.clone()].concat();
        if self.cohort.name == SIMULATED {
            full.push(option("soft-labels", &self.cohort.folder.join("soft_labels.tsv")));
        }
        let results = self.study("", &full, &format!("--models {FULL},{}", RIVALS.join(",")))?;
        for part in ABLATIONS {
            self.study(&format!("without-{part}"), &full, &format!("--models {FULL} --without {part}"))?;
        }
        let scarce = [self.outcome("scarce.tsv", &files::scarce(self.labels, self.seed))?, priors].concat();
        for (kind, faithful) in SOFT_LABELS.into_iter().zip([Some(files::FAITHFUL), None, Some(0.0)]) {
            let table = faithful.map(|faithful| {
                self.write(&format!("{kind}.tsv"), files::soft_labels(self.labels, faithful, self.seed))
            });
            let mut inputs = scarce.clone();
            inputs.extend(table.transpose()?.map(|path| option("soft-labels", &path)));
            self.study(&format!("soft-labels-{kind}"), &inputs, &format!("--models {FULL}"))?;
        }
        self.incomplete(&full, !results.omics.pathways.is_empty())?;
        for row in results.omics.uncertainty_scores.iter().filter(|row| row.metric == "accuracy") {
            row.value
                .into_iter()
                .for_each(|value| self.add(&format!("fifth-{}", row.subset), "accuracy", value));
        }
        if self.cohort.name == SIMULATED {
            self.planted(&results, &full)?;
        }
        Ok(())
    }

    fn add(&mut self, condition: &str, metric: &str, value: f64) {
        self.measured.add(&self.cohort.name, condition, metric, value);
    }

    fn write(&self, name: &str, text: String) -> Result<PathBuf> {
        let path = self.folder.join(name);
        write_atomically(&path, text)?;
        Ok(path)
    }

    /// The options for all features with these labels.
    fn outcome(&self, name: &str, labels: &[Labelled]) -> Result<Vec<OsString>> {
        let path = self.folder.join(name);
        write_table(&path, labels)?;
        let protocol = words(&format!("--label label --split split --seed {}", self.seed));
        Ok([
            self.cohort.features(&self.cohort.tables),
            vec![option("outcome", &path)],
            protocol,
            self.studies.thread_flags(),
        ]
        .concat())
    }

    /// Records the scores under `condition`, or without one under each model's name.
    fn study(&mut self, condition: &str, inputs: &[OsString], flags: &str) -> Result<Results> {
        let out = self.folder.join(if condition.is_empty() { "models" } else { condition });
        let arguments = [&words(&format!("study {flags}")), inputs, &[option("out", &out)]].concat();
        self.studies.call(&arguments, &out.with_added_extension("txt"))?;
        let results = Results::read(&out)?;
        for row in &results.summary {
            self.add(if condition.is_empty() { &row.model } else { condition }, &row.metric, row.mean);
        }
        Ok(results)
    }

    /// Trains once, and predicts the test patients from less and less of their data.
    fn incomplete(&mut self, inputs: &[OsString], has_pathways: bool) -> Result<()> {
        let model = self.folder.join("model.safetensors");
        let train =
            [&words(&format!("train --force --model {FULL}")), inputs, &[option("out", &model)]].concat();
        self.studies.call(&train, &model.with_extension("txt"))?;
        let tested: BTreeSet<&str> =
            self.labels.iter().filter(|row| row.is_test()).map(|row| &*row.sample).collect();
        let texts =
            self.cohort.tables.iter().map(|(_, path)| files::read_text(path)).collect::<Result<Vec<_>>>()?;
        let missing = MISSING_PERCENTS.map(|percent| (format!("missing-{percent}"), percent, texts.len()));
        let mut from_all = None;
        for (condition, percent, modalities) in missing.into_iter().chain([("partial".into(), 0, 1)]) {
            let mut tables = Vec::new();
            for (index, ((name, _), text)) in
                self.cohort.tables.iter().zip(&texts).enumerate().take(modalities)
            {
                if let Some(text) =
                    files::masked(text, &tested, f64::from(percent) / 100.0, self.seed * 100 + index as u64)
                {
                    tables.push((*name, self.write(&format!("test-{name}.tsv"), text)?));
                }
            }
            let inputs = [vec![model.clone().into()], self.cohort.features(&tables)].concat();
            let [predictions, scores] =
                ["predictions", "scores"].map(|name| self.folder.join(format!("{condition}-{name}.tsv")));
            self.studies.call(&[words("predict"), inputs.clone()].concat(), &predictions)?;
            let files =
                vec![option("predictions", &predictions), option("outcome", &self.folder.join("labels.tsv"))];
            self.studies.call(&[words("score --label label"), files].concat(), &scores)?;
            for MetricRow { metric, value, .. } in read_table(&scores)? {
                value.into_iter().for_each(|value| self.add(&condition, &metric, value));
            }
            if has_pathways && [0, 30].contains(&percent) {
                let top = self.top_pathways(&inputs, &self.folder.join("attributions.tsv"))?;
                let shared = from_all.get_or_insert(top.clone()).intersection(&top).count();
                self.add(&condition, "agreement", shared as f64 / top.len() as f64);
            }
        }
        Ok(())
    }

    fn top_pathways(&self, inputs: &[OsString], table: &Path) -> Result<BTreeSet<String>> {
        self.studies.call(&[&words("explain --by pathway"), inputs].concat(), table)?;
        let mut sizes = BTreeMap::<String, f64>::new();
        for Attribution { pathway, attribution } in read_table(table)? {
            *sizes.entry(pathway).or_default() += attribution.abs();
        }
        let mut ranking = Vec::from_iter(sizes);
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranking.into_iter().take(TOP_PATHWAYS).map(|(pathway, _)| pathway).collect())
    }

    /// What only a known truth can show.
    fn planted(&mut self, results: &Results, inputs: &[OsString]) -> Result<()> {
        let planted = files::read_text(&self.cohort.folder.join("planted.txt"))?;
        let planted: BTreeSet<&str> = planted.lines().collect();
        let first = results.omics.pathways.iter().take(planted.len());
        let found = first.filter(|row| planted.contains(&*row.pathway)).count();
        self.add(FULL, "planted", found as f64 / planted.len() as f64);

        let (pathways, network) =
            (files::read_text(&self.cohort.pathways)?, files::read_text(&self.cohort.network)?);
        let [pathways, network] = files::shuffled(&pathways, &network, self.seed);
        let (mut inputs, priors) = (inputs.to_vec(), self.cohort.priors());
        inputs.retain(|argument| !priors.contains(argument));
        inputs.push(option("pathways", &self.write("shuffled.gmt", pathways)?));
        inputs.push(option("network", &self.write("shuffled.tsv", network)?));
        self.study("shuffled", &inputs, &format!("--models {FULL}")).map(drop)
    }
}
