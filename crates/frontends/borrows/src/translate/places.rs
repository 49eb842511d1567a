//! Places: where each is kept, the checks of its indices, and its reads and writes.

use std::rc::Rc;

use midspan_base::{Comparison, IntOp, Mutability, Name};
use smallvec::smallvec;

use super::Outcome;
use super::body::Body;
use super::code::{Atom, Atoms};
use super::helpers::Helper;
use super::memory::Address;
use super::shapes::{Shape, Word};
use crate::arithmetic::{Bounds, integer};
use crate::ir::{Form, Projection};
use crate::{Local, Operand, Place, Position, Type};

/// A place whose projections have been evaluated.
#[derive(Clone)]
pub(super) struct Site {
    pub(super) shape: Rc<Shape>,
    pub(super) home: Home,
}

#[derive(Clone)]
pub(super) enum Home {
    Variables(Atoms),
    Memory(Address),
    /// The first element of a slice, and the length as an int.
    Slice(Address, Atom),
}

impl Site {
    pub(super) fn address(&self) -> Address {
        match self.home {
            Home::Memory(address) | Home::Slice(address, _) => address,
            Home::Variables(_) => unreachable!("a local that is borrowed or indexed is in a block"),
        }
    }

    /// The number of elements, as an int.
    pub(super) fn length(&self) -> Atom {
        match (&self.home, &self.shape.ty) {
            (Home::Slice(_, length), _) => *length,
            (_, Type::Array(_, length)) => Atom::Int(*length as i64),
            _ => unreachable!("it is typed as an array or a slice"),
        }
    }
}

impl Body<'_, '_> {
    /// Gives `local` its variables or its block, and a first value.
    pub(super) fn declare(&mut self, local: Local, shape: Rc<Shape>, value: &[Atom]) {
        let (usage, code) = (self.usage[local], &mut self.unit.code);
        let name = self.function.locals[local].name.as_ref();
        let home = if usage.has_address || shape.is_large() {
            Home::Memory(Address::start(code.spill(&shape, value, Mutability::Mutable)))
        } else {
            let variable = |(word, &atom): (&Word, &Atom)| {
                let var = match name {
                    _ if usage.is_changed => {
                        code.mutable(name.map_or("t".into(), Name::clone), *word)
                    }
                    Some(name) => code.b.var(name, word.layout()),
                    None if code.is_fixed(atom) => return atom,
                    None => code.b.temporary(word.layout()),
                };
                code.define(var, code.get(atom));
                Atom::Var(var)
            };
            Home::Variables(shape.passed().iter().zip(value).map(variable).collect())
        };
        self.sites[local] = Some(Site { shape, home });
    }

    pub(super) fn whole(&self, local: Local) -> Site {
        self.sites[local].clone().expect("a local is declared before it is used")
    }

    pub(super) fn locate(&mut self, place: &Place) -> Outcome<Site> {
        place.path.iter().try_fold(self.whole(place.local), |site, &it| self.project(site, it))
    }

    fn project(&mut self, site: Site, projection: Projection) -> Outcome<Site> {
        match projection {
            Projection::Field(step) if step.form != Form::Box => {
                let field = &site.shape.fields(step.form.variant())[step.index as usize];
                let home = match &site.home {
                    Home::Variables(all) => {
                        Home::Variables(all[field.word..][..field.shape.passed().len()].into())
                    }
                    _ => Home::Memory(site.address().plus(field.slot)),
                };
                Ok(Site { shape: field.shape.clone(), home })
            }
            Projection::Field(_) | Projection::Deref => {
                let (pointer, shape) = (self.read(&site), self.unit.shapes.target(&site.shape)?);
                let address = match projection {
                    Projection::Deref => self.unit.referent(pointer[0], pointer[1], &shape),
                    _ => self.unit.code.owned(pointer[0], &shape),
                };
                let home = match shape.ty {
                    Type::Slice(_) => Home::Slice(address, pointer[pointer.len() - 1]),
                    _ => Home::Memory(address),
                };
                Ok(Site { shape, home })
            }
            Projection::Index(index) => {
                let index = self.read(&self.whole(index))[0];
                Ok(self.element(&site, index))
            }
            Projection::Element(Position::FromStart(before), _) => {
                Ok(self.element(&site, Atom::Wide(before.into())))
            }
            Projection::Element(Position::FromEnd(after), _) => {
                let index = self.before_end(&site, i64::from(after) + 1);
                Ok(self.element(&site, index))
            }
            Projection::Range(start, end) => {
                let ends = [start, end].map(|local| self.read(&self.whole(local))[0]);
                self.window(&site, ends, projection)
            }
            Projection::Rest(before, after) => {
                let end = self.before_end(&site, after.into());
                self.window(&site, [Atom::Wide(before.into()), end], projection)
            }
        }
    }

    /// The index that is `distance` less than the length.
    fn before_end(&mut self, row: &Site, distance: i64) -> Atom {
        let index = self.unit.code.offset(IntOp::Sub, row.length(), Atom::Int(distance));
        self.unit.code.widen(index)
    }

    fn element(&mut self, row: &Site, index: Atom) -> Site {
        let length = self.unit.code.widen(row.length());
        let message = self.unit.message(Helper::Bounds(Bounds::Index), &[length, index]);
        let code = &mut self.unit.code;
        code.guard(code.wide_test(Comparison::UGe, index, length), message);
        let (index, shape) = (code.narrow(index), row.shape.element().clone());
        Site { home: Home::Memory(code.element(row.address(), index, &shape)), shape }
    }

