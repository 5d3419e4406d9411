//! The computations under way in each fiber, whose frames collect what is read inside them.

use std::cell::RefCell;

use larder::Frame;

use crate::request::Request;
use crate::zend::{Held, runtime};

/// Each frame with its fiber, the innermost last.
#[derive(Default)]
pub struct Frames(RefCell<Vec<(usize, Frame)>>);

impl Frames {
    /// A fatal error leaves frames open.
    pub fn clear(&self) {
        self.0.take();
    }
}

/// The running fiber's innermost frame.
#[inline(always)]
pub fn current() -> Option<Held<Frame>> {
    if Request::current().frames.0.borrow().is_empty() { None } else { innermost() }
}

#[cold]
fn innermost() -> Option<Held<Frame>> {
    let (frames, fiber) = (Request::current().frames.0.borrow(), runtime::current_fiber());
    frames.iter().rfind(|(owner, _)| *owner == fiber).map(|(_, frame)| Held::new(frame.clone()))
}

/// Makes `frame` the running fiber's innermost while `work` runs.
pub fn inside<R>(frame: &Frame, work: impl FnOnce() -> R) -> R {
    let (frames, fiber) = (&Request::current().frames.0, runtime::current_fiber());
    frames.borrow_mut().push((fiber, frame.clone()));
    let result = work();
    let mut frames = frames.borrow_mut();
    if let Some(index) = frames.iter().rposition(|(owner, _)| *owner == fiber) {
        frames.remove(index);
    }
    result
}
