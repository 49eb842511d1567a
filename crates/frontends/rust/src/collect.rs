//! Adds the declarations of a file or a block to the [`Items`].
//!
//! Items may come in any order, so types get their names first. Then come imports, aliases, fields,
//! and last the signatures of functions. Bodies are kept as they are written.

use std::rc::Rc;

use midspan::Span;
use midspan::borrows::{Integer, Lifetime};
use rustc_hash::FxHashMap;
use syn::punctuated::Punctuated;

use crate::ids::{AliasId, DataId, FunctionId, OPTION};
use crate::items::{Alias, Code, Data, Function, Items, Role, Trait, Variant};
use crate::parse::name;
use crate::scope::{Def, Env, Scope, ScopeId, Space};
use crate::ty::{Head, Ty};
use crate::written::Holes;
use crate::{Result, error, tree, unsupported};

impl Items {
    /// Declares `items` in a new scope inside `parent`.
    pub(crate) fn collect(
        &mut self,
        mut items: Vec<syn::Item>,
        parent: ScopeId,
    ) -> Result<ScopeId> {
        let scope = ScopeId(self.scopes.len());
        self.scopes.push(Scope::inside(parent));
        items.retain(|item| !is_test(item));
        let (mut data, mut uses, mut code) = (Vec::new(), Vec::new(), Vec::new());
        let first_alias = self.aliases.len();
        for item in items {
            match item {
                syn::Item::Struct(it) => data.push(self.declare_struct(it, scope)?),
                syn::Item::Enum(it) => data.push(self.declare_enum(it, scope)?),
                syn::Item::Type(it) => {
                    self.declare(
                        scope,
                        Space::Type,
                        &it.ident,
                        Def::Alias(AliasId(self.aliases.len())),
                    )?;
                    self.aliases.push(Alias::Written(Box::new(it), scope));
                }
                syn::Item::Use(it) => uses.push(it.tree),
                other => code.push(other),
            }
        }
        uses.iter().try_for_each(|tree| self.import(tree, None, scope))?;
        for alias in first_alias..self.aliases.len() {
            self.expand(AliasId(alias), Span::NONE)?;
        }
        data.into_iter().try_for_each(|declared| self.define(declared))?;
        let env = Env::new(scope);
        code.into_iter().try_for_each(|item| self.code(item, &env))?;
        Ok(scope)
    }

    fn declare_struct(&mut self, item: syn::ItemStruct, scope: ScopeId) -> Result<Declared> {
        let syn::ItemStruct { attrs, ident, generics, fields, .. } = item;
        let mut declared = self.declare_data(&attrs, &ident, &generics, scope)?;
        if !matches!(fields, syn::Fields::Named(_)) {
            self.declare(scope, Space::Value, &ident, Def::Variant(declared.id, 0))?;
        }
        declared.variants.push(syn::Variant { attrs, ident, fields, discriminant: None });
        Ok(declared)
    }

    fn declare_enum(&mut self, item: syn::ItemEnum, scope: ScopeId) -> Result<Declared> {
        let mut declared = self.declare_data(&item.attrs, &item.ident, &item.generics, scope)?;
        let data = &mut self.data[declared.id.0];
        data.is_enum = true;
        for (index, variant) in (0..).zip(item.variants) {
            if data.variant_named.insert(name(&variant.ident), index).is_some() {
                return self.defined_twice(&variant.ident);
            }
            declared.variants.push(variant);
        }
        Ok(declared)
    }

    fn declare_data(
        &mut self,
        attrs: &[syn::Attribute],
        ident: &syn::Ident,
        generics: &syn::Generics,
        scope: ScopeId,
    ) -> Result<Declared> {
        let id = DataId(self.data.len());
        self.declare(scope, Space::Type, ident, Def::Type(Head::Data(id)))?;
        let mut env = self.extend(&Env::new(scope), generics)?;
        let params = (0..env.types.len() as u32).map(|index| Head::Param(index).into());
        env.this = Some(Ty::new(Head::Data(id), params));
        let derives = listed(attrs, "derive").filter_map(|word| match &*word {
            "Copy" => Some(Trait::Copy),
            "Clone" => Some(Trait::Clone),
            "PartialEq" => Some(Trait::PartialEq),
            _ => None,
        });
        self.data.push(Data {
            name: name(ident),
            span: self.spans.of(ident),
            params: env.types.len(),
            is_enum: false,
            derives: derives.collect(),
            variants: Vec::new(),
            variant_named: FxHashMap::default(),
        });
        let repr = listed(attrs, "repr").find_map(|word| Integer::from_name(&word));
        Ok(Declared { id, env, repr: repr.unwrap_or(Integer::Isize), variants: Vec::new() })
    }

