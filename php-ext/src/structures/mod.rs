//! `Larder\Structures`. Its documentation is in `stubs/structures.stub.php`.

mod arguments;
mod connection;
mod replies;
mod transaction;

use std::ffi::{CStr, CString};
use std::{cell::Cell, rc::Rc};

use larder::structures::binding::{Exchange, Method, Returned};
use larder::structures::{Command, Wait};

use self::replies::Replies;
use crate::request::Request;
use crate::store_class;
use crate::stores::Handle;
use crate::zend::{Call, Function, Held, Result, SealedClass, Type, Value, runtime};

const NAME: &CStr = c"Larder\\Structures";

static CLASS: SealedClass<Rc<Handle>> = SealedClass::new();

/// The memory that one command after another reuses.
#[derive(Default)]
pub struct State(Cell<Option<Held<Work>>>);

#[derive(Default)]
struct Work {
    exchange: Exchange,
    wait: Wait,
}

impl State {
    pub fn clear(&self) {
        self.0.take();
    }
}

pub fn register() {
    let named = |method: Method| {
        let returns = method.returns.iter().fold(Type::UNTYPED, |all, one| all | declared(*one));
        declare(&method, |call| run(call, Some(command_called(call))), returns)
    };
    let mut methods: Vec<_> = Method::all().map(named).collect();
    methods.extend([
        declare_call(|call| run(call, None), Type::MIXED),
        Function::new(c"transaction", transaction::run, Type::ARRAY | Type::NULL)
            .takes(c"queue", Type::CALLABLE)
            .optional(c"watch", Type::ARRAY, c"[]"),
        Function::new(c"connect", connection::open, Type::class(connection::NAME)),
    ]);
    CLASS.register(NAME, methods, || &CLASS.0);
    transaction::register();
    connection::register();
}

pub fn store_method() -> Function {
    let structures = |call: &Call| CLASS.instantiate(|| Ok(Rc::clone(store_class::handle(call))));
    Function::new(c"structures", structures, Type::class(NAME))
}

fn declared(returned: Returned) -> Type {
    match returned {
        Returned::Boolean => Type::BOOL,
        Returned::Integer => Type::INT,
        Returned::Float => Type::FLOAT,
        Returned::Text => Type::STRING,
        Returned::List(_) | Returned::Map(_) | Returned::Pair(..) => Type::ARRAY,
        Returned::Any => Type::MIXED,
        Returned::Nil => Type::NULL,
    }
}

fn argument_type(may_be_array: bool) -> Type {
    Type::STRING | Type::INT | Type::FLOAT | if may_be_array { Type::ARRAY } else { Type::UNTYPED }
}

fn declare(
    method: &Method,
    body: impl Fn(&Call) -> Result<Value> + Copy,
    returns: Type,
) -> Function {
    // PHP points at the names for as long as it runs.
    let name = |name: &str| &*Box::leak(CString::new(name).expect("no NUL").into_boxed_c_str());
    let kind = |index| argument_type(method.takes_list(index));
    let function = Function::new(name(method.command.name), body, returns);
    let required = method.required.iter().enumerate();
    let function = required.fold(function, |it, (index, each)| it.takes(name(each), kind(index)));
    if method.takes_more {
        function.variadic(c"more", kind(method.required.len()))
    } else {
        function
    }
}

fn declare_call(body: impl Fn(&Call) -> Result<Value> + Copy, returns: Type) -> Function {
    Function::new(c"call", body, returns)
        .takes(c"command", Type::STRING)
        .variadic(c"arguments", argument_type(true))
}

/// All named methods have one handler.
#[inline(always)]
fn command_called(call: &Call) -> &'static Command {
    Command::find(call.name().bytes()).expect("the method was named after a command")
}

/// Lends working memory. PHP code that runs meanwhile (`__toString`, a signal handler) gets its own.
#[inline(always)]
fn with_work<T>(using: impl FnOnce(&mut Work) -> Result<T>) -> Result<T> {
    let spare = &Request::current().structures.0;
    let mut work = spare.take().unwrap_or_else(|| Held::new(Work::default()));
    let outcome = using(&mut work);
    work.exchange.trim();
    work.wait = Wait::new();
    spare.set(Some(work));
    outcome
}

impl Work {
    /// Steps until the reply is ready. Between steps nothing is in hand, so the request may end.
    #[inline(always)]
    fn finish(
        &mut self,
        mut step: impl FnMut(&mut Exchange, &mut Wait) -> Result<bool>,
    ) -> Result<()> {
        while !step(&mut self.exchange, &mut self.wait)? {
            runtime::handle_interrupts()?;
            self.wait.sleep();
            runtime::handle_interrupts()?;
        }
        Ok(())
    }
}

#[inline(always)]
fn run(call: &Call, named: Option<&'static Command>) -> Result<Value> {
    let store = &CLASS.this(call).store;
    with_work(|work| {
        arguments::gather(call, named, &mut work.exchange)?;
        work.finish(|exchange, wait| Ok(exchange.step(store, wait)?))?;
        work.exchange.build(&Replies::PLAIN)
    })
}
