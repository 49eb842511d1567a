//! The variants and the fields of structs, enums and closures, for both purposes.

use std::rc::Rc;

use midspan::{Name, Span};

use crate::Result;
use crate::ids::ClosureId;
use crate::items::Items;
use crate::solve::Solver;
use crate::tree::{Capture, Closure, Step};
use crate::types::{Head, Ty};

/// The name of a variant, and its fields.
pub(super) type Layout = (Name, Vec<(Name, Ty)>);

pub(super) fn closure(items: &Items, id: ClosureId) -> Rc<Closure> {
    items.closure(id).expect("a closure of a finished body has its captures")
}

/// The types of a closure's fields, given the generic arguments of the function that it is in.
pub(super) fn capture_types(items: &Items, id: ClosureId, args: &[Ty]) -> Vec<Ty> {
    let field = |capture: &Capture| {
        let ty = capture.ty.erased().substitute(args);
        capture.by.map_or(ty.clone(), |by| ty.reference(by))
    };
    closure(items, id).captures.iter().map(field).collect()
}

/// The only variant of a closure whose fields have these types. Each is named as its capture is.
pub(super) fn of_closure(items: &Items, id: ClosureId, types: Vec<Ty>) -> Result<Layout> {
    let closure = closure(items, id);
    let body = items.body(closure.owner)?;
    let names = closure.captures.iter().map(|capture| {
        let var = &body.vars[capture.var];
        let (mut name, mut ty) = (var.name.clone().unwrap_or_default(), Some(var.ty.clone()));
        for &step in &capture.path {
            let Step::Field(index) = step else {
                ty = ty.and_then(|ty| ty.target().cloned());
                continue;
            };
            let (field, part) = field_of(items, ty.as_ref(), index);
            (name, ty) = (format!("{name}.{field}"), part);
        }
        Name::from(&*name)
    });
    Ok(("closure".into(), names.zip(types).collect()))
}

/// The name of a field of `ty`, and its type as it is written, as far as they are known.
fn field_of(items: &Items, ty: Option<&Ty>, index: u32) -> (String, Option<Ty>) {
    let at = index as usize;
    match ty.map(|ty| (ty.head, &ty.args)) {
        Some((Head::Adt(id), args)) => {
            let part = items.field_types(id, 0).ok().map(|types| types[at].substitute(args));
            (items.adts[id].variants[0].fields[at].name.clone(), part)
        }
        Some((Head::Tuple, args)) => (index.to_string(), args.get(at).cloned()),
        _ => (index.to_string(), None),
    }
}

/// The variants of `ty`. It has none unless it is a struct or an enum.
pub(super) fn of_adt(solver: &mut Solver, ty: &Ty, span: Span) -> Result<Vec<Layout>> {
    let Head::Adt(id) = ty.head else { return Ok(Vec::new()) };
    let variants = solver.items.adts[id].variants.iter().zip(0..).map(|(variant, index)| {
        let names = variant.fields.iter().map(|field| Name::from(&*field.name));
        Ok((Name::from(&*variant.name), names.zip(solver.fields(ty, index, span)?).collect()))
    });
    variants.collect()
}
