//! Turns sets, `let`s and functions into terms.
//!
//! The entries of a set are first merged by their paths, so that `a.b = 1; a.c = 2;` defines `a` once.

use indexmap::IndexMap;
use midspan::{Diagnostic, Span, descend};
use rnix::ast::{self, Attr, Entry, Expr, HasEntry, Param};
use rustc_hash::FxBuildHasher;

use super::resolve::{Meaning, Resolver, Result, bare};
use super::{Binder, Form, Function, Group, Items, Term};
use crate::builtins::{self, operators};
use crate::symbols::{self, Formals, FormalsId, Keys, Symbol};

/// The most parameters that nested functions are joined into.
const MAX_PARAMS: usize = 6;

/// The merged entries of a set or a `let`.
#[derive(Default)]
struct Entries {
    is_recursive: bool,
    named: IndexMap<Symbol, (Span, Definition), FxBuildHasher>,
    /// Each with the expression of its name.
    dynamic: Vec<(Expr, Definition)>,
    /// What `inherit (...)` takes from.
    sources: Vec<(Binder, Expr)>,
}

enum Definition {
    Value(Expr),
    Nested(Entries),
    /// `inherit name;`
    Inherited,
    /// `inherit (set) name;`
    From(Source),
    Formal(Binder, Option<Expr>),
    Done(Term),
}

/// The set of an `inherit (...)`. A name needs no variable of its own.
#[derive(Clone, Copy)]
enum Source {
    Named(Symbol),
    Computed(Binder),
}

/// A variable of a group.
struct Member {
    binder: Binder,
    name: Option<Symbol>,
    span: Span,
    definition: Definition,
}

/// Merging.
impl Resolver<'_> {
    fn entries(&mut self, node: &impl HasEntry, is_recursive: bool) -> Result<Entries> {
        let mut entries = Entries { is_recursive, ..Entries::default() };
        for entry in node.entries() {
            match entry {
                Entry::AttrpathValue(it) => {
                    let path: Vec<_> = self.need(it.attrpath())?.attrs().collect();
                    let value = bare(self.need(it.value())?);
                    self.insert(&mut entries, &path, value, self.span(&it))?;
                }
                Entry::Inherit(inherit) => self.inherit(&mut entries, &inherit)?,
            }
        }
        Ok(entries)
    }

    fn inherit(&mut self, entries: &mut Entries, inherit: &ast::Inherit) -> Result<()> {
        let source = match inherit.from().and_then(|from| from.expr()) {
            None => None,
            Some(Expr::Ident(ident)) => Some(Source::Named(self.symbol(&ident)?)),
            Some(expr) => {
                let binder = self.binder();
                entries.sources.push((binder, expr));
                Some(Source::Computed(binder))
            }
        };
        for attr in inherit.attrs() {
            let span = self.span(&attr);
            let dynamic = |_| Diagnostic::new("dynamic attributes not allowed in inherit", span);
            let symbol = self.name(&attr)?.map_err(dynamic)?;
            self.define(
                entries,
                symbol,
                span,
                source.map_or(Definition::Inherited, Definition::From),
            )?;
        }
        Ok(())
    }

    fn define(
        &self,
        entries: &mut Entries,
        symbol: Symbol,
        span: Span,
        definition: Definition,
    ) -> Result<()> {
        match entries.named.insert(symbol, (span, definition)) {
            Some((earlier, _)) => Err(self.duplicate(symbol, span, earlier)),
            None => Ok(()),
        }
    }

    fn duplicate(&self, symbol: Symbol, span: Span, earlier: Span) -> Diagnostic {
        let message = format!("attribute '{}' already defined", self.symbols.show(symbol));
        Diagnostic::new(message, span).with_label(earlier, "first defined here")
    }

    fn insert(
        &mut self,
        entries: &mut Entries,
        path: &[Attr],
        value: Expr,
        span: Span,
    ) -> Result<()> {
        let (first, rest) = self.need(path.split_first())?;
        let name = self.name(first)?;
        let Some((earlier, old)) = name.as_ref().ok().and_then(|it| entries.named.get_mut(it))
        else {
            let mut definition = Definition::Value(value.clone());
            if !rest.is_empty() {
                let mut inner = Entries::default();
                descend(|| self.insert(&mut inner, rest, value, span))?;
                definition = Definition::Nested(inner);
            }
            match name {
                Ok(symbol) => return self.define(entries, symbol, span, definition),
                Err(name) => entries.dynamic.push((name, definition)),
            }
            return Ok(());
        };
        if let Definition::Value(Expr::AttrSet(set)) = old {
            *old = Definition::Nested(self.entries(set, set.rec_token().is_some())?);
        }
        match (old, value) {
            (Definition::Nested(inner), value) if !rest.is_empty() => {
                descend(|| self.insert(inner, rest, value, span))
            }
            (Definition::Nested(inner), Expr::AttrSet(set)) => {
                let Entries { named, dynamic, sources, .. } = self.entries(&set, false)?;
                inner.dynamic.extend(dynamic);
                inner.sources.extend(sources);
                named
                    .into_iter()
                    .try_for_each(|(symbol, (span, it))| self.define(inner, symbol, span, it))
            }
            _ => Err(self.duplicate(self.need(name.ok())?, span, *earlier)),
        }
    }
}

