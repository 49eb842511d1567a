//! Reads one phrase, and types it and builds its Lambda in the same pass.

use std::collections::{HashMap, HashSet};

use midspan::lambda::{Builder, Comparison, Expr, FunctionOptions, IntOp, Layout, Tag, Unit, Var};
use midspan::patterns::{self, Arm, Pattern, Variants};
use midspan::{Diagnostic, Span, descend};

use crate::tokens::{Result, Tokens, is_name, string};
use crate::types::{Solution, Type, named};

const BUILT_IN: [&str; 4] = ["int", "bool", "string", "unit"];
const OPERATORS: [&[&str]; 3] = [&["=", "<"], &["+", "-"], &["*", "/"]];

/// What earlier phrases have defined.
#[derive(Default)]
pub(crate) struct Globals {
    pub(crate) types: Solution,
    /// The unit that exports each value.
    pub(crate) values: HashMap<String, (String, Type)>,
    /// The names of the types. None is declared twice, or its old values would change their meaning.
    declared: HashSet<String>,
    /// For each constructor, its variant, and a tuple of its result's and its fields' types.
    constructors: HashMap<String, (Variants, u16, Type)>,
}

pub(crate) struct Phrase<'s> {
    tokens: Tokens<'s>,
    globals: &'s mut Globals,
    b: Builder,
    locals: Vec<(&'s str, Var, Type)>,
}

type Typed = (Expr, Type);

fn simple(name: &str) -> Type {
    named(name, [])
}

impl<'s> Phrase<'s> {
    pub(crate) fn new(tokens: Tokens<'s>, globals: &'s mut Globals) -> Self {
        Self { tokens, globals, b: Builder::new(), locals: Vec::new() }
    }

    /// The phrase as a unit, with the name that it defines and its type.
    pub(crate) fn read(mut self, unit: &str) -> Result<(Unit, &'s str, Type)> {
        let (name, (body, ty)) = if self.tokens.eat("type") {
            ("-", self.declaration().map(|()| (self.b.int(0), simple("unit")))?)
        } else if self.tokens.eat("def") {
            self.definition()?
        } else {
            ("-", self.sequence()?)
        };
        self.tokens.expect("")?;
        Ok((self.b.finish(unit, body)?, name, ty))
    }

    /// `list(a) = Nil | Cons(a, list(a))`
    fn declaration(&mut self) -> Result<()> {
        let (span, name) = (self.tokens.peek().1, self.tokens.name()?);
        if BUILT_IN.contains(&name) || !self.globals.declared.insert(name.into()) {
            return Err(Diagnostic::new("this type is declared already", span));
        }
        let params = self.list(|this| Ok((this.tokens.name()?, this.globals.types.unknown())))?;
        let (result, mut variants) =
            (named(name, params.iter().map(|it| it.1.clone())), Vec::new());
        self.tokens.expect("=")?;
        while variants.is_empty() || self.tokens.eat("|") {
            variants.push((self.tokens.name()?, self.list(|this| this.type_expression(&params))?));
        }
        let all = Variants::new(variants.iter().map(|(name, fields)| (*name, fields.len())));
        for (index, (name, fields)) in (0..=u16::MAX).zip(variants) {
            let types = named("*", [result.clone()].into_iter().chain(fields));
            self.globals.constructors.insert(name.into(), (all.clone(), index, types));
        }
        Ok(())
    }

    fn type_expression(&mut self, params: &[(&str, Type)]) -> Result<Type> {
        let name = self.tokens.name()?;
        match params.iter().find(|param| param.0 == name) {
            Some((_, ty)) => Ok(ty.clone()),
            None => Ok(named(name, self.list(|this| this.type_expression(params))?)),
        }
    }

