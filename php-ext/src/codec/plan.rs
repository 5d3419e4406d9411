//! The work that is done once for each shape: hashing a map's keys, or finding an object's class and properties.

use std::rc::Rc;

use larder::value::{Key, Object, Reader, Shape};

use crate::zend::{Class, Held, MapBuilder, OwnedStr, Property, Template, Value};

const SLOTS: usize = 256;
/// Shapes with more bytes of keys than this are not kept from one value to the next.
const LARGEST_KEPT: usize = 4096;

/// How to build the values of one shape.
pub enum Plan {
    Map(Template),
    Object(ObjectPlan),
}

pub struct ObjectPlan {
    pub class: Class,
    pub targets: Vec<Target>,
    pub has_wakeup: bool,
}

pub enum Target {
    Declared(Property),
    Dynamic(OwnedStr),
}

impl Plan {
    /// None if two keys are the same in PHP, as Ruby's `"a"` and `:a` are.
    #[inline(never)]
    pub fn for_map<'a>(shape: Shape<'a>, reader: &mut Reader<'a, '_>) -> Option<Plan> {
        let (mut keys, len) = (shape.keys(), shape.len);
        let mut map = MapBuilder::new(len);
        while let Some(key) = keys.next(reader).ok()? {
            match key {
                Key::Integer(index) => map.set_index(index, Value::NULL),
                Key::String(_, name) => map.set(OwnedStr::name(name), Value::NULL),
            }
        }
        Some(Template::new(map)).filter(|template| template.len() == len).map(Plan::Map)
    }

    /// None if the class is gone, or has changed so that only `unserialize` knows what to do. This may run an autoloader.
    #[inline(never)]
    pub fn for_object<'a>(object: Object<'a>, reader: &mut Reader<'a, '_>) -> Option<Plan> {
        let (name, mut keys) = object.open().ok()?;
        let class = Class::load(OwnedStr::name(name).as_str()).filter(|class| class.is_plain())?;
        let mut targets = Held::new(Vec::with_capacity(keys.len()));
        while let Some(key) = keys.next(reader).ok()? {
            let Key::String(_, name) = key else { return None };
            // Unless the class has changed, the search ends at once.
            let mut declared = class.properties().skip(targets.len()).chain(class.properties());
            let target = match declared.find(|property| property.name().bytes() == name) {
                Some(property) => Target::Declared(property),
                None => Target::Dynamic(
                    Some(OwnedStr::name(name))
                        .filter(|name| class.allows_dynamic_property(name.as_str()))?,
                ),
            };
            targets.push(target);
        }
        Some(Plan::Object(ObjectPlan {
            class,
            targets: std::mem::take(&mut targets),
            has_wakeup: class.has_wakeup(),
        }))
    }
}

/// The plans of shapes that this request has met lately. Many small values (`user:1`, `user:2`…) share one.
#[derive(Default)]
pub struct PlanCache {
    slots: Vec<Slot>,
    /// The slot that matched last. Trying it first saves waiting for a fingerprint.
    latest: usize,
}

#[derive(Default)]
struct Slot {
    last_missed: u64,
    kept: Option<Kept>,
}

struct Kept {
    len: usize,
    bytes: Box<[u8]>,
    plan: Rc<Plan>,
    /// Whether a value of this shape has held more than scalars.
    has_nested: bool,
}

pub enum Lookup {
    Found(Rc<Plan>),
    /// There is no plan, but the shape was asked for before, so one is likely to pay.
    Recurring,
    New,
}

impl PlanCache {
    #[inline(always)]
    pub fn look_up(&mut self, shape: Shape) -> Lookup {
        if let Some(kept) = self.find(shape) {
            return Lookup::Found(Rc::clone(&kept.plan));
        }
        let hash = fingerprint(shape.bytes);
        let last_missed = std::mem::replace(&mut self.choose_slot(hash).last_missed, hash);
        if last_missed == hash { Lookup::Recurring } else { Lookup::New }
    }

    /// Lends the shape's template to `fill`, unless that has failed for the shape before.
    #[inline(always)]
    pub fn try_flat(
        &mut self,
        shape: Shape,
        fill: impl FnOnce(&Template) -> Option<Value>,
    ) -> Option<Value> {
        let kept = self.find(shape).filter(|kept| !kept.has_nested)?;
        let Plan::Map(template) = &*kept.plan else { return None };
        fill(template).or_else(|| {
            kept.has_nested = true;
            None
        })
    }

    #[inline(always)]
    fn find(&mut self, shape: Shape) -> Option<&mut Kept> {
        let is_found = self.slots.get(self.latest).is_some_and(|slot| slot.holds(shape))
            || self.choose_slot(fingerprint(shape.bytes)).holds(shape);
        self.slots[self.latest].kept.as_mut().filter(|_| is_found)
    }

    #[inline(never)]
    pub fn keep(&mut self, shape: Shape, plan: &Rc<Plan>) {
        if shape.bytes.len() <= LARGEST_KEPT {
            let kept = Kept {
                len: shape.len,
                bytes: shape.bytes.into(),
                plan: Rc::clone(plan),
                has_nested: false,
            };
            *self.choose_slot(fingerprint(shape.bytes)) = Slot { last_missed: 0, kept: Some(kept) };
        }
    }

    #[inline(always)]
    fn choose_slot(&mut self, hash: u64) -> &mut Slot {
        if self.slots.is_empty() {
            self.slots.resize_with(SLOTS, Slot::default);
        }
        self.latest = (hash >> 32) as usize % SLOTS;
        &mut self.slots[self.latest]
    }
}

impl Slot {
    #[inline(always)]
    fn holds(&self, shape: Shape) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.len == shape.len && *kept.bytes == *shape.bytes)
    }
}

/// Samples the bytes rather than hash them all. A match is compared in full anyway.
#[inline(always)]
fn fingerprint(bytes: &[u8]) -> u64 {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    match [bytes.first_chunk(), bytes[bytes.len() / 3..].first_chunk(), bytes.last_chunk()] {
        [Some(first), Some(middle), Some(last)] => [first, middle, last]
            .into_iter()
            .map(|word| u64::from_le_bytes(*word))
            .fold(bytes.len() as u64, mix),
        _ => bytes.iter().copied().map(u64::from).fold(1, mix),
    }
}
