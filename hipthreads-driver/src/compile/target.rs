//! The architectures that code is compiled for.

use crate::backend::Backend;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub backend: Backend,
    pub name: String,
    pub wave_size: u32,
}

impl Target {
    pub(crate) const LIST_SYNTAX: &str = "a list of GPU targets such as gfx942,sm_90";

    /// Checks only the spelling. Each compiler says whether it knows the target.
    pub(crate) fn parse_list(list: &str) -> Option<Vec<Self>> {
        list.split([',', ' ']).filter(|name| !name.is_empty()).map(Self::parse).collect()
    }

    fn parse(name: &str) -> Option<Self> {
        let (backend, wave_size) = if let Some(number) = name.strip_prefix("gfx") {
            if !number.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')) {
                return None;
            }
            // From gfx10 on, HIP runs waves of 32.
            match number.len() {
                3 => (Backend::Hip, 64),
                4 => (Backend::Hip, 32),
                _ => return None,
            }
        } else {
            let number = name.strip_prefix("sm_")?;
            if !matches!(number.len(), 2 | 3) || !number.bytes().all(|b| b.is_ascii_digit()) {
                return None;
            }
            (Backend::Cuda, 32)
        };
        Some(Self { backend, name: name.into(), wave_size })
    }

    /// Ends the name of a dumped code object.
    pub(crate) fn extension(&self) -> String {
        match self.backend {
            Backend::Hip => format!("{}.hsaco", self.name),
            Backend::Cuda => format!("{}.cubin", self.name),
            Backend::Cpu => format!("{}-{}.so", self.name, self.wave_size),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_implies_its_vendor_and_wave_size() {
        let targets = Target::parse_list("gfx90a, gfx1201,sm_90,").unwrap();
        let found: Vec<_> = targets.iter().map(|t| (t.backend, t.wave_size)).collect();
        assert_eq!(found, [(Backend::Hip, 64), (Backend::Hip, 32), (Backend::Cuda, 32)]);
    }

    #[test]
    fn anything_else_is_refused() {
        for bad in ["gfx", "gfx94", "GFX942", "gfx942:xnack+", "sm90", "sm_9", "sm_+9", "-O0", "é"]
        {
            assert_eq!(Target::parse_list(bad), None, "{bad}");
        }
    }
}
