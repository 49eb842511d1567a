//! Types with unknowns, and their unification. Lifetimes are carried, and never compared.

use std::rc::Rc;

use midspan::Span;
use midspan::borrows::{Integer, Lifetime};
use midspan::lambda::Mutability;

use crate::ids::{DataId, OPTION};
use crate::{Result, error, unsupported};

/// The most constructors in one type, which a few lines can otherwise make exponential.
const MAX_SIZE: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Head {
    Unknown(usize),
    Int(Integer),
    Bool,
    Char,
    Never,
    Tuple,
    Box,
    Data(DataId),
    Ref(Lifetime, Mutability),
    Param(u32),
}

#[derive(Clone)]
pub(crate) struct Ty {
    pub(crate) head: Head,
    pub(crate) args: Rc<[Ty]>,
}

impl From<Head> for Ty {
    fn from(head: Head) -> Self {
        Self { head, args: Rc::default() }
    }
}

impl Ty {
    pub(crate) fn new(head: Head, args: impl IntoIterator<Item = Ty>) -> Self {
        Self { head, args: args.into_iter().collect() }
    }

    pub(crate) fn unit() -> Self {
        Head::Tuple.into()
    }

    pub(crate) fn option(self) -> Self {
        Self::new(Head::Data(OPTION), [self])
    }

    pub(crate) fn reference(self, mutability: Mutability) -> Self {
        Self::new(Head::Ref(Lifetime::Erased, mutability), [self])
    }

    /// Its mutability, if it is a reference.
    pub(crate) fn mutability(&self) -> Option<Mutability> {
        if let Head::Ref(_, mutability) = self.head { Some(mutability) } else { None }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        matches!(self.head, Head::Ref(..) | Head::Box)
    }

    pub(crate) fn substitute(&self, args: &[Ty]) -> Self {
        match self.head {
            Head::Param(index) => args[index as usize].clone(),
            head => Self::new(head, self.args.iter().map(|arg| arg.substitute(args))),
        }
    }

    pub(crate) fn lifetimes(&self) -> Vec<Lifetime> {
        let own = if let Head::Ref(lifetime, _) = self.head { Some(lifetime) } else { None };
        own.into_iter().chain(self.args.iter().flat_map(Self::lifetimes)).collect()
    }

    fn is_shaped_like(&self, other: &Self) -> bool {
        let heads = match (self.mutability(), other.mutability()) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.head == other.head,
        };
        heads && self.args.len() == other.args.len()
    }
}

/// What an unknown may be, and what it is if nothing says. Of two, the later one prevails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Any,
    /// Anything, and `()` by default.
    Diverging,
    /// An integer, and `i32` by default.
    Integer,
}

struct Unknown {
    solution: Option<Ty>,
    class: Class,
    /// Bounds the length of a chain of unknowns that ends here.
    rank: u32,
    span: Span,
}

/// The unknowns of one body.
#[derive(Default)]
pub(crate) struct Inference {
    unknowns: Vec<Unknown>,
}

impl Inference {
    pub(crate) fn fresh(&mut self, class: Class, span: Span) -> Ty {
        self.unknowns.push(Unknown { solution: None, class, rank: 0, span });
        Head::Unknown(self.unknowns.len() - 1).into()
    }

    /// `ty`, with as much known of its head as can be.
    pub(crate) fn known<'a>(&'a self, mut ty: &'a Ty) -> Ty {
        while let Head::Unknown(index) = ty.head
            && let Some(Unknown { solution: Some(solution), .. }) = self.unknowns.get(index)
        {
            ty = solution;
        }
        ty.clone()
    }

    /// The class of `ty`, if it is still unknown.
    pub(crate) fn class(&self, ty: &Ty) -> Option<Class> {
        let Head::Unknown(index) = self.known(ty).head else { return None };
        Some(self.unknowns[index].class)
    }

    pub(crate) fn is_integer(&self, ty: &Ty) -> bool {
        matches!(self.known(ty).head, Head::Int(_)) || self.class(ty) == Some(Class::Integer)
    }

    /// Whether `test` holds of some part of `ty`.
    fn any_part(&self, ty: &Ty, test: &mut impl FnMut(Head) -> bool) -> bool {
        let ty = self.known(ty);
        test(ty.head) || ty.args.iter().any(|arg| self.any_part(arg, test))
    }

    pub(crate) fn check_size(&self, ty: &Ty, span: impl FnOnce() -> Span) -> Result<()> {
        let mut sizes = 0..MAX_SIZE;
        if self.any_part(ty, &mut |_| sizes.next().is_none()) {
            return unsupported(format!("a type of more than {MAX_SIZE} parts"), span());
        }
        Ok(())
    }

    /// Whether nothing that is known tells the two apart. A parameter of `pattern` is unknown if
    /// it is `generic`.
    pub(crate) fn may_unify(&self, pattern: &Ty, ty: &Ty, generic: bool) -> bool {
        let (left, right) = (self.known(pattern), self.known(ty));
        match (self.class(&left), self.class(&right)) {
            _ if generic && matches!(left.head, Head::Param(_)) => true,
            (Some(Class::Integer), None) => self.is_integer(&right),
            (None, Some(Class::Integer)) => self.is_integer(&left),
            (None, None) => {
                let mut args = left.args.iter().zip(&*right.args);
                left.is_shaped_like(&right) && args.all(|(a, b)| self.may_unify(a, b, generic))
            }
            _ => true,
        }
    }

    /// Makes the two the same, and says whether that could be done.
    pub(crate) fn unify(&mut self, left: &Ty, right: &Ty) -> bool {
        let (left, right) = (self.known(left), self.known(right));
        match (left.head, right.head) {
            (Head::Unknown(a), Head::Unknown(b)) => {
                let [low, high] =
                    if self.unknowns[a].rank > self.unknowns[b].rank { [b, a] } else { [a, b] };
                if low != high {
                    self.unknowns[low].solution = Some(Head::Unknown(high).into());
                    let Unknown { class, rank, .. } = self.unknowns[low];
                    let root = &mut self.unknowns[high];
                    (root.class, root.rank) = (root.class.max(class), root.rank.max(rank + 1));
                }
                true
            }
            (Head::Unknown(index), _) => {
                let fits = self.may_unify(&left, &right, false)
                    && !self.any_part(&right, &mut |head| head == left.head);
                self.unknowns[index].solution = fits.then_some(right);
                fits
            }
            (_, Head::Unknown(_)) => self.unify(&right, &left),
            _ => {
                let mut args = left.args.iter().zip(&*right.args);
                left.is_shaped_like(&right) && args.all(|(a, b)| self.unify(a, b))
            }
        }
    }

    /// Gives each unknown that is left its default.
    pub(crate) fn finish(&mut self) -> Result<()> {
        for unknown in self.unknowns.iter_mut().filter(|unknown| unknown.solution.is_none()) {
            unknown.solution = Some(match unknown.class {
                Class::Any => return error("type annotations needed", unknown.span),
                Class::Diverging => Ty::unit(),
                Class::Integer => Head::Int(Integer::I32).into(),
            });
        }
        let mut all = self.unknowns.iter().enumerate();
        all.try_for_each(|(index, it)| self.check_size(&Head::Unknown(index).into(), || it.span))
    }
}
