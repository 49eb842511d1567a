//! Prints a program, and its places and types for messages.

use std::fmt::{self, Display, Formatter};

use midspan_base::{Id, Mutability, Name, descend};

use crate::ir::{Form, Function, Projection, Step};
use crate::{
    Borrow, Label, Lifetime, Local, Operand, Piece, Place, Position, Program, Role, Rvalue,
    Statement, Test, Type, Unary,
};

/// Deeper blocks are indented no further, so that the text stays linear in size.
const MAX_INDENT: usize = 32;

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn lifetime(lifetime: Lifetime) -> String {
    match lifetime {
        Lifetime::Erased => "'_".into(),
        Lifetime::Static => "'static".into(),
        Lifetime::Param(index) => format!("'{index}"),
        Lifetime::Bound(index) => format!("'for{index}"),
    }
}

impl Program {
    pub(crate) fn show_type(&self, ty: &Type) -> String {
        let mut parts: Vec<_> =
            ty.parts().iter().map(|it| descend(|| self.show_type(it))).collect();
        let result = if let Type::Function(_) = ty { parts.pop() } else { None };
        let parts = list(parts);
        match ty {
            Type::Int(integer) => integer.to_string(),
            Type::Bool => "bool".into(),
            Type::Char => "char".into(),
            Type::Tuple(_) => format!("({parts})"),
            Type::Data(id, _) if parts.is_empty() => self.data[*id].name.escape_debug().to_string(),
            Type::Data(id, _) => format!("{}<{parts}>", self.data[*id].name.escape_debug()),
            Type::Box(_) => format!("Box<{parts}>"),
            Type::Option(_) => format!("Option<{parts}>"),
            Type::Ref(lasts, mutability, _) => {
                let is_said = *lasts != Lifetime::Erased;
                let lasts = if is_said { lifetime(*lasts) + " " } else { String::new() };
                let mutable = if *mutability == Mutability::Mutable { "mut " } else { "" };
                format!("&{lasts}{mutable}{parts}")
            }
            Type::Param(index) => format!("T{index}"),
            Type::Array(_, length) => format!("[{parts}; {length}]"),
            Type::Slice(_) => format!("[{parts}]"),
            Type::Function(_) => format!("fn({parts}) -> {}", result.unwrap_or_default()),
            Type::Lifetime(it) => lifetime(*it),
        }
    }

    fn variant_name(&self, ty: &Type, variant: u32) -> String {
        match ty {
            Type::Data(id, _) => {
                self.data[*id].variants[variant as usize].name.escape_debug().to_string()
            }
            Type::Option(_) => if variant == 0 { "None" } else { "Some" }.into(),
            Type::Box(_) => "Box".into(),
            _ => String::new(),
        }
    }

    /// The name of a field that `ty` has.
    pub(crate) fn field_name(&self, ty: &Type, Step { form, index }: Step) -> String {
        let Type::Data(id, _) = ty else { return index.to_string() };
        let variant = &self.data[*id].variants[form.variant() as usize];
        variant.fields[index as usize].0.escape_debug().to_string()
    }

