//! Methods paragraphs that name only what this study did, with its references.

use super::{group_by, is_linear};
use crate::kaplan_meier::follow_up_sentence;
use crate::page::{Block, Section};
use crate::words::{capitalised, counted, listed, metric_name};
use crate::{Observed, Results, SummaryRow};

const REFERENCES: [(&str, &str); 14] = [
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
        "uno_c",
        "Uno H et al. (2011). On the C-statistics for evaluating overall adequacy of risk prediction procedures with censored survival data. Statistics in Medicine 30:1105.",
    ),
    (
        "brier",
        "Graf E et al. (1999). Assessment and comparison of prognostic classification schemes for survival data. Statistics in Medicine 18:2529.",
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
    let paragraphs = [
        data(results),
        [models(results, &mut citations), training(results)].concat(),
        [statistics(results, &mut citations), patients(results, &mut citations)].concat(),
    ];
    let blocks = paragraphs.map(|sentences| Block::Text(sentences.join(" ")));
    Section::new("Methods", blocks.into_iter().chain([Block::List(citations.0)]))
}

impl Results {
    /// An entry of `study.toml`'s `[settings]`.
    fn setting(&self, name: &str) -> Option<&toml::Value> {
        self.settings.get("settings")?.get(name)
    }

    fn word_setting(&self, name: &str) -> Option<&str> {
        self.setting(name)?.as_str()
    }

    /// The scores of every arm that uses the features alone.
    fn molecular(&self) -> impl Iterator<Item = &SummaryRow> {
        self.summary.iter().filter(|row| !row.model.ends_with("clinical"))
    }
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
    if let Observed::Survival(survival) = &results.observed {
        sentences.extend(follow_up_sentence(survival, study.time_unit.as_deref()));
    }
    let scales = match &study.transforms[..] {
        [] => String::new(),
        [(_, transform)] => format!(" ({transform})"),
        several => {
            let scales: Vec<_> =
                several.iter().map(|(block, transform)| format!("{block}: {transform}")).collect();
            format!(" ({})", scales.join("; "))
        }
    };
    sentences.push(format!(
        "Features{scales} were standardised on the training patients and clipped at five standard deviations, with \
         missing values set to the training mean."
    ));
    if !study.lists.is_empty() {
        let lists = study.lists.iter().map(|(name, size)| format!("{name} ({})", counted(*size, "feature")));
        sentences.push(format!(
            "Prior knowledge came from {}: {}.",
            counted(study.lists.len(), "gene list"),
            listed(lists)
        ));
    }
    sentences
}

fn models(results: &Results, citations: &mut Citations) -> Vec<String> {
    let models = group_by(results.molecular(), |row| row.model.as_str());
    let models = listed(models.iter().map(|(model, _)| results.model_name(model) + &citations.cite(model)));
    let loss = match (&results.observed, results.word_setting("ties")) {
        (Observed::Survival(_), Some(ties)) => {
            format!("Cox's partial likelihood, with {}'s rule for ties", capitalised(ties))
        }
        (Observed::Survival(_), None) => "Cox's partial likelihood".into(),
        (Observed::Classes(_), _) if results.word_setting("class-weights") == Some("balanced") => {
            "cross-entropy, with every class counting the same".into()
        }
        (Observed::Classes(_), _) => "cross-entropy".into(),
        (Observed::Continuous(_), _) => "least squares".into(),
    };
    let mut sentences = vec![format!("We fitted {models} by {loss}.")];
    for (strategy, _) in group_by(results.molecular(), |row| row.strategy.as_str()) {
        let meaning = match strategy {
            "filtering" => "Filtering kept only the listed genes",
            "weighting" => "Weighting put a stronger penalty on the weights of the genes outside the list",
            "bioexpl" if results.word_setting("geometry") == Some("cosine") => {
                "BioExPL added a loss that aligns the cosine similarities between patients in a hidden layer with \
                 those on the listed genes"
            }
            "bioexpl" => {
                "BioExPL added a loss that aligns the distances between patients in a hidden layer with those on the \
                 listed genes"
            }
            "focus" => {
                "Focus averaged the unguided model with models in which the listed genes were scaled to larger shares \
                 of the input variance, weighting each by its validation likelihood and a prior that favours the \
                 unguided one"
            }
            _ => continue,
        };
        sentences.push(format!("{meaning}{}.", citations.cite(strategy)));
    }
    if !results.description.covariates.is_empty() {
        sentences.push(format!(
            "The clinical model was {} on {}. Each combined model was a second, linear model on the two models' \
             validation scores.",
            results.model_name("ridge"),
            listed(&results.description.covariates)
        ));
    }
    sentences
}