    fn define(&mut self, Declared { id, env, repr, variants }: Declared) -> Result<()> {
        for written in variants {
            let mut variant = Variant { name: name(&written.ident), ..Variant::default() };
            for (index, field) in (0..).zip(&written.fields) {
                let name = field.ident.as_ref().map_or_else(|| index.to_string(), name);
                if variant.field_named.insert(name.clone(), index).is_some() {
                    return self.defined_twice(&field.ident);
                }
                variant.fields.push((name, self.field_type(id, &field.ty, &env)?));
            }
            if let Some((_, expr)) = written.discriminant {
                let ty = Head::Int(repr).into();
                variant.discriminant = Some(self.constant(&written.ident, ty, expr, &env));
            }
            self.data[id.0].variants.push(variant);
        }
        Ok(())
    }

    fn field_type(&mut self, id: DataId, written: &syn::Type, env: &Env) -> Result<Ty> {
        let ty = self.ty(written, env, &mut Holes::Fixed(None))?;
        if !ty.lifetimes().is_empty() {
            return unsupported("a reference in a field", self.spans.of(written));
        }
        // What is derived holds only of type arguments that have it too.
        let plain = ty.substitute(&vec![Ty::unit(); env.types.len()]);
        if !self.data[id.0].derives.iter().all(|&what| self.implements(&plain, what, &Ty::clone)) {
            return error("this field lacks a trait that is derived", self.spans.of(written));
        }
        Ok(ty)
    }

    fn code(&mut self, item: syn::Item, env: &Env) -> Result<()> {
        let (ident, id) = match item {
            syn::Item::Fn(it) => (it.sig.ident.clone(), self.function(it.sig, *it.block, env)?),
            syn::Item::Const(it) => {
                let ty = self.ty(&it.ty, env, &mut Holes::Fixed(Some(Lifetime::Static)))?;
                (it.ident.clone(), self.constant(&it.ident, ty, *it.expr, env))
            }
            syn::Item::Impl(it) => return self.implementation(it, env),
            other => {
                let what = match other {
                    syn::Item::Trait(_) => "a trait",
                    syn::Item::Mod(_) => "a module",
                    syn::Item::Static(_) => "a `static`",
                    syn::Item::Macro(_) => "a macro among items",
                    _ => "this kind of item",
                };
                return unsupported(what, self.spans.of(&other));
            }
        };
        self.declare(env.scope, Space::Value, &ident, Def::Function(id))
    }

    fn implementation(&mut self, item: syn::ItemImpl, env: &Env) -> Result<()> {
        if let Some((path, _)) = &item.trait_ {
            return unsupported("an implementation of a trait", self.spans.of(path));
        }
        let mut env = self.extend(env, &item.generics)?;
        let this = self.ty(&item.self_ty, &env, &mut Holes::Fixed(None))?;
        let (Head::Data(data), false) = (this.head, this.head == Head::Data(OPTION)) else {
            return error("only this file's types can have methods", self.spans.of(&item.self_ty));
        };
        (env.this, env.inherited) = (Some(this.clone()), env.types.len());
        for member in item.items {
            let (ident, id) = match member {
                syn::ImplItem::Fn(it) => {
                    (it.sig.ident.clone(), self.function(it.sig, it.block, &env)?)
                }
                syn::ImplItem::Const(it) => {
                    let ty = self.ty(&it.ty, &env, &mut Holes::Fixed(Some(Lifetime::Static)))?;
                    (it.ident.clone(), self.constant(&it.ident, ty, it.expr, &env))
                }
                other => return unsupported("this kind of item", self.spans.of(&other)),
            };
            if self.find_associated(&this, &name(&ident), &Default::default()).is_some() {
                return self.defined_twice(&ident);
            }
            self.associated.entry((data, name(&ident))).or_default().push(id);
        }
        Ok(())
    }

    fn constant(&mut self, ident: &syn::Ident, ty: Ty, expr: syn::Expr, env: &Env) -> FunctionId {
        let code = Code::Written(Vec::new(), Box::new(expr));
        self.add(ident, env.clone(), Role::Constant, (Vec::new(), ty), code)
    }

