//! Drop scopes, temporary scopes and lifetime extension.

use crate::events::*;

#[derive(DeviceType)]
struct Wrap<T>(T);

hipthreads::thread_local! {
    static DROPS: std::cell::Cell<u8> = std::cell::Cell::new(0);
}

#[derive(DeviceType)]
struct Unit;

#[device]
impl Drop for Unit {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
    }
}

#[device]
fn both<A, B>(_: A, _: B) {}

#[device]
fn parameters((_a, _): (Loud, Loud), (Ok([_x, _y]) | Err([_y, _x])): Result<[Loud; 2], [Loud; 2]>) {
}

#[device]
fn result_of_failed_exit(e: &Events, early: bool) -> Loud<'_> {
    let _local = e.loud(1);
    if early {
        return e.loud(2);
    }
    e.loud(3)
}

cases! {
    fn a_failed_let_drops_its_temporaries_before_the_else(e, n < 3) {
        let _outer = e.loud(1);
        let (Some(_a), 1) = (e.loud(2).some().map(|_| e.loud(3)), n) else {
            let (Some(_b), _c, 0) = &(e.loud(4).some().is_some().then_some(1), &e.loud(5), n) else {
                let Some(ref _d) = (e.loud(6), None::<u8>).1 else {
                    e.note(7);
                    return;
                };
                return;
            };
            e.note(8);
            return;
        };
        e.note(9);
    }

    fn a_guard_drops_its_temporaries_between_alternatives(e, n < 4) {
        match (e.loud(1), e.loud(2)) {
            (x, _) | (_, x) if e.loud(3).get() == 3 && x.number == n => drop(e.note(4)),
            _ | _ if e.loud(5).get() == n => {}
            _ => drop(e.note(6)),
        }
        e.note(7);
    }

    fn a_guard_s_bindings_are_dropped_before_its_arm_s(e, n < 4) {
        match (e.loud(1), e.loud(2)) {
            (x, _) | (_, x)
                if let y = e.loud(3) && let Some(_) = e.loud(4).some() && x.number == n
                    && let z = e.loud(5) => drop(e.note(6)),
            _ | _ if let Some(_) = e.loud(7).none() => {}
            _ => drop(e.note(8)),
        }
        e.note(9);
    }

    fn conditions_are_temporary_scopes(e, n < 4) {
        if e.loud(1).get() == n || e.loud(2).get() == n && e.loud(3).get() > 0 {
            e.loud(4).get()
        } else {
            e.loud(5).get()
        };
        if let Some(a) = e.loud(6).some() && n > 0 && let b = e.loud(7) && n > 1 {
            a.get();
        } else if let Some(_) = e.loud(8).none() {
        } else {
            e.note(9);
        }
        let mut left = n;
        while let Some(_) = e.loud(10).some().filter(|_| left > 0) {
            left -= 1;
            if e.loud(11).get() > 0 && left == 1 {
                continue;
            }
            e.note(12);
        }
    }

    fn only_extending_expressions_extend(e, n < 2) {
        let _a = &e.loud(1);
        let _b = (&*&e.loud(2), [Some(&e.loud(3))], Wrap(&e.loud(4)), &e.loud(5) as &Loud);
        let _c = if n == 0 { &e.loud(6) } else { match n { _ => { &e.loud(7) } } };
        let _d = &(&e.loud(8), e.loud(9)).1;
        let _e = &[(&e.loud(10), 0)][0].1;
        let _f = (&e.loud(11), 0).1;
        let _g = [&e.loud(12); 1].len();
        let _h = &e.loud(13).number;
        let _i = &Watched(e, e.loud(14)).number;
        let _j = 'block: { &e.loud(15) };
        let _k = loop { break (&e.loud(16)).number };
        let _l = &e.loud(17)..&e.loud(18);
        let _m = &e.loud(19)..=&e.loud(20);
        e.note(21);
    }

    fn only_extending_patterns_extend(e, n < 1) {
        let ref _a = e.loud(1);
        let (ref _b, _, _c) = (e.loud(2), e.loud(3), e.loud(4));
        let ref _d = *&e.loud(5);
        let &ref _e = *&&e.loud(6);
        let (&ref _f, _) = (&1, e.loud(7));
        let _g @ (ref _h, _) = (e.loud(8), (1, 2)).1;
        let ref _i = (&e.loud(9), 1).1;
        let (_j, _) = (e.loud(10), e.loud(11));
        e.note(12);
    }

    fn operands_are_dropped_last_first_by_a_jump(e, n < 5) {
        'out: {
            let leave = || n == 0;
            both(e.loud(1), (e.loud(2).get(), e.loud(3), if leave() { break 'out }));
            both([e.loud(4), e.loud(5)], Wrap((e.loud(6), if n == 1 { return })));
            let mut slots = [(e.loud(7), e.loud(8))];
            slots[if n == 2 { break 'out } else { 0 }] = (e.loud(9), e.loud(10));
            let mut rows = [[e.loud(11), e.loud(12)]];
            rows[if n == 3 { e.fail() } else { 0 }] = [e.loud(13), e.loud(14)];
        }
        e.note(15);
    }

    fn an_operation_that_is_a_temporary_scope_drops_in_order_of_creation(e, n < 4) {
        let closure = || both(e.loud(1), e.loud(2).get() + if n == 0 { e.fail() } else { 0 });
        closure();
        match n {
            1 => both(e.loud(3), e.loud(4).get() + e.loud(5).some().map_or(0, |_| e.fail())),
            2 => { both(e.loud(6), (e.loud(7).get(), if n > 0 { return })) }
            _ => { both(e.loud(8), (e.loud(9).get(), if n > 0 { return })); }
        }
    }

    fn drop_ends_only_its_argument(e, n < 1) {
        both(drop(e.loud(1).some().map(|_| e.loud(2))), e.note(3));
    }

    fn an_assertion_keeps_its_operands_to_the_end_of_the_statement(e, n < 1) {
        both(assert_eq!(e.loud(1).number, 1), e.note(2));
        both(assert!(e.loud(3).number == 3), e.note(4));
        both(matches!(e.loud(5).number, 5), e.note(6));
        both(print!("{:.0}", { e.loud(7).get(); "" }), e.note(8));
    }

    fn an_empty_repetition_drops_its_element_at_once(e, n < 1) {
        #[derive(DeviceType)]
        struct Never;
        #[device]
        impl Drop for Never {
            fn drop(&mut self) {
                panic!("a constant that is repeated no times is never made");
            }
        }
        both([e.loud(1); 0], e.note(2));
        both([const { Never }; 0], e.note(3));
    }

    fn a_unit_struct_is_a_pattern_on_the_left_of_an_assignment(e, n < 1) {
        DROPS.set(1);
        let (kept, number);
        kept = (Unit, 1);
        Unit = Unit;
        (Unit, number) = kept;
        (..) = (e.loud(2), e.loud(3));
        e.note(DROPS.get());
    }

    fn patterns_drop_their_bindings_last_first(e, n < 2) {
        let pair = [e.loud(1), e.loud(2)];
        parameters((e.loud(3), e.loud(4)), if n == 0 { Ok(pair) } else { Err(pair) });
        let [_a, _b @ .., _c, _d] = [e.loud(5), e.loud(6), e.loud(7), e.loud(8), e.loud(9)];
        let ((_f, _) | (_, _f), _g) = ((e.loud(10), e.loud(11)), e.loud(12));
        let ([.., _h, _i], _j): ([Loud; 2], Loud);
        (_j, _i, _h) = (e.loud(13), e.loud(14), e.loud(15));
    }

    fn a_result_leaks_if_a_destructor_panics_on_the_way_out(e, n < 2) {
        let _kept = result_of_failed_exit(e, n == 0);
        let _block = { let _local = e.loud(4); e.loud(5) };
        let _broken = loop { let _local = e.loud(6); break e.loud(7) };
    }

    fn a_for_loop_owns_its_iterator(e, n < 3) {
        for (a, _) in [(e.loud(1), e.loud(2)), (e.loud(3), e.loud(4))].into_iter().take(e.loud(5).get() as usize) {
            if a.number == n {
                break;
            }
        }
        e.note(6);
    }

    fn a_reborrow_goes_through_deref_mut(e, n < 1) {
        fn bump(value: &mut u8) {
            *value += 1;
        }
        let mut value = 1;
        let mut watched = Watched(e, Wrap(&mut value));
        bump((*watched).0);
        let again: &mut u8 = (*watched).0;
        let shared: &u8 = (*watched).0;
        e.note(*shared);
    }
}
