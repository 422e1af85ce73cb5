//! What ordinary device code cannot say: macros, `unsafe`, statics, vectors and odd widths.

use hipthreads::prelude::*;
use hipthreads::task;

use crate::panics::{caught, message_of};
use crate::watchdog::watchdog;

#[device(rustc)]
mod plain {
    use std::hint::black_box;
    use std::sync::atomic::{AtomicI16, AtomicU8, AtomicU64, Ordering::*};

    fn mix(digest: u64, value: u64) -> u64 {
        (digest ^ value).wrapping_mul(0x100_0000_01b3).rotate_left(23)
    }

    macro_rules! digest {
        ($($value:expr),* $(,)?) => {{
            let mut digest = 1;
            $(let value = $value as u128; digest = mix(mix(digest, value as u64), (value >> 64) as u64);)*
            digest
        }};
    }

    pub fn integers(seed: u64) -> u64 {
        let wide = u128::from(seed).wrapping_mul(0x2d35_8dcc_aa6c_78a5_8bb8_4b93_962e_acc9);
        let mut all = 0;
        macro_rules! each {
            ($($ty:ty)*) => {$(
                let (a, b, n) = black_box((wide as $ty, (wide >> 17) as $ty >> (seed % 7), seed as u32));
                all = mix(all, digest![
                    a.wrapping_mul(b), a.checked_div(b).unwrap_or(1), a.checked_rem(b).unwrap_or(2), a.saturating_add(b),
                    a.saturating_sub(b), a.checked_mul(b).unwrap_or(3), a.overflowing_sub(b).1, a.rotate_left(n),
                    a.wrapping_shr(n), b.leading_zeros(), b.trailing_zeros(), a.count_ones(), a.swap_bytes(),
                    a.reverse_bits(), a.cmp(&b), a.min(b), a.abs_diff(b), a.midpoint(b), (a as f32).to_bits(),
                    (seed as i32 as f64 * 1e3) as $ty, a << 3 | b >> (<$ty>::BITS - 3),
                ]);
            )*};
        }
        each!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128);
        all
    }

    pub fn floats(seed: u64) -> u64 {
        let special = [
            0.0,
            -0.0,
            1.5,
            -2.5,
            f64::INFINITY,
            f64::NAN,
            1e-310,
            1e-40,
            f64::from(seed as i32) / 7.0,
        ];
        let mut all = 0;
        macro_rules! each {
            ($($ty:ty)*) => {$(
                let (a, b) = black_box((special[seed as usize % 9] as $ty, special[(seed / 9) as usize % 9] as $ty));
                let bits = |x: $ty| if x.is_nan() { 1 } else { x.to_bits() };
                all = mix(all, digest![
                    bits(a + b), bits(a / b), bits(a % b), bits(a.mul_add(b, a)), bits(a.sqrt()), bits(a.floor()),
                    bits(a.round()), bits(a.round_ties_even()), bits(a.copysign(b).abs()), bits(a.min(b) + 0.0),
                    bits(a.max(b) + 0.0), bits(a.powi(seed as i32 % 9 - 4)), a.classify(), a.is_normal(), a < b, !(a >= b),
                    a != b, a.partial_cmp(&b).is_none(), a as i16, a as u64,
                ]);
            )*};
        }
        each!(f32 f64);
        all
    }

    #[repr(C, packed)]
    #[derive(Clone, Copy)]
    struct Packed(u8, u64, f32, u128, [u8; 3]);

    #[repr(align(128))]
    struct Line([u8; 3]);

    union Either {
        word: u64,
        halves: [f32; 2],
    }

    /// Every length up to five words, from one alignment to another.
    pub fn copies(seed: u64) -> u64 {
        let (from, to) = black_box((seed as usize % 11, seed as usize / 11 % 11));
        (0..black_box(41)).fold(0, |all, count| {
            let source: [u8; 64] = std::array::from_fn(|at| (at + count) as u8);
            let mut rows = black_box([source.map(|it| !it); 4]);
            rows[0][to..][..count].copy_from_slice(&source[from..][..count]);
            rows[1][to..][..count].fill(seed as u8);
            rows[2].copy_within(from..from + count, to);
            rows[3][count..][..23].copy_from_slice(&source[from..][..23]);
            rows[3][to..][..9].fill(count as u8);
            black_box(rows).as_flattened().iter().fold(all, |all, &it| mix(all, it.into()))
        })
    }

    pub fn bytes(seed: u64) -> [u8; 48] {
        std::array::from_fn(|at| (seed.wrapping_mul(0x9e37_79b9) >> at) as u8)
    }

    pub fn memory(seed: u64) -> u64 {
        let mut bytes: [u8; 300] = std::array::from_fn(|at| (seed >> (at % 57)) as u8 ^ at as u8);
        let [from, to, count] =
            [seed % 40, seed / 40 % 40, seed / 1600 % 200].map(|it| it as usize);
        bytes.copy_within(from..from + count, to);
        bytes[to..to + count / 2].fill(seed as u8);
        // SAFETY: it is within the array, and any bytes are a `Packed`.
        let packed = unsafe { black_box(bytes.as_ptr().add(from)).cast::<Packed>().read() };
        // SAFETY: the same.
        unsafe {
            black_box(bytes.as_mut_ptr().add(to + 100)).cast::<Packed>().write(Packed(
                1,
                packed.1 ^ 5,
                0.5,
                !packed.3,
                packed.4,
            ))
        };
        let (line, copy) = (Line(packed.4), black_box(bytes));
        // SAFETY: any bits are floats.
        let half = unsafe { black_box(Either { word: seed }).halves[1] };
        digest![
            copy.iter().fold(0, |all, &it| mix(all, it.into())),
            black_box(&raw const line).addr() % 128,
            line.0[2],
            bytes[..count].cmp(&bytes[from..][..count]),
            half.to_bits(),
            packed.0,
            packed.2.to_bits(),
        ]
    }

    trait Shape {
        fn area(&self, depth: u64) -> u64;
    }

    struct Square(u64);
    struct Pair<'a>(&'a dyn Shape, &'a dyn Shape);

    impl Shape for Square {
        fn area(&self, depth: u64) -> u64 {
            mix(self.0, depth)
        }
    }

    impl Shape for Pair<'_> {
        fn area(&self, depth: u64) -> u64 {
            mix(self.0.area(depth + 1), self.1.area(depth + 1))
        }
    }

    struct Link {
        next: &'static Link,
        step: fn(u64) -> u64,
        name: &'static str,
    }

    static EVEN: Link = Link { next: &ODD, step: even, name: "even" };
    static ODD: Link = Link { next: &EVEN, step: odd, name: "odd" };

    #[inline(never)]
    fn even(n: u64) -> u64 {
        if n == 0 { 1 } else { mix(odd(n - 1), n) }
    }

    #[inline(never)]
    fn odd(n: u64) -> u64 {
        if n == 0 { 2 } else { mix(n, even(n - 1)) }
    }

    pub fn pointers(seed: u64) -> u64 {
        let (a, b) = (Square(seed), Square(3));
        let inner = Pair(&a, &b);
        let shapes: [&dyn Shape; 3] = [&a, &inner, &Pair(&inner, &inner)];
        let link = (0..seed % 5).fold(black_box(&EVEN), |link, _| link.next);
        digest![
            black_box(shapes)[seed as usize % 3].area(0),
            (link.step)(seed % 3000),
            link.name.len(),
            even(seed % 9),
            odd(seed % 7)
        ]
    }

    #[derive(Clone, Copy)]
    enum Value<'a> {
        Number(f64),
        Words(&'a [u64; 4]),
    }

    /// LLVM copies the reference as a float too.
    #[inline(never)]
    fn doubled<'a>(values: &[Value<'a>], results: &mut [Value<'a>]) {
        for (result, &value) in results.iter_mut().zip(values) {
            *result = if let Value::Number(x) = value { Value::Number(x * 2.0) } else { value };
        }
    }

    pub fn addresses_among_floats(seed: u64) -> u64 {
        let (words, count) = ([seed, 1, 2, 3], 2 + seed as usize % 2);
        let mut results = [Value::Number(0.0); 3];
        doubled(
            &[Value::Words(&words), Value::Number(seed as f64), Value::Words(&words)][..count],
            &mut results,
        );
        std::thread::yield_now();
        let later = [!seed, 5, 6, 7];
        results.iter().fold(later[seed as usize % 4], |all, value| match value {
            Value::Number(x) => mix(all, x.to_bits()),
            Value::Words(words) => mix(all, words[0]),
        })
    }

    /// Is ready every other time.
    struct Blink<'a>(&'a std::cell::Cell<u64>);

    impl Future for Blink<'_> {
        type Output = ();

        fn poll(self: std::pin::Pin<&mut Self>, _: &mut std::task::Context) -> std::task::Poll<()> {
            if black_box(self.0.replace(self.0.get() + 1)) % 2 == 0 {
                std::task::Poll::Pending
            } else {
                std::task::Poll::Ready(())
            }
        }
    }

    #[inline(never)]
    fn step(digest: &mut u64, by: u64) {
        assert!(black_box(by) < 3);
        *digest = mix(*digest, by);
    }

    /// Its loop has several ways in.
    pub fn futures(seed: u64) -> u64 {
        let (polls, mut digest) = (std::cell::Cell::new(0), seed);
        let mut future: std::pin::Pin<Box<dyn Future<Output = ()>>> = Box::pin(async {
            let _held = black_box(Box::new(1));
            loop {
                step(&mut digest, 1);
                Blink(&polls).await;
                step(&mut digest, 2);
                Blink(&polls).await;
            }
        });
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        (0..seed % 9)
            .for_each(|_| assert!(black_box(&mut future).as_mut().poll(&mut context).is_pending()));
        drop(future);
        digest ^ polls.get()
    }

    pub fn atomics(seed: u64) -> u64 {
        let (byte, short) = (&AtomicU8::new(seed as u8), &AtomicI16::new(seed as i16));
        let (byte, short) = black_box((byte, short));
        digest![
            byte.fetch_sub(3, Relaxed),
            byte.fetch_nand(0x5a, AcqRel),
            byte.fetch_max(99, SeqCst),
            short.fetch_min(-4, Release),
            short.compare_exchange(-4, 1, Acquire, Relaxed).is_ok(),
            short.swap(2, Relaxed),
            byte.load(Acquire),
        ]
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn vectors(seed: u64) -> u64 {
        seed
    }

    #[cfg(target_arch = "x86_64")]
    pub fn vectors(seed: u64) -> u64 {
        use std::arch::x86_64::*;
        // SAFETY: every x86-64 has these, and any bits are a number.
        unsafe {
            let (a, b) = black_box((
                _mm_set_epi64x(seed as i64, mix(seed, 1) as i64),
                _mm_set1_epi32(mix(seed, 2) as i32),
            ));
            let (x, y, by) =
                (_mm_cvtepi32_ps(a), _mm_cvtepi32_ps(b), _mm_cvtsi32_si128(seed as i32 & 31));
            let bits = |it: __m128i| std::mem::transmute::<__m128i, u128>(it);
            digest![
                bits(_mm_adds_epi16(a, b)),
                bits(_mm_packus_epi16(a, b)),
                bits(_mm_madd_epi16(a, b)),
                bits(_mm_sad_epu8(a, b)),
                bits(_mm_sra_epi16(a, by)),
                bits(_mm_sll_epi64(a, by)),
                bits(_mm_unpackhi_epi8(a, b)),
                bits(_mm_avg_epu8(a, b)),
                bits(_mm_mulhi_epi16(a, b)),
                _mm_movemask_epi8(_mm_cmpgt_epi8(a, b)),
                _mm_movemask_ps(_mm_cmpnle_ps(x, y)),
                bits(_mm_cvttps_epi32(_mm_mul_ps(_mm_min_ps(x, y), _mm_set1_ps(1.7)))),
                bits(_mm_slli_si128::<3>(a)),
            ]
        }
    }

    pub fn has_optional_features() -> bool {
        #[cfg(target_arch = "x86_64")]
        return is_x86_feature_detected!("sse4.1");
        #[allow(unreachable_code)]
        false
    }

    static CALLS: AtomicU64 = AtomicU64::new(100);

    pub fn count() -> u64 {
        CALLS.fetch_add(1, Relaxed)
    }

    pub fn sine(x: f64) -> f64 {
        x.sin() + f64::from((x as f32).tan()) + x.exp_m1()
    }

    pub fn fail(how: u32, index: usize) -> u8 {
        match how {
            0 => [1, 2, 3][index],
            1 => panic!("plain"),
            2 => panic!("with {index:>4} and {:?}", Some(how)),
            3 => (7 / (index - 5)) as u8,
            _ => "héllo"[..index - 3].len() as u8,
        }
    }

    pub const FIRST_FAILURE: u32 = line!() - 8;
}