    fn add(
        &mut self,
        ident: &syn::Ident,
        env: Env,
        role: Role,
        (params, result): (Vec<Ty>, Ty),
        code: Code,
    ) -> FunctionId {
        let name = match env.this.as_ref().map(|this| this.head) {
            Some(Head::Data(id)) => format!("{}::{}", self.data[id.0].name, name(ident)),
            _ => name(ident),
        };
        let (span, env) = (self.spans.of(ident), Rc::new(env));
        self.functions.push(Function { name, span, env, role, params, result, code });
        FunctionId(self.functions.len() - 1)
    }

    fn function(
        &mut self,
        sig: syn::Signature,
        block: syn::Block,
        env: &Env,
    ) -> Result<FunctionId> {
        if sig.asyncness.is_some() || !matches!(sig.safety, syn::Safety::Default) {
            return unsupported("an `async` or `unsafe` function", self.spans.of(&sig));
        }
        let env = self.extend(env, &sig.generics)?;
        let mut holes = Holes::Counted(env.lifetimes.len() as u32);
        let role = if sig.receiver().is_some() { Role::Method } else { Role::Function };
        let (mut patterns, mut params) = (Vec::new(), Vec::new());
        for input in sig.inputs {
            let (pattern, ty) = match input {
                syn::FnArg::Typed(it) => (*it.pat, self.ty(&it.ty, &env, &mut holes)?),
                syn::FnArg::Receiver(it) => self.receiver(it, &env, &mut holes)?,
            };
            patterns.push(pattern);
            params.push(ty);
        }
        let result = match &sig.output {
            syn::ReturnType::Default => Ty::unit(),
            syn::ReturnType::Type(_, ty) if matches!(**ty, syn::Type::Never(_)) => {
                Head::Never.into()
            }
            syn::ReturnType::Type(_, ty) => {
                self.ty(ty, &env, &mut Holes::Fixed(elided(&params, role)))?
            }
        };
        let body = syn::Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block });
        Ok(self.add(&sig.ident, env, role, (params, result), Code::Written(patterns, body.into())))
    }

    fn receiver(
        &mut self,
        receiver: syn::Receiver,
        env: &Env,
        holes: &mut Holes,
    ) -> Result<(syn::Pat, Ty)> {
        let span = self.spans.of(&receiver);
        let Some(this) = env.this.clone() else {
            return error("`self` is outside an `impl`", span);
        };
        let ty = match &receiver.kind {
            syn::ReceiverKind::Reference(_, lifetime, keyword) => {
                let lifetime = self.lifetime(lifetime.as_ref(), env, holes, span)?;
                Ty::new(Head::Ref(lifetime, tree::mutability(keyword.as_ref())), [this])
            }
            syn::ReceiverKind::Typed(_, ty) => self.ty(ty, env, holes)?,
            _ => this,
        };
        let pattern = syn::PatIdent {
            attrs: Vec::new(),
            by_ref: None,
            mutability: receiver.mutability,
            ident: receiver.self_token.into(),
            subpat: None,
        };
        Ok((syn::Pat::Ident(pattern), ty))
    }
}

/// A data type that has a name, and no fields yet.
struct Declared {
    id: DataId,
    env: Env,
    repr: Integer,
    variants: Vec<syn::Variant>,
}

/// What a lifetime that the result leaves out stands for.
fn elided(params: &[Ty], role: Role) -> Option<Lifetime> {
    if role == Role::Method
        && let Head::Ref(lifetime, _) = params[0].head
    {
        return Some(lifetime);
    }
    let mut with_some = params.iter().map(Ty::lifetimes).filter(|all| !all.is_empty());
    let only = with_some.next().filter(|_| with_some.next().is_none())?;
    only.iter().all(|&lifetime| lifetime == only[0]).then_some(only[0])
}

/// The words of the attributes that are like `#[list(a, b)]`.
fn listed(attrs: &[syn::Attribute], list: &str) -> impl Iterator<Item = String> {
    let lists = attrs.iter().filter(move |attr| attr.path().is_ident(list));
    let parse = Punctuated::<syn::Path, syn::Token![,]>::parse_terminated;
    let paths = lists.filter_map(move |attr| attr.parse_args_with(parse).ok()).flatten();
    paths.filter_map(|path| path.segments.last().map(|last| name(&last.ident)))
}

fn is_test(item: &syn::Item) -> bool {
    let (syn::Item::Mod(syn::ItemMod { attrs, .. }) | syn::Item::Fn(syn::ItemFn { attrs, .. })) =
        item
    else {
        return false;
    };
    listed(attrs, "cfg").any(|word| word == "test")
        || attrs.iter().any(|attr| attr.path().is_ident("test"))
}
