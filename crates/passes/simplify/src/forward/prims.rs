//! Simplifies primitives. Each is constant-folded, computed from facts about its operands, turned
//! into static data, or replaced by an equal earlier operation.

use midspan_base::{
    Boxed, Comparison, Effects, Elements, Hint, IntOp, IntType, Keys, Kind, Literal, Mutability,
    Prim, Shape,
};
use midspan_flambda::{Op, Simple, Simples, Static, Terminator};
use smallvec::SmallVec;

use super::facts::Shown;
use super::{Forward, Wanted};

fn truth(holds: bool) -> Simple {
    Simple::Literal(Literal::bool(holds))
}

/// The shape that the first operand of `prim` must have.
fn required_shape(prim: Prim) -> Option<Shape> {
    Some(match prim {
        Prim::Tag | Prim::Field(..) | Prim::SetField(_) => Shape::Block,
        Prim::Get(Elements::Floats, _) | Prim::Set(Elements::Floats) => Shape::Floats,
        Prim::BytesLength | Prim::BytesGet(_) | Prim::BytesSet(_) => Shape::Bytes,
        Prim::Int(IntType::Int, _) => Shape::Int,
        Prim::Unbox(boxed) => boxed.shape(),
        _ => return None,
    })
}

impl Forward<'_, '_> {
    pub(super) fn prim(&mut self, prim: Prim, args: Simples, mut wanted: Wanted) -> Simple {
        if let Some(result) = self.fold(prim, &args).or_else(|| self.resolve(prim, &args, wanted)) {
            return result;
        }
        if let Some(shape) = required_shape(prim) {
            self.show(args[0], Shown::Shape(shape));
        }
        if wanted.info.hint == Hint::Any {
            wanted.info.hint = prim.result().1;
        }
        match prim.effects() {
            Effects::Pure | Effects::Reads => {
                self.share(Op::Prim(prim), args, self.at.memory.seen_by(Op::Prim(prim)), wanted)
            }
            Effects::Allocates => match self.constant(prim, &args) {
                Some(data) => Simple::Symbol(self.world.program.statics.alloc(data)),
                None => self.emit(Op::Prim(prim), args, wanted).into(),
            },
            Effects::Writes => self.write(prim, args, wanted),
        }
    }

    /// A primitive that stays where it is. The known stores give the constant 0.
    fn write(&mut self, prim: Prim, args: Simples, wanted: Wanted) -> Simple {
        let result = self.emit(Op::Prim(prim), args.clone(), wanted);
        match prim {
            Prim::SetField(index) => {
                let load = Op::Prim(Prim::Field(index, Mutability::Mutable));
                let key = (load, args[0], Simple::UNIT, self.at.memory.seen_by(load));
                self.computed.insert(key, (self.at.block, args[1]));
                Simple::UNIT
            }
            Prim::Set(_) | Prim::BytesSet(_) => Simple::UNIT,
            _ => result.into(),
        }
    }

    fn fold(&self, prim: Prim, args: &[Simple]) -> Option<Simple> {
        let literals = args.iter().take(3).map(|&arg| self.literal(arg));
        prim.fold(&literals.collect::<Option<SmallVec<[Literal; 3]>>>()?).map(Simple::Literal)
    }

    /// The static data that an allocation of constants can be.
    fn constant(&self, prim: Prim, args: &[Simple]) -> Option<Static> {
        let bits = |&arg: &Simple| self.literal(arg).map(Literal::bits);
        match prim {
            Prim::MakeBlock(tag, Mutability::Immutable)
                if args.iter().all(|arg| arg.as_var().is_none()) =>
            {
                Some(Static::Block(tag, args.into()))
            }
            Prim::MakeFloats(Mutability::Immutable) => args
                .iter()
                .map(|arg| Some(bits(arg)? as u64))
                .collect::<Option<_>>()
                .map(Static::Floats),
            Prim::Box(boxed) => Some(Static::Boxed(boxed, bits(&args[0])?)),
            _ => None,
        }
    }