/// Resolving.
impl Resolver<'_> {
    fn value(&mut self, name: Option<Symbol>, span: Span, definition: Definition) -> Result<Term> {
        Ok(match definition {
            Definition::Value(expr) => {
                let term = self.child(Some(expr))?;
                if let (Form::Function(function), _) = &mut self.tree.terms[term.0 as usize] {
                    function.name = name;
                }
                term
            }
            Definition::Nested(entries) => descend(|| self.set(entries, span))?,
            Definition::Inherited => self.variable(self.need(name)?, span)?,
            Definition::From(source) => {
                let set = match source {
                    Source::Named(symbol) => self.variable(symbol, span)?,
                    Source::Computed(binder) => self.mention(binder, span),
                };
                self.select(set, self.need(name)?, span)
            }
            Definition::Formal(set, default) => {
                let default = default.map(|default| self.child(Some(default))).transpose()?;
                self.tree.add(Form::Formal(set, self.need(name)?, default), span)
            }
            Definition::Done(term) => term,
        })
    }

    /// A group of `bindings` that do not mention each other, whose terms begin at `start`.
    pub(super) fn plain_group(&self, bindings: Vec<(Binder, Term)>, start: u32) -> Box<Group> {
        let (binders, terms): (Vec<_>, Vec<_>) = bindings.into_iter().unzip();
        let values = Items { terms: terms.into(), extent: start..self.tree.len() };
        Box::new(Group { binders: binders.into(), values, knot: 0..0 })
    }

    /// Resolves `members`, which may mention each other, and then `body` in their scope.
    fn group(
        &mut self,
        mut members: Vec<Member>,
        span: Span,
        overrides: Option<Binder>,
        body: impl FnOnce(&mut Self) -> Result<Term>,
    ) -> Result<Term> {
        let (start, depth) = (self.tree.len(), self.reached.len());
        for member in members.iter_mut().filter(|it| matches!(it.definition, Definition::Inherited))
        {
            member.definition =
                Definition::Done(self.value(member.name, member.span, Definition::Inherited)?);
        }
        let names: Vec<_> = members.iter().filter_map(|member| member.name).collect();
        self.declare(&members, depth);
        let (mut bindings, mut knot) = (Vec::new(), 0..0);
        for (index, Member { binder, name, span, definition }) in members.into_iter().enumerate() {
            let mut term = self.value(name, span, definition)?;
            if let (Some(overrides), Some(name)) = (overrides.filter(|&it| it != binder), name) {
                let (set, step) =
                    (self.mention(overrides, span), self.tree.add(Form::Int(name.0.into()), span));
                term = self.tree.add(Form::Lookup(set, [step].into(), term), span);
            }
            self.undefined.remove(&binder);
            if self.reached[depth].is_some_and(|last| last >= binder) {
                knot = if knot.is_empty() { index } else { knot.start }..index + 1;
            }
            bindings.push((binder, term));
        }
        self.reached.pop();
        let group = Group { knot, ..*self.plain_group(bindings, start) };
        let body = body(self)?;
        self.leave(names);
        Ok(self.tree.add(Form::Let(group.into(), body), span))
    }

    /// Brings `members` into scope. One that is inherited from `builtins` stands for the builtin itself.
    fn declare(&mut self, members: &[Member], depth: usize) {
        self.reached.push(None);
        for &Member { binder, name, .. } in members {
            self.undefined.insert(binder, depth);
            name.into_iter().for_each(|name| self.enter(name, binder));
        }
        let overrides = Some(self.symbols.intern("__overrides"));
        let is_plain = members.iter().all(|member| member.name != overrides);
        for member in members.iter().filter(|_| is_plain) {
            if let (Definition::From(Source::Named(set)), Some(name)) =
                (&member.definition, member.name)
                && matches!(self.meaning(*set), Some(Meaning::Builtin(it)) if it.is(&builtins::ALL))
                && let Some(builtin) = builtins::member(self.symbols.name(name))
                && let Some(meaning) = self.scope.get_mut(&name).and_then(|it| it.last_mut())
            {
                *meaning = Meaning::Builtin(builtin);
            }
        }
    }

    fn enter(&mut self, name: Symbol, binder: Binder) {
        self.scope.entry(name).or_default().push(Meaning::Variable(binder));
    }

    fn leave(&mut self, names: impl IntoIterator<Item = Symbol>) {
        names.into_iter().for_each(|name| _ = self.scope.get_mut(&name).and_then(Vec::pop));
    }

    /// The members of a group, whose binders ascend.
    fn members(
        &mut self,
        sources: Vec<(Binder, Expr)>,
        named: impl IntoIterator<Item = (Symbol, (Span, Definition))>,
    ) -> Vec<Member> {
        let sources = sources.into_iter().map(|(binder, expr)| Member {
            binder,
            name: None,
            span: self.span(&expr),
            definition: Definition::Value(expr),
        });
        let mut members: Vec<_> = sources.collect();
        members.extend(named.into_iter().map(|(name, (span, definition))| Member {
            binder: self.binder(),
            name: Some(name),
            span,
            definition,
        }));
        members
    }

    pub(super) fn let_in(&mut self, let_in: &ast::LetIn) -> Result<Term> {
        let Entries { named, dynamic, sources, .. } = self.entries(let_in, true)?;
        if let Some((name, _)) = dynamic.first() {
            return Err(Diagnostic::new("dynamic attributes not allowed in let", self.span(name)));
        }
        let members = self.members(sources, named);
        self.group(members, self.span(let_in), None, |this| this.child(let_in.body()))
    }

    pub(super) fn set_literal(&mut self, set: &impl HasEntry, is_recursive: bool) -> Result<Term> {
        let entries = self.entries(set, is_recursive)?;
        self.set(entries, self.span(set))
    }

    fn set(&mut self, entries: Entries, span: Span) -> Result<Term> {
        let Entries { is_recursive, mut named, dynamic, sources } = entries;
        named.sort_unstable_keys();
        let keys: Vec<_> =
            named.iter().map(|(&name, &(span, _))| self.symbols.entry(name, span)).collect();
        if !is_recursive {
            let members = self.members(sources, []);
            let build = |this: &mut Self| {
                let start = this.tree.len();
                let terms =
                    named.into_iter().map(|(name, (span, it))| this.value(Some(name), span, it));
                let terms = terms.collect::<Result<_>>()?;
                let set = this.fixed(keys, terms, start, span);
                this.extend(set, dynamic)
            };
            return if members.is_empty() {
                build(self)
            } else {
                self.group(members, span, None, build)
            };
        }
        let (members, overrides) =
            (self.members(sources, named), Some(self.symbols.intern("__overrides")));
        let overrides = members.iter().find(|it| it.name == overrides).map(|it| it.binder);
        let binders: Vec<_> =
            members.iter().filter(|it| it.name.is_some()).map(|it| it.binder).collect();
        self.group(members, span, overrides, |this| {
            let start = this.tree.len();
            let terms = binders.into_iter().map(|binder| this.mention(binder, span)).collect();
            let mut set = this.fixed(keys, terms, start, span);
            if let Some(overrides) = overrides {
                let overrides = this.mention(overrides, span);
                set = this.call(&operators::UPDATE, [set, overrides], span);
            }
            this.extend(set, dynamic)
        })
    }

    fn fixed(
        &mut self,
        keys: Vec<symbols::Entry>,
        terms: Box<[Term]>,
        start: u32,
        span: Span,
    ) -> Term {
        let values = Items { terms, extent: start..self.tree.len() };
        self.tree.add(Form::Set(Keys::encode(keys).into(), values), span)
    }

    /// `set` with its `dynamic` attributes.
    fn extend(&mut self, set: Term, dynamic: Vec<(Expr, Definition)>) -> Result<Term> {
        dynamic.into_iter().try_fold(set, |set, (name, definition)| {
            let span = self.span(&name);
            let (name, value) = (self.child(Some(name))?, self.value(None, span, definition)?);
            Ok(self.call(&operators::EXTEND, [set, name, value], span))
        })
    }

    pub(super) fn function(&mut self, lambda: &ast::Lambda) -> Result<Term> {
        let (span, mut names, mut params) = (self.span(lambda), Vec::new(), Vec::new());
        let mut body = Some(Expr::Lambda(lambda.clone()));
        while let Some(Expr::Lambda(inner)) = &body
            && let Some(Param::IdentParam(param)) = inner.param()
            && params.len() < MAX_PARAMS
        {
            let (name, binder) = (self.symbol(&self.need(param.ident())?)?, self.binder());
            self.enter(name, binder);
            names.push(name);
            params.push(binder);
            body = inner.body();
        }
        let function = match lambda.param() {
            Some(Param::Pattern(pattern)) => self.pattern(span, &pattern, lambda.body())?,
            _ => Function { name: None, params, formals: None, body: self.child(body)? },
        };
        self.leave(names);
        Ok(self.tree.add(Form::Function(function.into()), span))
    }

    fn pattern(
        &mut self,
        function: Span,
        pattern: &ast::Pattern,
        body: Option<Expr>,
    ) -> Result<Function> {
        let (set, mut named) = (self.binder(), IndexMap::<_, _, FxBuildHasher>::default());
        let whole =
            pattern.pat_bind().and_then(|it| it.ident()).map(|it| self.symbol(&it)).transpose()?;
        let mut keys = Vec::new();
        for entry in pattern.pat_entries() {
            let (name, span) = (self.symbol(&self.need(entry.ident())?)?, self.span(&entry));
            keys.push((self.symbols.entry(name, span), entry.default().is_some()));
            if named.insert(name, (span, Definition::Formal(set, entry.default()))).is_some()
                || whole == Some(name)
            {
                let message =
                    format!("duplicate formal function argument '{}'", self.symbols.show(name));
                return Err(Diagnostic::new(message, span));
            }
        }
        // A default is likelier to mention the others than the reverse.
        named.sort_by_cached_key(|_, (_, it)| matches!(it, Definition::Formal(_, Some(_))));
        keys.sort_unstable_by_key(|(entry, _)| entry.key);
        let formals = Formals { keys, has_ellipsis: pattern.ellipsis_token().is_some(), whole };
        let formals = Some(FormalsId(self.symbols.formals.insert_full(function, formals).0));
        whole.into_iter().for_each(|name| self.enter(name, set));
        let members = self.members(Vec::new(), named);
        let body = self.group(members, self.span(pattern), None, |this| this.child(body))?;
        self.leave(whole);
        Ok(Function { name: None, params: vec![set], formals, body })
    }

    /// A function from a set that has the attributes `given`, to `body` with those in scope.
    pub(super) fn given(&mut self, given: &[Symbol], body: Option<Expr>) -> Result<Term> {
        let (set, span) = (self.binder(), Span::NONE);
        let members = self.members(
            Vec::new(),
            given.iter().map(|&it| (it, (span, Definition::Formal(set, None)))),
        );
        let body = self.group(members, span, None, |this| this.child(body))?;
        let function = Function { name: None, params: vec![set], formals: None, body };
        Ok(self.tree.add(Form::Function(function.into()), span))
    }
}
