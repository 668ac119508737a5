//! The paper's claims about the TCGA cohorts.
//!
//! A verdict rests on whole transcriptomes alone, since a panel lacks most of the curated genes. What the
//! panels show is given beside it.

use anyhow::Result;
use bioexpl_report::words::{counted, listed, model_name, number, p_value, signed, strategy_name};

use super::trend::{self, OUTLIERS};
use super::{COHORTS, Cohort, Measured, NETWORKS, Network, SHOWCASE, STRATEGIES, TOP, average};
use crate::reproduce::claim::{Claim, Tally};
use crate::reproduce::comparison::Comparison;
use crate::reproduce::overhead;
use crate::reproduce::scores::{BIOEXPL, Scores, Test, too_few_repeats};

/// How far our mean C-index may fall short of the paper's, whose patients and processing differ.
const TOLERANCE: f64 = 0.01;
/// How far an unguided network may trail ridge Cox and still be a fair baseline.
const FAIR_BASELINE: f64 = 0.01;

pub fn judge(measured: &Measured, comparison: &Comparison) -> Result<Vec<Claim>> {
    let overall = [
        levels(measured, comparison)?,
        improvement(measured)?,
        best_strategy(measured),
        significance(measured)?,
        random_lists(measured)?,
        random_significance(measured)?,
        euclidean(measured)?,
    ];
    let no_whole = measured.whole().is_empty().then(|| "Every cohort here is a gene panel.".to_owned());
    let mut claims: Vec<_> = overall.into_iter().map(|claim| claim.unless(no_whole.clone())).collect();
    claims.extend([largest_gains(measured), list_size(measured), top_genes(measured), random_path(measured)]);
    claims.push(
        Claim::new(
            "tcga_literature",
            "Top genes outside the list are supported by the literature",
            false,
            "",
        )
        .unless(Some("The paper searched the literature by hand, which no computation repeats.".into())),
    );
    let (timed, overheads) = &measured.overhead;
    let mut cost = overhead::claim("tcga_overhead", "TCGA: the overhead is marginal (note S3)", overheads);
    cost.evidence += &format!(
        " This is on {timed}. Our networks train in the span of the patients, which makes an epoch far cheaper \
         than one on all genes, and so the loss a larger part of it."
    );
    claims.push(cost);
    Ok(claims)
}

/// Counts the pairs of cohort and network that pass, on whole transcriptomes, and words it.
fn tally(measured: &Measured, passes: impl Fn(&Network) -> Result<bool>) -> Result<(Tally, String)> {
    let count = |cohorts: &[&Cohort]| -> Result<Tally> {
        cohorts.iter().flat_map(|cohort| &cohort.networks).map(&passes).collect()
    };
    let (whole, panels): (Vec<_>, Vec<_>) = measured.cohorts.iter().partition(|cohort| cohort.is_whole());
    let (on_whole, on_panels) = (count(&whole)?, count(&panels)?);
    let text = match (whole.is_empty(), panels.is_empty()) {
        (_, true) => format!("{on_whole} comparisons"),
        (true, _) => format!("{on_panels} comparisons on panels"),
        _ => format!("{on_whole} comparisons on whole transcriptomes, and {on_panels} on panels"),
    };
    Ok((on_whole, text))
}

/// The whole transcriptomes, or failing those the panels.
fn likest(measured: &Measured) -> (Vec<&Cohort>, String) {
    let whole = measured.whole();
    let cohorts = if whole.is_empty() { measured.cohorts.iter().collect() } else { whole };
    let names = listed(cohorts.iter().map(|cohort| cohort.name));
    (cohorts, names)
}

/// Why a claim about these cohorts cannot be judged, if any is absent or a panel.
fn unlike(measured: &Measured, names: &[&str]) -> Option<String> {
    let lacking = names.iter().filter(|name| !measured.cohort(name).is_some_and(Cohort::is_whole));
    let lacking: Vec<&str> = lacking.copied().collect();
    (!lacking.is_empty()).then(|| format!("The data have no whole transcriptome for {}.", listed(lacking)))
}

fn mean_over(cohorts: &[&Cohort], value: impl Fn(&Network) -> f64) -> f64 {
    average(cohorts.iter().flat_map(|cohort| &cohort.networks).map(value))
}

