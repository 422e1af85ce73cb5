//! Crates that only compute.

#[macro_use]
#[path = "../../../hipthreads-runtime/tests/support/agree.rs"]
mod agree;
#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;
use hipthreads::task;

#[device(rustc)]
mod numbers {
    use std::fmt::Write;

    use glam::{DVec3, Mat4, Quat, Vec3, Vec3A, Vec4};
    use rand::seq::SliceRandom;
    use rand::{Rng, RngExt, SeedableRng};
    use sha2::Digest;

    fn digest(words: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
        words
            .into_iter()
            .fold(1, |all, it| (all ^ it.into()).wrapping_mul(0x100_0000_01b3).rotate_left(23))
    }

    fn floats<const N: usize>(seed: u64) -> [f32; N] {
        std::array::from_fn(|at| (digest([seed, at as u64, 1]) % 2001) as f32 / 100.0 - 10.0)
    }

    fn message(seed: u64) -> ([u8; 2500], usize) {
        (std::array::from_fn(|at| (seed >> (at % 53)) as u8 ^ at as u8), seed as usize % 2500)
    }

    pub fn with_glam(seed: u64) -> u64 {
        let (matrix, [x, y, z, w]) = (Mat4::from_cols_array(&floats(seed)), floats(!seed));
        let (turn, point) = (Quat::from_xyzw(x, y, z, w).normalize(), Vec3A::new(w, x, y));
        let moved = (matrix.inverse() * Mat4::from_quat(turn) * Vec4::new(x, y, z, 1.0))
            .clamp(Vec4::splat(-3.0), Vec4::ONE);
        let turned = (turn * point).cross(point).floor().max(point.abs());
        let long = DVec3::new(x.into(), y.into(), z.into()).length() as f32;
        digest(
            moved
                .to_array()
                .into_iter()
                .chain(turned.to_array())
                .chain([matrix.determinant(), long])
                .map(f32::to_bits),
        )
    }

    pub fn with_nalgebra(seed: u64) -> u64 {
        let matrix = nalgebra::Matrix4::from_row_slice(&floats::<16>(seed));
        let solved =
            matrix.lu().solve(&nalgebra::Vector4::from(floats::<4>(!seed))).unwrap_or_default();
        let large = nalgebra::DMatrix::from_row_slice(7, 7, &floats::<49>(seed).map(f64::from));
        let triangle = large.qr().r();
        digest(
            solved
                .iter()
                .map(|it| it.to_bits().into())
                .chain(triangle.iter().map(|it| it.to_bits())),
        )
    }

    fn draw(mut source: impl Rng) -> u64 {
        let mut cards: [u8; 20] = std::array::from_fn(|at| at as u8);
        cards.shuffle(&mut source);
        let drawn = [
            source.random::<f64>().to_bits(),
            source.random_range(3..1_000_003),
            source.random_bool(0.3).into(),
        ];
        digest(drawn) ^ digest(cards) ^ digest((0..100).map(|_| source.next_u32()))
    }

    pub fn with_rand(seed: u64) -> u64 {
        digest([
            draw(rand_pcg::Pcg64::seed_from_u64(seed)),
            draw(rand_chacha::ChaCha20Rng::seed_from_u64(seed)),
        ])
    }

    pub fn unseeded() -> u64 {
        rand::random()
    }

    pub fn with_libm(seed: u64) -> u64 {
        let [x, y] = floats(seed);
        let wide = f64::from(x) * 1e9;
        let doubles = [
            libm::sin(wide),
            libm::pow(wide.abs(), y.into()),
            libm::erf(y.into()),
            libm::sqrt(wide.abs()),
            libm::fma(wide, 0.1, 3.0),
        ];
        digest(doubles.map(f64::to_bits))
            ^ digest([libm::expf(x), libm::atan2f(x, y), libm::sqrtf(y.abs())].map(f32::to_bits))
    }

