//! Values that are moved in part, and assignments.

use crate::events::*;

#[derive(DeviceType)]
struct Three<'a> {
    a: Loud<'a>,
    b: (Loud<'a>, Loud<'a>),
    c: Loud<'a>,
}

#[device]
fn three(e: &Events, first: u8) -> Three<'_> {
    Three { a: e.loud(first), b: (e.loud(first + 1), e.loud(first + 2)), c: e.loud(first + 3) }
}

cases! {
    fn what_is_left_is_dropped_even_if_a_destructor_panics(e, n < 5) {
        let mut whole = three(e, 1);
        match n {
            0 => drop(whole.c),
            1 => drop(whole.b.0),
            2 => drop(Three { a: e.loud(5), ..whole }),
            3 => {
                drop(whole.b);
                whole.b = (e.loud(6), e.loud(7));
            }
            _ => {}
        }
        if let Some((_, _moved, _)) = Some((e.loud(8), e.loud(9), e.loud(10))) {}
    }

    fn an_assignment_stores_its_value_even_if_the_old_one_panics(e, n < 3) {
        let (mut plain, mut whole, mut slots) = (e.loud(1), three(e, 2), [e.loud(6), e.loud(7)]);
        plain = e.loud(8);
        whole.b.1 = e.loud(9);
        slots[n as usize % 2] = e.loud(10);
        *&mut whole.a = e.loud(11);
        match n {
            0 => drop(whole.b.0),
            1 => drop(whole),
            _ => {}
        }
        whole = three(e, 12);
        (plain, slots[0]) = (e.loud(16), e.loud(17));
    }

    fn an_array_that_is_known_to_be_whole_is_dropped_first_to_last(e, n < 2) {
        let digits = [e.loud(1), e.loud(2), e.loud(3)];
        if n == 0 {
            let [_a, _b, _c] = digits;
            return;
        }
    }

    fn an_array_that_may_be_apart_is_dropped_last_to_first(e, n < 3) {
        let digits = [e.loud(1), e.loud(2), e.loud(3), e.loud(4), e.loud(5)];
        if n == 0 {
            let [_, _, _c, ..] = digits;
        } else if n == 1 {
            let [_a, _rest @ .., _] = digits;
        }
    }

    fn jumps_to_one_place_drop_an_array_alike(e, n < 6) {
        for _ in 0..1 {
            let digits = [e.loud(1), e.loud(2), e.loud(3)];
            match n {
                0 => break,
                1 => return,
                2 => continue,
                3 => {
                    let [_, _b, _] = digits;
                    break;
                }
                4 => e.fail(),
                _ => {}
            }
        }
    }

    fn an_array_in_a_chain_of_conditions(e, n < 3) {
        if n > 0 && let Some(digits) = Some([e.loud(1), e.loud(2), e.loud(3)]) && n > 1 {
            let [_, _b, _] = digits;
        }
        e.note(4);
    }

    fn a_move_that_cannot_run_does_not_take_an_array_apart(e, n < 1) {
        match [e.loud(1), e.loud(2), e.loud(3)] {
            [_, _, _c] => {}
            [_a, _, _] => {}
        }
        if let Some([_, _, _a] | [_a, _, _]) = Some([e.loud(4), e.loud(5), e.loud(6)]) {}
    }

    fn an_array_in_a_variant(e, n < 3) {
        let digits = (n > 0).then(|| [e.loud(1), e.loud(2), e.loud(3)]);
        e.note(4);
        match digits {
            Some([_, _b, _]) if n == 1 => return,
            Some(_) => {}
            None => {}
        }
    }
}
