//! Types, lifetimes and generic parameters, from how they are written.

use std::mem;

use midspan::borrows::Lifetime;
use midspan::{Span, descend};

use crate::ids::AliasId;
use crate::items::{Alias, Items};
use crate::parse::name;
use crate::scope::{Def, Env, Space};
use crate::ty::{Class, Head, Inference, Ty};
use crate::{Result, error, tree, unsupported};

/// What becomes of the things that a type leaves out.
pub(crate) enum Holes<'a> {
    /// Each lifetime is a new parameter, of which this is the next.
    Counted(u32),
    /// Each lifetime is this one, or an error.
    Fixed(Option<Lifetime>),
    /// Lifetimes are erased, and types inferred.
    Inferred(&'a mut Inference),
}

impl Items {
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
            Def::Alias(id) => {
                let (count, ty) = self.expand(id, span)?;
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
    pub(crate) fn expand(&mut self, id: AliasId, span: Span) -> Result<(usize, Ty)> {
        let (count, ty) = match mem::replace(&mut self.aliases[id.0], Alias::Expanding) {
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
        self.aliases[id.0] = Alias::Expanded(count, ty.clone());
        Ok((count, ty))
    }
}