    fn window(&mut self, row: &Site, [start, end]: [Atom; 2], by: Projection) -> Outcome<Site> {
        let length = self.unit.code.widen(row.length());
        for (lesser, greater) in [(end, length), (start, end)] {
            if lesser == Atom::Wide(0) || lesser == greater {
                continue;
            }
            let message = self.unit.message(Helper::Range, &[start, end, length]);
            let code = &mut self.unit.code;
            code.guard(code.wide_test(Comparison::UGt, lesser, greater), message);
        }
        let ty = self.unit.program.project(&row.shape.ty, by).expect("the place is well typed");
        let (shape, code) = (self.unit.shapes.of(&ty)?, &mut self.unit.code);
        let [start, end] = [start, end].map(|index| code.narrow(index));
        let first = code.element(row.address(), start, shape.element());
        let home = match ty {
            Type::Slice(_) => Home::Slice(first, code.offset(IntOp::Sub, end, start)),
            _ => Home::Memory(first),
        };
        Ok(Site { shape, home })
    }

    /// The value at `site`. Its atoms may be mutable variables, so it is good until the next write.
    pub(super) fn read(&mut self, site: &Site) -> Atoms {
        match &site.home {
            Home::Variables(atoms) => atoms.clone(),
            _ => self.unit.load(site.address(), &site.shape),
        }
    }

    /// The scalar at `site`, or the index of its variant as an int.
    pub(super) fn case(&mut self, site: &Site) -> Atom {
        match &site.home {
            _ if site.shape.ty.scalar().is_some() => self.read(site)[0],
            _ if !site.shape.has_tag() => Atom::Int(0),
            Home::Variables(atoms) => atoms[0],
            _ => self.unit.code.load_slot(site.address(), Word::Int),
        }
    }

    pub(super) fn write(&mut self, site: &Site, value: &[Atom]) {
        let Home::Variables(targets) = &site.home else {
            return self.unit.store(site.address(), &site.shape, value);
        };
        let overlaps = value.len() > 1 && value.iter().any(|atom| targets.contains(atom));
        let value = if overlaps { self.snapshot(&site.shape, value) } else { value.into() };
        let code = &mut self.unit.code;
        for (target, atom) in targets.iter().zip(value) {
            let Atom::Var(var) = *target else { unreachable!("a local that changes is mutable") };
            code.run(code.b.assign(var, code.get(atom)));
        }
    }

    /// `value`, in atoms that no write changes.
    fn snapshot(&mut self, shape: &Shape, value: &[Atom]) -> Atoms {
        let code = &mut self.unit.code;
        let fix = |(&word, &atom): (&Word, &Atom)| match code.is_fixed(atom) {
            true => atom,
            false => code.bind(word, code.get(atom)),
        };
        shape.passed().iter().zip(value).map(fix).collect()
    }

    pub(super) fn assign(&mut self, place: &Place, value: &[Atom]) -> Outcome<()> {
        if self.sites[place.local].is_none() {
            let shape = self.shape(&place.ty)?;
            self.declare(place.local, shape, value);
        } else {
            let site = self.locate(place)?;
            self.write(&site, value);
        }
        Ok(())
    }

    /// Assigns an operand as it is. From one block to another, the slots are copied directly.
    pub(super) fn transfer(&mut self, to: &Place, operand: &Operand) -> Outcome<()> {
        let from = match operand {
            _ if self.sites[to.local].is_none() => None,
            Operand::Copy(from) if !self.shape(&from.ty)?.owns => Some(from),
            Operand::Move(from) => Some(from),
            _ => None,
        };
        let Some(from) = from else {
            let value = self.operand(operand)?;
            return self.assign(to, &value);
        };
        let (from, to) = (self.locate(from)?, self.locate(to)?);
        if let (&Home::Memory(target), &Home::Memory(source)) = (&to.home, &from.home) {
            self.unit.copy(target, source, &to.shape);
        } else {
            let value = self.read(&from);
            self.write(&to, &value);
        }
        Ok(())
    }

    pub(super) fn swap(&mut self, left: &Place, right: &Place) -> Outcome<()> {
        let mut sites = [self.locate(left)?, self.locate(right)?];
        // An address may be in the variables of the other place, so they are written last.
        sites.sort_by_key(|site| matches!(site.home, Home::Variables(_)));
        let [first, second] = sites.each_ref().map(|site| {
            let value = self.read(site);
            self.snapshot(&site.shape, &value)
        });
        self.write(&sites[0], &second);
        self.write(&sites[1], &first);
        Ok(())
    }

    pub(super) fn operand(&mut self, operand: &Operand) -> Outcome<Atoms> {
        let (place, is_move) = match operand {
            Operand::Copy(place) => (place, false),
            Operand::Move(place) => (place, true),
            Operand::Constant(number, ty) => {
                let word = Word::of(integer(ty));
                return Ok(smallvec![Atom::constant(word, *number)]);
            }
        };
        let site = self.locate(place)?;
        let is_last_use = is_move && place.path.is_empty() && !self.usage[place.local].is_changed;
        if is_last_use && site.shape.is_large() {
            return Ok(smallvec![site.address().block]);
        }
        let value = self.read(&site);
        if is_move || !site.shape.owns {
            return Ok(value);
        }
        let block = self.unit.code.spill(&site.shape, &value, Mutability::Mutable);
        self.unit.unshare(Address::start(block), &site.shape)?;
        let is_large = site.shape.is_large();
        Ok(if is_large { value } else { self.unit.load(Address::start(block), &site.shape) })
    }
}
