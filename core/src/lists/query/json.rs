//! The JSON form of a query.

use super::{Criterion, Direction, Operator, Query};
use crate::Result;
use crate::lists::invalid;
use crate::value::to_vec;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a query object")]
struct Form {
    #[serde(default, rename = "where")]
    criteria: Vec<Condition>,
    near: Option<NearForm>,
    #[serde(default)]
    order_by: Vec<OrderForm>,
    #[serde(default)]
    offset: u64,
    limit: Option<u64>,
    #[serde(default)]
    select: Vec<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"a criterion must be [field, operator, value], {"field", "operator", "value", "format"} or {"anyOf": [[criteria], …]}"#
)]
enum Condition {
    Compare(CompareForm),
    AnyOf(AnyOfForm),
}

/// Serde reads a struct from a list of its members too.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CompareForm {
    field: Fields,
    operator: String,
    value: Value,
    #[serde(default)]
    format: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct AnyOfForm {
    any_of: Vec<Vec<Condition>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Fields {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct NearForm {
    lat_field: String,
    lng_field: String,
    lat: f64,
    lng: f64,
    metres: f64,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = r#"a sort key must be a field, or [field, "ASC" or "DESC"]"#)]
enum OrderForm {
    Field(String),
    Directed(String, String),
}

impl CompareForm {
    fn criterion(self) -> Result<Criterion> {
        let (operator, operand) = (self.operator.parse()?, to_vec(&self.value)?);
        match (self.field, self.format) {
            (Fields::One(field), None) => Criterion::new(field.as_bytes(), operator, &operand),
            (Fields::One(field), Some(format)) => {
                Criterion::with_date_format(field.as_bytes(), operator, &operand, &format)
            }
            (Fields::Several(fields), None) if operator == Operator::Match => {
                Criterion::matching(fields, &operand)
            }
            _ => Err(invalid("only MATCH takes several fields; use anyOf")),
        }
    }
}

fn filtered(criteria: Vec<Condition>) -> Result<Query> {
    criteria.into_iter().try_fold(Query::new(), |query, condition| {
        Ok(match condition {
            Condition::Compare(form) => query.filter(form.criterion()?),
            Condition::AnyOf(form) => {
                query.any_of(form.any_of.into_iter().map(filtered).collect::<Result<Vec<_>>>()?)
            }
        })
    })
}

impl Form {
    fn query(self) -> Result<Query> {
        let mut query = filtered(self.criteria)?.offset(self.offset).select(self.select);
        query.limit = self.limit;
        if let Some(NearForm { lat_field, lng_field, lat, lng, metres }) = self.near {
            query = query.near(lat_field.as_bytes(), lng_field.as_bytes(), lat, lng, metres)?;
        }
        self.order_by.into_iter().try_fold(query, |query, key| {
            Ok(match key {
                OrderForm::Field(field) => query.order_by(field.as_bytes(), Direction::Ascending),
                OrderForm::Directed(field, direction) => {
                    query.order_by(field.as_bytes(), direction.parse()?)
                }
            })
        })
    }
}

impl Query {
    /// Reads the JSON form that `docs/lists.md` describes.
    pub fn from_json(text: &str) -> Result<Self> {
        let form = serde_json::from_str::<Form>(text);
        form.map_err(|error| invalid(format!("cannot read the query: {}", printable(&error))))?
            .query()
    }
}

/// Serde's messages repeat unknown keys as they were given.
fn printable(error: &serde_json::Error) -> String {
    error.to_string().replace(char::is_control, "\u{fffd}")
}

impl<'de> Deserialize<'de> for Query {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Form::deserialize(deserializer)?.query().map_err(de::Error::custom)
    }
}
