//! The parser of the `.fl` format: the header and the items of a file.
//!
//! The grammar, in `docs/flambda.md`, has one statement to a line and does not nest, so nothing
//! here recurses. The parser resolves labels, and leaves every other rule to the validator.

mod function;
mod lexer;
mod scope;
mod terminator;

use midspan_base::{Diagnostic, FileId, Kind, Literal, Mutability, Prim, Signature, Sources};

use self::function::FunctionParser;
use self::lexer::{Cursor, Parsed, Reader, Sort, SyntaxError, Token};
use self::scope::Labels;
use crate::validate::{Extent, Place, validate_since};
use crate::{
    Code, FORMAT_VERSION, Function, Group, GroupInfo, NameId, Phase, Program, Sig, Simple, Static,
    Symbol, Unit,
};

/// Adds the units of `file` to `program`, and validates what it added. After an error, `program`
/// holds a part of the file and is of no further use.
///
/// Labels are private to their file; files reach each other through exports. A program with no
/// functions takes the phase of the file, and any other must be in that phase already.
///
/// ```
/// use midspan_base::Sources;
/// use midspan_flambda::{Program, parse};
///
/// let text = "flambda 1
///
/// unit Main = @main
///
/// function @main () -> value {
/// k0:
///   answer = int.mul(6, 7)
///   return answer
/// }
/// ";
/// let mut sources = Sources::new();
/// let file = sources.add("main.fl", text);
/// let mut program = Program::new();
/// parse(&sources, file, &mut program)?;
/// assert_eq!(program.to_string(), text);
/// # Ok::<(), midspan_base::Diagnostic>(())
/// ```
pub fn parse(sources: &Sources, file: FileId, program: &mut Program) -> Result<(), Diagnostic> {
    let start = Extent::of(program);
    let cursor = Cursor::new(file, sources.input(file)?);
    let mut parser = Parser { cursor, program, labels: Labels::default(), members: Vec::new() };
    parser.file()?;
    validate_since(parser.program, start, Some(&parser.labels))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    program: &'a mut Program,
    labels: Labels<'a>,
    /// A function learns its group at the end, as its definition may come before or after.
    members: Vec<(Code, Group)>,
}

impl<'a> Reader<'a> for Parser<'a> {
    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }
}

