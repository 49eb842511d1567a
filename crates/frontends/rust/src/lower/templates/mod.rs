//! The functions that are checked: one template for each function, constant and closure of the user.
//!
//! Inference has erased the lifetimes in a body, and the IR's checker infers them again. What it
//! needs for that are types with a lifetime in each position, which `types` makes, and the
//! signature of each call, which `calls` works out from the callee's predicates.

mod calls;
mod regions;
mod signature;
mod types;

use std::collections::BTreeSet;
use std::mem::replace;
use std::rc::Rc;

use midspan::Span;
use midspan::borrows::{Builder, DataId, Lifetime, Role, Signature, Type};
use midspan::lambda::Mutability;
use rustc_hash::FxHashMap;

use self::calls::{Callee, Declared};
use self::regions::{Solution, number, regions_of};
use super::places::Matched;
use super::{Lowering, Purpose, data};
use crate::Result;
use crate::ids::{ClosureId, FnId};
use crate::items::{Items, Origin, Owner};
use crate::solve::{Mode, Solver};
use crate::tree::Body;
use crate::types::{Calling, Head, Holds, Predicate, Region, Ty};

/// What has been declared for some erased types.
#[derive(Default)]
struct Declarations {
    data: FxHashMap<Ty, DataId>,
    functions: FxHashMap<Callee, Rc<Declared>>,
}

/// What lowering one function of the user, with its closures, needs.
pub(super) struct Template<'a, 's> {
    items: &'a Items<'s>,
    owner: FnId,
    /// Both assume the predicates of `owner`.
    regions: Solver<'a, 's>,
    pub(super) erased: Solver<'a, 's>,
    /// The lifetime parameters that `owner` assumes an associated type to have, as in `Item = &'a T`.
    anchors: Vec<Region>,
    /// For types without parameters, which all templates share.
    shared: Declarations,
    own: Declarations,
    local_types: FxHashMap<Ty, Type>,
    closures: FxHashMap<ClosureId, Needs>,
    frame: Frame,
}

/// What the code of a closure needs of the place where the closure is made.
struct Needs {
    /// The lifetime parameters of the function that the code names.
    named: BTreeSet<u32>,
    matched: Vec<Matched>,
}

/// How the code that is being lowered refers to the lifetime parameters of its function.
#[derive(Default)]
struct Frame {
    /// In a closure, its own stand-ins for the function's generic arguments.
    generics: Option<Ty>,
    named: BTreeSet<u32>,
}

impl Frame {
    fn name(&mut self, region: Region) -> Region {
        let Region::Param(index) = region else { return region };
        self.named.insert(index);
        match self.generics.as_ref().map(|generics| generics.args[index as usize].head) {
            Some(Head::Region(own)) => own,
            _ => region,
        }
    }
}

/// Lowers every function and constant that the user has written.
pub(super) fn all(items: &Items, builder: &mut Builder) -> Result<()> {
    let mut shared = Declarations::default();
    for (id, function) in items.functions.iter() {
        if function.site.origin != Origin::User || !function.has_body() {
            continue;
        }
        let (tree, mut template) = (items.body(id)?, Template::new(items, id, shared)?);
        let signature = template.signature(builder, &tree)?;
        let own = builder.function(&*function.name, signature, function.span);
        builder.role(own, Role::Template);
        let out = builder.body(own, tree.code.end);
        Lowering::new(items, Purpose::Check(&mut template), &tree, out).function(id)?;
        shared = template.shared;
    }
    Ok(())
}

impl<'a, 's> Template<'a, 's> {
    fn new(items: &'a Items<'s>, owner: FnId, shared: Declarations) -> Result<Self> {
        let solver = |mode| Solver::new(items, Some(Owner::Function(owner)), mode);
        let (regions, erased) = (solver(Mode::Regions)?, solver(Mode::Erased)?);
        let mut anchors = Vec::new();
        for predicate in items.predicates(Owner::Function(owner))?.iter() {
            if let Predicate::Equals(_, value) = predicate {
                anchors.extend(
                    regions_of(value).into_iter().filter(|it| matches!(it, Region::Param(_))),
                );
            }
        }
        let (own, local_types, closures, frame) = Default::default();
        Ok(Self {
            items,
            owner,
            regions,
            erased,
            anchors,
            shared,
            own,
            local_types,
            closures,
            frame,
        })
    }

