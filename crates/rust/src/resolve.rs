//! What names stand for: scopes, imports, generics, and types as they are written.

use std::mem;

use midspan::borrows::{Integer, Lifetime};
use midspan::lambda::Mutability;
use midspan::{Span, descend};
use quote::ToTokens;
use rustc_hash::FxHashMap;

use crate::items::{Alias, DataId, FunctionId, Items, OPTION};
use crate::parse::name;
use crate::ty::{Class, Head, Inference, Ty};
use crate::{Result, error, tree, unsupported};

#[derive(Clone, Copy)]
pub(crate) struct ScopeId(pub(crate) usize);

const ROOT: ScopeId = ScopeId(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Type,
    Value,
}

#[derive(Default)]
pub(crate) struct Scope {
    parent: Option<ScopeId>,
    names: FxHashMap<(Space, String), Def>,
    /// What `use ...::*` brought in, which any other name hides.
    globbed: FxHashMap<String, Def>,
}

impl Scope {
    pub(crate) fn inside(parent: ScopeId) -> Self {
        Self { parent: Some(parent), ..Self::default() }
    }
}

#[derive(Clone)]
pub(crate) enum Def {
    Type(Head),
    Alias(usize),
    Variant(DataId, u32),
    Function(FunctionId),
    Crate,
    /// A path into the standard library, of which little is supported.
    Library(String),
}

/// What an item sees.
#[derive(Clone)]
pub(crate) struct Env {
    pub(crate) scope: ScopeId,
    pub(crate) this: Option<Ty>,
    pub(crate) types: Vec<String>,
    /// How many of `types`, from the start, are those of its `impl`.
    pub(crate) inherited: usize,
    pub(crate) lifetimes: Vec<String>,
    pub(crate) bounds: Vec<(Lifetime, Lifetime)>,
}

impl Env {
    pub(crate) fn new(scope: ScopeId) -> Self {
        let (types, lifetimes, bounds) = Default::default();
        Self { scope, this: None, types, inherited: 0, lifetimes, bounds }
    }
}

/// What becomes of the things that a type leaves out.
pub(crate) enum Holes<'a> {
    /// Each lifetime is a new parameter, of which this is the next.
    Counted(u32),
    /// Each lifetime is this one, or an error.
    Fixed(Option<Lifetime>),
    /// Lifetimes are erased, and types inferred.
    Inferred(&'a mut Inference),
}

fn prelude(space: Space, name: &str) -> Option<Def> {
    Some(match (space, name) {
        (Space::Value, "None") => Def::Variant(OPTION, 0),
        (Space::Value, "Some") => Def::Variant(OPTION, 1),
        (Space::Value, "drop") => Def::Library("std::mem::drop".into()),
        (Space::Value, "Ok" | "Err" | "size_of" | "align_of") => Def::Library(name.into()),
        (Space::Value, _) => return None,
        (_, "bool") => Def::Type(Head::Bool),
        (_, "char") => Def::Type(Head::Char),
        (_, "Box") => Def::Type(Head::Box),
        (_, "Option") => Def::Type(Head::Data(OPTION)),
        (_, "crate" | "self") => Def::Crate,
        (_, "std" | "core") => Def::Library("std".into()),
        (_, "str" | "String" | "Vec" | "Result" | "f32" | "f64" | "i128" | "u128")
        | (_, "Default" | "Clone" | "From" | "Into" | "Ord" | "PartialEq" | "Iterator") => {
            Def::Library(name.into())
        }
        _ => Def::Type(Head::Int(Integer::from_name(name)?)),
    })
}

impl Items {
    pub(crate) fn declare(
        &mut self,
        scope: ScopeId,
        space: Space,
        ident: &syn::Ident,
        def: Def,
    ) -> Result<()> {
        match self.scopes[scope.0].names.insert((space, name(ident)), def) {
            Some(_) if ident != "_" => self.defined_twice(ident),
            _ => Ok(()),
        }
    }

    pub(crate) fn defined_twice<T>(&self, ident: &impl ToTokens) -> Result<T> {
        error(format!("`{}` is defined twice", ident.to_token_stream()), self.spans.of(ident))
    }

    pub(crate) fn lookup(&self, scope: ScopeId, space: Space, name: &str) -> Option<Def> {
        let key = (space, name.to_owned());
        let outwards = |scope: &&Scope| scope.parent.map(|parent| &self.scopes[parent.0]);
        let mut scopes = std::iter::successors(Some(&self.scopes[scope.0]), outwards);
        let found = scopes.find_map(|scope| {
            scope.names.get(&key).or(scope.globbed.get(name).filter(|_| space == Space::Value))
        });
        found.cloned().or_else(|| prelude(space, name))
    }

