//! From inputs to pathway vectors and back on the CPU, a few samples at a time, so that the genes stay in cache.
#![allow(clippy::needless_range_loop, reason = "loops over channels index several arrays, and must unroll")]

use ndarray::{Array3, Array4, ArrayView2, ArrayView3, ArrayView4, ArrayViewMut2, ArrayViewMut3, Axis, s};
use pulp::Arch;

use super::sparse::{LANES, Lanes};
use super::{ATTENTION_FLOOR, CHANNELS as C, GeneGraph};
use crate::weights::GeneWeights;

type State = [Lanes; C];
/// A state times its attention, and then that attention.
type Message = [Lanes; C + 1];

/// What the backward pass needs of one fit's run of samples.
#[derive(Default)]
struct Tile {
    /// Each link's input.
    values: Vec<Lanes>,
    gains: State,
    /// Each gene's state before the gains.
    start: Vec<State>,
    /// For each layer: the states that enter it, and the sums of their messages.
    layers: Vec<(Vec<State>, Vec<Message>)>,
}

/// The memory of a pass, which the next one reuses.
#[derive(Default)]
pub(crate) struct Tape {
    tiles: Vec<Tile>,
    states: Vec<State>,
    messages: Vec<Message>,
    pooled: Vec<State>,
}

pub(crate) struct Gradients {
    pub weights: GeneWeights<Array3<f32>>,
    pub gains: Array3<f32>,
    /// Empty unless asked for.
    pub inputs: Array3<f32>,
}

/// t / √(1 + t²), and its slope.
#[inline(always)]
fn squash(t: Lanes) -> (Lanes, Lanes) {
    let inverse = t.map(|t| 1.0 / (1.0 + t * t).sqrt());
    (t * inverse, inverse * inverse * inverse)
}

#[inline(always)]
fn dot(state: &[Lanes], weights: [f32; C]) -> Lanes {
    let mut sum = state[0] * weights[0];
    for c in 1..C {
        sum += state[c] * weights[c];
    }
    sum
}

/// Lanes past the end of `values` are 0, and so get and give no gradient.
#[inline(always)]
fn load(values: &[f32]) -> Lanes {
    values.first_chunk().copied().map(Lanes).unwrap_or_else(|| {
        let mut lanes = Lanes::default();
        lanes.0[..values.len()].copy_from_slice(values);
        lanes
    })
}

/// The value with 0 where it is missing, and 1 where it is missing.
#[inline(always)]
fn unmask(value: Lanes) -> (Lanes, Lanes) {
    (value.map(|x| if x.is_nan() { 0.0 } else { x }), value.map(|x| if x.is_nan() { 1.0 } else { 0.0 }))
}

/// One layer's attention vector, and the columns of its matrix.
fn layer_weights(weights: &GeneWeights<Array3<f32>>, fit: usize, layer: usize) -> ([f32; C], [[f32; C]; C]) {
    let column = |d| std::array::from_fn(|c| weights.convolution[[fit, layer * C + c, d]]);
    (std::array::from_fn(|c| weights.attention[[fit, layer, c]]), std::array::from_fn(column))
}

/// One pass over a stack's samples.
pub(crate) struct Kernel<'a> {
    graph: &'a GeneGraph,
    weights: GeneWeights<Array3<f32>>,
    layers: usize,
    row_sums: Vec<f32>,
}

impl<'a> Kernel<'a> {
    pub fn new(graph: &'a GeneGraph, weights: GeneWeights<Array3<f32>>, layers: usize) -> Self {
        let sum = |gene| graph.adjacency.row(gene).iter().map(|cell| cell.1).sum();
        Self { graph, weights, layers, row_sums: (0..graph.genes()).map(sum).collect() }
    }

    fn link_weights(&self, fit: usize) -> &[[f32; 2 * C]] {
        self.weights.links.index_axis(Axis(0), fit).to_slice().unwrap_or_default().as_chunks().0
    }