fn training(results: &Results) -> Vec<String> {
    let study = &results.description;
    let testing = match study.folds {
        1 => "Models were tested on the fixed test set.".into(),
        folds => format!(
            "All models were tested on the same {folds} folds, stratified by outcome, in {}.",
            counted(study.repeats, "repeat")
        ),
    };
    let single = study.validation == "single";
    let tuning = if single {
        "Penalties and other settings were chosen by the likelihood on one validation fold of the training patients."
    } else {
        "Penalties and other settings were chosen by the likelihood in a cross-validation within the training \
         patients, and the inner models were averaged."
    };
    let mut sentences = vec![testing, tuning.into()];
    sentences.extend(super::omics::methods(results));
    if results.molecular().any(|row| !is_linear(&row.model) && row.model != "biographai") {
        let count = |name| results.setting(name)?.as_integer();
        if let (Some(patience), Some(epochs), Some(kept)) =
            (count("patience"), count("epochs"), results.word_setting("restore"))
        {
            let length = match patience {
                0 => format!("for {epochs} epochs"),
                _ => format!(
                    "until {patience} epochs brought no better validation loss, or for {epochs} at most"
                ),
            };
            sentences.push(format!("Networks trained {length}, and the {kept} epoch was kept."));
        }
        if !single && results.setting("optimiser").is_none() {
            sentences
                .push("Each was fitted with two update rules, weighted by validation likelihood.".into());
        }
    }
    sentences
}

fn statistics(results: &Results, citations: &mut Citations) -> Vec<String> {
    let study = &results.description;
    let mut metric = metric_name(&study.main_metric) + &citations.cite(&study.main_metric);
    if matches!(results.observed, Observed::Classes(_)) && study.positive.is_none() {
        metric += " of each class against the rest, averaged over the classes";
    }
    let intervals = match study.folds {
        1 => format!("a bootstrap over the test patients{}", citations.cite("bootstrap")),
        _ => format!(
            "the corrected resampled t{}, which allows for the overlap between folds",
            citations.cite("resampled t")
        ),
    };
    let mut sentences = vec![format!(
        "The main metric was the {metric}. Intervals and two-sided p-values come from {intervals}."
    )];
    if results.summary.iter().any(|row| row.metric == "uno_c") {
        sentences.push(format!(
            "Uno's C{}, the time-dependent AUC and the Brier score{} were weighted by the inverse probability of censoring.",
            citations.cite("uno_c"),
            citations.cite("brier")
        ));
    }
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
    sentences
}

fn patients(results: &Results, citations: &mut Citations) -> Vec<String> {
    let mut sentences = Vec::new();
    if matches!(results.observed, Observed::Survival(_)) {
        sentences.push(format!(
            "Risk groups were split at the median validation score of the training patients, and described by \
             Kaplan-Meier curves{} and the log-rank test.",
            citations.cite("kaplan-meier")
        ));
    }
    if !results.hazard_ratios.is_empty() {
        let scores = match results.description.folds {
            1 => "the standardised test scores",
            _ => "the first repeat's test scores, standardised within each fold",
        };
        sentences.push(format!("Hazard ratios come from a Cox model on {scores}, with Wald intervals."));
    }
    if !results.importance.is_empty() {
        let mark = citations.cite("integrated gradients");
        sentences.push(format!("Features were ranked by Integrated Gradients{mark} on test patients."));
    }
    sentences
}
