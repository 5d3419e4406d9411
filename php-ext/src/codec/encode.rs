//! Encodes the values that need no help from PHP's serializer. No PHP code runs meanwhile, so nothing can change.

use std::collections::hash_map::Entry;

use larder::value::{Depth, Key, MAX_SHAPE_KEYS, ShapeId, StringKind, Writer};
use rapidhash::RapidHashMap;

use super::nesting;
use super::record::{self, Opaques};
use crate::zend::{Array, ArrayKey, Class, Object, Str, View, Zval};

const MANY_ROWS: usize = 1000;
const ROWS_AHEAD: usize = 6;

#[derive(Default)]
pub struct Encoder {
    writer: Writer,
    /// The number of each object written so far, by its id.
    objects: RapidHashMap<u32, u32>,
}

impl Encoder {
    /// The encoding, or none if the value needs PHP's serializer.
    #[inline]
    pub fn encode(&mut self, value: &Zval, limit: usize) -> larder::Result<Option<&[u8]>> {
        self.writer.reset(limit);
        self.objects.clear();
        let mut walk = Walk::new(Mode::Cache(&mut self.objects));
        let complete = walk.value(&mut self.writer, value, Depth::TOP).is_some();
        // Passing the limit also stops the walk, and `finish` reports it.
        let bytes = self.writer.finish()?;
        if complete { Ok(Some(bytes)) } else { nesting::check(value, limit).map(|()| None) }
    }

    #[inline]
    pub fn trim(&mut self) {
        self.writer.trim();
        // Clearing takes time in proportion to the capacity, which small values must not keep paying.
        if self.objects.capacity() > 4 * self.objects.len().max(16) {
            self.objects = RapidHashMap::default();
        }
    }
}

/// What a shape was first written for.
#[derive(Clone, Copy)]
enum Example<'v> {
    Array(Array<'v>),
    /// An instance with every declared property initialised, and no others.
    Instance(Class),
}

/// Recognises a shape by comparing pointers, which is faster than letting the writer compare its keys.
struct RecentShapes<'v>([Option<(Example<'v>, ShapeId)>; 16]);

impl<'v> RecentShapes<'v> {
    #[inline]
    fn new() -> Self {
        Self([None; 16])
    }

    #[inline(always)]
    fn slot(&mut self, fingerprint: u64) -> &mut Option<(Example<'v>, ShapeId)> {
        &mut self.0[(fingerprint.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60) as usize]
    }
}

