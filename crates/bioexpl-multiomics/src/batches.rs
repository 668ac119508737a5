//! What chance decides in a training step: unlabelled rows, thinning and noise.

use bioexpl_nn::{take_rows, to_indices};
use ndarray::ArrayView2;
use ndarray_rand::rand_distr::StandardNormal;
use rand::Rng;
use tch::{Kind, Tensor};

use crate::job::CHUNK;
use crate::{Job, Part, Result};

/// The draws of some steps, on the device. Each tensor is steps by fits by samples, and then any columns.
///
/// They are made on the host, so that every device trains on the same ones.
#[derive(Default)]
pub(crate) struct Steps {
    /// Each fit's labelled rows, then some unlabelled ones, then the padding row.
    rows: Tensor,
    /// 1 for the features that a row's thinned copy keeps, and else 0.
    kept: Tensor,
    noise: Tensor,
}

/// One step's share of [`Steps`].
pub(crate) struct Batch {
    /// Fits by samples.
    pub rows: Tensor,
    /// The rows and then their thinned copies, as is the next.
    pub inputs: Tensor,
    pub noise: Tensor,
}

impl Steps {
    /// `inputs` are the job's, prepared. Each fit has a source.
    pub fn draw(
        job: &Job<'_>,
        inputs: ArrayView2<'_, f32>,
        steps: &[&[Vec<usize>]],
        sources: &mut [impl Rng],
    ) -> Result<Self> {
        let (labelled, (padding, features)) = (job.problem.outcome.len(), inputs.dim());
        let unlabelled = if job.structure.has(Part::WeakSupervision) { padding - labelled } else { 0 };
        let joining = |rows: &[usize]| unlabelled.min(rows.len().max(CHUNK / 2));
        let batches = || steps.iter().flat_map(|step| step.iter().enumerate());
        let height = batches().map(|(_, rows)| rows.len() + joining(rows)).max().unwrap_or(0);

        let (mut all_rows, mut kept, mut noise) = (Vec::new(), Vec::new(), Vec::new());
        for (fit, rows) in batches() {
            let source = &mut sources[fit];
            let drawn = rand::seq::index::sample(source, unlabelled, joining(rows));
            let rows: Vec<usize> =
                rows.iter().copied().chain(drawn.iter().map(|row| labelled + row)).collect();
            for sample in 0..height {
                let values = rows.get(sample).and_then(|&row| inputs.row(row).to_slice());
                kept.extend_from_slice(&thin(job, values.unwrap_or_default(), features, source));
            }
            let draws =
                (0..height * job.structure.design.width).map(|_| source.sample::<f32, _>(StandardNormal));
            noise.extend(draws);
            all_rows.push(rows);
        }
        let (device, shape) =
            (job.engine.device(), [steps.len() as i64, sources.len() as i64, height as i64, -1]);
        Ok(Self {
            rows: to_indices(all_rows, height, padding, device)?.f_view(&shape[..3])?,
            kept: Tensor::f_from_slice(&kept)?.f_view(shape)?.f_to(device)?,
            noise: Tensor::f_from_slice(&noise)?.f_view(shape)?.f_to(device)?,
        })
    }

    /// `inputs` are those of [`Self::draw`] with the padding row, on the device.
    pub fn batch(&self, step: usize, inputs: &Tensor) -> Result<Batch> {
        let [rows, kept, noise] = [&self.rows, &self.kept, &self.noise].map(|own| own.f_get(step as i64));
        let (rows, noise) = (rows?, noise?);
        // Both copies of a row get the same noise, so that they differ by the thinning alone.
        let inputs = take_rows(inputs, &Tensor::f_cat(&[&rows, &rows], 1)?)?;
        // 0 / 0 marks a value as missing. `masked_fill` would branch on each, and guess wrong at random.
        let kept = kept?.f_to_kind(Kind::Float)?;
        let _ = inputs.f_chunk(2, 1)?[1].f_mul_(&kept)?.f_div_(&kept)?;
        Ok(Batch { inputs, noise: Tensor::f_cat(&[&noise, &noise], 1)?, rows })
    }
}

/// Which of a sample's features its thinned copy keeps. It loses single values and whole modalities, but never all.
///
/// A padding row has no `values`.
fn thin(job: &Job<'_>, values: &[f32], features: usize, source: &mut impl Rng) -> Vec<u8> {
    let (threshold, mut draws) = ((job.recipe.feature_dropout * 256.0).round() as u8, vec![0_u8; features]);
    source.fill_bytes(&mut draws);
    let mut kept: Vec<u8> = draws.into_iter().map(|draw| u8::from(draw >= threshold)).collect();
    let columns = (job.structure.graph.modalities.iter())
        .scan(0, |end, width| Some(std::mem::replace(end, *end + width)..*end));
    let is_seen =
        |column: usize| kept[column] == 1 && values.get(column).is_some_and(|value| !value.is_nan());
    let (dropped, left): (Vec<_>, Vec<_>) = columns
        .filter(|columns| columns.clone().any(is_seen))
        .partition(|_| source.random::<f32>() < job.recipe.modality_dropout as f32);
    dropped.into_iter().filter(|_| !left.is_empty()).for_each(|columns| kept[columns].fill(0));
    kept
}
