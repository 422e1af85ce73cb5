//! Gathers a chain's items.

use hipthreads_core::bridge::DeviceType;
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::adapters::Fold;
use super::grid::in_threads;
use super::raw::{self, Position, Span};
use super::scan::add_up_in_place;
use super::slots::Slots;
use super::traits::ParallelIterator;

pub fn collect_vec<I: ParallelIterator>(chain: I) -> Vec<I::Item> {
    (0..chain.__positions())
        .fold(Vec::new(), |all, index| chain.__fold(Position::of(index), all, pushed))
}

#[library]
pub fn collect_vec<I: ParallelIterator>(chain: I) -> Vec<I::Item> {
    if I::__IS_EXACT {
        let slots = Slots::<I::Item>::empty(chain.__positions());
        let access = slots.access;
        in_threads(chain.__positions(), move |index| {
            access.put(index, chain.__item(Position::of(index)))
        });
        slots.into_vec()
    } else {
        // Memory then follows the items that are kept, however many positions there are.
        let runs = Fold {
            inner: chain,
            identity: || Vec::<I::Item>::new(),
            fold: |all: Vec<I::Item>, item: I::Item| pushed(all, item),
        };
        let count = runs.__positions();
        let (pieces, lengths) = (Slots::<Vec<I::Item>>::empty(count), Slots::<usize>::empty(count));
        let (piece_access, length_access) = (pieces.access, lengths.access);
        in_threads(count, move |index| {
            let piece = runs.__item(Position::of(index));
            length_access.put(index, piece.len());
            piece_access.put(index, piece);
        });
        joined::<I::Item>(pieces, lengths.into_vec())
    }
}

#[library(both)]
fn pushed<T>(mut all: Vec<T>, item: T) -> Vec<T> {
    all.push(item);
    all
}

#[library]
fn joined<T>(mut pieces: Slots<Vec<T>>, mut lengths: Vec<usize>) -> Vec<T> {
    let ends = Span::<usize>::of_mut(&mut lengths);
    add_up_in_place(ends);
    let all = Slots::<T>::empty(lengths.last().copied().unwrap_or(0));
    let (from, to) = (pieces.access, all.access);
    in_threads(ends.length, move |index| {
        let mut piece = from.take(index);
        let items = Span::<T>::of(&piece);
        raw::set_length(&mut piece, 0);
        let start = raw::read(ends.at(index)) - items.length;
        for offset in 0..items.length {
            to.put(start + offset, raw::read(items.at(offset)));
        }
    });
    pieces.note_empty();
    all.into_vec()
}

/// Any collection of the items.
pub fn converted<T, C: FromIterator<T>>(items: Vec<T>) -> C {
    items.into_iter().collect()
}

#[library]
pub fn converted<T: DeviceType, C: FromIterator<T>>(items: Vec<T>) -> C {
    if builtin::type_number::<C>() != builtin::type_number::<Vec<T>>() {
        return items.into_iter().collect();
    }
    let same = builtin::read(builtin::cast::<*mut Vec<T>, *const C>(builtin::address_of(&items)));
    builtin::forget(items);
    same
}
