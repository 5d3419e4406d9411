//! Distance from a point, over a sphere of the Earth's mean radius.

use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Number;
use crate::lists::chunk::{Column, Segment};
use crate::lists::invalid;
use crate::lists::path::Path;
use std::f64::consts::PI;

const EARTH_RADIUS_METRES: f64 = 6_371_008.8;
/// Widens the box, so that rounding cannot cut off a point of the circle.
const MARGIN_DEGREES: f64 = 1e-7;

#[derive(Clone, Debug)]
pub struct Near {
    paths: [Path; 2],
    /// Latitude and longitude, in degrees.
    centre: [f64; 2],
    cos_latitude: f64,
    /// The least and greatest latitude, then longitude, that a match can have.
    bounds: [[f64; 2]; 2],
    max_haversine: f64,
}

fn haversine(radians: f64) -> f64 {
    let half = radians / 2.0;
    // The series is exact to a float's precision this close, which is 600 km.
    let sine = match half * half {
        square @ ..0.0025 => {
            half * (1.0 - square / 6.0 * (1.0 - square / 20.0 * (1.0 - square / 42.0)))
        }
        _ => half.sin(),
    };
    sine * sine
}

impl Near {
    pub fn new(lat_path: Path, lng_path: Path, lat: f64, lng: f64, metres: f64) -> Result<Self> {
        if !(lat.abs() <= 90.0 && lng.abs() <= 180.0 && metres >= 0.0) {
            return Err(invalid(format!(
                "near was given {lat}, {lng} and {metres} m; give a latitude from -90 to 90, \
                 a longitude from -180 to 180, and a distance of 0 or more"
            )));
        }
        let (angle, cos_latitude) =
            ((metres / EARTH_RADIUS_METRES).min(PI), lat.to_radians().cos());
        let height = angle.to_degrees() + MARGIN_DEGREES;
        let width = (angle.sin() / cos_latitude).asin().to_degrees() + MARGIN_DEGREES;
        // Over a pole or the date line, any longitude may match.
        let is_boxed = lat.abs() + height < 90.0 && lng.abs() + width < 180.0;
        let bounds = [
            [(lat - height).max(-90.0), (lat + height).min(90.0)],
            if is_boxed { [lng - width, lng + width] } else { [-180.0, 180.0] },
        ];
        let max_haversine = if angle < PI { haversine(angle) } else { f64::INFINITY };
        Ok(Self {
            paths: [lat_path, lng_path],
            centre: [lat, lng],
            cos_latitude,
            bounds,
            max_haversine,
        })
    }

    pub fn paths(&self) -> [&Path; 2] {
        self.paths.each_ref()
    }

    pub fn columns<'a>(&self, segment: &'a Segment<'a>, rows: &Bits) -> Result<[Column<'a>; 2]> {
        Ok([segment.field(&self.paths[0], rows)?, segment.field(&self.paths[1], rows)?])
    }

    /// A number that grows with a row's distance.
    #[inline]
    pub fn remoteness(&self, columns: &[Column; 2], row: usize) -> Result<f64> {
        let degrees = |column: &Column| {
            column.cell(row)?.value().map(|value| value.number().map_or(0.0, Number::as_float))
        };
        let (lat, lng) = (degrees(&columns[0])?, degrees(&columns[1])?);
        let along = haversine((lat - self.centre[0]).to_radians());
        let across = haversine((lng - self.centre[1]).to_radians());
        Ok((along + self.cos_latitude * lat.to_radians().cos() * across).min(2.0))
    }

    pub fn apply(&self, segment: &Segment, rows: &Bits) -> Result<Bits> {
        let (columns, mut rows) = (self.columns(segment, rows)?, *rows);
        for (column, [least, greatest]) in columns.iter().zip(self.bounds) {
            let bounds = |degrees| column.rounding_to(Number::Float(degrees));
            rows = column.rows_in(bounds(least)?.start..bounds(greatest)?.end, &rows)?;
        }
        rows.filter(|row| Ok(self.remoteness(&columns, row)? <= self.max_haversine))
    }
}