    /// From `inputs` (fits, samples, features) and `gains` (fits, samples, channels) to (fits, channels,
    /// pathways, samples).
    pub fn forward(
        &self,
        inputs: ArrayView3<'_, f32>,
        gains: ArrayView3<'_, f32>,
        tape: &mut Tape,
    ) -> Array4<f32> {
        let (fits, samples, _) = inputs.dim();
        let mut pooled = Array4::zeros((fits, C, self.graph.pooling.rows(), samples));
        for (index, (fit, rows)) in tiles(fits, samples).enumerate() {
            if tape.tiles.len() == index {
                tape.tiles.push(Tile::default());
            }
            let tile = &mut tape.tiles[index];
            tile.gains = std::array::from_fn(|c| load(&gains.slice(s![fit, rows.clone(), c]).to_vec()));
            let (states, messages) = (&mut tape.states, &mut tape.messages);
            let inputs = inputs.slice(s![fit, rows.clone(), ..]);
            let out = pooled.index_axis_mut(Axis(0), fit).into_slice().unwrap_or_default();
            Arch::new().dispatch(
                #[inline(always)]
                move || {
                    self.start(fit, inputs, tile, states);
                    self.convolve(fit, tile, states, messages);
                    let pathways = self.graph.pooling.rows();
                    for pathway in 0..pathways {
                        let sums = self.graph.pooling.times(pathway, states);
                        for c in 0..C {
                            let out = &mut out[(c * pathways + pathway) * samples..][rows.clone()];
                            match out.first_chunk_mut() {
                                Some(whole) => *whole = sums[c].0,
                                None => out.copy_from_slice(&sums[c].0[..rows.len()]),
                            }
                        }
                    }
                },
            );
        }
        pooled
    }

    #[inline(always)]
    fn start(&self, fit: usize, inputs: ArrayView2<'_, f32>, tile: &mut Tile, states: &mut Vec<State>) {
        let (links, own) = (&self.graph.links, self.link_weights(fit));
        let (width, height) = (inputs.ncols(), inputs.nrows());
        let inputs = inputs.to_slice().unwrap_or_default();
        tile.values.clear();
        tile.start.clear();
        states.clear();
        for gene in 0..links.rows() {
            let mut state = State::default();
            for &(column, share) in links.row(gene) {
                let mut value = Lanes::default();
                for lane in 0..height {
                    value.0[lane] = inputs[lane * width + column as usize];
                }
                let (own, (observed, missing)) = (&own[tile.values.len()], unmask(value));
                for c in 0..C {
                    state[c] += observed * (share * own[c]) + missing * (share * own[C + c]);
                }
                tile.values.push(value);
            }
            tile.start.push(state);
            for c in 0..C {
                state[c] = state[c] * tile.gains[c];
            }
            states.push(state);
        }
    }

    #[inline(always)]
    fn convolve(&self, fit: usize, tile: &mut Tile, states: &mut [State], messages: &mut Vec<Message>) {
        tile.layers.resize_with(self.layers, Default::default);
        for (layer, (entering, sums)) in tile.layers.iter_mut().enumerate() {
            let (attention, mixing) = layer_weights(&self.weights, fit, layer);
            entering.clear();
            entering.extend_from_slice(states);
            messages.clear();
            for state in &*states {
                let mut message = [squash(dot(state, attention)).0 + ATTENTION_FLOOR; C + 1];
                for c in 0..C {
                    message[c] = message[c] * state[c];
                }
                messages.push(message);
            }
            sums.clear();
            for (gene, state) in states.iter_mut().enumerate() {
                let sum = self.graph.adjacency.times(gene, messages);
                let factor = Lanes([self.row_sums[gene]; LANES]) / sum[C];
                for d in 0..C {
                    state[d] += squash(dot(&sum, mixing[d]) * factor).0;
                }
                sums.push(sum);
            }
        }
    }

    /// Carries `slopes`, shaped as the result of [`Self::forward`], back. `features` asks for the inputs' gradient.
    pub fn backward(
        &self,
        slopes: ArrayView4<'_, f32>,
        features: Option<usize>,
        tape: &mut Tape,
    ) -> Gradients {
        let (fits, _, pathways, samples) = slopes.dim();
        let mut out = Gradients {
            weights: self.weights.map(|weights| Array3::zeros(weights.dim())),
            gains: Array3::zeros((fits, samples, C)),
            inputs: Array3::zeros((fits, samples, features.unwrap_or(0))),
        };
        for (tile, (fit, rows)) in tape.tiles.iter().zip(tiles(fits, samples)) {
            let (states, messages, pooled) = (&mut tape.states, &mut tape.messages, &mut tape.pooled);
            let (slopes, out) = (slopes.index_axis(Axis(0), fit).to_slice().unwrap_or_default(), &mut out);
            Arch::new().dispatch(
                #[inline(always)]
                move || {
                    pooled.resize(pathways, State::default());
                    for (pathway, pooled) in pooled.iter_mut().enumerate() {
                        for c in 0..C {
                            pooled[c] = load(&slopes[(c * pathways + pathway) * samples..][rows.clone()]);
                        }
                    }
                    for (gene, state) in states.iter_mut().enumerate() {
                        *state = self.graph.spreading.times(gene, pooled);
                    }
                    self.unconvolve(fit, tile, states, messages, &mut out.weights);
                    let inputs = out.inputs.slice_mut(s![fit, rows.clone(), ..]);
                    let gains = self.unstart(fit, tile, states, out.weights.links.view_mut(), inputs);
                    for ((lane, c), slope) in out.gains.slice_mut(s![fit, rows, ..]).indexed_iter_mut() {
                        *slope = gains[c].0[lane];
                    }
                },
            );
        }
        out
    }

