//! Tasks: threads that have not started.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use hipthreads_abi::error::{Error, Result};
use hipthreads_core::bridge::{self, Body, Call, Capture, DeviceType};
use hipthreads_core::library::builtin;
use hipthreads_describe::Callee;
use hipthreads_describe::types::Layout;
use hipthreads_driver::Device;
use hipthreads_macros::library;
use hipthreads_scheduler::{Completion, Runtime, Shape, Spawn};

use super::after::After;
use super::owning::join_owners;
use super::priority::{Priority, WithPriority};
use super::spawnable::Spawnable;
use super::wrappers::{Destructor, create_wrapped_job, parts_of};
use crate::intrinsics::{self, bytes_of, place};
use crate::memory::SliceMut;
use crate::signal::{Origin, Signal, barrier_and};

/// What every kind of task has. It keeps other crates from implementing [`Task`].
#[library]
pub trait Sealed: DeviceType + Sized {
    /// Gives a thread that has been made the priority that the task has, if it has one.
    fn share_priority(&self, made: u64) -> u64 {
        made
    }
}

/// A task that many threads or fibers can run, each with a copy of its arguments: one that is `Copy`.
#[diagnostic::on_unimplemented(
    message = "this task cannot run as many threads or fibers, because it is not `Copy`",
    label = "each would get a copy of every argument",
    note = "a `SliceMut` has only one writer: pass a `SharedSlice`, from `buffer.shared()`, and write with `store(index, value)`",
    note = "or return one element from each thread, and use `collect_into(buffer.slice_mut())` in place of `bulk`",
    note = "put `#[derive(Clone, Copy)]` on a type of your own, and pass a lock or an atomic as a `Ref`"
)]
pub trait Repeatable {}

// Without `Sealed`, rustc would advise borrowing the task in place of the notes.
#[diagnostic::do_not_recommend]
impl<T: Copy + Sealed> Repeatable for T {}

/// What the adapters around a call ask for.
#[derive(Default)]
pub struct Plan {
    pub(crate) shape: Shape,
    pub(crate) priority: Option<Priority>,
    /// What must complete well before the thread starts.
    pub(crate) after: Option<Signal>,
}

impl Plan {
    /// Adds to what the thread waits for.
    pub(super) fn wait_for(&mut self, signal: Signal) {
        self.after = Some(match self.after.take() {
            Some(other) => barrier_and([other, signal]),
            None => signal,
        });
    }
}

/// A call with its types erased.
pub struct Parts<'a> {
    pub(crate) body: Callee,
    pub(super) arguments: &'a dyn Arguments,
    pub(crate) argument_layout: Layout,
    pub(crate) output_layout: Layout,
    /// The last argument of a wrapper, and its offset.
    pub(super) words: Option<(usize, [u64; 2])>,
    /// Where a job collects its results, which must be on the device that runs it.
    pub(super) results: Option<u64>,
    /// That of the arguments.
    pub(crate) destructor: Option<Destructor>,
    /// If they have one, the wrapper that waits for a signal.
    pub(super) waiting_body: Option<Callee>,
}

impl Parts<'_> {
    /// Changes to a body that takes the arguments and then two words.
    pub(super) fn wrap(&mut self, body: Callee, words: [u64; 2]) {
        let fields = [self.argument_layout, bridge::layout_of::<[u64; 2]>()];
        (self.body, self.argument_layout) = (body, Layout::record(&fields));
        self.words = Some((Layout::offset(&fields, 1), words));
    }

    #[inline]
    pub(crate) fn encode(&self, device: &Device, bytes: &mut [u8]) -> Result<()> {
        if let Some((offset, words)) = self.words {
            bridge::encode(&words, &mut bytes[offset..]);
        }
        self.arguments.encode(device, bytes)?;
        self.results.map_or(Ok(()), |address| crate::device::check_view(device, address))
    }
}

pub(super) trait Arguments {
    fn encode(&self, device: &Device, bytes: &mut [u8]) -> Result<()>;
}

impl<A: Capture> Arguments for A {
    fn encode(&self, device: &Device, bytes: &mut [u8]) -> Result<()> {
        crate::device::encode_for(device, self, bytes)
    }
}

