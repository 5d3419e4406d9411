//! `Larder::Lists::Plan`: a query that belongs to no list. Each method gives a new one.

use super::encoded;
use crate::Result;
use crate::error::OrRaise;
use crate::store::{Name, names};
use larder::lists::{Criterion, Query};
use magnus::prelude::*;
use magnus::{RArray, RModule, Ruby, TryConvert, Value, function, method};

#[magnus::wrap(class = "Larder::Lists::Plan", free_immediately)]
pub struct Plan(pub Query);

impl Plan {
    fn and(&self, ruby: &Ruby, criterion: larder::Result<Criterion>) -> Result<Self> {
        Ok(Self(self.0.clone().filter(criterion.or_raise(ruby)?)))
    }

    fn filter(
        ruby: &Ruby,
        this: &Self,
        field: Name,
        operator: Name,
        operand: Value,
        date_format: Option<String>,
    ) -> Result<Self> {
        let (operator, operand) = (operator.parse(ruby)?, encoded(ruby, operand)?);
        let criterion = field.lend(|field| match &date_format {
            Some(format) => Criterion::with_date_format(field, operator, &operand, format),
            None => Criterion::new(field, operator, &operand),
        });
        this.and(ruby, criterion)
    }

    fn matching(ruby: &Ruby, this: &Self, fields: RArray, words: Value) -> Result<Self> {
        this.and(ruby, Criterion::matching(names(fields)?, &encoded(ruby, words)?))
    }

    fn any_of(&self, plans: RArray) -> Result<Self> {
        let queries = plans.into_iter().map(|plan| Ok(<&Self>::try_convert(plan)?.0.clone()));
        Ok(Self(self.0.clone().any_of(queries.collect::<Result<Vec<_>>>()?)))
    }

    fn near(
        ruby: &Ruby,
        this: &Self,
        (lat_field, lng_field): (Name, Name),
        (lat, lng): (f64, f64),
        metres: f64,
    ) -> Result<Self> {
        let near = this.0.clone().near(&lat_field.to_vec(), &lng_field.to_vec(), lat, lng, metres);
        near.map(Self).or_raise(ruby)
    }

    fn order(ruby: &Ruby, this: &Self, field: Name, direction: Name) -> Result<Self> {
        let direction = direction.parse(ruby)?;
        Ok(Self(field.lend(|field| this.0.clone().order_by(field, direction))))
    }

    fn offset(&self, offset: u64) -> Self {
        Self(self.0.clone().offset(offset))
    }

    fn limit(&self, length: u64) -> Self {
        Self(self.0.clone().limit(length))
    }

    fn select(&self, fields: RArray) -> Result<Self> {
        Ok(Self(self.0.clone().select(names(fields)?)))
    }
}

pub fn define(ruby: &Ruby, module: RModule) -> Result<()> {
    let class = module.define_class("Plan", ruby.class_object())?;
    class.define_singleton_method("new", function!(|| Plan(Query::new()), 0))?;
    class.define_method("filter", method!(Plan::filter, 4))?;
    class.define_method("matching", method!(Plan::matching, 2))?;
    class.define_method("any_of", method!(Plan::any_of, 1))?;
    class.define_method("near", method!(Plan::near, 3))?;
    class.define_method("order", method!(Plan::order, 2))?;
    class.define_method("offset", method!(Plan::offset, 1))?;
    class.define_method("limit", method!(Plan::limit, 1))?;
    class.define_method("select", method!(Plan::select, 1))
}
