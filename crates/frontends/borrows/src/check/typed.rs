//! Gives regions to the types in one function, and constrains them by its places and calls.

use midspan_base::{Id, IdMap, Mutability};
use rustc_hash::FxHashMap;

use super::Needs;
use super::data::DataFacts;
use super::path::{self, Path};
use super::relate::{Constraints, Region, instantiate};
use crate::ir::{Function, Projection, Step};
use crate::{FunctionId, Lifetime, Local, Place, Program, Signature, Statement, Type};

/// The region for each lifetime parameter of a function.
pub(super) type Params = FxHashMap<Lifetime, Region>;

pub(super) struct Typed<'p> {
    program: &'p Program,
    needs: &'p Needs,
    pub(super) constraints: Constraints<'p>,
    pub(super) locals: IdMap<Local, Type>,
    /// The lifetimes that the caller chooses, by region. They are the first regions.
    pub(super) universals: IdMap<Region, Lifetime>,
    pub(super) params: Params,
    /// The regions that the result hides.
    pub(super) hidden: Vec<Region>,
}

/// A place, with regions.
pub(super) struct TypedPlace {
    pub(super) ty: Type,
    pub(super) path: Path,
    /// The regions of the references that a borrow of the place depends on: those that it goes
    /// through, from the last shared one on. What a shared reference points to outlasts its holder.
    pub(super) supports: Vec<Region>,
}

impl<'p> Typed<'p> {
    pub(super) fn new(facts: &'p DataFacts<'p>, needs: &'p Needs, function: &Function) -> Self {
        let mut constraints = Constraints::new(facts, function.span);
        let mut params = Params::from_iter([(Lifetime::Static, Region::STATIC)]);
        let mut universals = vec![Lifetime::Static];
        for lifetime in function.named_lifetimes() {
            params.entry(lifetime).or_insert_with(|| {
                universals.push(lifetime);
                constraints.fresh()
            });
        }
        let mut hidden = Vec::new();
        let locals = function.locals.iter().map(|(local, variable)| {
            if local.index() > function.signature.params.len() {
                return constraints.renew(&variable.ty);
            }
            instantiate(&variable.ty, &[], &mut |lifetime| {
                params.get(&lifetime).copied().unwrap_or_else(|| {
                    let region = constraints.fresh();
                    hidden.push(region);
                    region
                })
            })
        });
        let (locals, universals) = (locals.collect(), universals.into_iter().collect());
        Self { program: facts.program, needs, constraints, locals, universals, params, hidden }
    }

    pub(super) fn is_universal(&self, region: Region) -> bool {
        self.universals.get(region).is_some()
    }

    pub(super) fn place(&self, place: &Place) -> TypedPlace {
        let mut ty = self.locals[place.local].clone();
        let (mut path, mut supports) = (Path::new(), Vec::new());
        for &projection in &place.path {
            path::extend(&mut path, &ty, projection);
            if let Type::Ref(lifetime, mutability, _) = ty {
                if mutability == Mutability::Immutable {
                    supports.clear();
                }
                supports.push(Region::of(lifetime));
            }
            ty = match projection {
                Projection::Field(step) => self.field(&ty, step),
                _ => self.program.project(&ty, projection).expect("the place is well typed"),
            };
        }
        TypedPlace { ty, path, supports }
    }

    fn field(&self, ty: &Type, step: Step) -> Type {
        let Type::Data(id, args) = ty else { return self.program.field_type(ty, step) };
        let variant = &self.program.data[*id].variants[step.form.variant() as usize];
        let types: Vec<_> = args.iter().filter(|arg| !arg.is_lifetime()).cloned().collect();
        instantiate(
            &variant.fields[step.index as usize].1,
            &types,
            &mut |lifetime| match lifetime {
                Lifetime::Param(index) => {
                    lifetime_args(args).nth(index as usize).map_or(Region::STATIC, Region::of)
                }
                _ => Region::STATIC,
            },
        )
    }

    /// Makes `found` equal to `written` wherever that names a lifetime.
    pub(super) fn ascribe(&mut self, found: &Type, written: &Type) {
        let written = instantiate(written, &[], &mut |lifetime| {
            self.params.get(&lifetime).copied().unwrap_or_else(|| self.constraints.fresh())
        });
        self.constraints.require_implied(&written);
        self.constraints.equate(found, &written);
    }

    /// The type of a value that is made of `fields`, and is `like` that type but for its regions.
    pub(super) fn aggregate(&mut self, like: &Type, variant: u32, fields: &[Type]) -> Type {
        let ty = self.constraints.renew(like);
        let form = self.program.form(&ty, variant);
        for (index, found) in (0..).zip(fields) {
            let expected = match form {
                Some(form) => self.field(&ty, Step { form, index }),
                None => ty.parts()[0].clone(),
            };
            self.constraints.subtype(found, &expected);
        }
        if let Type::Data(id, args) = &ty {
            self.constraints.require_implied(&ty);
            if let Some(code) = self.program.data[*id].code {
                self.close_over(code, args);
            }
        }
        ty
    }