agree!(plain: integers floats copies memory pointers addresses_among_floats futures atomics vectors);

#[test]
fn the_device_has_its_own_statics_and_no_optional_features() {
    let _watchdog = watchdog();
    task!(move || {
        plain::count();
    })
    .bulk(1000)
    .run()
    .unwrap();
    assert_eq!((task!(move || plain::count()).run().unwrap(), plain::count()), (1100, 100));
    assert!(!task!(move || plain::has_optional_features()).run().unwrap());
}

#[test]
fn arrays_of_bytes_are_collected() {
    let _watchdog = watchdog();
    let mut rows = Buffer::filled(70, [0; 48]).unwrap();
    let task = task!(move || plain::bytes(this_thread::index() as u64));
    task.collect_into(rows.slice_mut()).run().unwrap();
    assert_eq!(rows.to_vec().unwrap(), Vec::from_iter((0..70).map(plain::bytes)));
}

#[test]
fn math_functions_are_close() {
    let _watchdog = watchdog();
    assert!((task!(move || plain::sine(0.7)).run().unwrap() - plain::sine(0.7)).abs() < 1e-6);
}

#[test]
fn a_panic_has_its_message_and_place() {
    let _watchdog = watchdog();
    for how in 0..5 {
        let error = task!(move || plain::fail(how, 5)).run().unwrap_err();
        assert_eq!(Err(message_of(error)), caught(|| plain::fail(how, 5)));
        let place = format!("at {}:{}:", file!(), plain::FIRST_FAILURE + how);
        assert!(error.to_string().contains(&place), "{error}");
    }
}
