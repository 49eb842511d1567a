//! The printer of the `.fl` format: the program's items, in the order of their first mention.
//!
//! Labels depend on that order alone, never on ids, so programs that differ only in numbering
//! print alike. Origins are not printed.

mod function;
mod graphviz;

use std::collections::VecDeque;
use std::fmt::{self, Display, Formatter, Write};
use std::ops::Range;

use midspan_base::{Id, IdMap, Listing, Literal, text};
use rustc_hash::FxHashMap;

use self::function::FunctionPrinter;
use crate::program::boxed_literal;
use crate::{Code, Cont, FORMAT_VERSION, Group, NameId, Phase, Program, Simple, Static, Symbol};

/// Writes the text that `docs/flambda.md` describes. The program need not be valid, but its ids
/// must be in range.
impl Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(self.listing().text())
    }
}

impl Program {
    /// That text, with the source of each line.
    pub fn listing(&self) -> Listing {
        Printer::print(self).out
    }
}

/// A name, if there is one, and how many entities had it before.
#[derive(Clone, Copy)]
struct Label {
    name: Option<NameId>,
    number: u32,
}

/// The labels of one sort of entity.
struct Labels<I> {
    given: IdMap<I, Option<Label>>,
    counts: FxHashMap<Option<NameId>, u32>,
}

impl<I: Id> Labels<I> {
    fn new(len: usize) -> Self {
        Self { given: IdMap::filled(len, None), counts: FxHashMap::default() }
    }

    /// The label of `id`. If this is its first mention, `on_first` is called.
    fn get(&mut self, id: I, name: Option<NameId>, on_first: impl FnOnce()) -> Label {
        *self.given[id].get_or_insert_with(|| {
            on_first();
            let count = self.counts.entry(name).or_default();
            *count += 1;
            Label { name, number: *count - 1 }
        })
    }
}

enum Data {
    Group(Group),
    Symbol(Symbol),
}

struct Printer<'a> {
    program: &'a Program,
    out: Listing,
    /// Where each continuation is in the text.
    conts: Vec<(Code, Cont, Range<usize>)>,
    functions: Labels<Code>,
    groups: Labels<Group>,
    symbols: Labels<Symbol>,
    pending_functions: VecDeque<Code>,
    pending_data: VecDeque<Data>,
}

impl<'a> Printer<'a> {
    fn print(program: &'a Program) -> Self {
        let mut printer = Self {
            program,
            out: Listing::default(),
            conts: Vec::new(),
            functions: Labels::new(program.functions.len()),
            groups: Labels::new(program.groups.len()),
            symbols: Labels::new(program.statics.len()),
            pending_functions: VecDeque::new(),
            pending_data: VecDeque::new(),
        };
        printer.program().expect("text can be added to");
        printer
    }

    fn program(&mut self) -> fmt::Result {
        let program = self.program;
        let phase = if program.phase == Phase::Lowered { " lowered" } else { "" };
        writeln!(self.out, "flambda {FORMAT_VERSION}{phase}")?;
        for unit in &program.units {
            self.text("\nunit ")?;
            self.name(unit.name)?;
            self.text(" = ")?;
            self.code(unit.init)?;
            self.text("\n")?;
            self.flush()?;
        }
        for (code, _) in program.functions.iter() {
            self.code_label(code);
            self.flush()?;
        }
        for (group, _) in program.groups.iter() {
            self.group_label(group);
        }
        for (symbol, data) in program.statics.iter() {
            if !matches!(data, Static::Export(_)) {
                self.label_with_fields(symbol);
            }
        }
        self.flush()
    }

    /// Labels `symbol` and the data that it reaches, in the order in which the text mentions them.
    fn label_with_fields(&mut self, symbol: Symbol) {
        let mut next = self.pending_data.len();
        self.symbol_label(symbol);
        while let Some(&Data::Symbol(symbol)) = self.pending_data.get(next) {
            next += 1;
            let Static::Block(_, fields) = &self.program[symbol] else { continue };
            for field in fields {
                if let Simple::Symbol(field) = *field {
                    self.symbol_label(field);
                }
            }
        }
    }

    /// Defines all that has been mentioned. Data comes straight after the function that names it.
    fn flush(&mut self) -> fmt::Result {
        loop {
            if !self.pending_data.is_empty() {
                self.text("\n")?;
            }
            while let Some(data) = self.pending_data.pop_front() {
                match data {
                    Data::Group(group) => self.define_group(group)?,
                    Data::Symbol(symbol) => self.define_static(symbol)?,
                }
                self.text("\n")?;
            }
            let Some(code) = self.pending_functions.pop_front() else { return Ok(()) };
            FunctionPrinter::print(self, code)?;
        }
    }

