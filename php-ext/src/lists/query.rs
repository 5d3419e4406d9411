//! `Larder\Query`.

use std::ffi::CStr;
use std::str::FromStr;

use larder::lists::{Aggregate, Criterion, Direction, List, Operator, Query};
use larder::{Error, ErrorKind};

use super::{Rows, field_names, read, read_optional, with_encoded};
use crate::zend::{
    ArrayBuilder, Call, Class, Function, Held, OwnedStr, Result, SealedClass, Str, Type, Value,
    View, Zval, throw,
};

pub const NAME: &CStr = c"Larder\\Query";

static CLASS: SealedClass<(List, Query)> = SealedClass::new();

pub fn register() {
    let (query, number) = (Type::class(NAME), Type::INT | Type::FLOAT);
    let on_field = |method: Function| method.takes(c"field", Type::STRING);
    let methods = vec![
        Function::new(c"addCriteria", add_criteria, query)
            .takes(c"field", Type::ARRAY | Type::STRING)
            .takes(c"value", Type::MIXED)
            .optional(c"operator", Type::STRING, c"'='")
            .optional(c"dateFormat", Type::STRING | Type::NULL, c"null"),
        Function::new(c"anyOf", any_of, query).variadic(c"alternatives", Type::CALLABLE),
        Function::new(c"near", near, query)
            .takes(c"latField", Type::STRING)
            .takes(c"lngField", Type::STRING)
            .takes(c"lat", Type::FLOAT)
            .takes(c"lng", Type::FLOAT)
            .takes(c"metres", Type::FLOAT),
        on_field(Function::new(c"orderBy", order_by, query)).optional(
            c"direction",
            Type::STRING,
            c"'ASC'",
        ),
        Function::new(c"limit", limit, query).takes(c"offsetOrLength", Type::INT).optional(
            c"length",
            Type::INT | Type::NULL,
            c"null",
        ),
        Function::new(c"select", select, query).variadic(c"fields", Type::STRING),
        Function::new(c"getResults", results, Type::ARRAY),
        Function::new(c"getFirstResult", first_result, Type::MIXED),
        Function::new(c"getCount", count, Type::INT),
        on_field(Function::new(c"getFacets", facets, Type::ARRAY)),
        Function::new(c"getPage", page, Type::ARRAY).optional(c"facets", Type::ARRAY, c"[]"),
        on_field(Function::new(c"sum", |call| aggregate(call, Aggregate::Sum), number)),
        on_field(Function::new(c"min", |call| aggregate(call, Aggregate::Min), Type::MIXED)),
        on_field(Function::new(c"max", |call| aggregate(call, Aggregate::Max), Type::MIXED)),
        on_field(Function::new(
            c"avg",
            |call| aggregate(call, Aggregate::Avg),
            number | Type::NULL,
        )),
        Function::new(c"getIterator", Call::iterator_of_this, Type::class(c"Iterator")),
    ];
    CLASS.register(NAME, methods, || &CLASS.0).iterate_with(|object| {
        let (list, query) = CLASS.state(object).expect("a Query");
        Rows::new(list, query.clone(), false)
    });
}

pub fn instance(list: &List, query: impl FnOnce() -> Query) -> Result<Value> {
    CLASS.instantiate(|| Ok((list.clone(), query())))
}

/// A copy of `$this` with one more step, which must run no PHP code.
fn derive(call: &Call, step: impl FnOnce(Query) -> larder::Result<Query>) -> Result<Value> {
    let (list, query) = CLASS.this(call);
    CLASS.instantiate(|| Ok((list.clone(), step(query.clone())?)))
}

fn parse<T: FromStr<Err = Error>>(text: Option<Str>, default: T) -> larder::Result<T> {
    text.map_or(Ok(default), |text| String::from_utf8_lossy(text.bytes()).parse())
}

fn add_criteria(call: &Call) -> Result<Value> {
    let several = if let View::Array(fields) = call.any(0).view() {
        Some(field_names(fields)?)
    } else {
        None
    };
    let field = if several.is_none() { call.string(0)?.bytes() } else { b"" };
    let (operator, format) = (call.optional_string(2)?, call.nullable(3, Call::string)?);
    let operator = parse(operator, Operator::Equal)?;
    let criterion = with_encoded(call.any(1), |operand| match (&several, format) {
        (None, None) => Criterion::new(field, operator, operand),
        (None, Some(format)) => Criterion::with_date_format(
            field,
            operator,
            operand,
            &String::from_utf8_lossy(format.bytes()),
        ),
        (Some(fields), None) if operator == Operator::Match => {
            Criterion::matching(fields.iter(), operand)
        }
        _ => Err(Error::new(
            ErrorKind::Argument,
            "only MATCH takes several fields; use anyOf() for other operators",
        )),
    })?;
    let mut criterion = Held::new(Some(criterion));
    derive(call, |query| Ok(criterion.take().into_iter().fold(query, Query::filter)))
}