    /// A place much as Rust has it. It is `path` from something of type `ty` that is shown as `text`.
    pub(crate) fn show_path(
        &self,
        mut text: String,
        mut ty: Type,
        path: &[Projection],
        show_index: impl Fn(Local) -> String,
    ) -> String {
        // As in Rust, a field or an element is reached through pointers without saying so.
        let mut stars = 0;
        for &projection in path {
            let suffix = match projection {
                Projection::Deref | Projection::Field(Step { form: Form::Box, .. }) => None,
                Projection::Field(step) => {
                    if self.variants(&ty) > 1 {
                        let variant = self.variant_name(&ty, step.form.variant());
                        text = format!("({}{text} as {variant})", "*".repeat(stars));
                    }
                    Some(format!(".{}", self.field_name(&ty, step)))
                }
                Projection::Index(index) => Some(format!("[{}]", show_index(index))),
                Projection::Range(start, end) => {
                    Some(format!("[{}..{}]", show_index(start), show_index(end)))
                }
                Projection::Element(Position::FromStart(before), _) => Some(format!("[{before}]")),
                Projection::Element(Position::FromEnd(after), _) => {
                    Some(format!("[-{}]", u64::from(after) + 1))
                }
                Projection::Rest(before, 0) => Some(format!("[{before}..]")),
                Projection::Rest(before, after) => Some(format!("[{before}..-{after}]")),
            };
            stars = if suffix.is_some() { 0 } else { stars + 1 };
            text.extend(suffix);
            ty = self.project(&ty, projection).unwrap_or(ty);
        }
        "*".repeat(stars) + &text
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (_, data) in self.data.iter() {
            let variants = data.variants.iter().map(|variant| {
                let field = |(name, ty): &(Name, Type)| {
                    format!("{}: {}", name.escape_debug(), self.show_type(ty))
                };
                format!(
                    "{}({})",
                    variant.name.escape_debug(),
                    list(variant.fields.iter().map(field))
                )
            });
            write!(f, "type {}", data.name.escape_debug())?;
            if !data.variants.is_empty() {
                write!(f, " = {}", variants.collect::<Vec<_>>().join(" | "))?;
            }
            if let Some(code) = data.code {
                write!(f, " with code {}", self.functions[code].name.escape_debug())?;
            }
            writeln!(f)?;
        }
        self.functions
            .iter()
            .try_for_each(|(_, function)| Printer { program: self, function }.function(f))
    }
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a Function,
}

