//! Static data as words, and exports as links.

use midspan_base::{Id, IdMap, Tag};
use midspan_exec::manifest::{Address, Link, Manifest, Unit};
use midspan_flambda::{Callee, Function, NameId, Op, Program, Simple, Static, Symbol, Terminator};
use midspan_heap::{Header, Part, Word};
use rustc_hash::FxHashMap;

/// A manifest with the program's objects, exports and units, and where it has each symbol.
pub(crate) fn lay_out(program: &Program) -> (Manifest, IdMap<Symbol, Address>) {
    let mut words = vec![Header::block(Tag(0), 0).0];
    let signatures = program.signatures().cloned().collect();
    let mut out =
        Manifest { functions: program.functions.len(), signatures, ..Manifest::default() };
    let starts: IdMap<Symbol, usize> = program
        .statics
        .iter()
        .map(|(_, data)| push_object(program, &mut out, &mut words, data))
        .collect();
    // Blocks may be cyclic, so until now their fields have held symbols.
    for &at in &out.pointers {
        words[at] = starts[Symbol::new(words[at] as usize)] as u64;
    }
    out.objects = words.into_iter().map(u64::to_ne_bytes).collect();

    let mut exports = FxHashMap::default();
    let mut export = |unit: NameId, is_import: bool| {
        *exports.entry(unit).or_insert_with(|| {
            let import = is_import.then(|| program[unit].clone());
            out.links.push(Link::Export(import));
            out.links.len() - 1
        })
    };
    for unit in &program.units {
        let name = unit.is_exported.then(|| program[unit.name].clone());
        out.units.push(Unit {
            name,
            function: unit.init.index(),
            export: export(unit.name, false),
        });
    }
    let symbols = program.statics.iter().map(|(symbol, data)| match *data {
        Static::Export(unit) => Address::Linked(out.objects.len() + export(unit, true)),
        _ => Address::Object(starts[symbol]),
    });
    let symbols = symbols.collect();
    out.uses = program.functions.iter().map(|(_, it)| uses(program, &symbols, it)).collect();
    (out, symbols)
}

/// Adds the object that `data` describes, and gives the index of its first word.
fn push_object(
    program: &Program,
    out: &mut Manifest,
    words: &mut Vec<u64>,
    data: &Static,
) -> usize {
    let start = words.len();
    match data {
        Static::Block(tag, fields) => {
            words.push(Header::block(*tag, fields.len()).0);
            for &field in fields {
                out.pointers.extend(matches!(field, Simple::Symbol(_)).then_some(words.len()));
                words.push(match field {
                    Simple::Literal(literal) => Word::literal(literal).0,
                    Simple::Symbol(symbol) => symbol.index() as u64,
                    Simple::Var(_) => unreachable!("static data is validated"),
                });
            }
        }
        Static::Bytes(contents) => {
            words.push(Header::bytes(contents.len()).0);
            words.extend(contents.chunks(8).map(|chunk| {
                u64::from_ne_bytes(std::array::from_fn(|at| *chunk.get(at).unwrap_or(&0)))
            }));
        }
        Static::Floats(elements) => {
            words.push(Header::floats(elements.len()).0);
            words.extend(elements.iter().copied());
        }
        Static::Boxed(boxed, bits) => words.extend([Header::boxed(*boxed).0, *bits as u64]),
        Static::Closure(code) => {
            words.extend([
                Header::closure(0, 0).exact_if(program.is_exact(*code)).0,
                code.index() as u64,
            ]);
            out.entries.push(start + 1);
        }
        Static::Cell => words.extend([Header::block(Tag(0), 1).0, Word::UNIT.0]),
        // An export outlives the program's data, so it is linked instead.
        Static::Export(_) => {}
    }
    start
}

/// The functions, objects and exports that the code of `function` names.
fn uses(program: &Program, symbols: &IdMap<Symbol, Address>, function: &Function) -> Vec<Part> {
    let symbol = |symbol: Symbol| {
        let (Address::Object(word) | Address::Linked(word)) = symbols[symbol];
        program.functions.len() + word
    };
    let (mut parts, mut operands) = (Vec::new(), Vec::new());
    for (_, cont) in function.conts.iter() {
        for binding in &cont.bindings {
            operands.extend_from_slice(&binding.args);
            match binding.op {
                Op::Load(cell) | Op::Store(cell) => parts.push(symbol(cell)),
                Op::Record(code) | Op::HasCode(code) => parts.push(code.index()),
                Op::Prim(_)
                | Op::BeginRegion
                | Op::Handler
                | Op::EndRegion
                | Op::MakeThunk(_)
                | Op::Peek
                | Op::InitThunk
                | Op::Variable(_)
                | Op::Read(_)
                | Op::Write
                | Op::Environment
                | Op::Word(..)
                | Op::InitWord(_)
                | Op::Closures(_)
                | Op::Sibling(..)
                | Op::Slot(..) => {}
            }
        }
        cont.terminator.for_each_operand(|&operand| operands.push(operand));
        if let Terminator::Apply(apply) = &cont.terminator
            && let Callee::Direct(code, _) = apply.callee
        {
            parts.push(code.index());
        }
    }
    parts.extend(operands.into_iter().filter_map(|operand| match operand {
        Simple::Symbol(it) => Some(symbol(it)),
        Simple::Var(_) | Simple::Literal(_) => None,
    }));
    parts.sort_unstable();
    parts.dedup();
    parts.into_iter().map(|part| part as Part).collect()
}