fn levels(measured: &Measured, comparison: &Comparison) -> Result<Claim> {
    let (cohorts, names) = likest(measured);
    let cells = cohorts
        .iter()
        .flat_map(|cohort| NETWORKS.map(|network| format!("{}/{network}/{BIOEXPL}", cohort.name)));
    let paper = average(cells.map(|cell| comparison.paper("table1", &cell)).collect::<Result<Vec<_>>>()?);
    let ours = mean_over(&cohorts, |network| network.bioexpl().mean());
    let ridge = average(cohorts.iter().map(|cohort| cohort.ridge.mean()));
    Ok(Claim::new(
        "tcga_levels",
        "BioExPL reaches the C-indices of Table 1",
        ours >= paper - TOLERANCE,
        format!(
            "Over {names}, BioExPL averages {ours:.3} against the paper's {paper:.3}; we allow {TOLERANCE} less. \
             Ridge Cox, with no list, averages {ridge:.3}."
        ),
    ))
}

fn improvement(measured: &Measured) -> Result<Claim> {
    let (wins, text) = tally(measured, |network| Ok(network.gain() > 0.0))?;
    let (cohorts, names) = likest(measured);
    let gain = mean_over(&cohorts, |network| network.bioexpl().mean() - network.baseline().mean());
    let leads = [0, 1, 2].map(|place| {
        average(
            measured
                .cohorts
                .iter()
                .map(|cohort| cohort.networks[place].baseline().mean() - cohort.ridge.mean()),
        )
    });
    let mut evidence = format!(
        "It is ahead in {text}. Over {names}, the mean gain is {}. Over all cohorts, the baselines differ from ridge \
         Cox by {}.",
        signed(gain),
        listed(leads.iter().zip(NETWORKS).map(|(lead, network)| format!(
            "{} ({})",
            signed(*lead),
            model_name(network)
        )))
    );
    if leads.iter().any(|lead| *lead < -FAIR_BASELINE) {
        evidence += " A baseline that trails ridge Cox leaves room for a gain that owes nothing to the list.";
    }
    Ok(Claim::new("tcga_improves", "BioExPL improves every network on every cohort", wins.all(), evidence))
}

fn best_strategy(measured: &Measured) -> Claim {
    let (cohorts, names) = likest(measured);
    let winners = [0, 1, 2].map(|place| {
        let mean = |column: usize| {
            average(cohorts.iter().map(|cohort| cohort.networks[place].strategies[column].mean()))
        };
        // The first of equals wins, so a tie is no win for BioExPL.
        STRATEGIES[(1..STRATEGIES.len())
            .fold(0, |best, column| if mean(column) > mean(best) { column } else { best })]
    });
    let words = (winners.iter().zip(NETWORKS))
        .map(|(winner, network)| format!("{} for {}", strategy_name(winner), model_name(network)));
    Claim::new(
        "tcga_best_strategy",
        "BioExPL has the best mean of the four strategies, for each network",
        winners == [BIOEXPL; 3],
        format!("Over {names}, the best is {}.", listed(words)),
    )
}

/// Whether BioExPL is significantly ahead of a rival in most comparisons.
fn mostly_significant(
    measured: &Measured,
    (id, statement): (&str, &str),
    rival: fn(&Network) -> &Scores,
    (test_name, test, level): (&str, Test, f64),
) -> Result<Claim> {
    let ahead = |test: Test, level: f64| {
        tally(measured, |network| {
            let (ours, rival) = (network.bioexpl(), rival(network));
            Ok(ours.mean() > rival.mean() && test(ours, rival)? < level)
        })
    };
    let ((wins, text), (_, corrected)) = (ahead(test, level)?, ahead(Scores::corrected_p, 0.05)?);
    let evidence = format!(
        "By the {test_name} test, it is ahead with p < {level} in {text}. By the corrected t, it is ahead with \
         p < 0.05 in {corrected}."
    );
    Ok(Claim::new(id, statement, wins.most(), evidence).unless(too_few_repeats(
        test,
        level,
        measured.repeats(),
    )?))
}

fn significance(measured: &Measured) -> Result<Claim> {
    let claim = ("tcga_significant", "The gain over the baseline is significant in most comparisons");
    mostly_significant(measured, claim, Network::baseline, ("rank-sum", Scores::rank_sum_p, 0.05))
}

fn random_significance(measured: &Measured) -> Result<Claim> {
    let claim = (
        "tcga_random_significant",
        "The curated list's lead over random ones is significant in most comparisons",
    );
    mostly_significant(
        measured,
        claim,
        |network| &network.random,
        ("signed-rank", Scores::signed_rank_p, 0.01),
    )
}

