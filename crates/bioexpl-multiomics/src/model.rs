//! A trained stack of networks.

use std::collections::BTreeMap;

use bioexpl_attribution::IntegratedGradients;
use bioexpl_data::Seed;
use bioexpl_nn::{Engine, NnError, require, to_array, to_tensor};
use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, Ix2, Ix3, s};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use tch::{Kind, Tensor};

use crate::job::CHUNK;
use crate::network::{Pass, Runner, Slopes, head};
use crate::weights::Weights;
use crate::{Result, Structure};

/// The latent samples of each fit behind [`BioGraph::draws`], in opposite pairs.
const DRAWS: usize = 16;

/// One or more fits of a [`Structure`], whose prediction is their mean.
#[derive(Debug, Clone, PartialEq)]
pub struct BioGraph {
    structure: Structure,
    weights: BTreeMap<String, Array3<f32>>,
}

/// How a score depends on the inputs, along the straight path from the training mean to each sample.
#[derive(Debug, Clone)]
pub struct PathGradient {
    /// Samples by features. Times the inputs, these are the Integrated Gradients. It is 0 where a value is missing.
    pub gradient: Array2<f32>,
    /// By how much those miss each sample's change in score. The path's start has the sample's own masks.
    pub gaps: Array1<f32>,
}

impl BioGraph {
    /// Checks that the weights, each fits by rows by columns, are those of the structure.
    pub fn new(structure: Structure, weights: BTreeMap<String, Array3<f32>>) -> Result<Self> {
        structure.check()?;
        let (slots, fits) = (structure.slots(), weights.values().next().map_or(0, |own| own.dim().0));
        require(fits > 0, "the number of fits", 0.0, "at least 1")?;
        require(
            slots.len() == weights.len(),
            "the number of matrices",
            weights.len() as f64,
            "the structure's",
        )?;
        for slot in slots {
            let (expected, found) =
                ([fits, slot.shape.0, slot.shape.1], weights.get(&slot.name).map_or(&[][..], Array3::shape));
            if found != expected {
                let found = found.iter().map(|&size| size as i64).collect();
                return Err(NnError::Shape {
                    what: "a matrix",
                    found,
                    expected: format!("{expected:?} for {}", slot.name),
                });
            }
        }
        Ok(Self { structure, weights })
    }

    /// Its shape.
    pub fn structure(&self) -> &Structure {
        &self.structure
    }

    /// Its weights by name.
    pub fn weights(&self) -> &BTreeMap<String, Array3<f32>> {
        &self.weights
    }

    /// The number of fits.
    pub fn fits(&self) -> usize {
        self.weights["head"].dim().0
    }

    /// Adds `amount` to every output of one fit.
    pub fn shift(&mut self, fit: usize, amount: f32) {
        if let Some(bias) = self.weights.get_mut("head_bias") {
            bias.outer_iter_mut().skip(fit).take(1).for_each(|mut own| own += amount);
        }
    }

    /// Fits by samples by outputs, at the mean of the latent layer.
    pub fn predict(&self, inputs: ArrayView2<'_, f32>, engine: Engine) -> Result<Array3<f32>> {
        self.map_passes(inputs, engine, self.fits(), |weights, pass| head(weights, &pass.mean))
    }

    /// Draws by samples by outputs: each fit's outputs for several latent samples, whose spread is the uncertainty.
    ///
    /// Every sample gets the same noise, so its draws depend on its own inputs alone.
    pub fn draws(&self, inputs: ArrayView2<'_, f32>, engine: Engine) -> Result<Array3<f32>> {
        let shape = (DRAWS / 2, self.fits(), 1, self.structure.design.width);
        let noise = ndarray::Array4::<f32>::random_using(shape, StandardNormal, &mut Seed(0).rng());
        let noise = to_tensor(noise.view(), engine.device())?;
        let noise = Tensor::f_cat(&[&noise, &noise.f_neg()?], 0)?.f_unbind(0)?;
        self.map_passes(inputs, engine, DRAWS * self.fits(), |weights, pass| {
            let draws = noise.iter().map(|noise| head(weights, &pass.sample(noise)?));
            Ok(Tensor::f_cat(&draws.collect::<Result<Vec<_>>>()?, 0)?)
        })
    }

    /// Integrated Gradients of the score that each sample's row of `contrast` makes of the mean outputs.
    pub fn path_gradient(
        &self,
        inputs: ArrayView2<'_, f32>,
        contrast: ArrayView2<'_, f32>,
        method: IntegratedGradients,
        engine: Engine,
    ) -> Result<PathGradient> {
        let nodes = method.nodes().map_err(|_| NnError::Setting {
            name: "the number of steps",
            value: method.steps as f64,
            allowed: "from 1 to 10,000",
        })?;
        let (prepared, mut session) = (self.structure.prepare(inputs)?, Session::new(self, engine)?);
        let gradient =
            session.map_chunks(prepared.view(), contrast, inputs.ncols(), |session, rows, contrast| {
                nodes.iter().try_fold(rows.f_zeros_like()?, |sum, &(position, weight)| {
                    let (_, slopes) = session.differentiate(&rows.f_mul_scalar(position)?, contrast)?;
                    Ok(sum.f_add(
                        &slopes.inputs.f_sum_dim_intlist(0, false, Kind::Float)?.f_mul_scalar(weight)?,
                    )?)
                })
            })?;
        drop(session);
        let gradient = self.structure.unprepare(gradient, prepared.view())?;
        let change = self.predict(inputs, engine)? - self.predict((&inputs * 0.0).view(), engine)?;
        let change = (change.sum_axis(Axis(0)) * contrast).sum_axis(Axis(1)) / self.fits() as f32;
        let explained =
            (inputs.mapv(|value| if value.is_nan() { 0.0 } else { value }) * &gradient).sum_axis(Axis(1));
        Ok(PathGradient { gradient, gaps: explained - change })
    }

