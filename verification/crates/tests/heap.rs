//! Crates that allocate.

#[macro_use]
#[path = "../../../hipthreads-runtime/tests/support/agree.rs"]
mod agree;
#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;

#[device(rustc)]
mod values {
    use num_bigint::BigInt;

    fn digest(text: &str) -> u64 {
        text.bytes().fold(1, |all, it| (all ^ u64::from(it)).wrapping_mul(0x100_0000_01b3))
    }

    pub fn with_serde_json(seed: u64) -> u64 {
        let text = format!(
            r#"{{"name": "a\u00e9\n", "values": [{seed}, -1.5e{}, null, {{"deep": [[true]]}}]}}"#,
            seed % 30
        );
        digest(&match serde_json::from_str::<serde_json::Value>(
            &text[..text.len() - usize::from(seed.is_multiple_of(5)) * (seed % 40) as usize],
        ) {
            Ok(mut value) => {
                value["more"] =
                    serde_json::json!({ "count": value["values"].as_array().map(Vec::len) });
                value.to_string()
            }
            Err(error) => error.to_string(),
        })
    }

    pub fn with_num_bigint(seed: u64) -> u64 {
        let base: BigInt = format!("-{seed}123456789012345678901").parse().unwrap();
        let power = base.pow(3 + seed as u32 % 20);
        digest(&(&power / (&base + 7u32) - &power % 1_000_000_007u32).to_string())
    }
}

agree!(values: with_serde_json with_num_bigint);