/// Starts a task from the host, in the open scope at an address if there is one.
#[inline]
pub(super) fn start(
    task: impl Task,
    mut plan: Plan,
    scope: Option<u64>,
) -> Result<Arc<Completion>> {
    let mut parts = task.__parts(&mut plan);
    let mut watched = None;
    if let Some(body) = parts.waiting_body
        && let Some(signal) = plan.after.take()
    {
        parts.wrap(body, signal.words());
        watched = signal.completion().cloned();
    }
    let Parts { body, argument_layout, output_layout, .. } = parts;
    let after = match &plan.after {
        Some(Signal(Origin::Device(completion))) => Some(&**completion),
        Some(Signal(Origin::Known(outcome))) => outcome.map(|()| None)?,
        None => None,
    };
    let runtime = Runtime::current()?;
    let (mut few, mut many) = ([0; 64], Vec::new());
    let bytes = few.get_mut(..argument_layout.size).unwrap_or_else(|| {
        many.resize(argument_layout.size, 0);
        &mut many
    });
    parts.encode(runtime.device(), bytes)?;
    watched.as_ref().map_or(Ok(()), |source| runtime.check_own(source))?;
    let thread = runtime.spawn(Spawn {
        entry: runtime.entry(body)?,
        arguments: bytes,
        output_bytes: if plan.shape.count.is_some() { 0 } else { output_layout.size },
        shape: plan.shape,
        priority: plan.priority.unwrap_or(Priority::Normal).bits(),
        after,
        scope,
    })?;
    task.__forget_arguments();
    if let Some(source) = watched {
        thread.note_printing(source.prints());
        thread.keep_alive(source);
    }
    Ok(thread)
}

/// A thread that has not started: `f::task(..)`, a `task!`, or an adapter around one.
///
/// Start it with [`run`](Task::run), [`spawn`](crate::spawn), [`join`] or a
/// [`Scope`](crate::Scope), on the host or on the device.
///
/// ```
/// use hipthreads::prelude::*;
///
/// #[device_thread]
/// fn square() -> usize {
///     this_thread::index() * this_thread::index()
/// }
///
/// let mut squares = Buffer::from_slice(&[0; 4])?;
/// square::task().collect_into(squares.slice_mut()).run()?;
/// assert_eq!(squares.to_vec()?, [0, 1, 4, 9]);
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[library]
#[must_use = "a task does nothing until it is spawned or run"]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a task",
    note = "write `f::task(..)` for a `#[device_thread] fn f`, or `task!(move || ..)` for a closure",
    note = "an `owned` task is not a `Task`, whose result is a capture, but both are `hipthreads::Spawnable`"
)]
pub trait Task: Sealed + DeviceType + Send + Sized {
    /// What the thread returns.
    type Output: Capture;

    /// Starts the thread and waits for it, so the task may borrow.
    #[host]
    fn run(self) -> Result<Self::Output> {
        let thread = start(self, Plan::default(), None)?;
        // SAFETY: the thread returns this type, and nothing else can take its result.
        unsafe { finish(&thread) }
    }

    fn run(self) -> Result<Self::Output> {
        let is_job = self.is_job();
        let child = match create(self) {
            Ok(child) => child,
            Err(error) => return Err(error),
        };
        let output: Self::Output = builtin::uninit();
        match intrinsics::run_child(child, is_job, bytes_of(&output)) {
            0 => Ok(output),
            error => {
                builtin::forget(output);
                Err(Error(error))
            }
        }
    }

    /// Runs as `fibers` fibers, from 1 to [`max_width`](crate::max_width). Any other number is an
    /// error from `join`. The task must be `Copy`.
    ///
    /// Each may block on its own, and they are in step only at a [collective](crate::fiber). The
    /// thread ends when all have, with the result of fiber 0 or the panic of any.
    #[both]
    fn width(self, fibers: u32) -> Wide<Self>
    where
        Self: Repeatable,
    {
        Wide { task: self, fibers }
    }

    /// Runs as `count` threads, which [`index`](crate::this_thread::index) tells apart. The task
    /// must be `Copy`.
    ///
    /// They may wait on each other. It ends when all have, with the first error if there is one.
    #[both]
    fn bulk(self, count: usize) -> Bulk<Self>
    where
        Self: Repeatable + Task<Output = ()>,
    {
        Bulk { task: self, count }
    }

    /// A [`bulk`](Task::bulk) over a view, which stores the result of thread `i` in element `i`.
    ///
    /// The element of a thread that panics keeps its value. Of a wide thread, only fiber 0 counts.
    #[both]
    fn collect_into<'a>(self, results: SliceMut<'a, Self::Output>) -> CollectInto<'a, Self>
    where
        Self: Repeatable,
    {
        CollectInto { task: self, results }
    }

    /// Runs at this priority, as does all that it starts without giving another. Of two, the last counts.
    ///
    /// ```
    /// use hipthreads::{Priority, prelude::*};
    ///
    /// let task = hipthreads::task!(move || this_thread::priority());
    /// assert_eq!(task.priority(Priority::High).run()?, Priority::High);
    /// # Ok::<(), hipthreads::Error>(())
    /// ```
    #[both]
    fn priority(self, priority: Priority) -> WithPriority<Self> {
        WithPriority { task: self, priority }
    }

    /// Starts only when the signal has completed, and sees the writes made before that.
    ///
    /// If the signal fails, the task does not run, and fails with that cause. Several add up. It
    /// holds no slot while it waits. Only on the host.
    #[host]
    fn after(self, signal: Signal) -> After<Self> {
        After { task: self, signal }
    }

    /// Its call, with what its adapters ask for added to `plan`.
    #[doc(hidden)]
    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_>;

    /// Ends a task whose thread now owns its arguments.
    #[doc(hidden)]
    #[host]
    fn __forget_arguments(self) {
        mem::forget(self);
    }

    /// Writes the result if that takes only a few steps, and no thread.
    fn try_base_case(&self, _output: *mut u8) -> bool {
        false
    }

    /// Whether [`create`](Task::create) makes a job, and not a thread.
    fn is_job(&self) -> bool {
        true
    }

    /// Makes the thread without starting it. 0 if there is no memory now.
    fn create(self) -> u64;

    /// The same for `count` threads of `width` fibers. `results` is an array's address, or 0.
    fn create_many(self, count: usize, width: u32, results: u64) -> u64;
}