fn any_of(call: &Call) -> Result<Value> {
    let empty = instance(&CLASS.this(call).0, Query::new)?;
    let mut alternatives = Held::new(Vec::new());
    for index in call.variadic()? {
        let built = empty.with_zval(|empty| call.callable(index)?(Some(empty)))?;
        let state = if let View::Object(built) = built.view() { CLASS.state(built) } else { None };
        let message = "each function given to anyOf() must return its query, as in fn ($q) => $q->addCriteria(...)";
        alternatives.push(state.ok_or_else(|| throw(Class::type_error(), message))?.1.clone());
    }
    derive(call, |query| Ok(query.any_of(alternatives.drain(..))))
}

fn near(call: &Call) -> Result<Value> {
    let (lat_field, lng_field) = (call.string(0)?.bytes(), call.string(1)?.bytes());
    let (lat, lng, metres) = (call.float(2)?, call.float(3)?, call.float(4)?);
    derive(call, |query| query.near(lat_field, lng_field, lat, lng, metres))
}

fn order_by(call: &Call) -> Result<Value> {
    let (field, direction) = (call.string(0)?, call.optional_string(1)?);
    derive(call, |query| Ok(query.order_by(field.bytes(), parse(direction, Direction::Ascending)?)))
}

fn limit(call: &Call) -> Result<Value> {
    let first = call.integer(0, 0)?;
    let second = call.nullable(1, |call, index| call.integer(index, 0))?;
    let (offset, length) = second.map_or((0, first), |length| (first, length));
    let (Ok(offset), Ok(length)) = (offset.try_into(), length.try_into()) else {
        return Err(throw(
            Class::value_error(),
            "the offset and length of limit() must be 0 or more",
        ));
    };
    derive(call, |query| Ok(query.offset(offset).limit(length)))
}

fn select(call: &Call) -> Result<Value> {
    let mut fields = Held::new(Vec::new());
    for index in call.variadic()? {
        fields.push(call.string(index)?.bytes().to_vec());
    }
    derive(call, |query| Ok(query.select(fields.iter())))
}

/// `$this`, for running it.
fn running(call: &Call) -> Result<(&List, &Query)> {
    let (list, query) = CLASS.this(call);
    Ok((super::tracked(list)?, query))
}

fn results(call: &Call) -> Result<Value> {
    let (list, query) = running(call)?;
    read(|out| list.rows(query, out))
}

fn first_result(call: &Call) -> Result<Value> {
    let (list, query) = running(call)?;
    read_optional(|out| list.first(query, out)).map(Value::from)
}

fn count(call: &Call) -> Result<Value> {
    let (list, query) = running(call)?;
    Ok(list.count(query)?.into())
}

fn facets(call: &Call) -> Result<Value> {
    let ((list, query), field) = (running(call)?, call.string(0)?);
    read(|out| list.facets(query, field.bytes(), out))
}

fn page(call: &Call) -> Result<Value> {
    let (list, query) = running(call)?;
    let fields = call.array(0)?.map_or_else(|| Ok(Held::new(Vec::new())), field_names)?;
    let page =
        read(|out| list.page(query, &fields.iter().map(Vec::as_slice).collect::<Vec<_>>(), out))?;
    let part = |list: &Value, index| Value::from(list.item(index).map(Zval::to_value));
    let (counts, mut facets) = (part(&page, 2), ArrayBuilder::new());
    for (index, field) in fields.iter().enumerate() {
        facets.set(OwnedStr::new(field), part(&counts, index));
    }
    Ok(ArrayBuilder::new()
        .with("rows", part(&page, 0))
        .with("total", part(&page, 1))
        .with("facets", facets)
        .into())
}

fn aggregate(call: &Call, aggregate: Aggregate) -> Result<Value> {
    let ((list, query), field) = (running(call)?, call.string(0)?);
    read(|out| list.aggregate(query, aggregate, field.bytes(), out))
}
