//! Builds PHP values from their encoding.

use std::rc::Rc;

use larder::value::{self, Depth, Key, Keys, Language, Reader, Scalars, Shape, ShapeTable, Token};

use super::plan::{Lookup, ObjectPlan, Plan, PlanCache, Target};
use super::{transcode, unserialize};
use crate::zend::{
    Class, ListBuilder, MapBuilder, MemoryWatch, NewObject, ObjectList, OwnedStr, Result, Row,
    Template, Value, check_exception,
};

/// The least that PHP takes for an entry of each kind of array.
const LIST_ENTRY_SIZE: usize = 16;
const MAP_ENTRY_SIZE: usize = 40;
/// A value this short cannot go far beyond `memory_limit`, so nothing need watch it.
const SMALL_LEN: usize = 4096;

#[derive(Default)]
pub struct Decoder {
    shapes: ShapeTable,
    known: PlanCache,
    progress: Progress,
}

/// What decoding one value has gathered. It lives outside the stack, which a fatal error may abandon.
#[derive(Default)]
struct Progress {
    /// By shape id.
    plans: Vec<Option<Rc<Plan>>>,
    objects: ObjectList,
    /// The numbers of the objects that have `__wakeup`, in the order in which they were finished.
    sleepers: Vec<usize>,
    /// A class has gone or changed, and only `unserialize` knows what to do about it.
    needs_unserialize: bool,
}

impl Decoder {
    /// None for damaged bytes, and for what only another language can read.
    #[inline(always)]
    pub fn decode(&mut self, bytes: &[u8]) -> Result<Option<Value>> {
        if let Some(record) = self.flat_record(bytes) {
            return Ok(Some(record));
        }
        if let Some(n) = value::as_integer(bytes) {
            return Ok(Some(n.into()));
        }
        MemoryWatch::foresee(bytes.len())?;
        if let Some((_, string)) = value::as_string(bytes) {
            return Ok(Some(string.into()));
        }
        match self.decode_other(bytes) {
            None => check_exception().map(|()| None),
            value => Ok(value),
        }
    }

    /// The short way to a small map of scalars whose shape has a template.
    #[inline(always)]
    fn flat_record(&mut self, bytes: &[u8]) -> Option<Value> {
        let (shape, mut values) = Scalars::of_map(bytes).filter(|_| bytes.len() <= SMALL_LEN)?;
        let record = self.known.try_flat(
            shape,
            #[inline(always)]
            |template| {
                template.copy().fill(
                    #[inline(always)]
                    || values.next().map(scalar),
                )
            },
        );
        record.filter(|_| values.is_finished())
    }

    #[inline(never)]
    fn decode_other(&mut self, bytes: &[u8]) -> Option<Value> {
        let Decoder { shapes, known, progress } = self;
        let reader = Reader::new(bytes, shapes);
        let mut walk = Walk { reader, known, progress, memory: MemoryWatch::new() };
        let value = walk.other(Depth::TOP).filter(|_| walk.reader.finish().is_ok());
        shapes.trim();
        progress.plans.clear();
        if value.is_some() && progress.wake_sleepers() {
            progress.objects.release();
            return value;
        }
        progress.sleepers.clear();
        progress.objects.abandon();
        if !std::mem::take(&mut progress.needs_unserialize) || check_exception().is_err() {
            return None;
        }
        unserialize(&transcode::to_serialized(bytes, shapes)?).ok()?
    }
}

impl Progress {
    #[inline]
    fn wake_sleepers(&mut self) -> bool {
        self.sleepers.is_empty()
            || self
                .sleepers
                .drain(..)
                .all(|number| self.objects.get(number).is_some_and(|object| object.wake().is_ok()))
    }

    #[inline(always)]
    fn plan(&self, shape_id: usize) -> Option<&Plan> {
        self.plans.get(shape_id)?.as_deref()
    }

    #[inline(always)]
    fn template(&self, shape_id: usize) -> Option<&Template> {
        if let Plan::Map(template) = self.plan(shape_id)? { Some(template) } else { None }
    }

    #[inline(always)]
    fn object_plan(&self, shape_id: usize) -> Option<&ObjectPlan> {
        if let Plan::Object(plan) = self.plan(shape_id)? { Some(plan) } else { None }
    }

    #[cold]
    fn give_up<T>(&mut self) -> Option<T> {
        self.needs_unserialize = true;
        None
    }
}

/// Each step gives `None` when decoding has failed.
struct Walk<'a, 'd> {
    reader: Reader<'a, 'd>,
    known: &'d mut PlanCache,
    progress: &'d mut Progress,
    memory: MemoryWatch,
}

