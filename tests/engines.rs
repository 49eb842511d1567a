//! The engines that the tests run well-behaved programs on.

use midspan::host::Hosts;
use midspan::{Runtime, RuntimeOptions, Target};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Engine {
    Checked,
    Unchecked,
    #[cfg(all(feature = "native", target_os = "linux"))]
    Native,
    #[cfg(all(feature = "native", target_os = "linux"))]
    CheckedNative,
}

impl Engine {
    pub(crate) const ALL: &[Self] = &[
        Self::Checked,
        Self::Unchecked,
        #[cfg(all(feature = "native", target_os = "linux"))]
        Self::Native,
        #[cfg(all(feature = "native", target_os = "linux"))]
        Self::CheckedNative,
    ];

    /// Whether it believes what a program says of its local objects.
    #[allow(dead_code, reason = "not every test that shares this file asks")]
    pub(crate) fn is_trusting(self) -> bool {
        #[cfg(all(feature = "native", target_os = "linux"))]
        if self == Self::Native {
            return true;
        }
        self == Self::Unchecked
    }

    pub(crate) fn target(self) -> Target {
        self.parts().0
    }

    /// A runtime, for programs that have no undefined behaviour.
    #[allow(unsafe_code)]
    pub(crate) fn runtime(self, hosts: Hosts, options: RuntimeOptions) -> Runtime {
        // SAFETY: the tests run no other programs on it.
        unsafe { self.parts().1(hosts, options) }
    }

    fn parts(self) -> (Target, unsafe fn(Hosts, RuntimeOptions) -> Runtime) {
        match self {
            Self::Checked => (Target::Bytecode, Runtime::checked),
            Self::Unchecked => (Target::Bytecode, Runtime::unchecked),
            #[cfg(all(feature = "native", target_os = "linux"))]
            Self::Native => (Target::Native, Runtime::native),
            #[cfg(all(feature = "native", target_os = "linux"))]
            Self::CheckedNative => (Target::CheckedNative, Runtime::checked_native),
        }
    }
}
