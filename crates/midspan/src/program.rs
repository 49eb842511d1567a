//! What a compilation gives.

use std::any::Any;
use std::sync::Arc;

use midspan_base::{Diagnostic, External, Name, Span};
use midspan_exec::Module;
use midspan_exec::manifest::Manifest;
use midspan_flambda as flambda;
use midspan_host::{Context, Hosts};

use crate::imports::unresolved;
use crate::{Options, RunError, Target};

/// Compiled code. It is cheap to clone, and runtimes on any threads can share it.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) code: Code,
    /// The units that must have run before.
    pub(crate) imports: Arc<[(Name, Span)]>,
    pub(crate) is_metered: bool,
}

impl Program {
    /// Like [`Runtime::run`](crate::Runtime::run), for the runtime of `cx`. So a host function can add
    /// units to the program that is running, and then read their exports.
    pub fn run_in(&self, cx: &mut Context<'_>) -> Result<(), RunError> {
        if let Some(import) = self.imports.iter().find(|(unit, _)| cx.export(unit).is_err()) {
            return Err(unresolved(import).into());
        }
        let (module, message): (&dyn Any, _) = match &self.code {
            Code::Bytecode(module) => (module, "a program for `Target::Bytecode` needs a VM"),
            #[cfg(feature = "native")]
            Code::Native(module) if module.is_checked() => {
                (module, "a program for `Target::CheckedNative` needs `Runtime::checked_native`")
            }
            #[cfg(feature = "native")]
            Code::Native(module) => {
                (module, "a program for `Target::Native` needs `Runtime::native`")
            }
        };
        let mismatch = || Diagnostic::new(message, Span::NONE);
        Ok(cx.run_module(module, self.is_metered).ok_or_else(mismatch)???)
    }

    /// Reports a host function that the program calls and `hosts` cannot supply, as
    /// [`Runtime::run`](crate::Runtime::run) would. It is for programs that will run elsewhere.
    pub fn check_hosts(&self, hosts: &Hosts) -> Result<(), Diagnostic> {
        self.manifest().check_hosts(hosts)
    }

    /// The symbols of the C functions that it calls. One may come more than once.
    pub fn c_functions(&self) -> impl Iterator<Item = &Name> {
        self.manifest().host_calls().filter_map(|call| match &call.callee {
            External::C(symbol) | External::CLeaf(symbol) => Some(symbol),
            _ => None,
        })
    }

    fn manifest(&self) -> &Manifest {
        match &self.code {
            Code::Bytecode(module) => module.manifest(),
            #[cfg(feature = "native")]
            Code::Native(module) => module.manifest(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Code {
    Bytecode(Arc<midspan_vm::Module>),
    #[cfg(feature = "native")]
    Native(Arc<midspan_native::Module>),
}

/// The machine code that a compilation has already.
#[cfg(feature = "native")]
pub(crate) type Ready = midspan_native::Pieces;
/// There can be none.
#[cfg(not(feature = "native"))]
#[derive(Debug, Default)]
pub(crate) struct Ready {}

impl Code {
    /// Generates the target's code for a program whose closures are lowered.
    pub(crate) fn generate(
        program: &flambda::Program,
        #[cfg_attr(not(feature = "native"), allow(unused_variables))] ready: Ready,
        options: Options,
    ) -> Result<Self, Diagnostic> {
        Ok(match options.target {
            Target::Bytecode => Self::Bytecode(midspan_vm::compile(program)?.into()),
            #[cfg(feature = "native")]
            Target::Native | Target::CheckedNative => {
                Self::Native(ready.link(program, options.native())?.into())
            }
        })
    }
}
