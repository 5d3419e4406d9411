//! The fields of a record that are not plain. `lib/larder/opaque.rb` knows Ruby's classes.

use super::bytes;
use crate::Result;
use larder::value::{Language, StandIn, Writer};
use magnus::value::{Lazy, LazyId, ReprValue};
use magnus::{Module, RArray, RModule, RString, Ruby, Symbol, Value};

static OPAQUE: Lazy<RModule> = Lazy::new(|ruby| {
    let larder = ruby.class_object().const_get::<_, RModule>("Larder");
    larder.and_then(|larder| larder.const_get("Opaque")).expect("lib/larder.rb defines it")
});

/// Writes what queries are to see in the value's place, if anything, and then the value.
#[inline(never)]
pub fn write(ruby: &Ruby, value: Value, writer: &mut Writer) -> Result<()> {
    let parts = ruby.get_inner(&OPAQUE).funcall("dump", (value,));
    let parts: RArray = parts.map_err(|error| super::too_deep_or(ruby, error))?;
    let (dumped, kind): (RString, Option<Symbol>) = (parts.entry(0)?, parts.entry(1)?);
    let text = || parts.entry::<String>(2);
    match kind.map(Symbol::name).transpose()?.as_deref() {
        Some("decimal") => writer.stand_in(StandIn::Decimal(text()?.as_bytes())),
        Some("string") => writer.stand_in(StandIn::String(text()?.as_bytes())),
        Some("instant") => writer
            .stand_in(StandIn::Instant { seconds: parts.entry(2)?, nanoseconds: parts.entry(3)? }),
        Some("date") => {
            let (year, month, day) = (parts.entry(2)?, parts.entry(3)?, parts.entry(4)?);
            writer.stand_in(StandIn::Date { year, month, day });
        }
        _ => {}
    }
    // SAFETY: the writer does not call Ruby.
    writer.foreign(Language::Ruby, unsafe { bytes(dumped) });
    Ok(())
}

/// Restores a whole marshaled value, or a field that [`write`] wrote.
pub fn load(ruby: &Ruby, dumped: &[u8]) -> Result<Value> {
    static LOAD: LazyId = LazyId::new("load");
    ruby.get_inner(&OPAQUE).funcall(*LOAD, (ruby.str_from_slice(dumped),))
}