impl Printer<'_> {
    fn function(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Function { name, signature, role, .. } = self.function;
        let prefix = match role {
            Role::Ordinary => "",
            Role::Template => "template ",
            Role::Declared => "declared ",
            Role::Trusted => "trusted ",
        };
        let keyword = if self.function.is_constant { "const" } else { "fn" };
        let params = list(signature.params.iter().map(|ty| self.program.show_type(ty)));
        write!(
            f,
            "\n{prefix}{keyword} {}({params}) -> {} ",
            name.escape_debug(),
            self.program.show_type(&signature.result)
        )?;
        for &(longer, shorter) in &signature.bounds {
            write!(f, "where {}: {} ", lifetime(longer), lifetime(shorter))?;
        }
        if let Some(choices) = &signature.hidden {
            write!(f, "hiding({}) ", list(choices.iter().copied().map(lifetime)))?;
        }
        if *role == Role::Declared {
            writeln!(f, "{{ .. }}")
        } else {
            self.block(f, Function::body(), 0)
        }
    }

    fn block(&self, f: &mut Formatter<'_>, label: Label, depth: usize) -> fmt::Result {
        let block = &self.function.blocks[label];
        let [outer, inner] = [depth, depth + 1].map(|depth| "  ".repeat(depth.min(MAX_INDENT)));
        writeln!(f, "b{} {{", label.index())?;
        for &local in &block.locals {
            let variable = &self.function.locals[local];
            let mutable = if variable.mutability == Mutability::Mutable { "mut " } else { "" };
            writeln!(
                f,
                "{inner}let {mutable}{}: {}",
                self.local(local),
                self.program.show_type(&variable.ty)
            )?;
        }
        for (statement, _) in &block.statements {
            write!(f, "{inner}{}", self.statement(statement))?;
            match statement {
                Statement::Block(body) | Statement::Loop(body) => {
                    descend(|| self.block(f, *body, depth + 1))?
                }
                Statement::Switch(place, arms, otherwise) => {
                    writeln!(f)?;
                    let arms = arms.iter().map(|(tests, body)| {
                        (list(tests.iter().map(|test| self.test(place, test))), *body)
                    });
                    for (tests, body) in arms.chain(otherwise.map(|body| ("_".into(), body))) {
                        write!(f, "{inner}| {tests} => ")?;
                        descend(|| self.block(f, body, depth + 1))?;
                    }
                }
                _ => writeln!(f)?,
            }
        }
        writeln!(f, "{outer}}}")
    }

    fn test(&self, place: &Place, test: &Test) -> String {
        match test {
            Test::Variant(variant) => self.program.variant_name(&place.ty, *variant),
            Test::Range(range) if range.start() == range.end() => range.start().to_string(),
            Test::Range(range) => format!("{range:?}"),
        }
    }

    fn statement(&self, statement: &Statement) -> String {
        let pieces = |pieces: &[Piece]| {
            list(pieces.iter().map(|piece| match piece {
                Piece::Text(text) => format!("{text:?}"),
                Piece::Value(operand) => self.operand(operand),
            }))
        };
        match statement {
            Statement::Assign(place, rvalue) => {
                format!("{} = {}", self.place(place), self.rvalue(&place.ty, rvalue))
            }
            Statement::Call(place, callee, _, args) => {
                let name = self.program.functions[*callee].name.escape_debug();
                format!("{} = {name}({})", self.place(place), self.operands(args))
            }
            Statement::Swap(left, right) => {
                format!("swap {}, {}", self.place(left), self.place(right))
            }
            Statement::Switch(place, ..) => format!("switch {}", self.place(place)),
            Statement::Block(_) => String::new(),
            Statement::Loop(_) => "loop ".into(),
            Statement::Break(label) => format!("break b{}", label.index()),
            Statement::Continue(label) => format!("continue b{}", label.index()),
            Statement::Return => "return".into(),
            Statement::Print(all) => format!("print {}", pieces(all)),
            Statement::Panic(all) => format!("panic {}", pieces(all)),
            Statement::Unreachable => "unreachable".into(),
            Statement::CallPointer(place, callee, args) => {
                format!(
                    "{} = ({})({})",
                    self.place(place),
                    self.operand(callee),
                    self.operands(args)
                )
            }
            Statement::Ascribe(place, ty) => {
                format!("ascribe {}: {}", self.place(place), self.program.show_type(ty))
            }
            Statement::Mention(place) => format!("mention {}", self.place(place)),
        }
    }

    fn rvalue(&self, ty: &Type, rvalue: &Rvalue) -> String {
        match rvalue {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::Borrow(Borrow::Shared, place) => format!("&{}", self.place(place)),
            Rvalue::Borrow(Borrow::Mutable, place) => format!("&mut {}", self.place(place)),
            Rvalue::Borrow(Borrow::TwoPhase, place) => format!("&two_phase {}", self.place(place)),
            Rvalue::Borrow(Borrow::Shallow, place) => format!("&shallow {}", self.place(place)),
            Rvalue::Aggregate(_, elements) if matches!(ty, Type::Array(..)) => {
                format!("[{}]", self.operands(elements))
            }
            Rvalue::Promote(operand) => format!("promote {}", self.operand(operand)),
            Rvalue::Aggregate(variant, fields) => {
                format!("{}({})", self.program.variant_name(ty, *variant), self.operands(fields))
            }
            Rvalue::Discriminant(place) => format!("discriminant {}", self.place(place)),
            Rvalue::Unary(Unary::Neg, operand) => format!("-{}", self.operand(operand)),
            Rvalue::Unary(Unary::Not, operand) => format!("!{}", self.operand(operand)),
            Rvalue::Binary(op, left, right) => {
                format!("{} {op} {}", self.operand(left), self.operand(right))
            }
            Rvalue::Cast(operand) => {
                format!("{} as {}", self.operand(operand), self.program.show_type(ty))
            }
            Rvalue::Length(place) => format!("length {}", self.place(place)),
            Rvalue::Repeat(operand) => format!("repeat {}", self.operand(operand)),
            Rvalue::Unsize(operand) => format!("unsize {}", self.operand(operand)),
            Rvalue::Allocate(operand) => format!("allocate {}", self.operand(operand)),
            Rvalue::Bytes(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
            Rvalue::Function(callee, _) => {
                format!("fn {}", self.program.functions[*callee].name.escape_debug())
            }
        }
    }

    fn operands(&self, operands: &[Operand]) -> String {
        list(operands.iter().map(|operand| self.operand(operand)))
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Copy(place) => format!("copy {}", self.place(place)),
            Operand::Move(place) => format!("move {}", self.place(place)),
            Operand::Constant(number, ty) => format!("{number}_{}", self.program.show_type(ty)),
        }
    }

    fn place(&self, place: &Place) -> String {
        let ty = self.function.locals[place.local].ty.clone();
        self.program.show_path(self.local(place.local), ty, &place.path, |index| self.local(index))
    }

    fn local(&self, local: Local) -> String {
        format!(
            "{}_{}",
            self.function.locals[local].name.as_deref().unwrap_or("").escape_debug(),
            local.index()
        )
    }
}
