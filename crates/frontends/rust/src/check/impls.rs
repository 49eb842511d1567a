//! Checks that each of the user's `impl`s keeps its trait's promises.

use midspan::Span;

use crate::declare::ParamKind;
use crate::ids::{FnId, ImplId, OpaqueId};
use crate::items::{Items, KnownTrait, Origin, Owner};
use crate::solve::{Mode, Solver, counterparts};
use crate::types::{Head, Predicate, Region, TraitRef, Ty};
use crate::{Result, error};

pub(crate) fn impls(items: &Items) -> Result<()> {
    for (id, declared) in items.impls.iter().filter(|(_, it)| it.site.origin != Origin::Library) {
        if let Some(of) = &items.header(id)?.of {
            bounds(items, id, of, declared.span)?;
            let mut functions: Vec<_> = declared.functions.values().copied().collect();
            functions.sort_unstable();
            functions.into_iter().try_for_each(|function| signature(items, function, of))?;
        }
    }
    Ok(())
}

/// Proves the supertraits, the bounds of the associated types, and that a copy's fields are copies.
fn bounds(items: &Items, id: ImplId, of: &TraitRef, span: Span) -> Result<()> {
    let mut solver = Solver::new(items, Some(Owner::Impl(id)), Mode::Erased)?;
    let mut promised = items.supertraits(of.id)?.to_vec();
    for &assoc in items.traits[of.id].types.values() {
        promised.extend(items.assoc_bounds(assoc)?.iter().cloned());
    }
    promised.iter().try_for_each(|it| solver.prove(&it.substitute(&of.args), span))?;
    if let (true, Head::Adt(adt)) = (of.id == items.known_trait(KnownTrait::Copy), of.args[0].head)
    {
        for variant in 0..items.adts[adt].variants.len() as u32 {
            for field in solver.fields(&of.args[0], variant, span)? {
                solver.prove(
                    &Predicate::Implements(TraitRef { id: of.id, args: vec![field] }),
                    span,
                )?;
            }
        }
    }
    Ok(())
}

/// Checks that `id` has the types that its trait declares, lifetimes apart.
fn signature(items: &Items, id: FnId, of: &TraitRef) -> Result<()> {
    let function = &items.functions[id];
    let Some(&declared) = items.traits[of.id].functions.get(&function.name) else { return Ok(()) };
    let (generics, mut args) = (items.generics(Owner::Function(id))?, of.args.clone());
    let mut own =
        generics.identity().into_iter().skip(generics.inherited).filter(|it| !it.is_region());
    for param in &items.generics(Owner::Function(declared))?.params[of.args.len()..] {
        let given = if param.kind == ParamKind::Lifetime { None } else { own.next() };
        args.push(given.unwrap_or_else(|| Region::Erased.into()));
    }
    let whole = |id| -> Result<Ty> {
        let signature = items.signature(id)?;
        Ok(Head::Pointer.of(signature.params.iter().chain([&signature.result]).cloned()))
    };
    let mut solver = Solver::new(items, Some(Owner::Function(id)), Mode::Erased)?;
    let chosen = counterparts(&items.signature(declared)?.result, &items.signature(id)?.result);
    let instance = |ty: &Ty| with_chosen(&ty.substitute(&args), &chosen);
    for bound in chosen.iter().flat_map(|(opaque, _)| items.opaque(*opaque).bounds.clone()) {
        solver.prove(&bound.map(instance), function.span)?;
    }
    let expected = solver.normal(&instance(&whole(declared)?), function.span)?;
    let found = solver.normal(&whole(id)?, function.span)?;
    if solver.try_unify(&expected, &found) {
        return Ok(());
    }
    error(
        format!("the trait declares `{}` as `{}`", function.name, solver.show(&expected)),
        function.span,
    )
}

/// `ty`, with the types that an `impl` has chosen in place of its trait's opaque types.
fn with_chosen(ty: &Ty, chosen: &[(OpaqueId, Ty)]) -> Ty {
    match chosen.iter().find(|(id, _)| ty.head == Head::Opaque(*id)) {
        Some((_, own)) => own.clone(),
        None => ty.map(|arg| with_chosen(arg, chosen)),
    }
}
