//! Checks that a program is well typed and well nested, and that its ids and places are its own.
//! The interpreter relies on all of that. Declarations are checked here, and statements in `body`.

mod body;

use midspan_base::{Diagnostic, IdMap, Mutability, Span};

use crate::ir::Function;
use crate::types::Data;
use crate::{DataId, Lifetime, Program, Type};

pub(crate) const FOREIGN_DATA: &str = "a data type of another builder";
pub(crate) const FOREIGN_FUNCTION: &str = "a function of another builder";
pub(crate) const FOREIGN_BLOCK: &str = "a block of another body";

/// The most constructors in one type, which keeps recursion over types shallow.
const MAX_PARTS: usize = 4096;

type Outcome = Result<(), Diagnostic>;

struct Declarations<'a> {
    program: &'a Program,
    /// How many type arguments each data type needs.
    arities: IdMap<DataId, usize>,
}

pub(crate) fn check(program: &Program) -> Outcome {
    let arities = program.data.iter().map(|(_, data)| arity(fields(data))).collect();
    let declarations = Declarations { program, arities };
    program.data.iter().try_for_each(|(_, data)| declarations.data(data))?;
    program.functions.iter().try_for_each(|(_, function)| declarations.signature(function))?;
    program.functions.iter().try_for_each(|(_, function)| body::check(&declarations, function))?;
    let Some(main) = program.main else { return Ok(()) };
    require(program.functions.get(main).is_some(), FOREIGN_FUNCTION, Span::NONE)?;
    let Function { signature, span, .. } = &program.functions[main];
    require(signature.params.is_empty(), "`main` takes no arguments", *span)?;
    require(!signature.result.holds_references(), "`main` returns no reference", *span)
}

impl Declarations<'_> {
    fn well_formed(&self, ty: &Type, span: Span) -> Outcome {
        let is_small = ty.walk().nth(MAX_PARTS).is_none();
        require(is_small, "unsupported: a type of more than 4,096 parts", span)?;
        ty.walk().try_for_each(|ty| match ty {
            Type::Data(id, args) => match self.arities.get(*id) {
                Some(&arity) => arguments(args, arity, span),
                None => Err(Diagnostic::new(FOREIGN_DATA, span)),
            },
            Type::Box(_) => arguments(ty.parts(), 1, span),
            _ => Ok(()),
        })
    }

    fn data(&self, data: &Data) -> Outcome {
        // A variant's index is the tag of a block.
        let has_few = data.variants.len() <= 1 << u16::BITS;
        require(has_few, "unsupported: more than 65,536 variants", data.span)?;
        fields(data).try_for_each(|ty| {
            self.well_formed(ty, data.span)?;
            require(!ty.holds_references(), "unsupported: a reference in a field", data.span)
        })
    }

    fn signature(&self, Function { signature, span, .. }: &Function) -> Outcome {
        signature.types().try_for_each(|ty| self.well_formed(ty, *span))?;
        let flaw = signature.types().flat_map(Type::walk).find_map(|ty| match ty {
            Type::Ref(.., target) if target.walk().any(is_mutable) => {
                Some("unsupported: a `&mut` under another reference in a signature")
            }
            Type::Ref(Lifetime::Static, Mutability::Mutable, _) => {
                Some("unsupported: a `&'static mut`")
            }
            Type::Ref(Lifetime::Erased, ..) => Some("a signature must say its lifetimes"),
            _ => None,
        });
        flaw.map_or(Ok(()), |message| Err(Diagnostic::new(message, *span)))
    }
}

fn require(holds: bool, message: &str, span: Span) -> Outcome {
    if holds { Ok(()) } else { Err(Diagnostic::new(message, span)) }
}

fn is_mutable(ty: &Type) -> bool {
    matches!(ty, Type::Ref(_, Mutability::Mutable, _))
}

fn fields(data: &Data) -> impl Iterator<Item = &Type> {
    data.variants.iter().flat_map(|variant| &variant.fields).map(|(_, ty)| ty)
}

/// How many type arguments it takes to give one to each parameter in `types`.
fn arity<'t>(types: impl Iterator<Item = &'t Type>) -> usize {
    let counts = types.flat_map(|ty| ty.walk().take(MAX_PARTS)).map(|ty| match ty {
        Type::Param(index) => *index as usize + 1,
        _ => 0,
    });
    counts.max().unwrap_or(0)
}

/// Checks the type arguments of something that needs `arity` of them.
fn arguments(types: &[Type], arity: usize, span: Span) -> Outcome {
    require(types.len() >= arity, "too few type arguments", span)?;
    let are_plain = !types.iter().any(Type::holds_references);
    require(are_plain, "unsupported: a reference as a type argument", span)
}
