//! Checks finished functions against each other, as C++ would convert many a mistake silently.

use std::collections::HashMap;

use super::{Verdict, require};
use crate::ir::flat::{Action, Call, Exit, Finished, Function, Kind, Lowered, Value};
use crate::ir::{FunctionId, Module};

type Callees<'a> = HashMap<FunctionId, &'a Finished>;

/// The error has the function that is at fault.
pub fn check<'a>(module: &Module, lowered: &'a Lowered) -> Result<(), (String, &'a Function)> {
    let mut earlier = Callees::new();
    for (id, function) in &lowered.functions {
        finished(module, function, &earlier).map_err(|fault| (fault, &function.body))?;
        earlier.insert(*id, function);
    }
    for thread in &lowered.threads {
        let addresses = 2 + usize::from(thread.frame.is_some());
        let base_case = thread.base_case.iter().map(|function| (function, 2));
        for (function, addresses) in base_case.chain([(&thread.function, addresses)]) {
            let verdict = entry(&function.body, addresses);
            let verdict = verdict.and(finished(module, function, &earlier));
            verdict.map_err(|fault| (fault, &function.body))?;
        }
    }
    Ok(())
}

fn kinds(function: &Function, variables: &[usize]) -> Vec<Kind> {
    variables.iter().map(|&variable| function.variables[variable]).collect()
}

fn entry(function: &Function, addresses: usize) -> Verdict {
    let takes = kinds(function, &function.parameters) == vec![Kind::Pointer; addresses];
    require!(takes && function.results.is_empty(), "expected {addresses} addresses and no result");
    Ok(())
}

fn finished(module: &Module, function: &Finished, earlier: &Callees) -> Verdict {
    let (body, mut statics) = (&function.body, 0);
    let mut note = |value: &Value| {
        if let Value::Static(id, _) = value {
            statics = statics.max(id.index() + 1);
        }
    };
    for (label, block) in body.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            instruction.action.values(&mut note);
            let needs_lane =
                matches!(&instruction.action, Action::Intrinsic(it) if it.takes_lane());
            require!(function.uses_lane || !needs_lane, "b{label} needs a lane that it lacks");
        }
        block.exit.values(&mut note);
        match &block.exit {
            Exit::Unwind(_) => {
                require!(function.unwinds, "b{label} unwinds, but it returns no error code");
            }
            Exit::Call(it) => call(function, it, earlier)
                .map_err(|fault| format!("b{label}, the call to f{}: {fault}", it.function.0))?,
            _ => {}
        }
    }
    require!(statics <= module.statics.len(), "there is no k{}", statics - 1);
    Ok(())
}

fn call(caller: &Finished, call: &Call, earlier: &Callees) -> Verdict {
    let callee = earlier.get(&call.function).ok_or("the callee does not come earlier")?;
    let given: Vec<Kind> = call.arguments.iter().map(|&it| caller.body.kind_of(it)).collect();
    require!(given == kinds(&callee.body, &callee.body.parameters), "the arguments do not match");
    require!(kinds(&caller.body, &call.results) == callee.body.results, "the results do not match");
    require!(call.unwind.is_some() == callee.unwinds, "only one side has an error code");
    require!(caller.uses_lane || !callee.uses_lane, "the caller has no lane to pass");
    Ok(())
}