/// Waits for a thread, and takes its result.
///
/// # Safety
/// `R` is its result, and that has not been taken.
pub(super) unsafe fn finish<R: Capture>(thread: &Arc<Completion>) -> Result<R> {
    thread.wait()?;
    // SAFETY: the caller's promise, and the thread has completed well.
    Ok(unsafe { thread.read_output(bridge::layout_of::<R>().size, |bytes| bridge::decode(bytes)) })
}

/// Makes a task's thread, waiting for memory if need be.
#[library]
pub(super) fn create<T: Spawnable>(task: T) -> Result<u64> {
    loop {
        let made = builtin::read(&task).make_thread();
        if made != 0 {
            builtin::forget(task);
            return Ok(made);
        }
        let error = intrinsics::await_memory();
        if error != 0 {
            return Err(Error(error));
        }
    }
}

#[library]
impl<B: Body, A, R> Sealed for Call<B, A, R> {}

#[library]
impl<B: Body, A: Capture, R: Capture> Task for Call<B, A, R> {
    type Output = R;

    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_> {
        parts_of::<B, A, R>(&self.arguments, plan)
    }

    fn try_base_case(&self, output: *mut u8) -> bool {
        intrinsics::try_base_case::<B, A>(builtin::read(&self.arguments), output)
    }

    fn is_job(&self) -> bool {
        false
    }

    fn create(self) -> u64 {
        intrinsics::create_thread::<B, A>(self.arguments)
    }

    fn create_many(self, count: usize, width: u32, results: u64) -> u64 {
        if builtin::needs_drop::<R>() {
            builtin::assume_needs_drop::<R>();
            return create_wrapped_job::<B, A, R>(self.arguments, count, width, results);
        }
        intrinsics::create_job::<B, A>(self.arguments, count, width, results)
    }
}

/// The task that [`Task::width`] makes.
#[library]
#[derive(Clone, Copy, Debug)]
#[must_use = "a task does nothing until it is spawned or run"]
pub struct Wide<T> {
    task: T,
    fibers: u32,
}

#[library]
impl<T: Sealed> Sealed for Wide<T> {
    fn share_priority(&self, made: u64) -> u64 {
        self.task.share_priority(made)
    }
}

// Of two widths, the first counts.
#[library]
impl<T: Task> Task for Wide<T> {
    type Output = T::Output;

    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_> {
        plan.shape.width = Some(self.fibers);
        self.task.__parts(plan)
    }

    fn create(self) -> u64 {
        self.task.create_many(1, self.fibers, 0)
    }

    fn create_many(self, count: usize, _: u32, results: u64) -> u64 {
        self.task.create_many(count, self.fibers, results)
    }
}

/// The task that [`Task::bulk`] makes.
#[library]
#[derive(Debug)]
#[must_use = "a task does nothing until it is spawned or run"]
pub struct Bulk<T> {
    task: T,
    count: usize,
}

#[library(both)]
impl<T: Task> Bulk<T> {
    /// Gives each thread this many fibers, as [`Task::width`] does.
    pub fn width(self, fibers: u32) -> Bulk<Wide<T>> {
        Bulk { task: Wide { task: self.task, fibers }, count: self.count }
    }
}

#[library]
impl<T: Sealed> Sealed for Bulk<T> {
    fn share_priority(&self, made: u64) -> u64 {
        self.task.share_priority(made)
    }
}

#[library]
impl<T: Task> Task for Bulk<T> {
    type Output = ();

    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_> {
        plan.shape.count = Some(self.count);
        self.task.__parts(plan)
    }

    fn create(self) -> u64 {
        self.task.create_many(self.count, 1, 0)
    }

    // It is not `Copy`, so no adapter holds it.
    fn create_many(self, _: usize, _: u32, _: u64) -> u64 {
        builtin::unreachable()
    }
}

