//! Places on the Earth, and the scores under which a sorted set keeps them.
//!
//! Each formula takes its steps in Redis's order, since another order rounds differently.

mod area;
mod cell;

use std::f64::consts::PI;

pub(crate) use area::{Area, Extent};
use cell::{Cell, FINEST};

/// In metres.
const EARTH_RADIUS: f64 = 6_372_797.560_856;
const RADIANS_PER_DEGREE: f64 = PI / 180.0;
const MAX_LONGITUDE: f64 = 180.0;
/// Where the square Mercator map ends.
const MAX_LATITUDE: f64 = 85.051_128_78;

/// A position in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub longitude: f64,
    pub latitude: f64,
}

impl Point {
    /// The middle of the cell that a score names. Any score names one.
    pub fn from_score(score: f64) -> Point {
        let (low, high) = Cell::from_score(score).corners();
        let middle = |low: f64, high: f64, max: f64| ((low + high) / 2.0).clamp(-max, max);
        Point {
            longitude: middle(low.longitude, high.longitude, MAX_LONGITUDE),
            latitude: middle(low.latitude, high.latitude, MAX_LATITUDE),
        }
    }

    pub(crate) fn is_on_the_map(self) -> bool {
        self.longitude.abs() <= MAX_LONGITUDE && self.latitude.abs() <= MAX_LATITUDE
    }

    pub(crate) fn score(self) -> f64 {
        Cell::around(self, FINEST, MAX_LATITUDE).scores().start
    }

    /// The standard geohash, whose grid reaches the poles. Redis leaves the last letter `0`.
    pub(crate) fn geohash(self) -> [u8; 11] {
        const LETTERS: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
        let bits = Cell::around(self, FINEST, 90.0).bits() >> 2 << 5;
        std::array::from_fn(|at| LETTERS[(bits >> (50 - 5 * at)) as usize % 32])
    }

    /// In metres along a great circle, by the haversine formula.
    pub(crate) fn distance(self, other: Point) -> f64 {
        let half_sine = |from, to| ((radians(to) - radians(from)) / 2.0).sin();
        let across = half_sine(self.longitude, other.longitude);
        if across == 0.0 {
            return self.distance_in_latitude(other);
        }
        let up = half_sine(self.latitude, other.latitude);
        let narrowing = radians(self.latitude).cos() * radians(other.latitude).cos();
        2.0 * EARTH_RADIUS * (up * up + narrowing * across * across).min(1.0).sqrt().asin()
    }

    fn distance_in_latitude(self, other: Point) -> f64 {
        EARTH_RADIUS * (radians(other.latitude) - radians(self.latitude)).abs()
    }
}

fn radians(degrees: f64) -> f64 {
    degrees * RADIANS_PER_DEGREE
}