    /// `(item, item)`, or nothing.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.tokens.eat("(") && !self.tokens.eat(")") {
            while items.is_empty() || self.tokens.eat(",") {
                items.push(descend(|| item(self))?);
            }
            self.tokens.expect(")")?;
        }
        Ok(items)
    }

    /// `name param param = body`. A function may call itself.
    fn definition(&mut self) -> Result<(&'s str, Typed)> {
        let (span, name) = (self.tokens.peek().1, self.tokens.name()?);
        if self.tokens.eat("=") {
            return Ok((name, self.sequence()?));
        }
        let (var, own) = self.declare(name, self.b.var(name, Layout::VALUE));
        let (function, ty) = self.function(name, "=")?;
        self.globals.types.unify(&own, &ty, span)?;
        Ok((name, (self.b.let_rec([(var, function)], self.b.get(var)), ty)))
    }

    fn declare(&mut self, name: &'s str, var: Var) -> (Var, Type) {
        let ty = self.globals.types.unknown();
        self.locals.push((name, var, ty.clone()));
        (var, ty)
    }

    fn variable(&mut self) -> Result<(Var, Type)> {
        let (b, name) = (self.b.at(self.tokens.peek().1), self.tokens.name()?);
        Ok(self.declare(name, b.var(name, Layout::VALUE)))
    }

    fn function(&mut self, name: &str, separator: &str) -> Result<Typed> {
        let (b, mut params) = (self.b.at(self.tokens.peek().1), vec![self.variable()?]);
        while !self.tokens.eat(separator) {
            params.push(self.variable()?);
        }
        let (body, result) = self.sequence()?;
        let function =
            b.function_with(FunctionOptions::new().name(name), params.iter().map(|it| it.0), body);
        Ok((
            function,
            params.into_iter().rfold(result, |rest, (_, param)| named("->", [param, rest])),
        ))
    }

    /// What `read` gives, which must be of type `ty`.
    fn typed(&mut self, ty: &Type, read: impl FnOnce(&mut Self) -> Result<Typed>) -> Result<Expr> {
        let (span, (expr, found)) = (self.tokens.peek().1, read(self)?);
        self.globals.types.unify(ty, &found, span).map(|()| expr)
    }

    /// An expression of type `ty`, and then `keyword`.
    fn until(&mut self, ty: &Type, keyword: &str) -> Result<Expr> {
        let expr = self.typed(ty, Self::sequence)?;
        self.tokens.expect(keyword).map(|()| expr)
    }

    fn sequence(&mut self) -> Result<Typed> {
        let first = self.expression()?;
        if !self.tokens.eat(";") {
            return Ok(first);
        }
        descend(|| self.sequence()).map(|(rest, ty)| (self.b.seq(first.0, rest), ty))
    }

    fn expression(&mut self) -> Result<Typed> {
        let (scope, ty) = (self.locals.len(), self.globals.types.unknown());
        let expr = descend(|| self.form(&ty))?;
        self.locals.truncate(scope);
        Ok((expr, ty))
    }

    fn form(&mut self, ty: &Type) -> Result<Expr> {
        let (keyword, span) = self.tokens.peek();
        let b = self.b.at(span);
        if !["let", "var", "fun", "if", "while", "raise", "try", "match"].contains(&keyword) {
            return self.typed(ty, |this| this.operation(0));
        }
        self.tokens.next();
        Ok(match keyword {
            "let" | "var" => {
                let (name, own) = (self.tokens.name()?, self.globals.types.unknown());
                self.tokens.expect("=")?;
                let value = self.until(&own, "in")?;
                let var = if keyword == "var" {
                    b.mutable(name, Layout::VALUE)
                } else {
                    b.var(name, Layout::VALUE)
                };
                self.locals.push((name, var, own));
                b.let_in(var, value, self.typed(ty, Self::sequence)?)
            }
            "fun" => self.typed(ty, |this| this.function("fun", "->"))?,
            "if" => b.if_else(
                self.until(&simple("bool"), "then")?,
                self.until(ty, "else")?,
                self.typed(ty, Self::expression)?,
            ),
            "while" => {
                self.globals.types.unify(ty, &simple("unit"), span)?;
                b.while_loop(self.until(&simple("bool"), "do")?, self.until(ty, "done")?)
            }
            "raise" => b.raise(self.typed(&simple("string"), Self::atom)?),
            "try" => {
                let (body, (message, own)) = (self.until(ty, "with")?, self.variable()?);
                self.globals.types.unify(&own, &simple("string"), span)?;
                self.tokens.expect("->")?;
                b.try_with(body, message, self.typed(ty, Self::expression)?)
            }
            _ => self.matching(&b, ty)?,
        })
    }

    /// `subject with | pattern when guard -> body | ... end`
    fn matching(&mut self, b: &Builder, ty: &Type) -> Result<Expr> {
        let (of, mut arms, mut spans) = (self.globals.types.unknown(), Vec::new(), Vec::new());
        let subject = self.until(&of, "with")?;
        while self.tokens.eat("|") {
            let scope = self.locals.len();
            spans.push(self.tokens.peek().1);
            let pattern = self.pattern(&of)?;
            let guard = self
                .tokens
                .eat("when")
                .then(|| self.typed(&simple("bool"), Self::sequence))
                .transpose()?;
            self.tokens.expect("->")?;
            let arm = Arm::new(pattern, self.typed(ty, Self::sequence)?);
            arms.push(if let Some(guard) = guard { arm.when(guard) } else { arm });
            self.locals.truncate(scope);
        }
        self.tokens.expect("end")?;
        let matched = patterns::compile(b, subject, arms, b.invalid("no arm takes the value"))?;
        match (matched.missing, matched.unreachable.first()) {
            (Some(example), _) => Err(Diagnostic::new(format!("no arm takes {example}"), b.span())),
            (_, Some(&arm)) => Err(Diagnostic::new("no value reaches this arm", spans[arm])),
            _ => Ok(matched.expr),
        }
    }

    fn pattern(&mut self, of: &Type) -> Result<Pattern> {
        let (token, span) = self.tokens.peek();
        let (pattern, ty) = if token == "(" {
            let mut fields = self.fields(Self::pattern)?;
            match fields.len() {
                0 => (Pattern::any(), simple("unit")),
                1 => fields.remove(0),
                _ => {
                    let (fields, types): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
                    (Pattern::tuple(fields), named("*", types))
                }
            }
        } else if let Some((variants, index, ty, fields)) = self.constructor(Self::pattern)? {
            (variants.pattern(index, fields), ty)
        } else if let Ok(number) = token.parse() {
            self.tokens.next();
            (Pattern::int(number), simple("int"))
        } else if let Some(text) = string(token) {
            self.tokens.next();
            (Pattern::bytes(text), simple("string"))
        } else {
            self.variable().map(|(var, ty)| (Pattern::var(var), ty))?
        };
        self.globals.types.unify(of, &ty, span).map(|()| pattern)
    }

    /// A list of things that `read` gives, each with its type.
    fn fields<T>(&mut self, read: fn(&mut Self, &Type) -> Result<T>) -> Result<Vec<(T, Type)>> {
        self.list(|this| {
            let ty = this.globals.types.unknown();
            Ok((read(this, &ty)?, ty))
        })
    }

    /// A constructor and its fields, if that is next.
    #[allow(clippy::type_complexity)]
    fn constructor<T>(
        &mut self,
        read: fn(&mut Self, &Type) -> Result<T>,
    ) -> Result<Option<(Variants, u16, Type, Vec<T>)>> {
        let (token, span) = self.tokens.peek();
        let Some((variants, index, declared)) = self.globals.constructors.get(token).cloned()
        else {
            return Ok(None);
        };
        self.tokens.next();
        let has_fields = matches!(&declared, Type::Named(_, types) if types.len() > 1);
        let (fields, types): (Vec<_>, Vec<_>) =
            if has_fields { self.fields(read)?.into_iter().unzip() } else { Default::default() };
        let (declared, result) =
            (self.globals.types.instance(&declared), self.globals.types.unknown());
        self.globals.types.unify(
            &declared,
            &named("*", [result.clone()].into_iter().chain(types)),
            span,
        )?;
        Ok(Some((variants, index, result, fields)))
    }

    fn operation(&mut self, level: usize) -> Result<Typed> {
        let Some(operators) = OPERATORS.get(level) else { return self.application() };
        let (start, mut left) = (self.tokens.peek().1, self.operation(level + 1)?);
        while operators.contains(&self.tokens.peek().0) {
            let ((operator, span), int) = (self.tokens.next(), simple("int"));
            self.globals.types.unify(&int, &left.1, start)?;
            let (b, right) = (self.b.at(span), self.typed(&int, |this| this.operation(level + 1))?);
            left = match operator {
                "=" => (b.compare(Comparison::Eq, left.0, right), simple("bool")),
                "<" => (b.compare(Comparison::Lt, left.0, right), simple("bool")),
                "+" => (b.arithmetic(IntOp::Add, left.0, right), int),
                "-" => (b.arithmetic(IntOp::Sub, left.0, right), int),
                "*" => (b.arithmetic(IntOp::Mul, left.0, right), int),
                _ => (b.divide(left.0, right, b.bytes("division by zero")), int),
            };
        }
        Ok(left)
    }

    fn application(&mut self) -> Result<Typed> {
        let starts_atom = |token: &str| {
            is_name(token)
                || token.starts_with(|it: char| it.is_ascii_digit() || "(\"".contains(it))
        };
        let (span, (callee, mut ty), mut args) = (self.tokens.peek().1, self.atom()?, Vec::new());
        while starts_atom(self.tokens.peek().0) {
            let [param, result] = [(); 2].map(|()| self.globals.types.unknown());
            self.globals.types.unify(&named("->", [param.clone(), result.clone()]), &ty, span)?;
            args.push(self.typed(&param, Self::atom)?);
            ty = result;
        }
        Ok((if args.is_empty() { callee } else { self.b.at(span).apply(callee, args) }, ty))
    }

    fn atom(&mut self) -> Result<Typed> {
        let (token, span) = self.tokens.peek();
        let (b, field) =
            (self.b.at(span), |this: &mut Self, ty: &Type| this.typed(ty, Self::sequence));
        if token == "(" {
            let (fields, mut types): (Vec<_>, Vec<_>) = self.fields(field)?.into_iter().unzip();
            return Ok(match fields[..] {
                [] => (b.int(0), simple("unit")),
                [only] => (only, types.remove(0)),
                _ => (b.block(Tag(0), fields), named("*", types)),
            });
        }
        if let Some((variants, index, ty, fields)) = self.constructor(field)? {
            return Ok((variants.construct(&b, index, fields), ty));
        }
        let literal = string(token).map(|text| (b.bytes(text), simple("string")));
        match literal.or_else(|| token.parse().ok().map(|number| (b.int(number), simple("int")))) {
            Some(literal) => Ok((self.tokens.next(), literal).1),
            None if is_name(token) => self.name(&b, span),
            None => Err(self.tokens.expected("an expression")),
        }
    }

    /// The use of a variable, or an assignment. Midspan refuses one to a variable that is not a `var`.
    fn name(&mut self, b: &Builder, span: Span) -> Result<Typed> {
        let name = self.tokens.name()?;
        if let Some((_, var, ty)) = self.locals.iter().rfind(|local| local.0 == name).cloned() {
            if self.tokens.eat(":=") {
                return Ok((b.assign(var, self.typed(&ty, Self::expression)?), simple("unit")));
            }
            return Ok((b.get(var), ty));
        }
        let unbound = || Diagnostic::new(format!("`{name}` is not defined"), span);
        let (unit, ty) = self.globals.values.get(name).ok_or_else(unbound)?;
        Ok((b.import(&**unit), self.globals.types.instance(ty)))
    }
}