impl<'a> Walk<'a, '_> {
    #[inline(always)]
    fn value(&mut self, depth: Depth) -> Option<Value> {
        match self.reader.read_scalar() {
            Some(token) => Some(scalar(token)),
            None => self.other(depth),
        }
    }

    #[inline(never)]
    fn other(&mut self, depth: Depth) -> Option<Value> {
        self.memory.check().ok()?;
        match self.reader.read_shaped().ok()? {
            Some(Token::Map(keys)) => self.map(keys, depth.nested().ok()?),
            Some(Token::Object(object)) => self.object(object, depth.nested().ok()?),
            _ => self.shapeless(depth),
        }
    }

    #[inline(always)]
    fn shapeless(&mut self, depth: Depth) -> Option<Value> {
        match self.reader.read().ok()? {
            Token::List(0) => Some(Value::empty_array()),
            Token::List(len) => self.list(len, depth.nested().ok()?),
            Token::Map(keys) => self.plain_map(keys, depth.nested().ok()?),
            Token::EnumCase(class, case) => self.enum_case(class, case),
            Token::SameObject(number) => Some(self.progress.objects.get(number)?.to_value()),
            Token::Foreign(Language::Php, text) => unserialize(text).ok()?,
            Token::Foreign(..) | Token::Object(_) => None,
            token => Some(scalar(token)),
        }
    }

    #[inline(never)]
    fn list(&mut self, len: usize, depth: Depth) -> Option<Value> {
        MemoryWatch::foresee(len * LIST_ENTRY_SIZE).ok()?;
        let mut list = ListBuilder::new(len);
        self.reader.read_numbers(len, |number| list.push(scalar(number)));
        while list.room() > 0 {
            self.memory.check().ok()?;
            let value = match self.reader.read_known_shape(|id| self.progress.template(id)) {
                Some(template) => self.row(template.copy(), depth.nested().ok()?),
                None => self.value(depth),
            };
            list.push(value?);
        }
        Some(list.finish())
    }

    #[inline(always)]
    fn map(&mut self, keys: Keys<'a>, depth: Depth) -> Option<Value> {
        let Some(shape) = keys.shape().filter(|shape| shape.len > 0) else {
            return self.plain_map(keys, depth);
        };
        if self.progress.plan(shape.id).is_none() {
            // Making a template costs more than building one array, so a shape must recur to get one.
            self.find_plan(shape, |reader, recurring| {
                recurring.then(|| Plan::for_map(shape, reader))?
            });
        }
        match self.progress.template(shape.id) {
            Some(template) => self.row(template.copy(), depth),
            None => self.plain_map(shape.keys(), depth),
        }
    }

    #[inline(always)]
    fn row(&mut self, row: Row, depth: Depth) -> Option<Value> {
        row.fill(
            #[inline(always)]
            || self.value(depth),
        )
    }

    #[inline(never)]
    fn plain_map(&mut self, mut keys: Keys<'a>, depth: Depth) -> Option<Value> {
        MemoryWatch::foresee(keys.len() * MAP_ENTRY_SIZE).ok()?;
        let mut map = MapBuilder::new(keys.len());
        while let Some(key) = keys.next(&mut self.reader).ok()? {
            self.memory.check().ok()?;
            match key {
                Key::Integer(index) => map.set_index(index, self.value(depth)?),
                Key::String(_, name) => map.set(OwnedStr::key(name), self.value(depth)?),
            }
        }
        Some(map.finish())
    }

    #[inline(never)]
    fn object(&mut self, encoded: value::Object<'a>, depth: Depth) -> Option<Value> {
        let shape = encoded.shape();
        if self.progress.plan(shape.id).is_none() {
            self.find_plan(shape, |reader, _| Plan::for_object(encoded, reader));
        }
        let Some(&ObjectPlan { class, has_wakeup, .. }) = self.progress.object_plan(shape.id)
        else {
            return self.progress.give_up();
        };
        let object = NewObject::new(class).ok()?;
        let number = self.progress.objects.push(object.as_object());
        for index in 0..shape.len {
            let value = self.value(depth)?;
            match self.progress.object_plan(shape.id)?.targets.get(index)? {
                Target::Declared(property) => object.set(property, value).ok()?,
                Target::Dynamic(name) => object.set_dynamic(name.as_str(), value),
            }
        }
        if has_wakeup {
            self.progress.sleepers.push(number);
        }
        Some(object.into_value())
    }

    #[inline(never)]
    fn enum_case(&mut self, class: &[u8], case: &[u8]) -> Option<Value> {
        let class = Class::load(OwnedStr::name(class).as_str());
        let Some(case) = class.and_then(|class| class.enum_case(OwnedStr::name(case).as_str()))
        else {
            return self.progress.give_up();
        };
        self.progress.objects.push(case);
        Some(case.to_value())
    }

    /// Takes the shape's plan from those kept, or from `make`, which is told whether the shape recurs.
    #[inline(always)]
    fn find_plan(
        &mut self,
        shape: Shape,
        make: impl FnOnce(&mut Reader<'a, '_>, bool) -> Option<Plan>,
    ) {
        let plan = match self.known.look_up(shape) {
            Lookup::Found(plan) => plan,
            missed => {
                let Some(plan) =
                    make(&mut self.reader, matches!(missed, Lookup::Recurring)).map(Rc::new)
                else {
                    return;
                };
                self.known.keep(shape, &plan);
                plan
            }
        };
        let plans = &mut self.progress.plans;
        while plans.len() <= shape.id {
            plans.push(None);
        }
        plans[shape.id] = Some(plan);
    }
}

#[inline(always)]
fn scalar(token: Token) -> Value {
    match token {
        Token::Integer(n) => n.into(),
        Token::String(_, bytes) => bytes.into(),
        Token::Bool(value) => value.into(),
        Token::Float(value) => value.into(),
        _ => Value::NULL,
    }
}