    /// Requires of a closure's arguments the bounds that its `code` has between them.
    fn close_over(&mut self, code: FunctionId, args: &[Type]) {
        let signature = &self.program.functions[code].signature;
        let written = signature.receiver().map_or(&[][..], |(_, written)| written);
        let mut params = Params::from_iter([(Lifetime::Static, Region::STATIC)]);
        for (written, given) in lifetime_args(written).zip(lifetime_args(args).map(Region::of)) {
            let earlier = *params.entry(written).or_insert(given);
            self.constraints.require(earlier, given);
            self.constraints.require(given, earlier);
        }
        for (longer, shorter) in signature.bounds.iter().chain(&self.needs[code]) {
            if let (Some(&longer), Some(&shorter)) = (params.get(longer), params.get(shorter)) {
                self.constraints.require(longer, shorter);
            }
        }
    }

    /// The type arguments of a call, with fresh regions.
    pub(super) fn type_args(&mut self, written: &[Type]) -> Vec<Type> {
        let types = written.iter().filter(|ty| !ty.is_lifetime());
        types.map(|ty| self.constraints.renew(ty)).collect()
    }

    /// The type of `callee` at one use: it has fresh regions, which meet the callee's bounds.
    pub(super) fn callee(&mut self, callee: FunctionId, types: &[Type]) -> Type {
        let signature = &self.program.functions[callee].signature;
        let Signature { params: inputs, result, bounds, hidden } = signature;
        let mut params = Params::default();
        let mut region = |constraints: &mut Constraints<'_>, lifetime| match lifetime {
            Lifetime::Static => Region::STATIC,
            Lifetime::Param(_) => *params.entry(lifetime).or_insert_with(|| constraints.fresh()),
            _ => constraints.fresh(),
        };
        let constraints = &mut self.constraints;
        for &(longer, shorter) in bounds.iter().chain(&self.needs[callee]) {
            let [longer, shorter] = [longer, shorter].map(|it| region(constraints, it));
            constraints.require(longer, shorter);
        }
        let inputs =
            inputs.iter().map(|ty| instantiate(ty, types, &mut |it| region(constraints, it)));
        let mut parts: Vec<_> = inputs.collect();
        parts.push(instantiate(result, types, &mut |lifetime| {
            let found = region(constraints, lifetime);
            for &choice in hidden.iter().flatten().filter(|_| lifetime == Lifetime::Erased) {
                let choice = region(constraints, choice);
                constraints.require(choice, found);
            }
            found
        }));
        Type::Function(parts.into())
    }

    /// The type of the result of calling a function of type `callee`, which binds no lifetime.
    pub(super) fn call(&mut self, callee: &Type, args: &[Type]) -> Type {
        callee.parts().iter().for_each(|ty| self.constraints.require_implied(ty));
        args.iter()
            .zip(callee.parts())
            .for_each(|(arg, param)| self.constraints.subtype(arg, param));
        callee.parts()[args.len()].clone()
    }

    /// The type of a pointer to `callee`, which is `like` that type but for its regions.
    pub(super) fn pointer(&mut self, like: &Type, callee: FunctionId, types: &[Type]) -> Type {
        let (ty, types) = (self.constraints.renew(like), self.type_args(types));
        let mark = self.constraints.mark();
        let callee = self.callee(callee, &types);
        self.constraints.coerce_function(mark, &callee, &ty);
        ty
    }
}

/// The lifetimes among the arguments of a data type.
pub(super) fn lifetime_args(args: &[Type]) -> impl Iterator<Item = Lifetime> {
    args.iter().filter_map(|arg| if let Type::Lifetime(it) = arg { Some(*it) } else { None })
}

impl Function {
    /// The lifetime parameters that its signature or its body names, some of them more than once.
    fn named_lifetimes(&self) -> impl Iterator<Item = Lifetime> {
        let Signature { bounds, hidden, .. } = &self.signature;
        let ascribed = self.statements().filter_map(|(statement, _)| match statement {
            Statement::Ascribe(_, ty) => Some(ty),
            _ => None,
        });
        let in_types = self.signature.types().chain(ascribed).flat_map(Type::lifetimes);
        let in_bounds = bounds.iter().flat_map(|&(longer, shorter)| [longer, shorter]);
        let all = in_types.chain(in_bounds).chain(hidden.iter().flatten().copied());
        all.filter(|lifetime| matches!(lifetime, Lifetime::Param(_)))
    }
}
