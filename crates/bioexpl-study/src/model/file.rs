//! The model file: safetensors, with everything but the weights as JSON in its metadata.

use std::collections::HashMap;
use std::sync::Arc;

use bioexpl_multiomics::BioGraph;
use bioexpl_nn::{Activation, Layer, Network};
use ndarray::{Array, ArrayViewD, Dimension};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{About, TrainedModel};
use crate::StudyError;
use crate::error::Result;
use crate::fit::{Committee, Graphs, Member};

const FORMAT: u64 = 1;
/// One key, since safetensors writes several in an order that changes from run to run.
const KEY: &str = "bioexpl";
const STRUCTURE: &str = "structure";

#[derive(Deserialize)]
struct Versioned {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    version: String,
    /// Each network's weight and its layers' activations.
    members: Vec<(f32, Vec<Activation>)>,
    /// Each BioGraphAI network's weight and the names of its matrices.
    graphs: Vec<(f32, Vec<String>)>,
    about: About,
}

fn tensor_name(member: usize, layer: usize, part: &str) -> String {
    format!("network{member}.layer{layer}.{part}")
}

fn graph_name(member: usize, part: &str) -> String {
    format!("biographai{member}.{part}")
}

fn numbers(name: String, values: ArrayViewD<'_, f32>) -> (String, Dtype, Vec<usize>, Vec<u8>) {
    let bytes: Vec<[u8; 4]> = values.iter().map(|value| value.to_le_bytes()).collect();
    (name, Dtype::F32, values.shape().to_vec(), bytes.into_flattened())
}

fn damaged(cause: impl ToString) -> StudyError {
    StudyError::DamagedModel(cause.to_string())
}

impl TrainedModel {
    /// The contents of a model file. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (mut tensors, mut members, mut graphs) = (Vec::new(), Vec::new(), Vec::new());
        for (member, Member { weight, network }) in self.committee.members.iter().enumerate() {
            members.push((*weight, network.layers().iter().map(|layer| layer.activation).collect()));
            for (index, Layer { weights, bias, .. }) in network.layers().iter().enumerate() {
                tensors.push(numbers(tensor_name(member, index, "weights"), weights.view().into_dyn()));
                tensors.push(numbers(tensor_name(member, index, "bias"), bias.view().into_dyn()));
            }
        }
        for (member, (weight, graph)) in self.graphs.0.iter().enumerate() {
            graphs.push((*weight, graph.weights().keys().cloned().collect()));
            let matrices = graph.weights().iter();
            tensors
                .extend(matrices.map(|(name, own)| numbers(graph_name(member, name), own.view().into_dyn())));
            // A network of genes can outgrow the limit on the metadata.
            let bytes = postcard::to_stdvec(graph.structure()).map_err(StudyError::encoding)?;
            tensors.push((graph_name(member, STRUCTURE), Dtype::U8, vec![bytes.len()], bytes));
        }
        let views = tensors.iter().map(|(name, kind, shape, bytes)| {
            TensorView::new(*kind, shape.clone(), bytes).map(|view| (name, view))
        });
        let views = views.collect::<Result<Vec<_>, _>>().map_err(StudyError::encoding)?;
        let header = Header {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            members,
            graphs,
            about: self.about.clone(),
        };
        let metadata =
            HashMap::from([(KEY.to_owned(), serde_json::to_string(&header).map_err(StudyError::encoding)?)]);
        safetensors::serialize(views, Some(metadata)).map_err(StudyError::encoding)
    }

    /// Opens a model file's contents. A truncated, damaged or newer one is refused.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let truncated = |error| damaged(format!("it is truncated, or another kind of file: {error}"));
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(truncated)?;
        let json = metadata.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let json = json.ok_or_else(|| damaged("another program wrote it"))?;
        let Versioned { format } = serde_json::from_str(json).map_err(damaged)?;
        if format > FORMAT {
            return Err(StudyError::NewerModel { found: format, known: FORMAT });
        }
        let Header { members, graphs, about, .. } = serde_json::from_str(json).map_err(damaged)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(truncated)?;
        let mut committee = Committee { members: Vec::new() };
        for (member, (weight, activations)) in members.into_iter().enumerate() {
            let layer = |(index, activation)| {
                let name = |part| tensor_name(member, index, part);
                Ok(Layer {
                    weights: array(&tensors, &name("weights"))?,
                    bias: array(&tensors, &name("bias"))?,
                    activation,
                })
            };
            let layers = activations.into_iter().enumerate().map(layer).collect::<Result<_>>()?;
            committee.members.push(Member { weight, network: Network::new(layers).map_err(damaged)? });
        }
        let graph = |(member, (weight, names)): (usize, (f32, Vec<String>))| {
            let structure = tensors.tensor(&graph_name(member, STRUCTURE)).map_err(damaged)?;
            let matrix =
                |name: String| array(&tensors, &graph_name(member, &name)).map(|matrix| (name, matrix));
            let weights = names.into_iter().map(matrix).collect::<Result<_>>()?;
            let graph = BioGraph::new(postcard::from_bytes(structure.data()).map_err(damaged)?, weights);
            Ok((weight, Arc::new(graph.map_err(damaged)?)))
        };
        let graphs = Graphs(graphs.into_iter().enumerate().map(graph).collect::<Result<_>>()?);
        let model = Self { about, committee, graphs };
        if model.is_consistent() { Ok(model) } else { Err(damaged("its parts do not fit together")) }
    }

    fn is_consistent(&self) -> bool {
        let About { blocks, preprocessor, readout, .. } = &self.about;
        let shape = (self.features().count(), readout.task.outputs());
        let members = &self.committee.members;
        blocks
            .iter()
            .map(|block| block.features.len())
            .eq(preprocessor.scalers.iter().map(|scaler| scaler.width()))
            && readout.is_consistent()
            && !(members.is_empty() && self.graphs.is_empty())
            && self.graphs.0.iter().map(|(_, graph)| graph.structure()).all(|structure| {
                (structure.scales().len(), structure.outputs()) == shape
                    && structure.pathways() == self.graphs.pathways()
            })
            && members
                .iter()
                .all(|Member { network, .. }| (network.input_weights().nrows(), network.outputs()) == shape)
    }
}

fn array<D: Dimension>(tensors: &SafeTensors<'_>, name: &str) -> Result<Array<f32, D>> {
    let tensor = tensors.tensor(name).map_err(damaged)?;
    let values: Vec<f32> =
        tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    if tensor.dtype() != Dtype::F32 || values.iter().any(|value| !value.is_finite()) {
        return Err(damaged(format!("{name} does not hold finite 32-bit numbers")));
    }
    Array::from_shape_vec(tensor.shape(), values).and_then(Array::into_dimensionality).map_err(damaged)
}
