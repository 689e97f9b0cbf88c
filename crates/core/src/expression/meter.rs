//! Counts the work of an evaluation. Steps, unlike a clock, give a replay the same result.

use crate::limits;
use cel::ExecutionError;
use cel::common::types::{CelList, CelMap, CelOptional, CelString};
use cel::common::value::{CowVal, Val};
use std::cell::Cell;

thread_local! {
    /// CEL's functions have no state of their own.
    static STEPS_LEFT: Cell<usize> = const { Cell::new(0) };
}

pub fn start() {
    STEPS_LEFT.set(limits::EXPRESSION_STEPS);
}

/// CEL's `||` and `all` may swallow the error, so this has the last word.
pub fn is_spent() -> bool {
    STEPS_LEFT.get() == 0
}

pub fn spend(steps: usize) -> Result<(), ExecutionError> {
    STEPS_LEFT.set(STEPS_LEFT.get().saturating_sub(steps));
    if is_spent() { Err(ExecutionError::InternalError(String::new())) } else { Ok(()) }
}

/// Passes on a value that may be read to its end.
pub fn whole<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    spend_on(arguments[0].as_ref())?;
    Ok(arguments.swap_remove(0))
}

/// Passes on a list or map that will be looped over.
pub fn length<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    spend(1 + arguments[0].as_sizer().map_or(0, |sized| *sized.size().inner() as usize))?;
    Ok(arguments.swap_remove(0))
}

fn spend_on(value: &dyn Val) -> Result<(), ExecutionError> {
    if let Some(text) = value.downcast_ref::<CelString>() {
        return spend(1 + text.inner().len() / 16);
    }
    spend(1)?;
    if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().try_for_each(|item| spend_on(item.as_ref()))
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().try_for_each(|(name, item)| spend_on(name.inner()).and_then(|()| spend_on(item.as_ref())))
    } else {
        value.downcast_ref::<CelOptional>().and_then(CelOptional::inner).map_or(Ok(()), spend_on)
    }
}
