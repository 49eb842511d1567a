//! Prepares a program to run: allocates its static data, and resolves its names.

use midspan_base::{Arity, Diagnostic, External, Id, IdMap, Kind, Layout, Span};
use midspan_flambda::{
    Callee, Cfg, Code, NameId, Op, Program, Sig, Simple, Static, Symbol, Terminator, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::{Initialiser, Linker, Outside};
use crate::machine::Layouts;
use crate::value::{CodeRef, Ref, Sort, Value};

/// A program that is valid and ready to run.
pub(crate) struct Linked {
    pub(super) program: Program,
    pub(super) statics: IdMap<Symbol, Ref>,
    pub(super) layouts: IdMap<Code, Layouts>,
    pub(super) results: IdMap<Sig, Layout>,
    pub(super) hosts: FxHashMap<External<NameId, Sig>, Outside>,
    /// The variables in which handlers receive exceptions, with the index of their function.
    pub(super) caught: FxHashSet<(u32, Var)>,
}

/// Adds `program` to `all`.
pub(crate) fn link(
    program: &Program,
    mut linker: Linker<'_>,
    all: &mut Vec<Linked>,
) -> Result<Vec<Initialiser>, Diagnostic> {
    midspan_flambda::validate(program)?;
    let linked = all.len() as u32;
    let code_ref = |code: Code| CodeRef { linked, index: code.index() as u32 };
    for unit in &program.units {
        linker.unit(&program[unit.name], code_ref(unit.init), Span::NONE)?;
    }
    let (mut hosts, mut caught) = (FxHashMap::default(), FxHashSet::default());
    for (code, function) in program.functions.iter() {
        for &cont in Cfg::new(function).order() {
            let terminator = &function[cont].terminator;
            if let Some(unwind) = terminator.unwind() {
                caught.insert((code_ref(code).index, function[unwind.handler].params[0]));
            }
            if let Terminator::Apply(apply) = terminator
                && let Callee::Host(callee, _) = apply.callee
            {
                let span = program[apply.origin].span;
                hosts.insert(
                    callee,
                    linker.host(&program.external(callee), span, apply.args.len())?,
                );
            }
            for binding in &function[cont].bindings {
                if let Op::Prim(prim) = binding.op {
                    linker.prim(prim, program[binding.origin].span)?;
                }
            }
        }
    }
    let statics = statics(program, &mut linker, code_ref)?;
    let layouts = program.functions.iter().map(|(_, function)| {
        let signature = &program[function.signature];
        let arity = match () {
            () if signature.has_list() => Arity::Rest,
            () if function.is_exact => Arity::Exact,
            () => Arity::Curried,
        };
        let params = signature.groups().map(layout).collect();
        Layouts { params, result: layout(signature.results()), arity }
    });
    all.push(Linked {
        program: program.clone(),
        statics,
        layouts: layouts.collect(),
        results: program.signatures().map(|signature| layout(signature.results())).collect(),
        hosts,
        caught,
    });
    Ok(linker.finish())
}

/// The layout in which words of these kinds pass between functions: a product, unless there is
/// exactly one word.
fn layout(kinds: &[Kind]) -> Layout {
    let word = |&kind: &Kind| Layout::of_kind(kind).unwrap_or_default();
    if let [only] = kinds { word(only) } else { Layout::product(kinds.iter().map(word)) }
}

/// Makes every static, and only then fills the blocks, which may be cyclic.
fn statics(
    program: &Program,
    linker: &mut Linker<'_>,
    code_ref: impl Fn(Code) -> CodeRef,
) -> Result<IdMap<Symbol, Ref>, Diagnostic> {
    let objects = program.statics.iter().map(|(_, data)| {
        let (sort, fields) = match *data {
            Static::Block(tag, ref fields) => (Sort::Block(tag), fields.len()),
            Static::Bytes(ref bytes) => (Sort::Bytes(bytes.clone()), 0),
            Static::Floats(ref bits) => {
                (Sort::Floats(bits.iter().copied().map(f64::from_bits).collect()), 0)
            }
            Static::Boxed(boxed, bits) => (Sort::Boxed(boxed, bits), 0),
            Static::Closure(code) => (Sort::Closure(code_ref(code)), 0),
            Static::Cell => return Ok(linker.cell()),
            Static::Export(unit) => return linker.import(&program[unit], Span::NONE),
        };
        Ok(linker.constant(sort, vec![Value::UNIT; fields]))
    });
    let objects: IdMap<Symbol, Ref> = objects.collect::<Result<_, _>>()?;
    for (symbol, data) in program.statics.iter() {
        let Static::Block(_, fields) = data else { continue };
        let value = |field: &Simple| match *field {
            Simple::Literal(number) => Value::Number(number),
            Simple::Symbol(symbol) => Value::Object(objects[symbol]),
            Simple::Var(_) => unreachable!("static data is validated"),
        };
        linker.fill(objects[symbol], fields.iter().map(value));
    }
    Ok(objects)
}