    /// What `ident` is in `parent`, or else in `scope`.
    pub(crate) fn member(
        &self,
        parent: Option<&Def>,
        ident: &syn::Ident,
        space: Space,
        scope: ScopeId,
    ) -> Result<Def> {
        let name = name(ident);
        let found = match parent {
            None => self.lookup(scope, space, &name),
            Some(Def::Crate) => self.lookup(ROOT, space, &name),
            Some(Def::Library(path)) => match (&**path, &*name) {
                ("std::option", "Option") | ("std::boxed", "Box") => prelude(Space::Type, &name),
                _ => Some(Def::Library(format!("{path}::{name}"))),
            },
            Some(Def::Type(Head::Data(id))) => {
                self.data[id.0].variant_named.get(&name).map(|&index| Def::Variant(*id, index))
            }
            Some(_) => None,
        };
        found.map_or_else(|| error(format!("cannot find `{name}`"), self.spans.of(ident)), Ok)
    }

    pub(crate) fn import(
        &mut self,
        tree: &syn::UseTree,
        parent: Option<&Def>,
        scope: ScopeId,
    ) -> Result<()> {
        let (ident, alias) = match tree {
            syn::UseTree::Path(it) => {
                let def = self.member(parent, &it.ident, Space::Type, scope)?;
                return self.import(&it.tree, Some(&def), scope);
            }
            syn::UseTree::Group(it) => {
                return it.items.iter().try_for_each(|tree| self.import(tree, parent, scope));
            }
            syn::UseTree::Glob(it) => return self.import_all(parent, scope, self.spans.of(it)),
            syn::UseTree::Name(it) => (&it.ident, &it.ident),
            syn::UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        if let Some(def) = parent.filter(|_| ident == "self") {
            let own = match def {
                _ if alias != "self" => name(alias),
                Def::Library(path) => path.rsplit("::").take(1).collect(),
                Def::Type(Head::Data(id)) => self.data[id.0].name.clone(),
                _ => return unsupported("this import", self.spans.of(tree)),
            };
            self.scopes[scope.0].names.insert((Space::Type, own), def.clone());
            return Ok(());
        }
        let def = self.member(parent, ident, Space::Type, scope);
        let def = def.or_else(|_| self.member(parent, ident, Space::Value, scope))?;
        let spaces: &[_] = match def {
            Def::Library(_) => &[Space::Type, Space::Value],
            Def::Variant(..) | Def::Function(_) => &[Space::Value],
            _ => &[Space::Type],
        };
        spaces.iter().try_for_each(|&space| self.declare(scope, space, alias, def.clone()))
    }

    fn import_all(&mut self, parent: Option<&Def>, scope: ScopeId, span: Span) -> Result<()> {
        let globbed = &mut self.scopes[scope.0].globbed;
        match parent {
            Some(Def::Type(Head::Data(id))) => {
                let variants = self.data[id.0].variant_named.iter();
                globbed.extend(variants.map(|(name, &at)| (name.clone(), Def::Variant(*id, at))));
            }
            Some(Def::Library(path)) if path == "std::mem" => {
                let def = |name: &str| (name.into(), Def::Library(format!("{path}::{name}")));
                globbed.extend(["swap", "replace", "take"].map(def));
            }
            _ => return unsupported("`*` of anything but an enum or `std::mem`", span),
        }
        Ok(())
    }

    /// The function or constant `name` of an `impl` that is for `ty`.
    pub(crate) fn find_associated(
        &self,
        ty: &Ty,
        name: &str,
        types: &Inference,
    ) -> Option<FunctionId> {
        let Head::Data(id) = ty.head else { return None };
        self.associated.get(&(id, name.into()))?.iter().copied().find(|id| {
            self.functions[id.0].env.this.iter().all(|this| types.may_unify(this, ty, true))
        })
    }

    /// `env`, with more parameters.
    pub(crate) fn extend(&self, env: &Env, generics: &syn::Generics) -> Result<Env> {
        let mut env = env.clone();
        env.lifetimes.extend(generics.lifetimes().map(|it| name(&it.lifetime.ident)));
        env.types.extend(generics.type_params().map(|it| name(&it.ident)));
        if let Some(param) = generics.const_params().next() {
            return unsupported("a constant parameter", self.spans.of(param));
        }
        if let Some(param) = generics.type_params().find(|it| it.default.is_some()) {
            return unsupported("a default for a type parameter", self.spans.of(param));
        }
        let mut on_types: Vec<_> = generics.type_params().flat_map(|it| &it.bounds).collect();
        let mut outlives: Vec<_> =
            generics.lifetimes().map(|it| (&it.lifetime, &it.bounds)).collect();
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            match predicate {
                syn::WherePredicate::Lifetime(it) => outlives.push((&it.lifetime, &it.bounds)),
                syn::WherePredicate::Type(it) => on_types.extend(&it.bounds),
                other => return unsupported("this bound", self.spans.of(other)),
            }
        }
        // A type argument holds no reference, so it outlives everything.
        if let Some(bound) =
            on_types.iter().find(|it| !matches!(it, syn::TypeParamBound::Lifetime(_)))
        {
            return unsupported("a trait bound", self.spans.of(bound));
        }
        for (longer, all) in outlives {
            for shorter in all {
                let [longer, shorter] = [longer, shorter].map(|it| {
                    self.lifetime(Some(it), &env, &mut Holes::Fixed(None), self.spans.of(it))
                });
                env.bounds.push((longer?, shorter?));
            }
        }
        Ok(env)
    }

