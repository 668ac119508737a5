//! The coordinates in which a model sees the genes, with or without emphasis on a list.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::algebra::{columns, gram, mean_squares, product};
use crate::error::{LinearError, expect_length, expect_within};
use crate::row_space::RowSpace;

/// How a list of columns, in ascending order, stands out from the rest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Emphasis<'a> {
    /// No list.
    Even,
    /// The other columns are dropped.
    Only(&'a [usize]),
    /// The listed columns are multiplied by a factor.
    Scaled(&'a [usize], f32),
    /// The listed columns come first, as coordinates of their own, so that they can be penalised differently.
    Apart(&'a [usize]),
}

/// One fold's standardised rows. Their inner products are computed once and serve every basis.
#[derive(Debug)]
pub struct Inputs {
    train: Array2<f32>,
    test: Array2<f32>,
    variances: OnceLock<Array1<f32>>,
    /// Inner products of the training rows with each other, and of the test rows with them.
    gram: OnceLock<Array2<f32>>,
    test_gram: OnceLock<Array2<f32>>,
    even_space: OnceLock<Result<RowSpace, LinearError>>,
}

/// How the inner products of emphasised rows follow from those over all genes. They are sums over genes, so a list
/// costs only its own columns.
#[derive(Debug, Clone, Default)]
struct Mixture {
    listed: Vec<usize>,
    with_all: bool,
    of_list: f32,
}

impl Mixture {
    fn of<'a>(&self, listed: Array2<f32>, all: impl FnOnce() -> &'a Array2<f32>) -> Array2<f32> {
        if self.with_all { listed * self.of_list + all() } else { listed }
    }
}

/// Rows in an orthonormal basis of the emphasised genes: first some genes themselves, then a row space.
#[derive(Debug, Clone)]
pub struct Basis {
    /// The training rows.
    pub train: Array2<f32>,
    /// For [`Emphasis::Apart`]: orthonormal columns that span the training rows, where those fill only part of
    /// this basis. Starting weights drawn outside that span would favour the listed genes.
    pub span: Option<Array2<f32>>,
    own: Vec<usize>,
    scales: Array1<f32>,
    dual: Array2<f32>,
    mixture: Mixture,
    test: OnceLock<Array2<f32>>,
}

impl Inputs {
    /// Past this many rows, the eigendecomposition costs more than the row space saves.
    pub const MOST_ROTATED_ROWS: usize = 4096;

    /// Takes centred training rows, and test rows on the same scale. There may be no test rows.
    pub fn new(train: Array2<f32>, test: Array2<f32>) -> Result<Self, LinearError> {
        expect_length("a test row", test.ncols(), train.ncols())?;
        Ok(Self {
            train,
            test,
            variances: OnceLock::new(),
            gram: OnceLock::new(),
            test_gram: OnceLock::new(),
            even_space: OnceLock::new(),
        })
    }

    /// The training rows, one column per gene.
    pub fn train(&self) -> ArrayView2<'_, f32> {
        self.train.view()
    }

    /// The test rows, one column per gene.
    pub fn test(&self) -> ArrayView2<'_, f32> {
        self.test.view()
    }

    /// The factor that gives the listed columns `share` of the variance; `None` if they hold that already, or none.
    pub fn scale_for_share(&self, listed: &[usize], share: f64) -> Option<f32> {
        let variances = self.variances.get_or_init(|| mean_squares(self.train()));
        let total: f64 = variances.iter().copied().map(f64::from).sum();
        let own: f64 =
            listed.iter().filter_map(|&column| variances.get(column)).copied().map(f64::from).sum();
        let scale = (share / (1.0 - share) * (total - own) / own).sqrt() as f32;
        (scale.is_finite() && scale > 1.0).then_some(scale)
    }

    /// The smallest exact basis: the row space where genes outnumber rows, and otherwise the genes.
    pub fn compact_basis(&self, emphasis: Emphasis<'_>) -> Result<Basis, LinearError> {
        let (rows, genes) = self.train.dim();
        let (listed, scales) = self.scales(emphasis)?;
        let own = if let Emphasis::Apart(listed) = emphasis { listed } else { &[] };
        let spanned = if let Emphasis::Only(listed) = emphasis {
            listed.len()
        } else {
            genes.saturating_sub(own.len())
        };
        if spanned <= rows || rows > Self::MOST_ROTATED_ROWS {
            return self.gene_basis(emphasis);
        }
        let all = || self.gram.get_or_init(|| gram(self.train()));
        let even_space = || self.even_space.get_or_init(|| RowSpace::from_gram(all().view())).clone();
        let mixture = Mixture {
            listed: listed.to_vec(),
            with_all: !matches!(emphasis, Emphasis::Only(_)),
            of_list: if let Emphasis::Scaled(_, scale) = emphasis { scale * scale - 1.0 } else { -1.0 },
        };
        let RowSpace { coordinates, dual } = match emphasis {
            Emphasis::Even => even_space()?,
            _ => RowSpace::from_gram(mixture.of(gram(columns(self.train(), listed).view()), all).view())?,
        };
        let train = beside(columns(self.train(), own), coordinates);
        let span = if own.is_empty() { None } else { Some(product(train.t(), even_space()?.dual.view())) };
        Basis { train, span, own: own.to_vec(), scales, dual, mixture, test: OnceLock::new() }.checked()
    }

    /// The test rows in one of this fold's bases, which they had no part in choosing.
    ///
    /// # Panics
    /// If the basis is another fold's, of another size.
    pub fn test_in<'b>(&self, basis: &'b Basis) -> ArrayView2<'b, f32> {
        let project = || {
            let own = columns(self.test(), &basis.own) * basis.scales.select(Axis(0), &basis.own);
            if !basis.is_rotated() {
                return own;
            }
            let [test, train] = [self.test(), self.train()].map(|rows| columns(rows, &basis.mixture.listed));
            let all = || self.test_gram.get_or_init(|| product(self.test(), self.train.t()));
            let products = basis.mixture.of(product(test.view(), train.t()), all);
            beside(own, product(products.view(), basis.dual.view()))
        };
        basis.test.get_or_init(project).view()
    }

    /// The basis of the genes themselves, for methods that a rotation would change.
    pub fn gene_basis(&self, emphasis: Emphasis<'_>) -> Result<Basis, LinearError> {
        let (listed, scales) = self.scales(emphasis)?;
        let genes = 0..self.train.ncols();
        let own: Vec<usize> = match emphasis {
            Emphasis::Even | Emphasis::Scaled(..) => genes.collect(),
            Emphasis::Only(_) => listed.to_vec(),
            Emphasis::Apart(_) => listed
                .iter()
                .copied()
                .chain(genes.filter(|gene| listed.binary_search(gene).is_err()))
                .collect(),
        };
        let train = columns(self.train(), &own) * scales.select(Axis(0), &own);
        let (dual, mixture) = (Array2::zeros((self.train.nrows(), 0)), Mixture::default());
        Basis { train, span: None, own, scales, dual, mixture, test: OnceLock::new() }.checked()
    }

    fn scales<'a>(&self, emphasis: Emphasis<'a>) -> Result<(&'a [usize], Array1<f32>), LinearError> {
        let (listed, on_list, off_list): (&[usize], _, _) = match emphasis {
            Emphasis::Even => (&[], 1.0, 1.0),
            Emphasis::Only(listed) => (listed, 1.0, 0.0),
            Emphasis::Scaled(listed, scale) => (listed, scale, 1.0),
            Emphasis::Apart(listed) => (listed, 1.0, 1.0),
        };
        expect_within("the gene list", listed, self.train.ncols())?;
        let mut scales = Array1::from_elem(self.train.ncols(), off_list);
        listed.iter().for_each(|&column| scales[column] = on_list);
        Ok((listed, scales))
    }

    /// Maps rows of weights on `basis` to the weights on the genes that give the same outputs.
    pub fn to_genes(&self, basis: &Basis, weights: ArrayView2<'_, f32>) -> Result<Array2<f32>, LinearError> {
        expect_length("a row of weights", weights.ncols(), basis.train.ncols())?;
        expect_length("the basis", basis.dual.nrows(), self.train.nrows())?;
        expect_length("the basis", basis.scales.len(), self.train.ncols())?;
        let mut on_genes = if basis.is_rotated() {
            let on_rows = product(weights.slice(s![.., basis.own.len()..]), basis.dual.t());
            product(on_rows.view(), self.train())
        } else {
            Array2::zeros((weights.nrows(), self.train.ncols()))
        };
        let scaled: Vec<_> = basis.scales.iter().enumerate().filter(|&(_, &scale)| scale != 1.0).collect();
        for (mut on_genes, weights) in on_genes.rows_mut().into_iter().zip(weights.rows()) {
            // The directions are sums of emphasised rows, so their scales enter twice.
            scaled.iter().for_each(|&(gene, scale)| on_genes[gene] *= scale * scale);
            basis
                .own
                .iter()
                .zip(weights)
                .for_each(|(&gene, weight)| on_genes[gene] = weight * basis.scales[gene]);
        }
        Ok(on_genes)
    }
}

fn beside(left: Array2<f32>, right: Array2<f32>) -> Array2<f32> {
    let mut joined = Array2::zeros((left.nrows(), left.ncols() + right.ncols()));
    joined.slice_mut(s![.., ..left.ncols()]).assign(&left);
    joined.slice_mut(s![.., left.ncols()..]).assign(&right);
    joined
}

impl Basis {
    /// Whether some coordinates are directions of a row space rather than genes.
    pub fn is_rotated(&self) -> bool {
        self.dual.ncols() > 0
    }

    /// If every coordinate is such a direction: the matrix `D` for which any weights `W` equal `trainᵀ D W`.
    pub fn dual(&self) -> Option<ArrayView2<'_, f32>> {
        self.own.is_empty().then(|| self.dual.view())
    }

    fn checked(self) -> Result<Self, LinearError> {
        if self.train.iter().all(|&value| value == 0.0) { Err(LinearError::NoVariation) } else { Ok(self) }
    }
}
