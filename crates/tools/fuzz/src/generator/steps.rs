//! The steps that lead from a value of one type to a value of another.

use std::rc::Rc;

use midspan::lambda::{Boxed, Mutability};

use super::types::{Arrow, Holder, Ty};

#[derive(Clone)]
pub(super) enum Step {
    Field(usize, Mutability),
    Element(Mutability, Rc<Ty>),
    Project(usize),
    Unbox(Boxed),
    Fetch(Holder),
    Force,
    Apply(Rc<Arrow>),
}

/// A way from a value to one of type `ty`.
#[derive(Clone)]
pub(super) struct Path {
    pub(super) steps: Vec<Step>,
    pub(super) ty: Ty,
}

/// The steps that can be taken from `ty`, each with where it leads.
pub(super) fn steps_from(ty: &Ty) -> Vec<(Step, Ty)> {
    let indexed = |all: &[Ty], step: &dyn Fn(usize) -> Step| {
        all.iter().enumerate().map(|(index, ty)| (step(index), ty.clone())).collect()
    };
    match ty {
        Ty::Block(_, how, fields) => indexed(fields, &|index| Step::Field(index, *how)),
        Ty::Product(components) => indexed(components, &Step::Project),
        Ty::Array(how, element) => {
            vec![(Step::Element(*how, element.clone()), (**element).clone())]
        }
        Ty::Boxed(boxed) => vec![(Step::Unbox(*boxed), Ty::number(boxed.kind()))],
        Ty::Held(holder, value) => vec![(Step::Fetch(*holder), (**value).clone())],
        Ty::Lazy(value) => vec![(Step::Force, (**value).clone())],
        Ty::Function(arrow) => vec![(Step::Apply(arrow.clone()), arrow.result.clone())],
        _ => Vec::new(),
    }
}

impl Step {
    pub(super) fn arrow(&self) -> Option<&Arrow> {
        if let Self::Apply(arrow) = self { Some(arrow) } else { None }
    }

    pub(super) fn needs_region(&self) -> bool {
        self.arrow().is_some_and(|arrow| arrow.local_result)
    }

    pub(super) fn runs_code(&self) -> bool {
        matches!(self, Self::Apply(_) | Self::Force)
    }
}

impl Path {
    /// The shortest paths from `ty`, starting with the empty one.
    pub(super) fn all_from(ty: &Ty) -> Vec<Self> {
        const ENOUGH: usize = 24;
        let mut paths = vec![Self { steps: Vec::new(), ty: ty.clone() }];
        let mut next = 0;
        while next < paths.len().min(ENOUGH) {
            for (step, ty) in steps_from(&paths[next].ty) {
                paths.push(Self { steps: [&paths[next].steps[..], &[step]].concat(), ty });
            }
            next += 1;
        }
        paths
    }

    pub(super) fn needs_region(&self) -> bool {
        self.steps.iter().any(Step::needs_region)
    }
}
