//! Checks that a program is well typed and well nested, and that its ids and places are its own.
//! The borrow checker, the interpreter and the translation rely on all of that. Types are compared
//! without their lifetimes. Declarations are checked here, and statements in `body`.

mod body;
mod copies;
mod rvalue;

use midspan_base::{Diagnostic, IdMap, Mutability, Span};

use self::copies::Copies;
use crate::ir::Function;
use crate::types::Data;
use crate::{DataId, Lifetime, Program, Role, Type};

pub(crate) const FOREIGN_DATA: &str = "a data type of another builder";
pub(crate) const FOREIGN_FUNCTION: &str = "a function of another builder";
pub(crate) const FOREIGN_BLOCK: &str = "a block of another body";
const UNSIZED: &str = "a slice must be behind a reference or a box";

/// The most constructors in one type, which keeps recursion over types shallow.
const MAX_PARTS: usize = 4096;

type Outcome = Result<(), Diagnostic>;

struct Declarations<'a> {
    program: &'a Program,
    /// How many type arguments each data type needs.
    arities: IdMap<DataId, usize>,
}

pub(crate) fn check(program: &Program) -> Outcome {
    let arities = program.data.iter().map(|(_, data)| arity(data.fields())).collect();
    let declarations = Declarations { program, arities };
    program.data.iter().try_for_each(|(id, data)| declarations.data(id, data))?;
    program.functions.iter().try_for_each(|(_, function)| declarations.signature(function))?;
    let copies = Copies::new(program);
    program.functions.iter().try_for_each(|(_, it)| body::check(&declarations, &copies, it))?;
    copies.check_arguments(program)?;
    let Some(main) = program.main else { return Ok(()) };
    require(program.functions.get(main).is_some(), FOREIGN_FUNCTION, Span::NONE)?;
    let Function { signature, span, role, .. } = &program.functions[main];
    require(role.runs(), "`main` must be a function that can be run", *span)?;
    require(signature.params.is_empty(), "`main` takes no arguments", *span)?;
    require(!signature.result.holds_references(), "`main` returns no reference", *span)
}

impl Declarations<'_> {
    /// Checks the type of a place, which may be a slice.
    fn place_type(&self, ty: &Type, span: Span) -> Outcome {
        let is_small = ty.walk().nth(MAX_PARTS).is_none();
        require(is_small, "unsupported: a type of more than 4,096 parts", span)?;
        require(!ty.is_lifetime(), "a lifetime is not the type of a value", span)?;
        ty.walk().try_for_each(|ty| {
            let is_pointer = matches!(ty, Type::Ref(..) | Type::Box(_));
            require(is_pointer || ty.parts().iter().all(is_sized), UNSIZED, span)?;
            if let Type::Data(id, args) = ty {
                require(self.arities.get(*id).is_some(), FOREIGN_DATA, span)?;
                return arguments(args, self.arities[*id], span);
            }
            let lacks_result = matches!(ty, Type::Function(parts) if parts.is_empty());
            require(!lacks_result, "a function type needs a result", span)?;
            let are_types = !ty.parts().iter().any(Type::is_lifetime);
            require(are_types, "only a data type has lifetime arguments", span)
        })
    }

    /// Checks the type of a value.
    fn well_formed(&self, ty: &Type, span: Span) -> Outcome {
        self.place_type(ty, span)?;
        require(is_sized(ty), UNSIZED, span)
    }

    fn data(&self, id: DataId, data: &Data) -> Outcome {
        // A variant's index is the tag of a block.
        let has_few = data.variants.len() <= 1 << u16::BITS;
        require(has_few, "unsupported: more than 65,536 variants", data.span)?;
        data.fields().try_for_each(|ty| self.well_formed(ty, data.span))?;
        let Some(code) = data.code else { return Ok(()) };
        require(self.program.functions.get(code).is_some(), FOREIGN_FUNCTION, data.span)?;
        require(data.variants.len() <= 1, "a closure must be a struct", data.span)?;
        let receiver = self.program.functions[code].signature.receiver();
        let takes_it = receiver.is_some_and(|(taken, _)| taken == id);
        require(takes_it, "the first parameter of a closure's code must be the closure", data.span)
    }

    fn signature(&self, function: &Function) -> Outcome {
        let Function { signature, span, role, .. } = function;
        signature.types().try_for_each(|ty| self.well_formed(ty, *span))?;
        let lasts =
            matches!(signature.result, Type::Ref(Lifetime::Static, Mutability::Immutable, _));
        let fits = lasts && signature.params.is_empty() && arity(signature.types()) == 0;
        let rule = "a constant has no parameters, and returns a static, shared reference";
        require(fits || !function.is_constant, rule, *span)?;
        let bounds = signature.bounds.iter().flat_map(|&(longer, shorter)| [longer, shorter]);
        let mut listed = bounds.chain(signature.hidden.iter().flatten().copied());
        let are_named = listed.all(|it| matches!(it, Lifetime::Static | Lifetime::Param(_)));
        let result = signature.hidden.is_none().then_some(&signature.result);
        let mut said = signature.params.iter().chain(result).flat_map(Type::lifetimes);
        let is_complete = are_named && said.all(|it| it != Lifetime::Erased);
        require(is_complete || *role == Role::Trusted, "a signature must say its lifetimes", *span)
    }
}

fn require(holds: bool, message: &str, span: Span) -> Outcome {
    if holds { Ok(()) } else { Err(Diagnostic::new(message, span)) }
}

fn is_sized(ty: &Type) -> bool {
    !matches!(ty, Type::Slice(_))
}

/// How many type arguments it takes to give one to each parameter in `types`.
fn arity<'t>(types: impl Iterator<Item = &'t Type>) -> usize {
    let counts = types.flat_map(|ty| ty.walk().take(MAX_PARTS)).map(|ty| match ty {
        Type::Param(index) => *index as usize + 1,
        _ => 0,
    });
    counts.max().unwrap_or(0)
}

/// Checks the arguments of something that needs `arity` types.
fn arguments(args: &[Type], arity: usize, span: Span) -> Outcome {
    let types = args.iter().filter(|arg| !arg.is_lifetime());
    require(types.count() >= arity, "too few type arguments", span)
}