    #[inline(always)]
    fn unconvolve(
        &self,
        fit: usize,
        tile: &Tile,
        slopes: &mut [State],
        messages: &mut [Message],
        out: &mut GeneWeights<Array3<f32>>,
    ) {
        for (layer, (entering, sums)) in tile.layers.iter().enumerate().rev() {
            let (attention, mixing) = layer_weights(&self.weights, fit, layer);
            let (mut on_attention, mut on_mixing) = (State::default(), [State::default(); C]);
            for (gene, sum) in sums.iter().enumerate() {
                let inverse = Lanes([1.0; LANES]) / sum[C];
                let (factor, mut on_sum) = (inverse * self.row_sums[gene], Message::default());
                for d in 0..C {
                    let mixed = dot(sum, mixing[d]);
                    let slope = slopes[gene][d] * squash(mixed * factor).1 * factor;
                    for c in 0..C {
                        on_mixing[d][c] += slope * sum[c];
                        on_sum[c] += slope * mixing[d][c];
                    }
                    on_sum[C] = on_sum[C] - slope * mixed * inverse;
                }
                messages[gene] = on_sum;
            }
            for (gene, (slope, state)) in slopes.iter_mut().zip(entering).enumerate() {
                // The adjacency is symmetric.
                let on_message = self.graph.adjacency.times(gene, messages);
                let (score, steepness) = squash(dot(state, attention));
                let mut on_score = on_message[C];
                for c in 0..C {
                    on_score += on_message[c] * state[c];
                }
                on_score = on_score * steepness;
                for c in 0..C {
                    on_attention[c] += on_score * state[c];
                    slope[c] += on_message[c] * (score + ATTENTION_FLOOR) + on_score * attention[c];
                }
            }
            for c in 0..C {
                out.attention[[fit, layer, c]] += on_attention[c].sum();
                for d in 0..C {
                    out.convolution[[fit, layer * C + c, d]] += on_mixing[d][c].sum();
                }
            }
        }
    }

    /// Returns the gradient of the gains.
    #[inline(always)]
    fn unstart(
        &self,
        fit: usize,
        tile: &Tile,
        slopes: &[State],
        on_weights: ArrayViewMut3<'_, f32>,
        mut on_inputs: ArrayViewMut2<'_, f32>,
    ) -> State {
        let on_weights = on_weights.index_axis_move(Axis(0), fit).into_slice().unwrap_or_default();
        let (own, on_own) = (self.link_weights(fit), on_weights.as_chunks_mut::<{ 2 * C }>().0);
        let (mut on_gains, mut link) = (State::default(), 0);
        for (gene, (slope, start)) in slopes.iter().zip(&tile.start).enumerate() {
            let mut on_start = State::default();
            for c in 0..C {
                on_gains[c] += slope[c] * start[c];
                on_start[c] = slope[c] * tile.gains[c];
            }
            for &(column, share) in self.graph.links.row(gene) {
                let (observed, missing) = unmask(tile.values[link]);
                for c in 0..C {
                    on_own[link][c] += share * (on_start[c] * observed).sum();
                    on_own[link][C + c] += share * (on_start[c] * missing).sum();
                }
                if !on_inputs.is_empty() {
                    let on_value = dot(&on_start, std::array::from_fn(|c| share * own[link][c]));
                    let cells = on_inputs.column_mut(column as usize).into_iter().zip(on_value.0);
                    cells.for_each(|(sum, slope)| *sum += slope);
                }
                link += 1;
            }
        }
        on_gains
    }
}

/// Each fit's runs of samples.
fn tiles(fits: usize, samples: usize) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    (0..fits).flat_map(move |fit| {
        (0..samples).step_by(LANES).map(move |first| (fit, first..samples.min(first + LANES)))
    })
}
