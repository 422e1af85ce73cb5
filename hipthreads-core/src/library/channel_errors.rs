//! The errors of `std`'s channels, for device code.

use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

use hipthreads_macros::library;

#[library(foreign)]
#[derive(Clone, PartialEq)]
struct SendError<T>(pub T);

#[library(foreign)]
#[derive(Clone, PartialEq)]
enum TrySendError<T> {
    Full(T),
    Disconnected(T),
}

#[library(foreign)]
#[derive(Clone, PartialEq)]
struct RecvError;

#[library(foreign)]
#[derive(Clone, PartialEq)]
enum TryRecvError {
    Empty,
    Disconnected,
}

#[library(foreign)]
#[derive(Clone, PartialEq)]
enum RecvTimeoutError {
    Timeout,
    Disconnected,
}