/// What the value is for, which decides how references and objects are treated.
pub enum Mode<'e> {
    /// With the number of each object written so far.
    Cache(&'e mut RapidHashMap<u32, u32>),
    Record(&'e mut Opaques),
}

/// Each step gives `None` when the value needs PHP's serializer or has passed the limit.
///
/// The writer is an argument rather than a field, so that the compiler may keep its position in a register.
pub struct Walk<'e, 'v> {
    mode: Mode<'e>,
    recent: RecentShapes<'v>,
}

impl<'e, 'v> Walk<'e, 'v> {
    #[inline(always)]
    pub fn new(mode: Mode<'e>) -> Self {
        Walk { mode, recent: RecentShapes::new() }
    }

    /// Many rows are seldom in the processor's cache, so each is asked for a few rows ahead.
    #[inline(never)]
    pub fn many(
        &mut self,
        writer: &mut Writer,
        mut values: impl Iterator<Item = &'v Zval> + Clone,
        depth: Depth,
    ) -> Option<()> {
        let [mut near, mut far] = [1, 2].map(|step| values.clone().skip(step * ROWS_AHEAD));
        values.try_for_each(|value| {
            if let Some(View::Array(row)) = far.next().map(Zval::view) {
                row.prefetch_header();
            }
            if let Some(View::Array(row)) = near.next().map(Zval::view) {
                row.prefetch_entries();
            }
            self.value(writer, value, depth)
        })
    }

    #[inline(always)]
    pub fn value(&mut self, writer: &mut Writer, value: &'v Zval, depth: Depth) -> Option<()> {
        match value.scalar() {
            Some(View::Integer(n)) => writer.integer(n),
            Some(View::String(string)) => writer.string(StringKind::Unlabelled, string.bytes()),
            Some(View::Bool(value)) => writer.bool(value),
            Some(View::Float(value)) => writer.float(value),
            Some(_) => writer.null(),
            None => {
                return match value.view() {
                    View::Array(array) => self.array(writer, array, depth),
                    View::Object(object) => self.object(writer, object, depth),
                    _ => self.reference(writer, value, depth),
                };
            }
        }
        Some(())
    }

    /// A reference that nothing else is bound to is just its value.
    #[inline(never)]
    fn reference(&mut self, writer: &mut Writer, value: &'v Zval, depth: Depth) -> Option<()> {
        match (value.view(), &self.mode) {
            (View::Reference(target, false), _)
            | (View::Reference(target, true), Mode::Record(_)) => self.value(writer, target, depth),
            _ => None,
        }
    }

    #[inline(never)]
    fn array(&mut self, writer: &mut Writer, array: Array<'v>, depth: Depth) -> Option<()> {
        let depth = depth.nested().ok()?;
        let recent = array.fingerprint().map(|fingerprint| self.recent.slot(fingerprint));
        match recent {
            Some(&mut Some((Example::Array(example), shape))) if array.has_keys_of(example) => {
                writer.known_shape(shape).ok()?;
            }
            _ if array.is_list() => {
                writer.list(array.len()).ok()?;
                if array.len() >= MANY_ROWS && array.values().next()?.scalar().is_none() {
                    return self.many(writer, array.values(), depth);
                }
            }
            _ if is_record(array) => {
                let shape = writer
                    .shaped_map(Counted(array.len(), array.pairs().map(|(key, _)| key_of(key))))
                    .ok()?;
                if let Some(recent) = recent {
                    *recent = Some((Example::Array(array), shape));
                }
            }
            _ => return self.plain_map(writer, array, depth),
        }
        for value in array.values() {
            self.value(writer, value, depth)?;
        }
        Some(())
    }

    #[inline(never)]
    fn plain_map(&mut self, writer: &mut Writer, array: Array<'v>, depth: Depth) -> Option<()> {
        writer.map(array.len()).ok()?;
        for (key, value) in array.pairs() {
            writer.key(key_of(key));
            self.value(writer, value, depth)?;
        }
        Some(())
    }

    #[inline(never)]
    fn object(&mut self, writer: &mut Writer, object: Object<'v>, depth: Depth) -> Option<()> {
        let class = object.class();
        let recent = self.recent.slot(class.fingerprint());
        let known = match *recent {
            Some((Example::Instance(example), shape)) if example == class => Some(shape),
            _ => None,
        };
        let plain = object.is_ordinary() && (known.is_some() || class.is_plain());
        match &mut self.mode {
            Mode::Cache(_) if !plain && !class.is_enum() => return None,
            Mode::Cache(numbers) => {
                let number = numbers.len() as u32;
                match numbers.entry(object.id()) {
                    Entry::Occupied(earlier) => {
                        writer.same_object(*earlier.get() as usize);
                        return Some(());
                    }
                    Entry::Vacant(entry) => entry.insert(number),
                };
                if class.is_enum() {
                    writer.enum_case(class.name().bytes(), object.case_name()?.bytes());
                    return Some(());
                }
            }
            Mode::Record(_) if plain => {}
            Mode::Record(_) if class.is_enum() => return record::write_case(writer, object),
            Mode::Record(opaques) => {
                opaques.write(writer, object);
                return Some(());
            }
        }

        let depth = depth.nested().ok()?;
        if let Some(table) = object.property_table() {
            return self.tabled_object(writer, class, table, depth);
        }
        let properties = object.declared().filter(|(_, value)| value.is_defined());
        let complete = object.declared().all(|(_, value)| value.is_defined());
        match known {
            Some(shape) if complete => writer.known_shape(shape).ok()?,
            _ => {
                let names = Counted(
                    properties.clone().count(),
                    properties.clone().map(|(property, _)| name_of(property.name())),
                );
                let shape = writer.object(class.name().bytes(), names).ok()?;
                if complete {
                    *recent = Some((Example::Instance(class), shape));
                }
            }
        }
        for (_, value) in properties {
            self.value(writer, value, depth)?;
        }
        Some(())
    }

    /// An object with dynamic properties, or one that something has iterated over.
    #[inline(never)]
    fn tabled_object(
        &mut self,
        writer: &mut Writer,
        class: Class,
        table: Array<'v>,
        depth: Depth,
    ) -> Option<()> {
        let properties = table.pairs().filter_map(|(key, value)| match value.view() {
            View::Indirect(declared) => declared.is_defined().then_some((key, declared)),
            _ => Some((key, value)),
        });
        let names =
            Counted(properties.clone().count(), properties.clone().map(|(key, _)| key_of(key)));
        writer.object(class.name().bytes(), names).ok()?;
        for (_, value) in properties {
            self.value(writer, value, depth)?;
        }
        Some(())
    }
}

/// Whether other arrays are likely to have the same keys.
#[inline]
fn is_record(array: Array) -> bool {
    array.len() <= MAX_SHAPE_KEYS && matches!(array.pairs().next(), Some((ArrayKey::String(_), _)))
}

#[inline(always)]
fn key_of(key: ArrayKey<'_>) -> Key<'_> {
    match key {
        ArrayKey::Integer(n) => Key::Integer(n),
        ArrayKey::String(name) => name_of(name),
    }
}

#[inline(always)]
fn name_of(name: Str<'_>) -> Key<'_> {
    Key::String(StringKind::Unlabelled, name.bytes())
}

/// An iterator that filters, and whose length is known all the same.
struct Counted<I>(usize, I);

impl<I: Iterator> Iterator for Counted<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.0 = self.0.saturating_sub(1);
        self.1.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0, Some(self.0))
    }
}

impl<I: Iterator> ExactSizeIterator for Counted<I> {}
