//! The box of the free variables as a unit cube, and a space-filling sequence in it.

use super::domain::Space;
use crate::{Discrete, Goal, InvalidInput, Point, Variable, Vector};

/// One scrambling of the Sobol sequence has this many points. Later ones come from another.
const SOBOL_POINTS: u64 = 1 << 16;
/// No search may start further out.
const FURTHEST: f64 = 1e130;
/// Two minima are one if no variable differs by more than this share of its size.
const SAME_MINIMUM: f64 = 1e-4;

pub struct Cube {
    space: Space,
    spans: Vector,
    pub is_discrete: bool,
    /// Whether each variable is discrete.
    is_whole: Vec<bool>,
    /// For each side that stands for a catalogue, its allowed values in order.
    catalogues: Vec<Option<Vec<f64>>>,
}

impl Cube {
    /// A missing bound is refused for this `reason`.
    pub fn new(variables: &[Variable], reason: &str) -> Result<Self, InvalidInput> {
        let catalogues: Vec<_> = variables.iter().map(catalogue).collect();
        let sides = variables.iter().zip(&catalogues).map(|(v, values)| side(v, values.as_deref()));
        let space = Space::new(&sides.collect::<Vec<_>>(), &Goal::default())?;
        for i in 0..space.dimension() {
            let variable = &space.axis(i).variable;
            let lack = match (variable.lower >= -FURTHEST, variable.upper <= FURTHEST) {
                (false, false) => "a lower and an upper bound",
                _ if space.axis(i).logarithmic && variable.lower <= 0.0 => "a positive lower bound",
                (false, true) => "a lower bound",
                (true, false) => "an upper bound",
                (true, true) => continue,
            };
            let (_, name) = space.identify(i);
            return Err(InvalidInput(format!("{name} needs {lack}, because {reason}")));
        }
        let is_whole: Vec<_> =
            variables.iter().map(|variable| variable.discrete.is_some()).collect();
        let is_discrete = is_whole.contains(&true);
        Ok(Self { spans: &space.upper - &space.lower, space, is_discrete, is_whole, catalogues })
    }

    pub fn dimension(&self) -> usize {
        self.spans.len()
    }

    /// The allowed point nearest to `place`.
    pub fn point(&self, place: &Vector) -> Point {
        let mut x = self.space.point(&self.inward(place)).to_vec();
        for (x, values) in x.iter_mut().zip(&self.catalogues) {
            *x = values.as_ref().map_or(*x, |values| values[*x as usize]);
        }
        Point::new(x)
    }

    pub fn place(&self, point: &Point) -> Vector {
        let index = |(x, values): (f64, &Option<Vec<f64>>)| {
            values.as_ref().map_or(x, |values| values.partition_point(|&value| value < x) as f64)
        };
        let sides =
            Point::new(point.to_vec().into_iter().zip(&self.catalogues).map(index).collect());
        (self.space.locate(&sides) - &self.space.lower).component_div(&self.spans)
    }

    /// Whether two places differ by no more than two searches for one minimum may.
    pub fn coincide(&self, a: &Vector, b: &Vector) -> bool {
        let sizes = self.space.sizes(&self.inward(a)).inf(&self.spans);
        (a - b).component_mul(&self.spans).component_div(&sizes).amax() <= SAME_MINIMUM
    }

    /// The place with this `index` in an Owen-scrambled Sobol sequence.
    pub fn sobol(&self, index: u64, seed: u32) -> Vector {
        self.space.map(|i| sobol(index, i, seed))
    }

    /// The index of each side's variable.
    pub fn indices(&self) -> Vec<usize> {
        self.space.axes.iter().map(|axis| axis.index).collect()
    }

    /// `place`, stretched so that the ends of a discrete side are nearest as often as its other values.
    pub fn evened(&self, place: &Vector) -> Vector {
        self.space.map(|i| {
            let axis = self.space.axis(i);
            let is_stretched = self.is_whole[axis.index] && !axis.logarithmic;
            place[i] + if is_stretched { (place[i] - 0.5) / self.spans[i] } else { 0.0 }
        })
    }

    fn inward(&self, place: &Vector) -> Vector {
        &self.space.lower + place.component_mul(&self.spans)
    }
}

/// One coordinate of [`Cube::sobol`], in any `dimension`.
pub fn sobol(index: u64, dimension: usize, seed: u32) -> f64 {
    let (pass, index) = ((index / SOBOL_POINTS) as u32, (index % SOBOL_POINTS) as u32);
    let most = sobol_burley::NUM_DIMENSIONS;
    let (group, dimension) = (dimension as u32 / most, dimension as u32 % most);
    sobol_burley::sample(index, dimension, seed.wrapping_add(pass << 12 | group)).into()
}

/// The root mean square of the differences, so that the cube's diagonal is 1.
pub fn distance(a: &Vector, b: &Vector) -> f64 {
    let squares = a.as_slice().iter().zip(b.as_slice()).map(|(a, b)| (a - b) * (a - b));
    (squares.sum::<f64>() / a.len() as f64).sqrt()
}

fn catalogue(variable: &Variable) -> Option<Vec<f64>> {
    let Some(Discrete::Catalogue(values)) = &variable.discrete else { return None };
    let is_inside = |value: &f64| (variable.lower..=variable.upper).contains(value);
    let mut values: Vec<f64> = values.iter().copied().filter(is_inside).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    Some(values)
}

/// The variable that a side of the cube stands for. That of a catalogue is the index into it.
fn side(variable: &Variable, catalogue: Option<&[f64]>) -> Variable {
    let whole = Some(crate::Rounding::new(|value| value.round() + 0.0));
    match (catalogue, &variable.discrete) {
        (Some(values), _) => {
            let upper = values.len() as f64 - 1.0;
            Variable { lower: 0.0, upper, rounding: whole, ..Variable::new(0.0) }
        }
        (None, Some(_)) => {
            let (lower, upper) = (variable.lower.ceil(), variable.upper.floor());
            Variable { lower, upper, rounding: whole, discrete: None, ..variable.clone() }
        }
        (None, None) => variable.clone(),
    }
}
