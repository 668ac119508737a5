//! The whole network, forward and back, for a stack of fits.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bioexpl_nn::{Engine, to_array, to_tensor};
use ndarray::{Ix3, Ix4};
use tch::{Kind, Tensor};

use crate::fusion::fuse;
use crate::genes::CHANNELS;
use crate::genes::fused::{Kernel, Tape};
use crate::genes::tensors::DeviceGraph;
use crate::weights::{GeneWeights, Weights};
use crate::{Part, Result, Structure};

/// The latent standard deviation is the softplus of its layer plus this, so it starts near 0.3.
const SPREAD_OFFSET: f64 = -1.0;

/// A structure, ready to run.
pub(crate) struct Runner<'a> {
    pub structure: &'a Structure,
    pub engine: Engine,
    /// Under [`Engine::Tensors`].
    device_graph: Option<DeviceGraph>,
    tape: Tape,
    _turn: Option<MutexGuard<'static, ()>>,
}

/// A pass over a genome takes gigabytes, so threads take turns on a device. None may hold two runners at once.
static DEVICE: Mutex<()> = Mutex::new(());

/// A forward pass up to the latent layer.
pub(crate) struct Pass<'a> {
    /// The inputs, with 0 where missing.
    values: Tensor,
    /// (fits, channels, pathways, samples).
    pub pathways: Option<Tensor>,
    /// The latent Gaussian: (fits, samples, width).
    pub mean: Tensor,
    sd: Option<Tensor>,
    seam: Option<Seam<'a>>,
}

/// tch has no custom autograd functions, so the graph is cut around the fused kernel and differentiated in halves.
struct Seam<'a> {
    kernel: Kernel<'a>,
    gains: Tensor,
    fused: Tensor,
    fused_leaf: Tensor,
}

fn affine(weights: &Weights, name: &str, inputs: &Tensor) -> Result<Tensor> {
    Ok(inputs.f_bmm(&weights[name])?.f_add(&weights[&format!("{name}_bias")])?)
}

impl Pass<'_> {
    /// The reparameterised sample for standard normal `noise`.
    pub fn sample(&self, noise: &Tensor) -> Result<Tensor> {
        Ok(self.sd.as_ref().map_or(Ok(self.mean.shallow_clone()), |sd| self.mean.f_addcmul(sd, noise))?)
    }
}

/// (fits, samples, outputs).
pub(crate) fn head(weights: &Weights, latent: &Tensor) -> Result<Tensor> {
    affine(weights, "head", latent)
}

impl<'a> Runner<'a> {
    pub fn new(structure: &'a Structure, engine: Engine) -> Result<Self> {
        let _turn = (engine != Engine::Fused).then(|| DEVICE.lock().unwrap_or_else(PoisonError::into_inner));
        let on_device = engine != Engine::Fused && structure.has(Part::Pathways);
        let device_graph =
            on_device.then(|| DeviceGraph::new(&structure.graph, engine.device())).transpose()?;
        Ok(Self { structure, engine, device_graph, tape: Tape::default(), _turn })
    }

    /// `inputs` is prepared, and (fits, samples, features). With `explained`, their gradient can be had.
    pub fn forward(&mut self, weights: &Weights, inputs: &Tensor, explained: bool) -> Result<Pass<'a>> {
        let (structure, device) = (self.structure, self.engine.device());
        let values = inputs.f_nan_to_num(0.0, None, None)?.set_requires_grad(explained);
        let observed = inputs.f_eq_tensor_out(&inputs.f_empty_like()?, inputs)?;
        let mut fused = fuse(structure, weights, &values, &observed)?;
        let (mut pathways, mut seam) = (None, None);
        if structure.has(Part::Pathways) {
            let gains = fused.f_bmm(&weights["gains"])?.f_tanh()?.f_add_scalar(1.0)?;
            let layers = structure.graph_layers();
            // A part that is left out acts as weights of zero.
            let zeros =
                Tensor::f_zeros([inputs.size3()?.0, layers as i64, CHANNELS as i64], (Kind::Float, device))?;
            let own =
                GeneWeights::<Tensor>::NAMES.map(|name| weights.get(name).unwrap_or(&zeros).shallow_clone());
            pathways = Some(if let Some(graph) = &self.device_graph {
                let missing = observed.f_neg()?.f_add_scalar(1.0)?;
                graph.embed([&values, &missing], &gains, &GeneWeights::from_array(own), layers)?
            } else {
                let [links, convolution, attention] = own.each_ref().map(to_array::<Ix3>);
                let kernel = Kernel::new(
                    &structure.graph,
                    GeneWeights::from_array([links?, convolution?, attention?]),
                    layers,
                );
                let (inputs, factors) = (to_array::<Ix3>(inputs)?, to_array::<Ix3>(&gains)?);
                let pooled = kernel.forward(inputs.view(), factors.view(), &mut self.tape);
                let tracked = fused.requires_grad();
                let fused_leaf = fused.f_detach()?.set_requires_grad(tracked);
                let before = std::mem::replace(&mut fused, fused_leaf.shallow_clone());
                seam = Some(Seam { kernel, gains, fused: before, fused_leaf });
                to_tensor(pooled.view(), device)?.set_requires_grad(tracked)
            });
        }