fn random_lists(measured: &Measured) -> Result<Claim> {
    let lead =
        |cohorts: &[&Cohort]| mean_over(cohorts, |network| network.bioexpl().mean() - network.random.mean());
    let (cohorts, names) = likest(measured);
    let ahead: Tally = cohorts.iter().map(|cohort| lead(&[cohort]) > 0.0).collect();
    let (_, text) = tally(measured, |network| Ok(network.bioexpl().mean() > network.random.mean()))?;
    Ok(Claim::new(
        "tcga_random",
        "Random gene lists do worse than the curated one on every cohort (Table 2)",
        ahead.all(),
        format!(
            "Averaged over the networks, the curated list is ahead on {ahead} cohorts ({names}), and the mean \
             difference is {}. Network by network, it is ahead in {text}.",
            signed((lead(&cohorts) * 1e4).round() / 1e4)
        ),
    ))
}

fn euclidean(measured: &Measured) -> Result<Claim> {
    let (wins, text) = tally(measured, |network| Ok(network.bioexpl().mean() > network.cosine.mean()))?;
    Ok(Claim::new(
        "tcga_euclidean",
        "TCGA: Euclidean distance generally beats cosine similarity (note S2)",
        wins.most(),
        format!("It is ahead in {text}; the claim needs most."),
    ))
}

fn largest_gains(measured: &Measured) -> Claim {
    let mut gains: Vec<_> =
        measured.cohorts.iter().map(|cohort| (cohort.name, mean_over(&[cohort], Network::gain))).collect();
    gains.sort_by(|a, b| b.1.total_cmp(&a.1));
    gains.truncate(OUTLIERS.len());
    let leaders = listed(gains.iter().map(|(name, gain)| format!("{name} ({gain:+.2}%)")));
    Claim::new(
        "tcga_largest_gains",
        "LUSC and COAD gain the most",
        gains.iter().all(|(name, gain)| OUTLIERS.contains(name) && *gain > 0.0),
        format!("Of our {}, the most gain goes to {leaders}.", counted(measured.cohorts.len(), "cohort")),
    )
    .unless(unlike(measured, &COHORTS))
}

fn list_size(measured: &Measured) -> Claim {
    let trends: Vec<_> = (NETWORKS.iter().enumerate())
        .filter_map(|(place, network)| Some((model_name(network), trend::fit(measured, place)?.correlation)))
        .collect();
    let rising: Tally = trends.iter().map(|(_, trend)| trend.r > 0.0).collect();
    let significant: Tally = trends.iter().map(|(_, trend)| trend.p < 0.05).collect();
    let words = trends
        .iter()
        .map(|(network, trend)| format!("{} for {network} ({})", number(trend.r), p_value(trend.p)));
    let evidence = match trends[..] {
        [] => "Our cohorts give no correlation.".into(),
        _ => format!(
            "Pearson's r is {}. As in the paper, all must be positive and most significant.",
            listed(words)
        ),
    };
    let fitted: Vec<_> = COHORTS.into_iter().filter(|name| !OUTLIERS.contains(name)).collect();
    let statement = "The gain grows with the number of curated genes (Figure 3a)";
    Claim::new("tcga_list_size", statement, rising.all() && significant.most(), evidence)
        .unless(unlike(measured, &fitted))
}

fn top_genes(measured: &Measured) -> Claim {
    let rises: Tally =
        measured.showcase.iter().map(|network| network.bioexpl_top > network.baseline_top).collect();
    let counts = measured.showcase.iter().map(|network| {
        let (before, after, (curated, random)) = (network.baseline_top, network.bioexpl_top, network.control_top);
        format!(
            "{} goes from {before} to {after}; on one repeat, the curated list has {curated} and a random one {random}.",
            model_name(network.network)
        )
    });
    let statement = format!("BioExPL puts more curated genes in the top {TOP} on {SHOWCASE} (Figure 3b)");
    Claim::new("tcga_top_genes", &statement, rises.all(), counts.collect::<Vec<_>>().join(" "))
        .unless(unlike(measured, &[SHOWCASE]))
}

fn random_path(measured: &Measured) -> Claim {
    let pairs =
        measured.showcase.iter().flat_map(|network| network.curated_path.iter().zip(&network.random_path));
    let ahead: Tally = pairs.map(|(curated, random)| curated.mean() > random.mean()).collect();
    let evidence = (!measured.showcase.is_empty())
        .then(|| format!("The curated list is ahead at {ahead} pairs of network and lambda."));
    let statement = format!("Random lists do worse at every lambda on {SHOWCASE} (Figure 3c)");
    Claim::new("tcga_random_path", &statement, ahead.all(), evidence.unwrap_or_default())
        .unless(unlike(measured, &[SHOWCASE]))
}
