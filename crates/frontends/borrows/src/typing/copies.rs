//! Which types may be copied: those that own no mutable reference.

use midspan_base::{IdMap, Mutability};
use rustc_hash::FxHashSet;

use super::{Outcome, require};
use crate::{DataId, Operand, Program, Role, Rvalue, Statement, Type};

/// Something that a value owns, and that may forbid copying it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owned {
    MutableReference,
    Param(u32),
}

/// What each data type owns.
pub(super) struct Copies(IdMap<DataId, FxHashSet<Owned>>);

impl Copies {
    pub(super) fn new(program: &Program) -> Self {
        let mut copies = Self(IdMap::filled(program.data.len(), FxHashSet::default()));
        program.settle_data(|id, data| {
            let mut owned = FxHashSet::default();
            data.fields().for_each(|ty| copies.collect(ty, &mut owned));
            let has_grown = owned.len() > copies.0[id].len();
            copies.0[id] = owned;
            has_grown
        });
        copies
    }

    pub(super) fn allows(&self, ty: &Type) -> bool {
        let mut owned = FxHashSet::default();
        self.collect(ty, &mut owned);
        !owned.contains(&Owned::MutableReference)
    }

    /// Checks that no type parameter whose values are copied is given a type that forbids it.
    pub(super) fn check_arguments(&self, program: &Program) -> Outcome {
        let mut callers = IdMap::filled(program.functions.len(), Vec::new());
        let mut copied = FxHashSet::default();
        for (id, function) in program.functions.iter().filter(|(_, it)| it.role != Role::Trusted) {
            let mut owned = FxHashSet::default();
            for (statement, span) in function.statements() {
                if let Statement::Call(_, callee, types, _)
                | Statement::Assign(_, Rvalue::Function(callee, types)) = statement
                {
                    callers[*callee].push((id, types, *span));
                }
                let repeats = matches!(statement, Statement::Assign(to, Rvalue::Repeat(_)) if matches!(to.ty, Type::Array(_, 2..)));
                let operands = statement.operands().into_iter();
                let copies = operands.filter(|it| repeats || matches!(it, Operand::Copy(_)));
                copies.for_each(|operand| self.collect(operand.ty(), &mut owned));
            }
            copied.extend(owned.into_iter().map(|it| (id, it)));
        }
        let mut pending: Vec<_> = copied.iter().copied().collect();
        while let Some((callee, param)) = pending.pop() {
            let Owned::Param(index) = param else { continue };
            for &(caller, types, span) in &callers[callee] {
                let mut owned = FxHashSet::default();
                self.collect(&Type::Param(index).substitute(types), &mut owned);
                let message = "this function copies a type argument that holds a mutable reference";
                require(!owned.contains(&Owned::MutableReference), message, span)?;
                pending.extend(
                    owned.into_iter().map(|it| (caller, it)).filter(|&it| copied.insert(it)),
                );
            }
        }
        Ok(())
    }

    fn collect(&self, ty: &Type, owned: &mut FxHashSet<Owned>) {
        match ty {
            Type::Ref(_, Mutability::Mutable, _) => owned.extend([Owned::MutableReference]),
            Type::Param(index) => owned.extend([Owned::Param(*index)]),
            Type::Ref(..) | Type::Function(_) => {}
            Type::Data(id, args) => {
                owned.extend(self.0[*id].get(&Owned::MutableReference));
                for (index, arg) in (0..).zip(args.iter().filter(|arg| !arg.is_lifetime())) {
                    if self.0[*id].contains(&Owned::Param(index)) {
                        self.collect(arg, owned);
                    }
                }
            }
            _ => ty.parts().iter().for_each(|part| self.collect(part, owned)),
        }
    }
}