/// The task that [`Task::collect_into`] makes.
#[library]
#[must_use = "a task does nothing until it is spawned or run"]
pub struct CollectInto<'a, T: Task> {
    task: T,
    results: SliceMut<'a, T::Output>,
}

#[library(both)]
impl<'a, T: Task> CollectInto<'a, T> {
    /// Gives each thread this many fibers, as [`Task::width`] does.
    pub fn width(self, fibers: u32) -> CollectInto<'a, Wide<T>> {
        CollectInto { task: Wide { task: self.task, fibers }, results: self.results }
    }
}

#[library]
impl<T: Task> Sealed for CollectInto<'_, T> {
    fn share_priority(&self, made: u64) -> u64 {
        self.task.share_priority(made)
    }
}

#[library]
impl<T: Task> Task for CollectInto<'_, T> {
    type Output = ();

    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_> {
        plan.shape.count = Some(self.results.length);
        plan.shape.results = Some(self.results.data as u64);
        self.task.__parts(plan)
    }

    fn create(self) -> u64 {
        self.task.create_many(self.results.length, 1, self.results.data as u64)
    }

    // It is not `Copy`, so no adapter holds it.
    fn create_many(self, _: usize, _: u32, _: u64) -> u64 {
        builtin::unreachable()
    }
}

/// Runs two tasks, and waits for both. They may borrow, and may wait on each other.
///
/// If either fails, so does this, once both have ended. On the device it is the cheapest way to
/// start threads.
///
/// ```
/// use hipthreads::prelude::*;
///
/// #[device_thread]
/// fn fib(n: u32) -> u64 {
///     if n < 2 {
///         return n as u64;
///     }
///     let (a, b) = join(fib::task(n - 1), fib::task(n - 2)).unwrap();
///     a + b
/// }
///
/// assert_eq!(fib::task(20).run()?, 6765);
/// # Ok::<(), hipthreads::Error>(())
/// ```
pub fn join<A: Spawnable, B: Spawnable>(a: A, b: B) -> Result<(A::Output, B::Output)> {
    let a = a.__start(Plan::default(), None)?;
    // `a` may borrow, so neither an error nor a panic may get past it.
    let b = catch_unwind(AssertUnwindSafe(|| b.__start(Plan::default(), None)));
    if !matches!(b, Ok(Ok(_))) {
        a.runtime().stop_thread(&a);
        // SAFETY: the thread is that task's, and its result is not taken below.
        unsafe { discard_result::<A>(&a) };
    }
    let b = b.unwrap_or_else(|panic| resume_unwind(panic))?;
    let (first, second) = (a.wait(), b.wait());
    // SAFETY: the threads are those tasks', and nothing else can take their results.
    unsafe {
        if let Err(error) = first.and(second) {
            discard_result::<A>(&a);
            discard_result::<B>(&b);
            return Err(error);
        }
        let (a, b) = (A::__finish(&a), B::__finish(&b));
        Ok((a?, b?))
    }
}

/// Waits for a thread, and drops its result.
///
/// # Safety
/// It is a thread of `T`, whose result nothing else takes.
unsafe fn discard_result<T: Spawnable>(thread: &Arc<Completion>) {
    if let (Ok(()), Some(drop_result)) = (thread.wait(), T::__drop_result()) {
        // SAFETY: the caller's promise.
        unsafe { drop_result(thread) };
    }
}

#[library]
pub fn join<A: Spawnable, B: Spawnable>(a: A, b: B) -> Result<(A::Output, B::Output)> {
    if builtin::needs_drop::<(A, B, A::Output, B::Output)>() {
        builtin::assume_needs_drop::<(A, B, A::Output, B::Output)>();
        return join_owners(a, b);
    }
    let (first, second, known) = loop {
        let known: (A::Output, B::Output) = builtin::uninit();
        let ended =
            (a.try_without_thread(bytes_of(&known.0)), b.try_without_thread(bytes_of(&known.1)));
        if ended.0 && ended.1 {
            return Ok(known);
        }
        let first = if ended.0 { 0 } else { builtin::read(&a).make_thread() };
        let second = if ended.1 { 0 } else { builtin::read(&b).make_thread() };
        if (ended.0 || first != 0) && (ended.1 || second != 0) {
            break (first, second, known);
        }
        if first | second != 0 {
            intrinsics::discard_thread(first | second);
        }
        let error = intrinsics::await_memory();
        if error != 0 {
            return Err(Error(error));
        }
    };
    let outputs: (A::Output, B::Output) = builtin::uninit();
    if first == 0 {
        builtin::write(&outputs.0, known.0);
    }
    if second == 0 {
        builtin::write(&outputs.1, known.1);
    }
    intrinsics::prepare_fork(first, bytes_of(&outputs.0), second, bytes_of(&outputs.1), place());
    builtin::suspend();
    match intrinsics::fork_error() {
        0 => Ok(outputs),
        error => Err(Error(error)),
    }
}