    /// Samples by [`Structure::pathways`]: that score's gradient in each pathway's vector, times the vector.
    pub fn pathway_attribution(
        &self,
        inputs: ArrayView2<'_, f32>,
        contrast: ArrayView2<'_, f32>,
        engine: Engine,
    ) -> Result<Array2<f32>> {
        let (prepared, count) = (self.structure.prepare(inputs)?, self.structure.pathways().len());
        if count == 0 {
            return Ok(Array2::zeros((inputs.nrows(), 0)));
        }
        Session::new(self, engine)?.map_chunks(prepared.view(), contrast, count, |session, rows, contrast| {
            let (pass, slopes) = session.differentiate(rows, contrast)?;
            // Both are there whenever the structure has pathways.
            let (vectors, slopes) = pass.pathways.zip(slopes.pathways).unwrap_or_default();
            Ok(vectors.f_mul(&slopes)?.f_sum_dim_intlist(&[0, 1][..], false, Kind::Float)?.f_tr()?)
        })
    }

    fn map_passes(
        &self,
        inputs: ArrayView2<'_, f32>,
        engine: Engine,
        depth: usize,
        outputs: impl Fn(&Weights, &Pass<'_>) -> Result<Tensor>,
    ) -> Result<Array3<f32>> {
        let (prepared, mut session) = (self.structure.prepare(inputs)?, Session::new(self, engine)?);
        let mut all = Array3::zeros((depth, inputs.nrows(), self.structure.outputs));
        for (rows, mut own) in
            prepared.axis_chunks_iter(Axis(0), CHUNK).zip(all.axis_chunks_iter_mut(Axis(1), CHUNK))
        {
            let pass = session.forward(&to_tensor(rows, engine.device())?, false)?;
            own.assign(&to_array::<Ix3>(&outputs(&session.weights, &pass)?)?);
        }
        Ok(all)
    }
}

/// A model on its device.
struct Session<'a> {
    runner: Runner<'a>,
    weights: Weights,
    fits: usize,
}

impl<'a> Session<'a> {
    fn new(model: &'a BioGraph, engine: Engine) -> Result<Self> {
        let on_device = |(name, own): (&String, &Array3<f32>)| {
            Ok((name.clone(), to_tensor(own.view(), engine.device())?))
        };
        let weights = model.weights.iter().map(on_device).collect::<Result<_>>()?;
        Ok(Self { runner: Runner::new(&model.structure, engine)?, weights, fits: model.fits() })
    }

    /// Every fit on the same prepared rows.
    fn forward(&mut self, rows: &Tensor, explained: bool) -> Result<Pass<'a>> {
        self.runner.forward(&self.weights, &rows.f_repeat([self.fits as i64, 1, 1])?, explained)
    }

    /// The pass of `rows`, and the gradients of the score that `contrast` makes of their summed outputs.
    fn differentiate(&mut self, rows: &Tensor, contrast: &Tensor) -> Result<(Pass<'a>, Slopes)> {
        tch::with_grad(|| {
            let pass = self.forward(rows, true)?;
            let score = head(&self.weights, &pass.mean)?.f_mul(contrast)?.f_sum(Kind::Float)?;
            self.runner.backward(&pass, &self.weights, &score).map(|slopes| (pass, slopes))
        })
    }

    /// Samples by `width`: what `explain` makes of each run of rows on the device, and of their contrast per fit.
    fn map_chunks(
        &mut self,
        prepared: ArrayView2<'_, f32>,
        contrast: ArrayView2<'_, f32>,
        width: usize,
        explain: impl Fn(&mut Self, &Tensor, &Tensor) -> Result<Tensor>,
    ) -> Result<Array2<f32>> {
        let fits = contrast.dim() == (prepared.nrows(), self.runner.structure.outputs);
        require(
            fits,
            "the contrast's height",
            contrast.nrows() as f64,
            "that of the inputs, with a column for each output",
        )?;
        let (mut all, device) = (Array2::zeros((prepared.nrows(), width)), self.runner.engine.device());
        for first in (0..prepared.nrows()).step_by(CHUNK) {
            let rows = s![first..prepared.nrows().min(first + CHUNK), ..];
            let contrast = to_tensor((&contrast.slice(rows) / self.fits as f32).view(), device)?;
            let own = explain(self, &to_tensor(prepared.slice(rows), device)?, &contrast)?;
            all.slice_mut(rows).assign(&to_array::<Ix2>(&own)?);
        }
        Ok(all)
    }
}
