//! `larder list query`. The engine parses and runs the query; this file only asks and prints.

use crate::failure::{Failure, Outcome};
use crate::lists::no_list;
use crate::output::Output;
use crate::records;
use clap::{ArgGroup, Args};
use larder::Store;
use larder::lists::{Aggregate, Criterion, Direction, Query};
use larder::value::{Json, Writer};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

#[derive(Args)]
#[command(group = ArgGroup::new("summary"), after_help = "Examples:
  larder list query places --where 'rate > 3' --where 'title contains mario' --order title --limit 30
  larder list query places --where 'group_id in 1,2,3' --order rate:desc --select id,title
  larder list query places --near lat,lng,41.9,12.5,500 --facets city

Operators:
  = != > >= < <= between in not_in in_array_inversed array_match contains starts_with ends_with
  match equals_date gt_date gte_date lt_date lte_date")]
pub struct ListQuery {
    /// The list
    name: OsString,
    /// FIELD OPERATOR VALUE, with a field that has spaces in quotes; each one must hold
    #[arg(long = "where", short = 'w', value_name = "CRITERION", value_parser = Criterion::parse)]
    criteria: Vec<Criterion>,
    /// Only records within so many metres of a point, the nearest first
    #[arg(long, value_name = "LAT_FIELD,LNG_FIELD,LAT,LNG,METRES")]
    near: Option<String>,
    /// Sort by a field; each one adds a key
    #[arg(long, value_name = "FIELD[:desc]")]
    order: Vec<String>,
    /// Skip this many records
    #[arg(long, value_name = "COUNT")]
    offset: Option<u64>,
    /// Print at most this many records
    #[arg(long, value_name = "COUNT")]
    limit: Option<u64>,
    /// Print only these fields
    #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
    select: Vec<String>,
    /// A query in JSON, which the other options add to
    #[arg(long, value_name = "JSON", value_parser = Query::from_json)]
    query: Option<Query>,
    /// Print the number of matches
    #[arg(long, group = "summary")]
    count: bool,
    /// Print each value of a field, with its number of matches
    #[arg(long, value_name = "FIELD", group = "summary")]
    facets: Option<String>,
    /// Print the sum of a field
    #[arg(long, value_name = "FIELD", group = "summary")]
    sum: Option<String>,
    /// Print the least value of a field
    #[arg(long, value_name = "FIELD", group = "summary")]
    min: Option<String>,
    /// Print the greatest value of a field
    #[arg(long, value_name = "FIELD", group = "summary")]
    max: Option<String>,
    /// Print the mean of a field
    #[arg(long, value_name = "FIELD", group = "summary")]
    avg: Option<String>,
}

impl ListQuery {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        let (query, name, mut writer) = (self.query()?, self.name.as_bytes(), Writer::new());
        let Some(list) = store.lists().open(name)? else { return Err(no_list(store, name)?) };
        let aggregates = [
            (Aggregate::Sum, self.sum),
            (Aggregate::Min, self.min),
            (Aggregate::Max, self.max),
            (Aggregate::Avg, self.avg),
        ];
        if let Some((kind, field)) =
            aggregates.into_iter().find_map(|(kind, field)| Some((kind, field?)))
        {
            output.json(&Json(list.aggregate(&query, kind, field.as_bytes(), &mut writer)?))
        } else if let Some(field) = self.facets {
            records::print_facets(
                &field,
                list.facets(&query, field.as_bytes(), &mut writer)?,
                output,
            )
        } else if self.count {
            output.json(&list.count(&query)?)
        } else {
            records::print(list.cursor(&query)?, output)
        }
    }

    fn query(&self) -> Outcome<Query> {
        let start = self.query.clone().unwrap_or_default();
        let mut query = self.criteria.iter().cloned().fold(start, Query::filter);
        if let Some(near) = &self.near {
            query = with_near(query, near)?;
        }
        query = self.order.iter().map(String::as_str).fold(query, with_order);
        if !self.select.is_empty() {
            query = query.select(self.select.iter().map(|field| field.trim()));
        }
        query = self.offset.into_iter().fold(query, Query::offset);
        Ok(self.limit.into_iter().fold(query, Query::limit))
    }
}

/// Adds a sort key, given as `FIELD` or `FIELD:desc`.
pub fn with_order(query: Query, key: &str) -> Query {
    let directed = key
        .rsplit_once([':', ' '])
        .and_then(|(field, direction)| Some((field.trim_end(), direction.parse().ok()?)));
    let (field, direction) = directed.unwrap_or((key, Direction::Ascending));
    query.order_by(field.as_bytes(), direction)
}

fn with_near(query: Query, text: &str) -> Outcome<Query> {
    if let [lat_field, lng_field, lat, lng, metres] =
        text.split(',').map(str::trim).collect::<Vec<_>>()[..]
        && let [Ok(lat), Ok(lng), Ok(metres)] = [lat, lng, metres].map(str::parse)
    {
        return Ok(query.near(lat_field.as_bytes(), lng_field.as_bytes(), lat, lng, metres)?);
    }
    Err(Failure::Usage(
        "--near takes two fields and three numbers, as in lat,lng,41.9,12.5,500".into(),
    ))
}