    pub(crate) fn lifetime(
        &self,
        written: Option<&syn::Lifetime>,
        env: &Env,
        holes: &mut Holes,
        span: Span,
    ) -> Result<Lifetime> {
        match (written.filter(|it| it.ident != "_"), holes) {
            (Some(it), _) if it.ident == "static" => Ok(Lifetime::Static),
            (Some(it), _) => match env.lifetimes.iter().position(|own| *own == name(&it.ident)) {
                Some(index) => Ok(Lifetime::Param(index as u32)),
                None => error(format!("the lifetime `{it}` is not declared"), self.spans.of(it)),
            },
            (None, Holes::Counted(next)) => Ok(Lifetime::Param(mem::replace(next, *next + 1))),
            (None, Holes::Fixed(Some(lifetime))) => Ok(*lifetime),
            (None, Holes::Fixed(None)) => error("this reference needs a lifetime", span),
            (None, Holes::Inferred(_)) => Ok(Lifetime::Erased),
        }
    }

    pub(crate) fn ty(&mut self, written: &syn::Type, env: &Env, holes: &mut Holes) -> Result<Ty> {
        let spans = self.spans;
        let ty = match (written, &mut *holes) {
            (syn::Type::Paren(it), _) => self.ty(&it.elem, env, holes)?,
            (syn::Type::Tuple(it), _) => {
                let fields = it.elems.iter().map(|field| self.ty(field, env, holes));
                Ty::new(Head::Tuple, fields.collect::<Result<Vec<_>>>()?)
            }
            (syn::Type::Reference(it), _) => {
                let span = spans.of(&it.and_token);
                let target = self.ty(&it.elem, env, holes)?;
                let lifetime = self.lifetime(it.lifetime.as_ref(), env, holes, span)?;
                Ty::new(Head::Ref(lifetime, tree::mutability(it.mutability.as_ref())), [target])
            }
            (syn::Type::Path(it), _) if it.qself.is_none() => {
                let segments: Vec<_> = it.path.segments.iter().collect();
                let (def, last) = self.path(&segments, Space::Type, env)?;
                self.instance(def, last, env, holes)?
            }
            (syn::Type::Infer(it), Holes::Inferred(types)) => types.fresh(Class::Any, spans.of(it)),
            (syn::Type::Infer(it), _) => return error("an item must say its types", spans.of(it)),
            (syn::Type::Array(_) | syn::Type::Slice(_), _) => {
                return unsupported("an array or a slice", spans.of(written));
            }
            _ => return unsupported("this kind of type", spans.of(written)),
        };
        Inference::default().check_size(&ty, || spans.of(written))?;
        Ok(ty)
    }

    /// What a path that is not empty stands for, and its last segment.
    pub(crate) fn path<'a>(
        &self,
        segments: &[&'a syn::PathSegment],
        space: Space,
        env: &Env,
    ) -> Result<(Def, &'a syn::PathSegment)> {
        let (last, before) = segments.split_last().expect("a path has a segment");
        if before.is_empty() && space == Space::Type {
            let param = env.types.iter().rposition(|own| *own == name(&last.ident));
            let this = env.this.as_ref().filter(|_| last.ident == "Self").map(|this| this.head);
            if let Some(head) = param.map(|index| Head::Param(index as u32)).or(this) {
                return Ok((Def::Type(head), last));
            }
        }
        let parent = before.iter().try_fold(None, |parent, segment| {
            self.member(parent.as_ref(), &segment.ident, Space::Type, env.scope).map(Some)
        })?;
        Ok((self.member(parent.as_ref(), &last.ident, space, env.scope)?, last))
    }