    /// The result, or a simpler way to it, from what is known of the operands.
    fn resolve(&mut self, prim: Prim, args: &[Simple], wanted: Wanted) -> Option<Simple> {
        let (a, b) = (*args.first()?, *args.get(1).unwrap_or(&Simple::UNIT));
        match prim {
            Prim::Int(ty, op) => {
                self.identity(op, a, b).or_else(|| self.offset(ty, op, [a, b], wanted))
            }
            Prim::Same => self.same(a, b, wanted),
            Prim::Compare(_, comparison) => self.compare_order(comparison, a, b, wanted),
            Prim::Is(Shape::Int) if self.is_object(a) => Some(truth(false)),
            Prim::Is(shape) => Some(truth(self.shape(a)? == shape)),
            Prim::Tag => Some(Simple::int(self.block_of(a)?.0.0.into())),
            Prim::Unbox(boxed) => self.unboxed(a, boxed),
            Prim::Field(index, _) => self.field(a, index as usize),
            Prim::Length if let Some((Prim::NewArray(_), made)) = self.defining_prim(a) => {
                Some(made[0])
            }
            Prim::Length => self.length(a).map(|length| Simple::int(length as i64)),
            Prim::BytesLength => match self.data(a)? {
                Static::Bytes(bytes) => Some(Simple::int(bytes.len() as i64)),
                _ => None,
            },
            Prim::FindKey => match self.data(a)? {
                Static::Bytes(keys) => {
                    Some(Simple::int(Keys::new(keys).find(self.literal(b)?.bits()) as i64))
                }
                _ => None,
            },
            Prim::Get(Elements::Values, _) => self.field(a, self.index(b)?),
            Prim::Get(Elements::Floats, _) => self.float(a, self.index(b)?),
            Prim::Get(Elements::Either, how) if self.shape(a)? == Shape::Floats => {
                let float = self.step(Prim::Get(Elements::Floats, how), args, wanted);
                Some(self.step(Prim::Box(Boxed::F64), &[float], wanted))
            }
            Prim::Set(Elements::Either) if self.shape(a)? == Shape::Floats => {
                let float = self.step(Prim::Unbox(Boxed::F64), &args[2..], wanted);
                Some(self.step(Prim::Set(Elements::Floats), &[a, b, float], wanted))
            }
            Prim::Get(Elements::Either, how) => {
                Some(self.step(Prim::Get(Elements::Values, how), args, wanted))
            }
            Prim::Set(Elements::Either) => {
                Some(self.step(Prim::Set(Elements::Values), args, wanted))
            }
            _ => None,
        }
    }

    /// Loads an element that is known to be a float from an array that may hold floats boxed or
    /// unboxed. Testing the array's shape first avoids boxing the element of a float array.
    pub(super) fn float_element(
        &mut self,
        how: Mutability,
        args: Simples,
        wanted: Wanted,
    ) -> Simple {
        if self.shape(args[0]).is_some() {
            return self.prim(Prim::Get(Elements::Either, how), args, wanted);
        }
        let holds_floats = self.step(Prim::Is(Shape::Floats), &args[..1], wanted);
        let [floats, values] = [(); 2].map(|()| self.block(self.at.block, []));
        self.end(Terminator::If(holds_floats, floats, values));
        let edges =
            [(floats, Elements::Floats), (values, Elements::Values)].map(|(block, elements)| {
                self.at.block = block;
                let mut element = self.step(Prim::Get(elements, how), &args, wanted);
                if elements == Elements::Values {
                    element = self.step(Prim::Unbox(Boxed::F64), &[element], wanted);
                }
                self.edge(Simples::from_slice(&[element]))
            });
        let float = self.merge(edges.into(), &[Wanted::plain(Kind::F64, wanted.origin).info]);
        self.step(Prim::Box(Boxed::F64), &float.expect("both edges arrive"), wanted)
    }

