//! Stages that work on a sender's value, error or order.

use hipthreads_abi::error::{Error, Result};
use hipthreads_core::bridge::{Capture, layout_of};
use hipthreads_describe::types::Layout;

use super::device_fn::Fold;
use super::interpreter::{Launch, Loss, Step};
use super::ownership::Owned;
use super::program::{Place, Program};
use super::sealed::Sealed;
use super::sender::lower;
use super::{Adapter, DeviceFn, Scheduler, Stage, View};

/// Calls a function on the device with the value, and sends what it returns.
///
/// The function is a thread of its own, so it may block, spawn and panic.
pub fn then<'a, F: 'a>(function: F) -> Stage<'a, Then<F>> {
    Stage::new(Then(function))
}

#[derive(Clone, Copy)]
pub struct Then<F>(F);

impl<F> Sealed for Then<F> {}

impl<T: Capture, F: DeviceFn<T>> Adapter<T> for Then<F> {
    type Output = F::Output;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let (launch, captures) = program.function(self.0)?;
        program.move_value(launch.arguments, input, layout_of::<T>().size);
        let values = [(Loss::Refused, Owned::at::<T>(input)), (Loss::Skipped, captures)];
        program.guard(&values, |program| {
            program.push(Step::Run(launch));
            Ok(())
        })?;
        Ok(launch.output)
    }
}

/// Turns an error into a value, by calling a function on the device. A stop passes through.
///
/// An error that keeps the sender from starting, such as a compiler's, does not reach it.
pub fn upon_error<'a, F: 'a>(handler: F) -> Stage<'a, UponError<F>> {
    Stage::new(UponError(handler))
}

/// Turns a stop into a value, by calling a function on the device. An error passes through.
pub fn upon_stopped<'a, F: 'a>(handler: F) -> Stage<'a, UponStopped<F>> {
    Stage::new(UponStopped(handler))
}

#[derive(Clone, Copy)]
pub struct UponError<F>(F);

#[derive(Clone, Copy)]
pub struct UponStopped<F>(F);

impl<F> Sealed for UponError<F> {}
impl<F> Sealed for UponStopped<F> {}

impl<T: Capture, F: DeviceFn<Error, Output = T>> Adapter<T> for UponError<F> {
    type Output = T;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let handler = program.function(self.0)?;
        let error_to = handler.0.arguments;
        catch::<T>(program, input, handler, Step::Catch { stops: false, error_to })
    }
}

impl<T: Capture, F: DeviceFn<(), Output = T>> Adapter<T> for UponStopped<F> {
    type Output = T;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let (handler, unused) = (program.function(self.0)?, program.constant(0u64)?);
        catch::<T>(program, input, handler, Step::Catch { stops: true, error_to: unused })
    }
}

fn catch<T: Capture>(
    program: &mut Program,
    input: Place,
    (handler, captures): (Launch, Owned),
    catch: Step,
) -> Result<Place> {
    program.move_value(handler.output, input, layout_of::<T>().size);
    // Dropping the captures can panic, and then the value is left too.
    let values = [(Loss::Skipped, captures), (Loss::Failed, Owned::at::<T>(handler.output))];
    program.guard(&values, |program| {
        program.push(catch);
        program.push(Step::Run(handler));
        Ok(())
    })?;
    Ok(handler.output)
}

/// Combines `initial` and every element of a view with a function of two, and sends the result.
///
/// The function must be associative and commutative. The grouping depends only on the view's
/// length, so a sum of floats comes out the same on every run and every backend.
pub fn reduce<'a, V, F>(view: V, initial: V::Element, function: F) -> Stage<'a, Reduce<V, F>>
where
    V: View + 'a,
    F: DeviceFn<(V::Element, V::Element), Output = V::Element> + Copy + 'a,
{
    Stage::new(Reduce { view, initial, function })
}

#[derive(Clone, Copy)]
pub struct Reduce<V: View, F> {
    view: V,
    initial: V::Element,
    function: F,
}

impl<V: View, F> Sealed for Reduce<V, F> {}

impl<T, V, F> Adapter<T> for Reduce<V, F>
where
    V: View,
    F: DeviceFn<(V::Element, V::Element), Output = V::Element> + Copy,
{
    type Output = V::Element;

    fn lower(self, program: &mut Program, _: Place) -> Result<Place> {
        /// How many elements a thread combines, unless that takes more threads than the most.
        const FAN_IN: usize = 64;
        const MOST_THREADS: usize = 1 << 16;

        let (mut elements, mut length) = self.view.locate(program)?;
        if length == 0 {
            return program.constant(self.initial);
        }
        let Layout { size, align } = layout_of::<V::Element>();
        let Launch { arguments, output, .. } = program.thread(&self.function.parts())?;
        let mut fold = |program: &mut Program, length, stride, initial, results| {
            let share = Fold { arguments, elements, length, stride, initial };
            let launch = program.bulk(F::folder(), share, stride)?;
            program.push(Step::Run(Launch { results, ..launch }));
            elements = results;
            Result::<()>::Ok(())
        };
        while length > FAN_IN {
            let stride = length.div_ceil(FAN_IN).min(MOST_THREADS);
            let totals = program.device.allocate_coherent(stride * size + align)?;
            fold(program, length, stride, 0, totals.address().next_multiple_of(align as u64))?;
            program.held.push(Box::new(totals));
            length = stride;
        }
        let initial = program.constant(self.initial)?;
        fold(program, length, 1, initial, output)?;
        Ok(output)
    }
}

/// Runs stages `times` times, in a loop on the device. Each round is sent the value of the last.
///
/// The stages' captures must be `Copy`, as they are used again.
pub fn repeat<'a, A: Copy + 'a>(times: usize, stages: Stage<'a, A>) -> Stage<'a, Repeat<A>> {
    Stage::new(Repeat { times, body: stages.adapter })
}

#[derive(Clone, Copy)]
pub struct Repeat<A> {
    times: usize,
    body: A,
}

impl<A> Sealed for Repeat<A> {}

impl<T: Capture, A: Adapter<T, Output = T>> Adapter<T> for Repeat<A> {
    type Output = T;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let layout = layout_of::<T>();
        let value = program.reserve(layout)?;
        program.move_value(value, input, layout.size);
        let owned = Owned::at::<T>(value);
        program.guard(&[(Loss::Failed, owned)], |program| {
            program.repeat(self.times as u64, |program| {
                let output = lower(self.body, program, value)?;
                program.move_value(value, output, layout.size);
                // Only a stop between two rounds leaves the value to the loop.
                if owned.destructor.is_some() {
                    program.push(Step::Watch);
                }
                Ok(())
            })
        })?;
        Ok(value)
    }
}

/// Makes the sender an item of another queue or stream too. The stages after this one wait for
/// what held that one back when the sender was started.
pub fn continues_on(scheduler: Scheduler) -> Stage<'static, ContinuesOn> {
    Stage::new(ContinuesOn(scheduler))
}

#[derive(Clone)]
pub struct ContinuesOn(Scheduler);

impl Sealed for ContinuesOn {}

impl<T: Capture> Adapter<T> for ContinuesOn {
    type Output = T;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let value = [(Loss::Failed, Owned::at::<T>(input))];
        program.guard(&value, |program| program.enter(self.0.0)).map(|()| input)
    }
}
