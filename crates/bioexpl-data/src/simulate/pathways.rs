//! Three modalities whose classes depend on a few planted pathways.

use ndarray::{Array1, Array2, Axis};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use rand::Rng;
use rand::seq::SliceRandom;

use super::numbered;
use crate::{Block, Classes, Cohort, DataError, Feature, GeneList, Link, Outcome, Priors, Seed};

const CLASSES: [&str; 3] = ["A", "B", "C"];
const PLANTED_PER_CLASS: usize = 2;
const PATHWAY_GENES: usize = 20;
/// The share of a pathway's genes that fall when it is active.
const REPRESSED: f64 = 0.15;
/// By how many of its standard deviations a planted pathway is more active in its class.
const EFFECT: f32 = 1.8;
/// Each modality's name, every how many genes it measures, its loading on pathway activity, and the share of
/// patients who lack it.
const MODALITIES: [(&str, usize, f32, f64); 3] =
    [("mrna", 1, 0.25, 0.0), ("methylation", 2, -0.2, 0.2), ("protein", 8, 0.35, 0.3)];
/// Programmes that cut across pathways and say nothing of the class, such as tumour purity.
const NUISANCES: usize = 10;
/// The lead of the true class's logit in a soft label, over noise of standard deviation 1.
const SOFT_LABEL_LEAD: f32 = 2.0;

/// A cohort with planted pathways.
#[derive(Debug, Clone)]
pub struct PlantedPathways {
    /// Its priors hold the pathways, a network within them, marker genes, and a noisy soft label for each sample.
    pub cohort: Cohort,
    /// The names of the pathways that differ between the classes.
    pub planted: Vec<String>,
}

/// Draws three classes of `samples` patients. Each gene is in one pathway of 20, and six of those are planted.
pub fn pathway_cohort(samples: usize, genes: usize, seed: Seed) -> Result<PlantedPathways, DataError> {
    if !(30..=100_000).contains(&samples) || !(200..=100_000).contains(&genes) || samples * genes > 1 << 30 {
        let limits = "the limits are 30 to 100,000 samples, 200 to 100,000 genes and a billion cells";
        return Err(DataError::Simulation(limits.into()));
    }
    let mut rng = seed.child("pathways", 0).rng();
    let (sample_names, gene_names) = (numbered("patient", samples), numbered("gene", genes));
    let mut order: Vec<usize> = (0..genes).collect();
    order.shuffle(&mut rng);
    let members: Vec<&[usize]> = order.chunks(PATHWAY_GENES).collect();
    let mut pathway_names = numbered("pathway", members.len());
    pathway_names.shuffle(&mut rng);
    let (mut pathway_of, mut signs) = (vec![0; genes], vec![1.0_f32; genes]);
    for (place, &gene) in order.iter().enumerate() {
        (pathway_of[gene], signs[gene]) =
            (place / PATHWAY_GENES, if rng.random_bool(REPRESSED) { -1.0 } else { 1.0 });
    }

    let mut labels: Vec<usize> = (0..samples).map(|row| row % CLASSES.len()).collect();
    labels.shuffle(&mut rng);
    let mut activity: Array2<f32> = Array2::random_using((samples, members.len()), StandardNormal, &mut rng);
    for (mut activity, class) in activity.rows_mut().into_iter().zip(&labels) {
        (0..PLANTED_PER_CLASS).for_each(|nth| activity[class * PLANTED_PER_CLASS + nth] += EFFECT);
    }
    let nuisance: Array2<f32> = Array2::random_using((samples, NUISANCES), StandardNormal, &mut rng);
    let mut blocks = Vec::new();
    for (name, stride, loading, absent) in MODALITIES {
        let measured: Vec<usize> = (0..genes).step_by(stride).collect();
        let loadings: Array2<f32> =
            Array2::random_using((NUISANCES, measured.len()), StandardNormal, &mut rng);
        let mut values = nuisance.dot(&loadings) * (0.25 / NUISANCES as f32).sqrt();
        for (mut values, activity) in values.axis_iter_mut(Axis(0)).zip(activity.rows()) {
            let lacking = if rng.random_bool(absent) { f32::NAN } else { 0.0 };
            for (value, &gene) in values.iter_mut().zip(&measured) {
                let noise: f32 = rng.sample(StandardNormal);
                *value += lacking + noise + loading * signs[gene] * activity[pathway_of[gene]];
            }
        }
        let features = measured.iter().map(|&gene| Feature::gene(&gene_names[gene])).collect();
        blocks.push(Block::new(name, features, values)?);
    }

    let list = |name: &str, genes: &mut dyn Iterator<Item = &usize>| {
        let mut genes: Vec<String> = genes.map(|&gene| gene_names[gene].clone()).collect();
        genes.sort_unstable();
        GeneList { name: name.to_owned(), genes }
    };
    let mut priors = Priors::default();
    for (name, genes) in pathway_names.iter().zip(&members) {
        priors.pathways.push(list(name, &mut genes.iter()));
        // Each gene is linked to the next two of its pathway, and to any gene at all one time in two.
        for (place, &gene) in genes.iter().enumerate() {
            let stray = rng.random_bool(0.5).then(|| order[rng.random_range(0..order.len())]);
            let others =
                genes.iter().copied().skip(place + 1).take(2).chain(stray).filter(|&other| other != gene);
            let link = |other| Link { genes: [gene, other].map(|end| gene_names[end].clone()), weight: 1.0 };
            priors.network.extend(others.map(link));
        }
    }
    priors.pathways.sort_by(|a, b| a.name.cmp(&b.name));
    for (class, planted) in CLASSES.iter().zip(members.chunks(PLANTED_PER_CLASS)) {
        priors
            .markers
            .push(list(class, &mut planted.iter().copied().flatten().filter(|&&gene| signs[gene] > 0.0)));
    }
    for (name, &class) in sample_names.iter().zip(&labels) {
        let mut logits: Array1<f32> = Array1::random_using(CLASSES.len(), StandardNormal, &mut rng);
        logits[class] += SOFT_LABEL_LEAD;
        let odds = logits.exp();
        priors.soft_labels.insert(name.clone(), (&odds / odds.sum()).to_vec());
    }
    let outcome =
        Outcome::Classes(Classes::new(&labels.iter().map(|&class| CLASSES[class]).collect::<Vec<_>>()));
    Ok(PlantedPathways {
        cohort: Cohort::new(sample_names, blocks, outcome)?.with_priors(priors),
        planted: pathway_names[..CLASSES.len() * PLANTED_PER_CLASS].to_vec(),
    })
}