    /// One of the primitives that replace another.
    fn step(&mut self, prim: Prim, args: &[Simple], wanted: Wanted) -> Simple {
        self.prim(prim, args.into(), Wanted::plain(prim.result().0, wanted.origin))
    }

    fn identity(&self, op: IntOp, a: Simple, b: Simple) -> Option<Simple> {
        let neutral = match op {
            IntOp::Mul | IntOp::Div | IntOp::UDiv => 1,
            IntOp::And => -1,
            IntOp::Rem | IntOp::URem => return None,
            IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor => 0,
            IntOp::Shl | IntOp::Shr | IntOp::UShr => 0,
        };
        let is_neutral =
            |value| self.literal(value).is_some_and(|literal| literal.bits() == neutral);
        if is_neutral(b) { Some(a) } else { (op.commutes() && is_neutral(a)).then_some(b) }
    }

    /// A constant added to a sum with a constant is one addition.
    fn offset(
        &mut self,
        ty: IntType,
        op: IntOp,
        [a, b]: [Simple; 2],
        wanted: Wanted,
    ) -> Option<Simple> {
        let signed = |op, constant| match op {
            IntOp::Add | IntOp::Sub => op.apply(ty, 0, self.literal(constant)?.bits()),
            _ => None,
        };
        let outer = signed(op, b)?;
        let (Prim::Int(_, op), &[base, inner]) = self.defining_prim(a)? else { return None };
        let sum = Literal::integer(ty, IntOp::Add.apply(ty, signed(op, inner)?, outer)?);
        Some(self.prim(
            Prim::Int(ty, IntOp::Add),
            Simples::from_slice(&[base, Simple::Literal(sum)]),
            wanted,
        ))
    }

    fn same(&mut self, a: Simple, b: Simple, wanted: Wanted) -> Option<Simple> {
        let is_constant = |value: Simple| value.as_var().is_none();
        let shapes_differ = self.shape(a).zip(self.shape(b)).is_some_and(|(a, b)| a != b);
        if a == b || shapes_differ || is_constant(a) && is_constant(b) {
            return Some(truth(a == b));
        }
        match self.literal(b)?.bits() {
            0 if self.truth(a) == Some(true) => Some(truth(false)),
            1 if self.is_test(a) => Some(a),
            _ => self.compare_order(Comparison::Eq, a, b, wanted),
        }
    }

    /// `order x y < 0` is `x < y`, and so on.
    fn compare_order(
        &mut self,
        comparison: Comparison,
        a: Simple,
        b: Simple,
        wanted: Wanted,
    ) -> Option<Simple> {
        let (Prim::Order(ty), &[x, y]) = self.defining_prim(a)? else { return None };
        let applies = b == Simple::UNIT && !comparison.is_unsigned();
        applies.then(|| self.step(Prim::Compare(ty.as_num(), comparison), &[x, y], wanted))
    }

    fn index(&self, value: Simple) -> Option<usize> {
        usize::try_from(self.literal(value)?.bits()).ok()
    }

    fn field(&mut self, block: Simple, index: usize) -> Option<Simple> {
        let (_, Mutability::Immutable, fields) = self.block_of(block)? else { return None };
        let field = *fields.get(index)?;
        Some(self.fetch(field))
    }

    fn float(&self, array: Simple, index: usize) -> Option<Simple> {
        match (self.data(array), self.defining_prim(array)) {
            (Some(Static::Floats(all)), _) => Some(Simple::Literal(Literal::F64(*all.get(index)?))),
            (_, Some((Prim::MakeFloats(Mutability::Immutable), all))) => all.get(index).copied(),
            _ => None,
        }
    }

    fn length(&self, array: Simple) -> Option<usize> {
        match (self.data(array), self.defining_prim(array)) {
            (Some(Static::Floats(all)), _) => Some(all.len()),
            (_, Some((Prim::MakeFloats(_), all))) => Some(all.len()),
            _ => self.block_of(array).map(|(.., fields)| fields.len()),
        }
    }
}