    /// The type `def`, with the arguments of `segment`.
    pub(crate) fn instance(
        &mut self,
        def: Def,
        segment: &syn::PathSegment,
        env: &Env,
        holes: &mut Holes,
    ) -> Result<Ty> {
        let span = self.spans.of(&segment.ident);
        if let Some(this) = env.this.as_ref().filter(|_| segment.ident == "Self") {
            return Ok(this.clone());
        }
        let written = self.written_arguments(&segment.arguments)?;
        match def {
            Def::Type(head) => {
                let count = match head {
                    Head::Data(id) => self.data[id.0].params,
                    _ => usize::from(head == Head::Box),
                };
                Ok(Ty::new(head, self.arguments(written, count, env, holes, span)?))
            }
            Def::Alias(index) => {
                let (count, ty) = self.expand(index, span)?;
                Ok(ty.substitute(&self.arguments(written, count, env, holes, span)?))
            }
            Def::Library(path) => unsupported(format!("`{path}`"), span),
            _ => error(format!("`{}` is not a type", segment.ident), span),
        }
    }

    pub(crate) fn written_arguments<'a>(
        &self,
        arguments: &'a syn::PathArguments,
    ) -> Result<Option<&'a syn::AngleBracketedGenericArguments>> {
        match arguments {
            syn::PathArguments::None => Ok(None),
            syn::PathArguments::AngleBracketed(it) => Ok(Some(it)),
            other => unsupported("these arguments", self.spans.of(other)),
        }
    }

    /// The `count` type arguments of what is at `span`.
    pub(crate) fn arguments(
        &mut self,
        written: Option<&syn::AngleBracketedGenericArguments>,
        count: usize,
        env: &Env,
        holes: &mut Holes,
        span: Span,
    ) -> Result<Vec<Ty>> {
        let mut types = Vec::new();
        for argument in written.iter().flat_map(|it| &it.args) {
            match argument {
                syn::GenericArgument::Type(ty) => types.push(self.ty(ty, env, holes)?),
                syn::GenericArgument::Lifetime(_) => {}
                other => return unsupported("this argument", self.spans.of(other)),
            }
        }
        if let (Holes::Inferred(inference), true) = (holes, types.is_empty()) {
            types.resize_with(count, || inference.fresh(Class::Any, span));
        }
        if types.len() != count {
            return error(format!("expected {count} type arguments, found {}", types.len()), span);
        }
        Ok(types)
    }

    /// The number of parameters of an alias that is used at `span`, and what it stands for.
    pub(crate) fn expand(&mut self, index: usize, span: Span) -> Result<(usize, Ty)> {
        let (count, ty) = match mem::replace(&mut self.aliases[index], Alias::Expanding) {
            Alias::Expanding => return error("this alias is defined by itself", span),
            Alias::Expanded(count, ty) => (count, ty),
            Alias::Written(item, scope) => {
                if let Some(param) = item.generics.lifetimes().next() {
                    return unsupported("an alias with a lifetime", self.spans.of(param));
                }
                let env = self.extend(&Env::new(scope), &item.generics)?;
                (env.types.len(), descend(|| self.ty(&item.ty, &env, &mut Holes::Fixed(None)))?)
            }
        };
        self.aliases[index] = Alias::Expanded(count, ty.clone());
        Ok((count, ty))
    }

    /// `ty` as the user would write it.
    pub(crate) fn show(&self, ty: &Ty, env: &Env, types: &Inference) -> String {
        let ty = types.known(ty);
        let args: Vec<_> = ty.args.iter().map(|arg| self.show(arg, env, types)).collect();
        let args = args.join(", ");
        match ty.head {
            Head::Unknown(_) if types.is_integer(&ty) => "{integer}".into(),
            Head::Unknown(_) => "_".into(),
            Head::Int(integer) => integer.name().into(),
            Head::Bool => "bool".into(),
            Head::Char => "char".into(),
            Head::Never => "!".into(),
            Head::Tuple if ty.args.len() == 1 => format!("({args},)"),
            Head::Tuple => format!("({args})"),
            Head::Box => format!("Box<{args}>"),
            Head::Data(id) if args.is_empty() => self.data[id.0].name.clone(),
            Head::Data(id) => format!("{}<{args}>", self.data[id.0].name),
            Head::Ref(_, Mutability::Immutable) => format!("&{args}"),
            Head::Ref(_, Mutability::Mutable) => format!("&mut {args}"),
            Head::Param(index) => env.types[index as usize].clone(),
        }
    }
}
