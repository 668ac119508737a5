//! A methods paragraph that names only what this study did, with its references.

use super::{BASELINE, group_by};
use crate::page::{Block, Section};
use crate::words::{counted, listed, metric_name, model_name};
use crate::{Observed, Results};

const REFERENCES: [(&str, &str); 12] = [
    ("cox-nnet", "Ching T, Zhu X, Garmire LX (2018). Cox-nnet. PLoS Computational Biology 14:e1006076."),
    ("deepsurv", "Katzman JL et al. (2018). DeepSurv. BMC Medical Research Methodology 18:24."),
    ("aesurv", "Shen Y et al. (2024). AESurv. Briefings in Bioinformatics."),
    ("biographai", "Liu, Zhu and Zhang (2025). Frontiers in Immunology, doi 10.3389/fimmu.2025.1633989."),
    (
        "elastic-net",
        "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. Journal of the Royal Statistical Society B 67:301.",
    ),
    (
        "bioexpl",
        "Baek, Jang, Kim, Parsa and Kang. Knowledge-guided learning with curated prior genetic biomarkers for robust model interpretation. Bioinformatics.",
    ),
    (
        "c_index",
        "Harrell FE, Lee KL, Mark DB (1996). Multivariable prognostic models. Statistics in Medicine 15:361.",
    ),
    (
        "resampled t",
        "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52:239.",
    ),
    (
        "bootstrap",
        "Efron B (1979). Bootstrap methods: another look at the jackknife. Annals of Statistics 7:1.",
    ),
    (
        "holm",
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics 6:65.",
    ),
    (
        "kaplan-meier",
        "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. Journal of the American Statistical Association 53:457.",
    ),
    (
        "integrated gradients",
        "Sundararajan M, Taly A, Yan Q (2017). Axiomatic attribution for deep networks. Proceedings of ICML, PMLR 70:3319.",
    ),
];

/// The references cited so far, in order.
#[derive(Default)]
struct Citations(Vec<String>);

impl Citations {
    /// The mark of a topic's reference, such as ` [2]`; nothing if it has none.
    fn cite(&mut self, topic: &str) -> String {
        let Some((_, reference)) = REFERENCES.iter().find(|(known, _)| *known == topic) else {
            return String::new();
        };
        self.0.push((*reference).into());
        format!(" [{}]", self.0.len())
    }
}

pub(super) fn section(results: &Results) -> Section {
    let mut citations = Citations::default();
    let sentences =
        [data(results), models(results, &mut citations), statistics(results, &mut citations)].concat();
    Section::new("Methods", [Block::Text(sentences.join(" ")), Block::List(citations.0)])
}

fn data(results: &Results) -> Vec<String> {
    let study = &results.description;
    let mut sentences = vec![format!(
        "We analysed {} and {} with bioexpl {} (seed {}; study.toml has every setting).",
        results.observed.describe(),
        counted(study.features, "feature"),
        study.version,
        study.seed
    )];
    if !study.transforms.is_empty() {
        let transforms: Vec<_> =
            study.transforms.iter().map(|(block, transform)| format!("{block}: {transform}")).collect();
        sentences
            .push(format!("Preprocessing was fitted without the test patients ({}).", transforms.join("; ")));
    }
    if !study.lists.is_empty() {
        let lists = study.lists.iter().map(|(name, size)| format!("{name} ({})", counted(*size, "feature")));
        sentences.push(format!(
            "Prior knowledge came from {}: {}.",
            counted(study.lists.len(), "gene list"),
            listed(lists)
        ));
    }
    if !study.covariates.is_empty() {
        sentences.push(format!("The clinical model used {}.", listed(&study.covariates)));
    }
    sentences
}

fn models(results: &Results, citations: &mut Citations) -> Vec<String> {
    let study = &results.description;
    let molecular = || results.summary.iter().filter(|row| !row.model.ends_with("clinical"));
    let models = group_by(molecular(), |row| row.model.as_str());
    let models = listed(models.iter().map(|(model, _)| model_name(model) + &citations.cite(model)));
    let mut sentences = vec![format!("We fitted {models}.")];
    for (strategy, _) in
        group_by(molecular().filter(|row| row.strategy != BASELINE), |row| row.strategy.as_str())
    {
        let meaning = match strategy {
            "filtering" => "Filtering keeps only the listed genes",
            "weighting" => "Weighting penalises the weights of the genes outside the list",
            "bioexpl" => {
                "BioExPL aligns the distances between patients in a hidden layer with those on the listed genes"
            }
            "focus" => {
                "Focus gives the listed genes a larger share of the input variance, and weights each share by its validation likelihood"
            }
            _ => continue,
        };
        sentences.push(format!("{meaning}{}.", citations.cite(strategy)));
    }
    sentences.push(match study.folds {
        1 => "Models were tested on the fixed test set.".into(),
        folds => format!(
            "All models were tested on the same {folds} folds, in {}.",
            counted(study.repeats, "repeat")
        ),
    });
    let tuning = match study.validation.as_str() {
        "single" => "Settings were chosen on one validation fold, apart from the test patients.",
        _ => {
            "Settings were chosen by cross-validation within the training patients, and the inner models were averaged."
        }
    };
    sentences.push(tuning.into());
    sentences
}

fn statistics(results: &Results, citations: &mut Citations) -> Vec<String> {
    let study = &results.description;
    let metric = metric_name(&study.main_metric) + &citations.cite(&study.main_metric);
    let intervals = match study.folds {
        1 => format!("a bootstrap over the test patients{}", citations.cite("bootstrap")),
        _ => format!(
            "the corrected resampled t{}, which allows for the overlap between folds",
            citations.cite("resampled t")
        ),
    };
    let mut sentences = vec![format!("The main metric was the {metric}. Intervals come from {intervals}.")];
    if let Some(row) = results.comparisons.iter().find(|row| row.primary && row.against != "random") {
        let (arm, rival) = (results.arm_name(super::arm!(row)), results.rival_name(row));
        sentences.push(format!("The primary comparison was {arm} against {rival}."));
    }
    if results.comparisons.iter().any(|row| !row.primary && row.against != "random") {
        sentences.push(format!(
            "Secondary comparisons were corrected by Holm's method{}.",
            citations.cite("holm")
        ));
    }
    let draws = results.random_lists.iter().filter(|row| row.draw > 0).count();
    if draws > 0 {
        sentences.push(format!(
            "As a control, the primary model was refitted in the first repeat with {}, matched in size, mean and \
             variance; p is (1 + lists at least as good) / (1 + lists).",
            counted(draws, "random gene list")
        ));
    }
    if matches!(results.observed, Observed::Survival(_)) {
        let mark = citations.cite("kaplan-meier");
        sentences
            .push(format!("Risk groups were described by Kaplan-Meier curves{mark} and the log-rank test."));
    }
    if !results.importance.is_empty() {
        let mark = citations.cite("integrated gradients");
        sentences.push(format!("Features were ranked by Integrated Gradients{mark} on test patients."));
    }
    sentences
}
