//! The last pass: it describes a lowered Flambda program to the runtime, which knows no IR.
//!
//! A [`Writer`] lays out the static data at once. An engine's compiler then asks it for each host
//! function, message and source-level call that its code names, so the [`Manifest`] holds no others.

#![forbid(unsafe_code)]

mod data;

use std::collections::BTreeSet;

use midspan_base::{External, Hint, Id, IdMap, Prim};
use midspan_exec::manifest::{Address, HostCall, Link, Manifest, RawUse};
use midspan_exec::{CallId, SourceCall, TextId};
use midspan_flambda::{Code, NameId, Op, Origin, Program, Sig, Static, Symbol};
use rustc_hash::FxHashMap;

/// Writes the manifest of one valid program.
pub struct Writer<'a> {
    program: &'a Program,
    manifest: Manifest,
    symbols: IdMap<Symbol, Address>,
    hosts: FxHashMap<(External<NameId, Sig>, Hint, Sig), Address>,
    texts: FxHashMap<NameId, TextId>,
    calls: FxHashMap<(Code, Origin), CallId>,
}

impl<'a> Writer<'a> {
    /// Starts with the program's static data and units.
    pub fn new(program: &'a Program) -> Self {
        let (manifest, symbols) = data::lay_out(program);
        let (hosts, texts, calls) = Default::default();
        Self { program, manifest, symbols, hosts, texts, calls }
    }

    /// Where the object or the cell of `symbol` is.
    pub fn symbol(&self, symbol: Symbol) -> Address {
        self.symbols[symbol]
    }

    /// Where the host function is that the program calls at `origin`, for a result that is as `hint` says.
    pub fn host(
        &mut self,
        (callee, hint): (External<NameId, Sig>, Hint),
        sig: Sig,
        origin: Origin,
    ) -> Address {
        let Self { program, manifest, .. } = self;
        *self.hosts.entry((callee, hint, sig)).or_insert_with(|| {
            let (callee, signature) = (program.external(callee), program[sig].clone());
            let span = program[origin].span;
            manifest.links.push(Link::Host(HostCall { callee, signature, hint, span }));
            Address::Linked(manifest.objects.len() + manifest.links.len() - 1)
        })
    }

    /// Where a new inline cache is. It is one word, which the collector does not look at.
    pub fn cache(&mut self) -> Address {
        self.manifest.links.push(Link::Cache);
        Address::Object(self.manifest.objects.len() + self.manifest.links.len() - 1)
    }

    /// The text of a name or a message.
    pub fn text(&mut self, name: NameId) -> TextId {
        let texts = &mut self.manifest.calls.texts;
        *self.texts.entry(name).or_insert_with(|| {
            texts.push(self.program[name].clone());
            TextId::new(texts.len() - 1)
        })
    }

    /// The innermost source-level call at `origin` in the function `code`.
    pub fn call(&mut self, code: Code, origin: Origin) -> CallId {
        if let Some(&known) = self.calls.get(&(code, origin)) {
            return known;
        }
        let (place, function) = (self.program[origin], &self.program[code]);
        let (name, span) = match place.inlined {
            Some(inlined) => (inlined.callee, place.span),
            None => (function.name, place.span.or(self.program[function.origin].span)),
        };
        let outer = place.inlined.map(|it| midspan_base::descend(|| self.call(code, it.call)));
        let function = name.map(|name| self.text(name));
        let id = CallId::new(self.manifest.calls.calls.len());
        self.manifest.calls.calls.push(SourceCall { function, span, location: None, outer });
        self.calls.insert((code, origin), id);
        id
    }

    /// The manifest.
    pub fn finish(mut self) -> Manifest {
        let program = self.program;
        let conts = || program.functions.iter().flat_map(|(_, function)| function.conts.iter());
        let bindings = || conts().flat_map(|(_, cont)| &cont.bindings);
        let raw = bindings()
            .find(|it| matches!(it.op, Op::Prim(Prim::MemoryGet(_) | Prim::MemorySet(_))));
        self.manifest.raw_memory = raw.map(|it| RawUse { span: program[it.origin].span });
        let made = bindings().filter_map(|it| match it.op {
            Op::Record(code) => Some(code),
            _ => None,
        });
        let fixed = program.statics.iter().filter_map(|(_, data)| match *data {
            Static::Closure(code) => Some(code),
            _ => None,
        });
        let is_written =
            |code: &Code| program[*code].origin != Origin::NONE || program[*code].name.is_some();
        for code in BTreeSet::from_iter(made.chain(fixed).filter(is_written)) {
            let call = self.call(code, program[code].origin);
            self.manifest.calls.definitions.push((code.index(), call));
        }
        self.manifest
    }
}
