//! What a closure captures, how, and when it drops that.

use std::cell::Cell;

use crate::events::*;

/// Neither `Copy` nor with a destructor.
#[derive(Debug, DeviceType)]
struct Plain<T>(T);

#[derive(DeviceType)]
struct Owner<'a> {
    count: u8,
    plain: Plain<u8>,
    loud: Loud<'a>,
}

#[device]
impl Drop for Owner<'_> {
    fn drop(&mut self) {
        self.loud.get();
    }
}

#[derive(DeviceType)]
enum Only<'a> {
    Variant(Loud<'a>, Loud<'a>),
}

#[derive(DeviceType)]
struct Holder<'a> {
    shared: &'a u8,
    count: u8,
}

#[device]
fn owner(e: &Events, number: u8) -> Owner<'_> {
    Owner { count: number, plain: Plain(number), loud: e.loud(number) }
}

#[device]
fn once<F: FnOnce() -> u8>(function: F) -> F {
    function
}

#[device]
fn opaque(loud: Loud) -> impl FnOnce() -> u8 {
    let closure = move || loud.get();
    closure();
    closure
}

cases! {
    fn a_message_borrows_what_it_names(e, n < 2) {
        let (mut plain, loud, cell) = (Plain(1), e.loud(2), Cell::new(3));
        let mut add = || {
            plain.0 += 1;
            assert!(n < 9, "{plain:?} {:?} {cell:?}", loud);
            assert_eq!(n / 9, 0, "{loud:?}");
        };
        add();
        add();
        e.note(plain.0);
        let check = || if cell.get() > 9 { println!("{loud:?} {cell:?}") } else { e.note(cell.get()); };
        cell.set(4 + n);
        check();
        check();
    }

    fn fields_are_captured_apart(e, n < 2) {
        let (first, second) = ((e.loud(1), e.loud(2), e.loud(3)), (e.loud(4), e.loud(5)));
        let (only, tested) = (Only::Variant(e.loud(6), e.loud(7)), (e.loud(13), e.loud(14)));
        let (array, option) = ([e.loud(8), e.loud(9)], Some((e.loud(10), e.loud(11))));
        {
            let closure = || {
                let _ = second.0;
                let (_c, _a) = (first.2, first.0);
                let (_, _b) = second;
                let Only::Variant(_, _d) = only;
                let [_e, _] = array;
                if let Some((_f, _)) = option {}
                if let (_g, _) = tested {}
            };
            if n == 0 {
                closure();
            }
        }
        e.note(12);
    }

    fn a_move_closure_takes_only_what_it_uses(e, n < 1) {
        let (a, b, c, unused) = (owner(e, 1), owner(e, 2), owner(e, 3), e.loud(4));
        let array = [e.loud(5)];
        {
            let copies = move || a.count;
            let takes = move || (&b.plain).0 + c.loud.get();
            let ignores = move || match (&array, ) { _ => { let _ = unused; } };
            e.note(copies() + takes());
        }
        e.note(a.count);
    }

    fn captures_are_dropped_in_order_of_first_use(e, n < 1) {
        let (a, b, mut c, d) = ((e.loud(1), 0), (e.loud(2), 0), (e.loud(3), 0), ([e.loud(4)], 0));
        let (f, g, h) = ((e.loud(5), 0), e.loud(6), e.loud(7));
        let _closure = move || {
            let _ = a;
            assert!(n == 0, "{:?} {:?}", h, &g);
            c.1 += b.1;
            d.0[f.1].get();
            (a.0.get(), b.0.get(), c.0.get(), f.0.get());
        };
    }

    fn code_that_never_runs_captures_too(e, n < 1) {
        let (a, b) = (e.loud(1), e.loud(2));
        let closure = || -> u8 {
            (return 3, drop(b));
            let never = return 4;
            drop(a);
        };
        e.note(closure());
        e.note(5);
    }

    fn a_call_consumes_a_closure_that_moves_anything(e, n < 1) {
        let (plain, loud) = (Plain(1), e.loud(1));
        let moves_plain = move || (loud.get(), plain).0;
        moves_plain();
        let (mut values, loud) = ([2], e.loud(2));
        let unique = &mut values;
        let iterates = move || for value in unique { *value += loud.get() };
        iterates();
        let (unique, loud) = (&mut values, e.loud(3));
        let rebinds = move || { let moved = unique; moved[0] = loud.get() };
        rebinds();
        let (pair, loud) = ((Plain(4), 4), e.loud(4));
        let binds = move || { let (_part, _) = pair; loud.get() };
        binds();
        let (unique, loud) = (&mut values, e.loud(7));
        let passes = move || (0..loud.get()).zip(unique).count();
        passes();
        let (unique, loud) = (&mut values, e.loud(8));
        let mut names_its_type = move || (0..loud.get()).zip::<&mut [u8; 1]>(unique).count();
        names_its_type();
        names_its_type();
        let (unique, loud) = (&mut values, e.loud(5));
        let mut borrows_again = move || unique.fill(loud.get());
        borrows_again();
        borrows_again();
        e.note(6);
    }

    fn a_bound_decides_how_a_closure_is_called(e, n < 1) {
        let loud = e.loud(1);
        let bounded = once(move || loud.get());
        bounded();
        let hidden = opaque(e.loud(2));
        hidden();
        e.note(3);
    }

    fn a_closure_borrows_through_references(e, n < 1) {
        fn reader<'a>(holder: &Holder<'a>) -> impl Fn() -> u8 + use<'a> {
            || *holder.shared
        }
        let (one, two) = (1, 2);
        let mut holder = Holder { shared: &one, count: 3 };
        let first = reader(&holder);
        let unique = &mut holder;
        let second = || *unique.shared + unique.count;
        unique.shared = &two;
        e.note(first());
        e.note(second());
    }

    fn a_moved_capture_is_apart_from_its_variable(e, n < 1) {
        let mut plain = Plain(1);
        let closure = || {
            plain.0 += 1;
            plain
        };
        plain = Plain(7);
        e.note(closure().0);
        e.note(plain.0);
        let mut copied = (1, 2);
        let mut closure = || {
            copied.0 += 1;
            copied
        };
        closure();
        e.note(copied.0);
    }

    fn a_binding_is_a_use_that_comes_before_its_guard(e, n < 2) {
        let (first, second) = (e.loud(1), e.loud(2));
        let closure = move || match second {
            _taken if first.get() == 9 => {}
            _ => {}
        };
        if n == 0 {
            closure();
        }
        e.note(3);
    }

    fn a_method_or_a_pattern_on_a_field_does_not_move_it(e, n < 1) {
        let (pair, pairs) = ((e.loud(1), Only::Variant(e.loud(2), e.loud(3))), [(e.loud(4), 5)]);
        let behind = &pairs[0];
        let closure = || {
            pair.0.get();
            pairs[0].0.get();
            (*behind).0.get();
            (e.loud(6), 7).0.get();
            match pair.1 {
                Only::Variant(ref first, _) => first.get(),
            };
            if let Holder { shared: &u8::MAX, .. } = (Holder { shared: &8, count: 9 }, 1).0 {
                e.note(10);
            }
        };
        closure();
        closure();
    }

    fn nested_closures_pass_their_captures_on(e, n < 2) {
        let (pair, mut count) = ((e.loud(1), e.loud(2)), 0);
        let outer = || {
            let mut inner = || {
                count += 1;
                let innermost = move || pair.1.get();
                innermost();
            };
            if n == 0 {
                inner();
            }
            e.note(3);
        };
        outer();
        e.note(4 + count);
    }

    fn a_call_borrows_its_callee_as_it_needs_to(e, n < 1) {
        #[derive(DeviceType)]
        struct Stored<F: FnMut()> {
            function: F,
        }
        fn call<F: Fn(), G: FnMut()>(e: &Events, reads: F, writes: G) {
            (Watched(e, Stored { function: reads }).function)();
            let mut writes = Watched(e, Stored { function: writes });
            (writes.function)();
        }
        call(e, || drop(e.note(3)), || drop(e.note(4)));
    }

    fn a_pattern_on_a_non_exhaustive_enum_captures_all_of_it(e, n < 3) {
        #[derive(DeviceType)]
        #[non_exhaustive]
        enum Open<'a> {
            Only(Loud<'a>, Loud<'a>),
        }
        let open = Open::Only(e.loud(1), e.loud(2));
        match n {
            0 => (|| { let Open::Only(first, _) = open; })(),
            1 => drop(move || { let Open::Only(_, _) = open; }),
            _ => drop(move || { let Open::Only(ref first, _) = open; }),
        }
        e.note(3);
    }
}