    pub fn with_num_complex(seed: u64) -> u64 {
        let [a, b, c, d] = floats(seed);
        let (z, w) = (num_complex::Complex::new(a, b), num_complex::Complex::new(c, d + 0.001));
        let result = (z * w.conj() + z / w).powi(3);
        digest([result.re, result.im, result.norm_sqr()].map(f32::to_bits))
    }

    pub fn with_half(seed: u64) -> u64 {
        let [x, y] = floats(seed);
        let (a, b) = (half::f16::from_f32(x), half::f16::from_f64(f64::from(y) * 1e-6));
        digest([
            (a * a + b).to_bits(),
            b.to_bits(),
            (half::bf16::from_f32(x) * half::bf16::PI).to_bits(),
        ])
    }

    pub fn with_sha2(seed: u64) -> u64 {
        let (bytes, length) = message(seed);
        digest(
            sha2::Sha256::digest(&bytes[..length])
                .into_iter()
                .chain(sha2::Sha512::digest(&bytes[length..])),
        )
    }

    pub fn with_blake3(seed: u64) -> u64 {
        let (bytes, length) = message(seed);
        let mut hasher = blake3::Hasher::new();
        hasher.update(&bytes[..length]).update(&bytes).update(&bytes);
        digest(*hasher.finalize().as_bytes())
    }

    pub fn with_crc(seed: u64) -> u64 {
        const SHORT: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
        static LONG: crc::Crc<u64, crc::Table<16>> =
            crc::Crc::<u64, crc::Table<16>>::new(&crc::CRC_64_XZ);
        let (bytes, length) = message(seed);
        LONG.checksum(&bytes[length..]) ^ u64::from(SHORT.checksum(&bytes[..length]))
    }

    pub fn with_itoa(seed: u64) -> u64 {
        digest(itoa::Buffer::new().format(i128::from(seed as i64) * 1_000_000_007).bytes())
            ^ digest(itoa::Buffer::new().format(seed as u16).bytes())
    }

    pub fn with_heapless(seed: u64) -> u64 {
        let (mut text, mut counts) =
            (heapless::String::<24>::new(), heapless::index_map::FnvIndexMap::<u8, u32, 16>::new());
        let fits = write!(text, "{seed}:{:x}", seed as u16).is_ok();
        for byte in text.bytes() {
            let count = counts.get(&byte).map_or(1, |it| it + 1);
            let _ = counts.insert(byte, count);
        }
        digest(counts.values().copied().collect::<heapless::Vec<u32, 16>>()) ^ u64::from(fits)
    }

    #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    pub struct Body {
        pub place: Vec3,
        pub speed: Vec3,
    }

    impl Body {
        pub fn advance(&mut self, time: f32) {
            self.place += self.speed * time;
        }
    }
}

agree!(numbers: with_glam with_nalgebra with_rand with_libm with_num_complex with_half with_sha2 with_blake3 with_crc with_itoa with_heapless);

#[test]
fn each_thread_draws_its_own_numbers_from_the_system() {
    let _watchdog = watchdog::watchdog();
    let mut drawn = Buffer::filled(100, 0).unwrap();
    task!(move || numbers::unseeded()).collect_into(drawn.slice_mut()).run().unwrap();
    assert_eq!(std::collections::HashSet::<u64>::from_iter(drawn.to_vec().unwrap()).len(), 100);
}

#[test]
fn a_pod_type_is_a_capture() {
    #[device_thread]
    fn advance(mut bodies: SliceMut<numbers::Body>, mut last: numbers::Body) -> numbers::Body {
        bodies.iter_mut().for_each(|body| body.advance(2.0));
        last.advance(3.0);
        last
    }

    let _watchdog = watchdog::watchdog();
    let body = |time: f32| numbers::Body {
        place: glam::vec3(1.0, time, 2.0 * time),
        speed: glam::vec3(0.0, 1.0, 2.0),
    };
    let mut bodies = Buffer::from_fn(3, |at| body(at as f32)).unwrap();
    assert_eq!(advance::task(bodies.slice_mut(), body(0.0)).run(), Ok(body(3.0)));
    assert_eq!(bodies.to_vec().unwrap(), [2.0, 3.0, 4.0].map(body));
}