    /// Where what is declared for some types is kept.
    fn declarations(&mut self, has_params: bool) -> &mut Declarations {
        if has_params { &mut self.own } else { &mut self.shared }
    }

    /// A type that is written in the body, with the lifetimes that it names.
    pub(super) fn annotation(&mut self, out: &mut Builder, ty: &Ty, span: Span) -> Result<Type> {
        let mut ty = self.expand(ty);
        if ty.holds(Holds::Alias) {
            ty = self.regions.normal(&ty, span)?;
            ty = Solution::new(self.regions.take_outlives()).named(&ty);
        }
        let ty = self.complete(&ty).map_regions(&mut |region| match region {
            Region::Bound(_) | Region::Slot(_) => Region::Erased,
            _ => self.frame.name(region),
        });
        self.convert(out, &ty, span)
    }

    /// Lowers the code of the closure `id`. Returns its type, in which the function's lifetime
    /// parameters that the code names are pinned, and the places that it matches.
    pub(super) fn closure(
        &mut self,
        out: &mut Builder,
        tree: &Body,
        id: ClosureId,
        ty: &Ty,
    ) -> Result<(Type, Vec<Matched>)> {
        let ty = self.complete(&ty.erased()).erased();
        if !self.closures.contains_key(&id) {
            let needs = self.closure_code(out, tree, id, &ty)?;
            self.closures.insert(id, needs);
        }
        let mut generics = ty.args[2].args.to_vec();
        for &index in &self.closures[&id].named {
            generics[index as usize] = self.frame.name(Region::Param(index)).into();
        }
        let mut args = ty.args.to_vec();
        args[2] = Head::Tuple.of(generics);
        let pinned = self.convert(out, &ty.head.of(args), data::closure(self.items, id).span)?;
        Ok((pinned, self.closures[&id].matched.clone()))
    }

    fn closure_code(
        &mut self,
        out: &mut Builder,
        tree: &Body,
        id: ClosureId,
        ty: &Ty,
    ) -> Result<Needs> {
        let (items, closure) = (self.items, data::closure(self.items, id));
        let ((ty, count), span) = (number(ty), closure.span);
        let receiver = match closure.calling {
            Calling::Fn => {
                Head::Ref(Mutability::Immutable).of([Region::Slot(count).into(), ty.clone()])
            }
            Calling::FnMut => {
                Head::Ref(Mutability::Mutable).of([Region::Slot(count).into(), ty.clone()])
            }
            Calling::FnOnce => ty.clone(),
        };
        // Each call chooses the lifetimes that the closure binds, so the code must work for any.
        let open = |ty: &Ty| {
            ty.map_regions(&mut |region| match region {
                Region::Bound(index) => Region::Slot(count + 1 + index),
                _ => region,
            })
        };
        let params: Vec<_> =
            [receiver].into_iter().chain(ty.args[0].args.iter().map(open)).collect();
        let converted = params.iter().map(|param| self.convert(out, param, span));
        let converted = converted.collect::<Result<Vec<_>>>()?;
        let signature = Signature::new(converted, self.convert(out, &open(&ty.args[1]), span)?);
        let signature = self.implied(&params[1..])?.into_iter().fold(signature, bounded);
        let code = out.function("closure", signature, span);
        out.role(code, Role::Template);
        if let Type::Data(own, _) = self.convert(out, &ty, span)? {
            out.closure(own, code);
        }
        let inner = Frame { generics: Some(ty.args[2].clone()), named: BTreeSet::new() };
        let outer = replace(&mut self.frame, inner);
        let body = out.body(code, tree.closures[&id].end);
        let matched = Lowering::new(items, Purpose::Check(self), tree, body).closure(id)?;
        Ok(Needs { named: replace(&mut self.frame, outer).named, matched })
    }
}

/// A lifetime as the IR has it. A signature has either parameters or slots with a given number.
fn lifetime(region: Region) -> Lifetime {
    match region {
        Region::Erased => Lifetime::Erased,
        Region::Static => Lifetime::Static,
        Region::Param(index) | Region::Slot(index) => Lifetime::Param(index),
        Region::Bound(index) => Lifetime::Bound(index),
    }
}

fn bounded(signature: Signature, (longer, shorter): (Region, Region)) -> Signature {
    signature.outlives(lifetime(longer), lifetime(shorter))
}