        let mut first = affine(weights, "first", &fused)?;
        if let Some(pathways) = &pathways {
            let attended = self.attend(weights, pathways)?.f_flatten(1, 2)?;
            first = first
                .f_add(&weights["from_pathways"].f_transpose(1, 2)?.f_bmm(&attended)?.f_transpose(1, 2)?)?;
        }
        let second = affine(weights, "second", &first.f_elu()?)?.f_elu()?;
        let sd = || {
            Ok::<_, bioexpl_nn::NnError>(
                affine(weights, "spread", &second)?.f_add_scalar(SPREAD_OFFSET)?.f_softplus()?,
            )
        };
        let sd = structure.has(Part::Sampling).then(sd).transpose()?;
        Ok(Pass { values, pathways, mean: affine(weights, "mean", &second)?, sd, seam })
    }

    /// Weights each pathway's vector by its share of a softmax over pathways, times their number.
    fn attend(&self, weights: &Weights, pathways: &Tensor) -> Result<Tensor> {
        if !self.structure.has(Part::PathwayAttention) {
            return Ok(pathways.shallow_clone());
        }
        let (fits, _, count, samples) = pathways.size4()?;
        let scores = weights["pathway_query"].f_transpose(1, 2)?.f_bmm(&pathways.f_flatten(2, 3)?)?;
        let scores = scores.f_view([fits, count, samples])?.f_add(&weights["pathway_bias"])?;
        let attention = scores.f_softmax(1, Kind::Float)?.f_mul_scalar(count as f64)?;
        Ok(pathways.f_mul(&attention.f_unsqueeze(1)?)?)
    }

    /// Differentiates a scalar of the last pass.
    pub fn backward(&mut self, pass: &Pass<'_>, weights: &Weights, scalar: &Tensor) -> Result<Slopes> {
        let tracked: Vec<&String> = weights.keys().filter(|name| weights[*name].requires_grad()).collect();
        let explained = pass.values.requires_grad();
        let (Some(Seam { kernel, gains, fused, fused_leaf }), Some(pathways)) = (&pass.seam, &pass.pathways)
        else {
            let on_pathways = pass.pathways.as_ref().filter(|_| explained);
            let on_pathways =
                on_pathways.map(|own| Tensor::f_run_backward(&[scalar], &[own], true, false)).transpose()?;
            scalar.f_backward()?;
            return Ok(Slopes {
                weights: tracked.into_iter().map(|name| (name.clone(), weights[name].grad())).collect(),
                inputs: pass.values.grad(),
                pathways: on_pathways.and_then(|mut slopes| slopes.pop()),
            });
        };
        scalar.f_backward()?;
        let (device, features) = (scalar.device(), explained.then(|| self.structure.scales().len()));
        let inner = kernel.backward(to_array::<Ix4>(&pathways.grad())?.view(), features, &mut self.tape);
        let through_gains = gains.f_mul(&to_tensor(inner.gains.view(), device)?)?.f_sum(Kind::Float)?;
        fused.f_mul(&fused_leaf.grad())?.f_sum(Kind::Float)?.f_add(&through_gains)?.f_backward()?;

        let mut slopes: Weights =
            tracked.into_iter().map(|name| (name.clone(), weights[name].grad())).collect();
        for (name, own) in GeneWeights::<Tensor>::NAMES.into_iter().zip(inner.weights.each()) {
            if let Some(slope) = slopes.get_mut(name) {
                *slope = to_tensor(own.view(), device)?;
            }
        }
        let mut inputs = pass.values.grad();
        if explained {
            inputs = inputs.f_add(&to_tensor(inner.inputs.view(), device)?)?;
        }
        Ok(Slopes { weights: slopes, inputs, pathways: Some(pathways.grad()) })
    }
}

/// Gradients. A tensor is undefined where the scalar does not depend on it, or it was not tracked.
pub(crate) struct Slopes {
    pub weights: Weights,
    pub inputs: Tensor,
    pub pathways: Option<Tensor>,
}
