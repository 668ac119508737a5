//! Flushing denormal numbers, which decaying momenta produce and which are very slow on x86.

/// Flushes denormals to zero on this thread until dropped.
pub(crate) struct FlushDenormals {
    before: u32,
}

impl FlushDenormals {
    pub fn new() -> Self {
        const FLUSH_RESULTS_AND_INPUTS: u32 = 0x8040;
        let before = control::read();
        control::write(before | FLUSH_RESULTS_AND_INPUTS);
        Self { before }
    }
}

impl Drop for FlushDenormals {
    fn drop(&mut self) {
        control::write(self.before);
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    pub fn read() -> u32 {
        let mut register = 0_u32;
        // SAFETY: stores MXCSR in a local variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack)) };
        register
    }

    pub fn write(register: u32) {
        // SAFETY: callers change only the flush bits, which alter no result above 1e-38 and no control flow of ours.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const register, options(nostack)) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod control {
    pub fn read() -> u32 {
        0
    }

    pub fn write(_: u32) {}
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::hint::black_box;

    #[test]
    fn flushing_ends_with_the_guard() {
        let tiny = || black_box(black_box(f32::MIN_POSITIVE) / black_box(4.0)).to_bits();
        let guard = super::FlushDenormals::new();
        assert_eq!(tiny(), 0);
        drop(guard);
        assert_ne!(tiny(), 0);
    }
}