    fn define_group(&mut self, group: Group) -> fmt::Result {
        let info = &self.program[group];
        self.text("group ")?;
        self.group(group)?;
        self.text(" = ")?;
        separated(self, &info.members, |this, &code| this.code(code))?;
        if info.slots.is_empty() {
            return Ok(());
        }
        self.text(" captures ")?;
        parenthesised(self, &info.slots, |this, kind| this.text(kind.name()))
    }

    fn define_static(&mut self, symbol: Symbol) -> fmt::Result {
        self.text("static ")?;
        self.symbol(symbol)?;
        self.text(" = ")?;
        match &self.program[symbol] {
            Static::Block(tag, fields) => {
                write!(self.out, "block.{}", tag.0)?;
                parenthesised(self, fields, |this, &field| this.constant(field))
            }
            Static::Bytes(bytes) => text::write_string(&mut self.out, bytes),
            Static::Floats(floats) => {
                self.text("floats")?;
                parenthesised(self, floats, |this, &bits| this.literal(Literal::F64(bits)))
            }
            &Static::Boxed(boxed, bits) => {
                write!(self.out, "box.{boxed}(")?;
                self.literal(boxed_literal(boxed, bits))?;
                self.text(")")
            }
            &Static::Closure(code) => self.text("closure ").and_then(|()| self.code(code)),
            Static::Cell | Static::Export(_) => self.text("cell"),
        }
    }

    fn constant(&mut self, constant: Simple) -> fmt::Result {
        match constant {
            Simple::Literal(literal) => self.literal(literal),
            Simple::Symbol(symbol) => self.symbol(symbol),
            Simple::Var(_) => self.text("%?"),
        }
    }

    fn code_label(&mut self, code: Code) -> Label {
        self.functions.get(code, self.program[code].name, || self.pending_functions.push_back(code))
    }

    fn group_label(&mut self, group: Group) -> Label {
        self.groups.get(group, None, || self.pending_data.push_back(Data::Group(group)))
    }

    fn symbol_label(&mut self, symbol: Symbol) -> Label {
        self.symbols.get(symbol, None, || self.pending_data.push_back(Data::Symbol(symbol)))
    }

    fn code(&mut self, code: Code) -> fmt::Result {
        let label = self.code_label(code);
        self.label("@", label)
    }

    fn group(&mut self, group: Group) -> fmt::Result {
        let label = self.group_label(group);
        self.label("&", label)
    }

    fn symbol(&mut self, symbol: Symbol) -> fmt::Result {
        if let Static::Export(unit) = self.program[symbol] {
            return self.label("^", Label { name: Some(unit), number: 0 });
        }
        let label = self.symbol_label(symbol);
        self.label("$", label)
    }

    fn label(&mut self, sigil: &str, Label { name, number }: Label) -> fmt::Result {
        self.text(sigil)?;
        let Some(name) = name else { return write!(self.out, "{number}") };
        self.name(name)?;
        if number == 0 { Ok(()) } else { write!(self.out, ".{number}") }
    }

    fn name(&mut self, name: NameId) -> fmt::Result {
        text::write_name(&mut self.out, &self.program[name])
    }

    fn literal(&mut self, literal: Literal) -> fmt::Result {
        text::write_literal(&mut self.out, literal)
    }
}

/// What the two printers share, so that both can write lists.
trait Output {
    fn text(&mut self, text: &str) -> fmt::Result;
}

impl Output for Printer<'_> {
    fn text(&mut self, text: &str) -> fmt::Result {
        self.out.write_str(text)
    }
}

fn separated<P: Output, T>(
    printer: &mut P,
    items: &[T],
    mut print: impl FnMut(&mut P, &T) -> fmt::Result,
) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(index, item)| {
        printer.text(if index == 0 { "" } else { ", " })?;
        print(printer, item)
    })
}

fn parenthesised<P: Output, T>(
    printer: &mut P,
    items: &[T],
    print: impl FnMut(&mut P, &T) -> fmt::Result,
) -> fmt::Result {
    printer.text("(")?;
    separated(printer, items, print)?;
    printer.text(")")
}

#[cfg(test)]
mod tests {
    use midspan_base::Sources;

    use crate::{Program, parse};

    fn reprint(text: &str) -> String {
        let (mut sources, mut program) = (Sources::new(), Program::new());
        let file = sources.add("unused.fl", text);
        parse(&sources, file, &mut program).unwrap();
        program.to_string()
    }

    #[test]
    fn unused_data_is_numbered_by_first_mention() {
        let text = "static $a = block.0($c)\nstatic $b = block.1($d)\nstatic $c = block.2($e)
                    static $d = floats(1.5)\nstatic $e = floats()";
        let printed = reprint(text);
        assert!(printed.contains("$0 = block.0($1)\nstatic $1 = block.2($2)\n"), "{printed}");
        assert_eq!(reprint(&printed), printed);
    }
}
