//! Changes the ids by which functions and data name the tables of their program, and joins programs.

use midspan_base::{Id, IdMap};

use crate::{
    Callee, Code, Function, Group, Inlined, NameId, Op, Origin, OriginInfo, Program, Sig, Simple,
    Static, Symbol, Terminator,
};

/// The new id for each old one. An id of a sort that has no method of its own stays as it is.
#[allow(missing_docs, reason = "each method is named after its sort")]
pub trait Renaming {
    fn code(&mut self, code: Code) -> Code {
        code
    }
    fn group(&mut self, group: Group) -> Group {
        group
    }
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        symbol
    }
    fn signature(&mut self, signature: Sig) -> Sig {
        signature
    }
    fn name(&mut self, name: NameId) -> NameId {
        name
    }
    fn origin(&mut self, origin: Origin) -> Origin {
        origin
    }
}

fn operand(operand: &mut Simple, new: &mut impl Renaming) {
    if let Simple::Symbol(symbol) = operand {
        *symbol = new.symbol(*symbol);
    }
}

impl Function {
    /// Changes every id that it holds, but for those of its own variables and continuations.
    pub fn rename(&mut self, new: &mut impl Renaming) {
        (self.name, self.origin) = (self.name.map(|it| new.name(it)), new.origin(self.origin));
        (self.signature, self.group) =
            (new.signature(self.signature), self.group.map(|it| new.group(it)));
        self.vars.iter_mut().for_each(|(_, var)| var.name = var.name.map(|it| new.name(it)));
        for (_, cont) in self.conts.iter_mut() {
            cont.for_each_operand_mut(|it| operand(it, new));
            for binding in &mut cont.bindings {
                (binding.op, binding.origin) =
                    (binding.op.renamed(new), new.origin(binding.origin));
            }
            cont.terminator.rename(new);
        }
    }
}

impl Op {
    fn renamed(self, new: &mut impl Renaming) -> Self {
        match self {
            Self::Load(cell) => Self::Load(new.symbol(cell)),
            Self::Store(cell) => Self::Store(new.symbol(cell)),
            Self::Closures(group) => Self::Closures(new.group(group)),
            Self::Sibling(from, to) => Self::Sibling(new.code(from), new.code(to)),
            Self::Slot(code, slot) => Self::Slot(new.code(code), slot),
            Self::HasCode(code) => Self::HasCode(new.code(code)),
            Self::Record(code) => Self::Record(new.code(code)),
            Self::Prim(_)
            | Self::BeginRegion
            | Self::EndRegion
            | Self::Handler
            | Self::Environment => self,
            Self::MakeThunk(_)
            | Self::Peek
            | Self::InitThunk
            | Self::Word(..)
            | Self::InitWord(_) => self,
            Self::Variable(_) | Self::Read(_) | Self::Write => self,
        }
    }
}

impl Terminator {
    fn rename<R: Renaming>(&mut self, new: &mut R) {
        match self {
            Self::Apply(apply) => {
                (apply.signature, apply.origin) =
                    (new.signature(apply.signature), new.origin(apply.origin));
                match &mut apply.callee {
                    Callee::Direct(code, _) => *code = new.code(*code),
                    Callee::Host(it, _) => {
                        *it = it.map(new, |new, &it| new.name(it), |new, &it| new.signature(it))
                    }
                    Callee::Unknown(_)
                    | Callee::Indirect(_)
                    | Callee::Force
                    | Callee::Effect(_) => {}
                }
            }
            Self::Switch(switch) => switch.origin = new.origin(switch.origin),
            Self::Raise(_, _, origin) => *origin = new.origin(*origin),
            Self::Invalid(message, origin) => {
                (*message, *origin) = (message.map(|it| new.name(it)), new.origin(*origin))
            }
            Self::Jump(_) | Self::If(..) | Self::Return(_) => {}
        }
    }
}

