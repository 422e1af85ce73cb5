//! Types that are aligned to 16 bytes. A GPU traps if one is anywhere else.

use hipthreads::Aligned;
use hipthreads::execution::*;
use hipthreads::prelude::*;
use hipthreads::sync::{Channel, Mutex};

#[device_thread]
fn double(from: Slice<u16>, to: SliceMut<u16>) -> [usize; 3] {
    let (head, pieces, tail) = from.as_aligned::<8>();
    let (mut to_head, mut to_pieces, mut to_tail) = to.as_aligned_mut::<8>();
    to_head.copy_from_slice(&head);
    for (to, from) in to_pieces.iter_mut().zip(pieces) {
        *to = Aligned(from.0.map(|it| 2 * it));
    }
    to_tail.copy_from_slice(&tail);
    [head.len(), pieces.len(), tail.len()]
}

#[test]
fn a_view_splits_into_aligned_pieces_as_a_slice_does() {
    let _watchdog = crate::watchdog();
    let from = Buffer::from_fn(40, |i| i as u16 + 1).unwrap();
    for (start, len) in (0..9).flat_map(|start| [0, 3, 8, 15, 16, 31].map(|len| (start, len))) {
        let mut to = Buffer::filled(40, 0).unwrap();
        let source = from.slice().split_at(start).1.split_at(len).0;
        let target = to.slice_mut().split_at_mut(start).1.split_at_mut(len).0;
        let head = len.min(start.next_multiple_of(8) - start);
        let lengths = [head, (len - head) / 8, (len - head) % 8];
        assert_eq!(double::task(source, target).run(), Ok(lengths));
        let on_host = source.as_aligned::<8>();
        assert_eq!([on_host.0.len(), on_host.1.len(), on_host.2.len()], lengths);

        let doubled = start + head..start + len - lengths[2];
        let factor = |i| (start..start + len).contains(&i) as usize + doubled.contains(&i) as usize;
        assert!(to.to_vec().unwrap().into_iter().eq((0..40).map(|i| ((i + 1) * factor(i)) as u16)));
    }
}

#[device]
fn turn_pieces<const N: usize>(values: SharedSlice<u16>) {
    let pieces = values.as_aligned::<N>().1;
    pieces.prefetch();
    for index in 0..pieces.len() {
        let mut piece = pieces.load_piece(index);
        piece.reverse();
        pieces.store_piece(index, piece);
    }
}

#[device_thread]
fn turn_small_and_large(values: SharedSlice<u16>, other: Slice<u8>, too_far: usize) {
    other.prefetch();
    other.split_at(other.len()).1.prefetch();
    turn_pieces::<8>(values);
    turn_pieces::<48>(values);
    values.as_aligned::<8>().1.load_piece(too_far);
}

#[test]
fn a_shared_view_is_read_and_written_in_pieces() {
    let _watchdog = crate::watchdog();
    let mut values = Buffer::from_fn(110, |i| i as u16).unwrap();
    let other = Buffer::filled(3 << 20, 0).unwrap();
    let task =
        turn_small_and_large::task(values.shared().split_at(3).1, other.slice().split_at(5).1, 12);
    let error = task.run().unwrap_err().to_string();
    assert!(error.contains("the len is 12 but the index is 12"), "{error}");
    let mut wanted = Vec::from_iter(0..110);
    for size in [8, 48] {
        wanted[8..].chunks_exact_mut(size).for_each(<[u16]>::reverse);
    }
    assert_eq!(values.to_vec().unwrap(), wanted);
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C, align(16))]
struct Point(f32, f32, f32);

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(align(64))]
struct Line([u8; 33]);

/// Each aligned part follows one that would leave it misplaced.
type Mixture = (u8, Point, u8, Line, Option<Point>);

const MIXTURE: Mixture = (1, Point(2.0, 3.0, 4.0), 5, Line([6; 33]), Some(Point(7.0, 8.0, 9.0)));

#[device]
fn changed(mixture: &Mixture) -> Mixture {
    let (Point(x, y, z), mut line) = (mixture.1, mixture.3);
    line.0[x as usize % 33] += 1;
    (mixture.2, mixture.4.unwrap(), mixture.0, line, Some(Point(y, z, x)))
}

#[device_thread]
fn change_later(_small: u8, mixture: Mixture) -> Mixture {
    let first = changed(&mixture);
    this_thread::yield_now();
    changed(&first)
}

hipthreads::thread_local!(static OWN: (u8, Point) = (0, Point(1.0, 2.0, 3.0)));

#[device_thread]
fn pass_around(stored: Slice<Mixture>, lock: Ref<Mutex<Mixture>>) -> [Mixture; 6] {
    let (a, b) = join(change_later::task(0, stored[1]), change_later::task(0, MIXTURE)).unwrap();
    let spawned = spawn(change_later::task(0, a)).join().unwrap();
    let wide = change_later::task(0, b).width(3).run().unwrap();
    let channel = DeviceBox::new(Channel::<Mixture, 2>::new()).unwrap();
    channel.share().send(*lock.lock()).unwrap();
    assert!(OWN.with(|own| own.1.2) == 3.0);
    [a, b, spawned, wide, changed(&channel.share().recv().unwrap()), changed(&MIXTURE)]
}

#[test]
fn an_aligned_value_is_aligned_wherever_it_goes() {
    let _watchdog = crate::watchdog();
    let after = |changes: usize| (0..changes).fold(MIXTURE, |it, _| changed(&it));
    let stored = Buffer::filled(3, MIXTURE).unwrap();
    let lock = DeviceBox::new(Mutex::new(MIXTURE)).unwrap();
    let expected = [2, 2, 4, 4, 1, 1].map(after);
    assert_eq!(pass_around::task(stored.slice(), lock.share()).run(), Ok(expected));

    let mut results = Buffer::filled(5, MIXTURE).unwrap();
    change_later::task(0, MIXTURE).collect_into(results.slice_mut()).run().unwrap();
    assert_eq!(results.to_vec().unwrap(), [after(2); 5]);

    let changing = just(MIXTURE) | repeat(3, then(device_fn!(|it: Mixture| changed(&it))));
    assert_eq!(sync_wait(when_all((just(1u8), changing))), Ok(Some((1, after(3)))));
}

#[test]
fn a_padded_struct_has_the_size_that_it_has_on_the_host() {
    let _watchdog = crate::watchdog();
    let mut points = Buffer::from_fn(4, |i| Point(i as f32, 0.5, -1.0)).unwrap();
    // SAFETY: the buffer outlives this one, and is not used meanwhile.
    let floats =
        unsafe { Buffer::from_raw_parts(points.as_mut_ptr().wrapping_add(2).cast::<f32>(), 3) };
    assert_eq!(floats.unwrap().to_vec().unwrap(), [2.0, 0.5, -1.0]);
}

#[test]
fn a_pointer_that_is_aligned_only_for_the_host_is_refused() {
    #[derive(Clone, Copy, DeviceType)]
    #[repr(C, packed)]
    struct Packed([u128; 2]);

    let _watchdog = crate::watchdog();
    let mut words = Buffer::filled(8, 0u64).unwrap();
    // SAFETY: the words outlive each buffer, and are not used meanwhile.
    let mut wrap = |at| unsafe {
        Buffer::from_raw_parts(words.as_mut_ptr().wrapping_add(at).cast::<Packed>(), 1)
    };
    assert!(wrap(1).unwrap_err().to_string().ends_with("is null or misaligned"));
    assert_eq!(wrap(2).unwrap().len(), 1);
}