impl Parser<'_> {
    fn file(&mut self) -> Parsed {
        if !self.cursor.next_line()? {
            return Ok(());
        }
        if self.cursor.eat("flambda") {
            self.header()?;
        } else {
            self.enter(Phase::Typed)?;
            self.item()?;
        }
        while self.cursor.next_line()? {
            self.item()?;
        }
        for &(code, group) in &self.members {
            self.program[code].group = Some(group);
        }
        self.labels.functions.check_all_defined()?;
        self.labels.groups.check_all_defined()?;
        self.labels.symbols.check_all_defined()
    }

    fn header(&mut self) -> Parsed {
        let token = self.cursor.peek();
        let version = self.cursor.number("a format version", |number| match number {
            Literal::Int(version @ 1..) => Some(version),
            _ => None,
        })?;
        if version > FORMAT_VERSION {
            return Err(SyntaxError::NewerVersion(version).at(token.span));
        }
        let phase = if self.cursor.eat("lowered") { Phase::Lowered } else { Phase::Typed };
        self.enter(phase)
    }

    fn enter(&mut self, phase: Phase) -> Parsed {
        if self.program.phase != phase && self.program.functions.len() > 0 {
            let name = |phase| if phase == Phase::Typed { "typed" } else { "lowered" };
            let error = SyntaxError::MixedPhases(name(phase), name(self.program.phase));
            return Err(error.at(self.cursor.line_span()));
        }
        self.program.phase = phase;
        Ok(())
    }

    fn item(&mut self) -> Parsed {
        let keyword = self.cursor.advance();
        match keyword.text {
            "unit" => self.unit(),
            "function" => FunctionParser::parse(self),
            "group" => self.define_group(),
            "static" => self.define_static(),
            _ => Err(keyword.expected("`unit`, `function`, `group` or `static`")),
        }
    }

    fn unit(&mut self) -> Parsed {
        self.locate(Place::Unit(self.program.units.len()));
        let (name, init) = (self.name()?, self.after("=", Self::code)?);
        let unit = Unit { name, init, is_exported: true };
        self.program.units.push(unit);
        Ok(())
    }

    fn define_group(&mut self) -> Parsed {
        let (label, group) = (self.cursor.peek(), self.group()?);
        self.labels.groups.define(label)?;
        self.locate(Place::Group(group));
        let members: Vec<Code> = self.after("=", |this| this.separated(Self::code))?;
        let slots = self.clause("captures", |this| this.parenthesised(Self::kind))?;
        self.members.extend(members.iter().map(|&code| (code, group)));
        self.program[group] = GroupInfo { members, slots: slots.unwrap_or_default() };
        Ok(())
    }

    fn define_static(&mut self) -> Parsed {
        let label = self.cursor.peek();
        if label.sort != Sort::Symbol {
            return Err(label.expected("a label that starts with `$`"));
        }
        let symbol = self.symbol()?;
        self.labels.symbols.define(label)?;
        self.locate(Place::Static(symbol));
        self.program[symbol] = self.after("=", Self::data)?;
        Ok(())
    }

    fn data(&mut self) -> Parsed<Static> {
        let token = self.cursor.advance();
        let bits_of = |this: &mut Self, kind: Kind| {
            let fits = |number: Literal| (number.kind() == kind).then(|| number.bits());
            this.cursor.number(&format!("a number of kind {kind}"), fits)
        };
        Ok(match (token.text, Prim::from_name(token.text)) {
            _ if token.sort == Sort::String => Static::Bytes(token.bytes()?.into()),
            ("cell", _) => Static::Cell,
            ("closure", _) => Static::Closure(self.code()?),
            (_, Some(Prim::MakeBlock(tag, Mutability::Immutable))) => {
                Static::Block(tag, self.optional_list(|this| this.constant("an int or a symbol"))?)
            }
            (_, Some(Prim::MakeFloats(Mutability::Immutable))) => {
                Static::Floats(self.optional_list(|this| Ok(bits_of(this, Kind::F64)? as u64))?)
            }
            (_, Some(Prim::Box(boxed))) => {
                let bits = self.after("(", |this| bits_of(this, boxed.kind()))?;
                self.cursor.expect(")")?;
                Static::Boxed(boxed, bits)
            }
            _ => return Err(token.expected("static data")),
        })
    }

    fn constant(&mut self, what: &str) -> Parsed<Simple> {
        match self.cursor.peek().sort {
            Sort::Symbol | Sort::Export => self.symbol().map(Simple::Symbol),
            _ => self.cursor.number(what, |literal| Some(Simple::Literal(literal))),
        }
    }

    fn signature(&mut self) -> Parsed<Sig> {
        let mut list = None;
        let groups: Vec<_> = self.parenthesised(|this| match (list, this.cursor.peek()) {
            (Some(_), next) => Err(next.expected("`)`, since a list comes last")),
            (None, word) if word.text == "list" => {
                list = Some(this.cursor.advance());
                Ok(vec![Kind::Value])
            }
            (None, _) => this.kinds(),
        })?;
        let signature = Signature::new(groups, self.after("->", Self::kinds)?);
        Ok(self.program.signature(match list {
            None => signature,
            Some(_) if signature.is_uniform() => Signature::with_list(signature.arity() - 1),
            Some(word) => return Err(word.expected("a kind, since a list goes only with values")),
        }))
    }

    fn kinds(&mut self) -> Parsed<Vec<Kind>> {
        match self.cursor.peek().text {
            "(" => self.parenthesised(Self::kind),
            _ => Ok(vec![self.kind()?]),
        }
    }

    fn kind(&mut self) -> Parsed<Kind> {
        self.cursor.choose("a kind", |token| Kind::from_name(token.text))
    }

    fn name(&mut self) -> Parsed<NameId> {
        let is_name = |token: &Token<'_>| matches!(token.sort, Sort::Word | Sort::String);
        let name = self.cursor.choose("a name", |token| Some(token).filter(is_name))?.name()?;
        Ok(self.program.name(&name))
    }

    fn code(&mut self) -> Parsed<Code> {
        let token = self.cursor.take(Sort::Function, "a function, such as `@f`")?;
        Ok(self.labels.functions.mention(token, || {
            let signature = self.program.signature(Signature::uniform(0));
            self.program.functions.alloc(Function::new(signature))
        }))
    }

    fn group(&mut self) -> Parsed<Group> {
        let token = self.cursor.take(Sort::Group, "a group, such as `&0`")?;
        Ok(self.labels.groups.mention(token, || self.program.groups.alloc(GroupInfo::default())))
    }

    fn symbol(&mut self) -> Parsed<Symbol> {
        if self.cursor.peek().sort == Sort::Export {
            let token = self.cursor.advance();
            let unit = self.program.name(&token.name()?);
            return Ok(self.labels.symbols.predefined(token, self.program.export(unit)));
        }
        let token = self.cursor.take(Sort::Symbol, "a symbol, such as `$0` or `^Main`")?;
        Ok(self.labels.symbols.mention(token, || self.program.statics.alloc(Static::Cell)))
    }

    /// Notes that `place` is written on the current line.
    fn locate(&mut self, place: Place) {
        self.labels.lines.push((place, self.cursor.line_span()));
    }
}
