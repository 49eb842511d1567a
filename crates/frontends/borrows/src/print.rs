//! Prints a program, and its places and types for messages.

use std::fmt::{self, Display, Formatter};

use midspan_base::{Id, Mutability, Name, descend};

use crate::ir::{Form, Function, Projection, Step};
use crate::{
    Borrow, Label, Lifetime, Local, Operand, Piece, Place, Program, Rvalue, Statement, Test, Type,
    Unary,
};

/// Deeper blocks are indented no further, so that the text stays linear in size.
const MAX_INDENT: usize = 32;

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn lifetime(lifetime: Lifetime) -> String {
    match lifetime {
        Lifetime::Erased => String::new(),
        Lifetime::Static => "'static".into(),
        Lifetime::Param(index) => format!("'{index}"),
        _ => todo!(),
    }
}

impl Program {
    pub(crate) fn show_type(&self, ty: &Type) -> String {
        let parts = list(ty.parts().iter().map(|part| self.show_type(part)));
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
                let gap = if *lasts == Lifetime::Erased { "" } else { " " };
                let mutable = if *mutability == Mutability::Mutable { "mut " } else { "" };
                format!("&{}{gap}{mutable}{parts}", lifetime(*lasts))
            }
            Type::Param(index) => format!("T{index}"),
            _ => todo!(),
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

    /// `place` much as Rust has it, given how to show its local.
    pub(crate) fn show_place(
        &self,
        function: &Function,
        place: &Place,
        mut text: String,
    ) -> String {
        let mut ty = function.locals[place.local].ty.clone();
        // As in Rust, a field is reached through pointers without saying so.
        let mut stars = 0;
        for &projection in &place.path {
            ty = match projection {
                Projection::Field(step @ Step { form: Form::Variant { variant, .. }, index }) => {
                    if self.variants(&ty) > 1 {
                        text = format!(
                            "({}{text} as {})",
                            "*".repeat(stars),
                            self.variant_name(&ty, variant)
                        );
                    }
                    let field = match &ty {
                        Type::Data(id, _) => self.data[*id].variants[variant as usize].fields
                            [index as usize]
                            .0
                            .to_string(),
                        _ => index.to_string(),
                    };
                    (text, stars) = (format!("{text}.{}", field.escape_debug()), 0);
                    self.field_type(&ty, step)
                }
                _ => {
                    stars += 1;
                    ty.parts()[0].clone()
                }
            };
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
            writeln!(
                f,
                "type {} = {}",
                data.name.escape_debug(),
                variants.collect::<Vec<_>>().join(" | ")
            )?;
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
        let Function { name, signature, .. } = self.function;
        let params = list(signature.params.iter().map(|ty| self.program.show_type(ty)));
        write!(
            f,
            "\nfn {}({params}) -> {} ",
            name.escape_debug(),
            self.program.show_type(&signature.result)
        )?;
        for &(longer, shorter) in &signature.bounds {
            write!(f, "where {}: {} ", lifetime(longer), lifetime(shorter))?;
        }
        self.block(f, Function::body(), 0)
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
            _ => todo!(),
        }
    }

    fn rvalue(&self, ty: &Type, rvalue: &Rvalue) -> String {
        match rvalue {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::Borrow(Borrow::Shared, place) => format!("&{}", self.place(place)),
            Rvalue::Borrow(Borrow::Mutable, place) => format!("&mut {}", self.place(place)),
            Rvalue::Borrow(Borrow::TwoPhase, place) => format!("&two_phase {}", self.place(place)),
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
            _ => todo!(),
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
        self.program.show_place(self.function, place, self.local(place.local))
    }

    fn local(&self, local: Local) -> String {
        format!(
            "{}_{}",
            self.function.locals[local].name.as_deref().unwrap_or("").escape_debug(),
            local.index()
        )
    }
}