impl Static {
    /// Changes the functions and the data that it names.
    pub fn rename(&mut self, new: &mut impl Renaming) {
        match self {
            Self::Block(_, fields) => fields.iter_mut().for_each(|field| operand(field, new)),
            Self::Closure(code) => *code = new.code(*code),
            Self::Bytes(_) | Self::Floats(_) | Self::Boxed(..) | Self::Cell | Self::Export(_) => {}
        }
    }
}

/// Moves what one program holds into another. A name, a signature or an origin moves when it is first asked for.
pub struct Moved<'a> {
    from: Program,
    to: &'a mut Program,
    first_code: usize,
    first_group: usize,
    symbols: IdMap<Symbol, Symbol>,
    signatures: IdMap<Sig, Option<Sig>>,
    names: IdMap<NameId, Option<NameId>>,
    origins: IdMap<Origin, Option<Origin>>,
}

impl Program {
    /// Adds all of `other`, which is valid and in the same phase, and tells where its parts have gone.
    /// What no function mentions is left out of the tables of names, signatures and origins.
    pub fn append(&mut self, mut other: Self) -> Moved<'_> {
        use std::mem::take;
        let (functions, groups) = (take(&mut other.functions), take(&mut other.groups));
        let (statics, units) = (take(&mut other.statics), take(&mut other.units));
        let mut new = Moved {
            first_code: self.functions.len(),
            first_group: self.groups.len(),
            symbols: IdMap::default(),
            signatures: IdMap::filled(other.signatures.len(), None),
            names: IdMap::filled(other.names.len(), None),
            origins: IdMap::filled(other.origins.len(), None),
            from: other,
            to: self,
        };
        new.origins[Origin::NONE] = Some(Origin::NONE);
        let first_static = new.to.statics.len();
        let symbols = statics.into_iter().map(|(_, data)| match data {
            Static::Export(unit) => {
                let unit = new.name(unit);
                new.to.export(unit)
            }
            data => new.to.statics.alloc(data),
        });
        new.symbols = symbols.collect();
        for symbol in (first_static..new.to.statics.len()).map(Symbol::new) {
            let mut data = std::mem::replace(&mut new.to[symbol], Static::Cell);
            data.rename(&mut new);
            new.to[symbol] = data;
        }
        for (_, mut group) in groups {
            group.members.iter_mut().for_each(|code| *code = new.code(*code));
            new.to.groups.alloc(group);
        }
        for (_, mut function) in functions {
            function.rename(&mut new);
            new.to.functions.alloc(function);
        }
        for mut unit in units {
            (unit.name, unit.init) = (new.name(unit.name), new.code(unit.init));
            new.to.units.push(unit);
        }
        new
    }

    /// The same program, without the names, signatures and origins that nothing mentions.
    #[must_use]
    pub fn tidied(self) -> Self {
        let mut tidy = Self::new();
        tidy.phase = self.phase;
        tidy.append(self);
        tidy
    }
}

impl Renaming for Moved<'_> {
    fn code(&mut self, code: Code) -> Code {
        Code::new(self.first_code + code.index())
    }

    fn group(&mut self, group: Group) -> Group {
        Group::new(self.first_group + group.index())
    }

    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.symbols[symbol]
    }

    fn signature(&mut self, old: Sig) -> Sig {
        *self.signatures[old].get_or_insert_with(|| self.to.signature(self.from[old].clone()))
    }

    fn name(&mut self, old: NameId) -> NameId {
        *self.names[old].get_or_insert_with(|| self.to.name(&self.from[old]))
    }

    fn origin(&mut self, old: Origin) -> Origin {
        if let Some(known) = self.origins[old] {
            return known;
        }
        let OriginInfo { span, inlined } = self.from[old];
        let inlined = inlined.map(|Inlined { callee, call }| Inlined {
            callee: callee.map(|it| self.name(it)),
            call: midspan_base::descend(|| self.origin(call)),
        });
        *self.origins[old].insert(self.to.add_origin(OriginInfo { span, inlined }))
    }
}
