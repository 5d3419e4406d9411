//! `Larder::Frame`: what a value rests on. `lib/larder/frame.rb` keeps each fiber's innermost one.

use crate::Result;
use crate::error::OrRaise;
use crate::store::{Store, names};
use larder::Tracking;
use magnus::prelude::*;
use magnus::rb_sys::{AsRawId, FromRawValue};
use magnus::value::LazyId;
use magnus::{RArray, RHash, RModule, Ruby, TryConvert, Value, function, method};

#[magnus::wrap(class = "Larder::Frame", free_immediately)]
pub struct Frame(pub larder::Frame);

#[inline(always)]
fn fiber_local(ruby: &Ruby, name: &LazyId) -> Option<Value> {
    let name = LazyId::get_inner_with(name, ruby).as_raw();
    // SAFETY: it looks in a table of the running fiber, which calls nothing and gives a live value.
    let value =
        unsafe { Value::from_raw(rb_sys::rb_thread_local_aref(rb_sys::rb_thread_current(), name)) };
    (!value.is_nil()).then_some(value)
}

#[cold]
fn unwrapped(value: Value) -> Option<larder::Frame> {
    <&Frame>::try_convert(value).ok().map(|frame| frame.0.clone())
}

/// The running fiber's innermost frame.
#[inline(always)]
pub fn current(ruby: &Ruby) -> Option<larder::Frame> {
    static NAME: LazyId = LazyId::new("larder_frame");
    fiber_local(ruby, &NAME).and_then(unwrapped)
}

/// The frame in which Rails has just computed the value that it is writing under `key`.
#[inline(always)]
pub fn of_computed(ruby: &Ruby, key: &[u8]) -> Option<larder::Frame> {
    static NAME: LazyId = LazyId::new("larder_computed");
    RHash::from_value(fiber_local(ruby, &NAME)?)?.get(ruby.str_from_slice(key)).and_then(unwrapped)
}

impl Frame {
    fn new(ruby: &Ruby, store: &Store, tracks_reads: bool, tags: RArray) -> Result<Self> {
        let tracking = if tracks_reads { Tracking::Reads } else { Tracking::Tags };
        let (tags, outer) = (names(tags)?, current(ruby));
        let frame = larder::Frame::open(&store.0.store, tracking, outer.as_ref()).or_raise(ruby)?;
        if !tags.is_empty() {
            store.0.at_length(ruby, |_| frame.add_tags(&tags))?;
        }
        Ok(Self(frame))
    }
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let class = larder.define_class("Frame", ruby.class_object())?;
    class.define_singleton_method("new", function!(Frame::new, 3))?;
    class.define_method("empty?", method!(|frame: &Frame| frame.0.is_empty(), 0))
}
