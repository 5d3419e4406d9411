//! Encodes the records, ids and operands of lists.
//!
//! A list must see each field, so nothing goes through PHP's serializer as a whole: references and repeated objects
//! become copies, and an object with hooks is serialized alone, after what a query should compare in its place.

use larder::value::{Depth, Language, StandIn, Writer};
use larder::{Error, ErrorKind};
use rapidhash::RapidHashMap;

use super::encode::{Mode, Walk};
use super::nesting;
use crate::cache::Outcome;
use crate::zend::{Object, ObjectList, Result, View, Zval, runtime};

/// Well above the largest record that a list takes. It only stops a runaway encoding.
const LIMIT: usize = 64 << 20;

#[derive(Default)]
pub struct RecordEncoder {
    writer: Writer,
    opaques: Opaques,
}

impl RecordEncoder {
    pub fn encode(&mut self, record: &Zval) -> Outcome<&[u8]> {
        self.run(|walk, writer| walk.value(writer, record, Depth::TOP))
    }

    /// Encodes the records as one list.
    pub fn encode_batch<'v>(
        &mut self,
        len: usize,
        records: impl Iterator<Item = &'v Zval> + Clone,
    ) -> Outcome<&[u8]> {
        self.run(|walk, writer| {
            writer.list(len).ok().and_then(|()| walk.many(writer, records.clone(), Depth::TOP))
        })
    }

    pub fn trim(&mut self) {
        self.writer.trim();
    }

    /// Hooks may change anything, so they never run during a walk: a walk that needs them is made again afterwards.
    fn run<'v>(
        &mut self,
        write: impl Fn(&mut Walk<'_, 'v>, &mut Writer) -> Option<()>,
    ) -> Outcome<&[u8]> {
        let complete = loop {
            self.writer.reset(LIMIT);
            let complete =
                write(&mut Walk::new(Mode::Record(&mut self.opaques)), &mut self.writer).is_some();
            match self.opaques.serialize_new() {
                Ok(true) => {}
                outcome => break outcome.map(|_| complete),
            }
        };
        self.opaques.clear();
        let cause = match (complete?, self.writer.finish()) {
            (true, Ok(bytes)) => return Ok(Ok(bytes)),
            (false, Ok(_)) => "holds a resource, contains itself or is nested too deeply",
            (_, Err(_)) => "is too large",
        };
        Ok(Err(Error::new(
            ErrorKind::Value,
            format!("the value {cause}, so a list cannot take it"),
        )))
    }
}

/// The objects that only PHP's serializer can write.
#[derive(Default)]
pub struct Opaques {
    /// Keeps them alive, so that no other object takes one of their ids.
    objects: ObjectList,
    places: RapidHashMap<u32, usize>,
    serialized: Vec<Serialized>,
}

struct Serialized {
    text: Vec<u8>,
    meaning: Meaning,
}

enum Meaning {
    None,
    Instant(StandIn<'static>),
    Decimal(Vec<u8>),
}

impl Opaques {
    /// Writes the object if it has been serialized, and otherwise notes it.
    pub fn write(&mut self, writer: &mut Writer, object: Object) {
        let place = *self.places.entry(object.id()).or_insert_with(|| self.objects.push(object));
        let Some(Serialized { text, meaning }) = self.serialized.get(place) else { return };
        match meaning {
            Meaning::None => {}
            Meaning::Instant(instant) => writer.stand_in(*instant),
            Meaning::Decimal(digits) => writer.stand_in(StandIn::Decimal(digits)),
        }
        writer.foreign(Language::Php, text);
    }

    /// Says whether any object was waiting.
    fn serialize_new(&mut self) -> Result<bool> {
        let before = self.serialized.len();
        while let Some(object) = self.objects.get(self.serialized.len()) {
            let value = object.to_value();
            let text = value.with_zval(|value| {
                nesting::check(value, Writer::MAX_LEN).map(|()| runtime::serialize(value))
            })??;
            let meaning = match object.instant()? {
                Some((seconds, microseconds)) => {
                    Meaning::Instant(StandIn::Instant { seconds, nanoseconds: microseconds * 1000 })
                }
                None if object.class().name().bytes() == b"BcMath\\Number" => {
                    Meaning::Decimal(value.to_str()?.bytes().into())
                }
                None => Meaning::None,
            };
            self.serialized
                .push(Serialized { text: text.as_str().bytes_with_nul().into(), meaning });
        }
        Ok(self.serialized.len() > before)
    }

    fn clear(&mut self) {
        if !self.places.is_empty() {
            self.objects.release();
            *self = Self::default();
        }
    }
}

/// Writes an enum's case, after its backing value if it has one.
pub fn write_case(writer: &mut Writer, case: Object) -> Option<()> {
    match case.declared().nth(1).map(|(_, backing)| backing.view()) {
        Some(View::Integer(n)) => writer.stand_in(StandIn::Integer(n)),
        Some(View::String(text)) => writer.stand_in(StandIn::String(text.bytes())),
        _ => {}
    }
    writer.enum_case(case.class().name().bytes(), case.case_name()?.bytes());
    Some(())
}
