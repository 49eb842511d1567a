//! Calls between a program and C, and raw memory.
//!
//! Nothing here can be checked, so a program that uses any of it links only with [`Hosts`] that have
//! been told, by an `unsafe` call, to allow C.

mod callback;
mod function;
#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]
#[path = "linux.rs"]
mod system;
#[cfg(not(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux")))]
#[path = "other.rs"]
mod system;

use std::ffi::{OsStr, c_void};
use std::io;
use std::rc::Rc;

use midspan_base::{Effects, External, Name, Signature, Width};
use midspan_heap::Word;
use rustc_hash::FxHashMap;

use crate::call::Call;
use crate::{Entry, HostFunction, Hosts, Unwind};
pub use callback::{Callbacks, Incoming};
pub use function::{Argument, CFunction};
pub use system::entry_code;

/// Where C functions are looked for, before the process itself and the mathematics library.
#[derive(Clone, Default)]
pub(crate) struct Symbols {
    given: FxHashMap<Name, usize>,
    libraries: Vec<&'static system::Library>,
}

/// The right to read and write any address, which only [`Hosts`] that allow C give.
#[derive(Clone, Copy, Debug)]
pub struct RawMemory(());

impl RawMemory {
    /// The number at `address`.
    pub fn get(self, width: Width, address: i64) -> i64 {
        let mut bytes = [0; 8];
        // SAFETY: whoever allowed C has promised that the program's addresses are good.
        unsafe { (address as *const u8).copy_to_nonoverlapping(bytes.as_mut_ptr(), width.bytes()) };
        width.extend(u64::from_le_bytes(bytes))
    }

    /// Stores the low bytes of `number` at `address`.
    pub fn set(self, width: Width, address: i64, number: i64) {
        // SAFETY: as for `get`.
        unsafe {
            (address as *mut u8)
                .copy_from_nonoverlapping(number.to_le_bytes().as_ptr(), width.bytes())
        };
    }
}

/// Calling C.
impl Hosts {
    /// Lets programs call C, and use raw memory, even on a checked engine or an evaluator. The engines
    /// without checks always allow it.
    ///
    /// A function is looked for among those that are [given](Hosts::c_function), in the
    /// [libraries](Hosts::c_library), in the running process, and then in the C library's `libm`.
    ///
    /// ```
    /// use midspan::host::Hosts;
    ///
    /// let mut hosts = Hosts::new();
    /// assert!(!hosts.has_c_function("cbrt"));
    /// // SAFETY: no program runs with these.
    /// unsafe { hosts.allow_c() };
    /// assert!(hosts.has_c_function("cbrt"));
    /// ```
    ///
    /// # Safety
    /// Each program that runs with these hosts uses C functions and addresses as a correct C program would.
    pub unsafe fn allow_c(&mut self) -> &mut Self {
        self.c.get_or_insert_default();
        self
    }

    /// Allows C, and makes `symbol` stand for the function at `address`.
    ///
    /// # Safety
    /// As for [`Hosts::allow_c`].
    pub unsafe fn c_function(
        &mut self,
        symbol: impl Into<Name>,
        address: *const c_void,
    ) -> &mut Self {
        self.c.get_or_insert_default().given.insert(symbol.into(), address as usize);
        self
    }

    /// Allows C, and loads a shared library for good. A `name` without a slash is found as `dlopen` finds it.
    ///
    /// # Safety
    /// As for [`Hosts::allow_c`], and the library's initialisers are sound.
    pub unsafe fn c_library(&mut self, name: impl AsRef<OsStr>) -> io::Result<&mut Self> {
        // SAFETY: the caller vouches for the library.
        let library = Box::leak(Box::new(unsafe { system::open(name.as_ref()) }?));
        self.c.get_or_insert_default().libraries.push(library);
        Ok(self)
    }

    /// Whether a program could call the C function `symbol`.
    pub fn has_c_function(&self, symbol: &str) -> bool {
        self.c_callee(symbol).is_ok()
    }

    /// The right to use raw memory, or why a program does not have it.
    #[doc(hidden)]
    pub fn raw_memory(&self) -> Result<RawMemory, String> {
        self.symbols().map(|_| RawMemory(()))
    }

    fn symbols(&self) -> Result<&Symbols, String> {
        if !system::SUPPORTED {
            return Err("C and raw memory need Linux on x86-64 or aarch64".into());
        }
        self.c.as_ref().ok_or_else(|| "C and raw memory cannot be checked, so this engine needs `--allow-c` or `Hosts::allow_c`".into())
    }

    /// The C function `symbol`, or why a program cannot call it.
    #[doc(hidden)]
    pub fn c_callee(&self, symbol: &str) -> Result<CFunction, String> {
        let Symbols { given, libraries } = self.symbols()?;
        let address = given.get(symbol).copied().or_else(|| system::find(symbol, libraries));
        address.map(CFunction).ok_or_else(|| format!("there is no C function `{symbol}`"))
    }

    /// What the engines call for a `callee` that is no host function, and the address of its C function.
    pub(crate) fn resolve_c(
        &self,
        callee: &External,
        signature: &Signature,
    ) -> Result<(HostFunction, usize), String> {
        fn entry(body: impl Fn(Call<'_>) -> Result<Word, Unwind> + 'static) -> Option<Rc<Entry>> {
            Some(Rc::new(body))
        }
        let (mut direct, mut address) = (None, 0);
        let entry = match callee.clone() {
            External::C(symbol) | External::CLeaf(symbol) => {
                let function = function::Typed(self.c_callee(&symbol)?, signature.clone());
                address = function.0.0;
                direct =
                    matches!(callee, External::CLeaf(_)).then(|| function.clone().into_direct());
                entry(move |call| function.call_in_full(call))
            }
            External::Callback(signature) => {
                self.symbols().map(|_| entry(move |call| callback::create(call, &signature)))?
            }
            External::Release => self.symbols().map(|_| entry(callback::release))?,
            // Only C can call an export, and C that can reach a runtime has been allowed already.
            External::Export(name, signature) => {
                entry(move |call| callback::export(call, &name, &signature))
            }
            External::Host(_) => unreachable!("that is not C"),
        };
        Ok((
            HostFunction {
                effects: Effects::Writes,
                arity: signature.arity(),
                direct,
                entry,
                leaf: None,
            },
            address,
        ))
    }
}
