//! The primitives and leaf host functions. Both IRs are checked, so operands have the right kinds.

use std::ops::Range;

use midspan_base::{
    Boxed, Elements, IntType, Keys, Kind, Literal, Mutability, Prim, Shape, Tag, Width,
};
use midspan_flambda::boxed_literal;
use midspan_host::{Argument, CFunction, FaultKind, RawMemory, Returned, Scalar, Unwind};

use crate::heap::Heap;
use crate::link::{Ir, Outside};
use crate::value::{History, Object, Ref, Region, Sort, Value};

impl Heap {
    /// Runs a primitive of `ir`. If it can be local, it allocates in `region`.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(crate) fn prim(
        &mut self,
        prim: Prim,
        args: &[Value],
        region: Region,
        ir: Ir,
    ) -> Result<Value, FaultKind> {
        self.shortest_lifetime(args)?;
        let int = |index: usize| self.int(args[index]);
        let number = match prim {
            Prim::MakeBlock(tag, mutability) => {
                let block = Object::new(Sort::Block(tag), args).with_mutability(mutability);
                return self.allocate(block.in_region(region));
            }
            Prim::MakeFloats(mutability) => {
                let floats = args.iter().map(|&arg| self.float(arg)).collect::<Result<_, _>>()?;
                let array = Object::new(Sort::Floats(floats), []).with_mutability(mutability);
                return self.allocate(array.in_region(region));
            }
            Prim::Box(boxed) => {
                let made = Object::new(Sort::Boxed(boxed, self.number(args[0])?.bits()), []);
                return self.allocate(made.in_region(region));
            }
            Prim::NewArray(of) => return self.allocate(self.new_array(of, int(0)?, args[1])?),
            Prim::NewBytes => return self.allocate(new_bytes(self.repeat(0, int(0)?)?)),
            Prim::Field(index, load) => {
                return self.get(Elements::Values, args[0], Value::int(index.into()), load);
            }
            Prim::Get(elements, load) => return self.get(elements, args[0], args[1], load),
            Prim::SetField(index) => {
                let args = [args[0], Value::int(index.into()), args[1]];
                return self.set(Elements::Values, args, ir);
            }
            Prim::Set(elements) => return self.set(elements, [args[0], args[1], args[2]], ir),
            Prim::BytesSet(width) => return self.set_bytes(width, args[0], args[1], args[2]),
            Prim::MemoryGet(width) => Literal::integer(
                width.int_type(),
                self.raw().get(width, self.number(args[0])?.bits()),
            ),
            Prim::MemorySet(width) => {
                let stored = if width.int_type() == IntType::Int {
                    int(1)?
                } else {
                    self.number(args[1])?.bits()
                };
                self.raw().set(width, self.number(args[0])?.bits(), stored);
                Literal::UNIT
            }
            Prim::Opaque(_) => return Ok(args[0]),
            Prim::Same => Literal::bool(args[0] == args[1]),
            Prim::Is(shape) => Literal::bool(self.shape(args[0])? == shape),
            Prim::Unbox(boxed) => self.unbox(args[0], boxed)?,
            Prim::Tag => self.tag(args[0])?,
            Prim::Length => Literal::Int(self[self.array(args[0], Elements::Either)?].len() as i64),
            Prim::BytesLength => Literal::Int(self.bytes(args[0])?.len() as i64),
            Prim::BytesOrder => Literal::Int(self.bytes(args[0])?.cmp(self.bytes(args[1])?) as i64),
            Prim::FindKey => {
                let keys = Some(self.bytes(args[0])?).filter(|it| Keys::are_valid(it));
                Literal::Int(Keys::new(keys.ok_or(FaultKind::NotKeys)?).find(int(1)?) as i64)
            }
            Prim::BytesGet(width) => self.get_bytes(width, args[0], args[1])?,
            Prim::Int(..)
            | Prim::Overflows(..)
            | Prim::Order(_)
            | Prim::SwapBytes(_)
            | Prim::CountBits(..)
            | Prim::SingleToBits
            | Prim::SingleFromBits
            | Prim::Compare(..)
            | Prim::Float(_)
            | Prim::FloatUnary(_)
            | Prim::Convert(..)
            | Prim::FloatToBits
            | Prim::FloatFromBits => self.arithmetic(prim, args)?,
        };
        Ok(Value::Number(number))
    }

    fn arithmetic(&self, prim: Prim, args: &[Value]) -> Result<Literal, FaultKind> {
        let numbers = [self.number(args[0])?, self.number(args[args.len() - 1])?];
        prim.fold(&numbers[..args.len()]).ok_or(FaultKind::DivisionByZero)
    }

    fn tag(&self, block: Value) -> Result<Literal, FaultKind> {
        let Sort::Block(Tag(tag)) = self[self.object(block, Shape::Block)?].sort else {
            unreachable!("its shape is that of a block")
        };
        Ok(Literal::Int(tag.into()))
    }

    fn unbox(&self, value: Value, boxed: Boxed) -> Result<Literal, FaultKind> {
        let Sort::Boxed(_, bits) = self[self.object(value, boxed.shape())?].sort else {
            unreachable!("its shape is that of a box")
        };
        Ok(boxed_literal(boxed, bits))
    }

    /// An unboxed or a boxed float.
    fn float(&self, value: Value) -> Result<f64, FaultKind> {
        let number = match value {
            Value::Number(number @ Literal::F64(_)) => number,
            _ => self.unbox(value, Boxed::F64)?,
        };
        Ok(f64::from_bits(number.bits() as u64))
    }

    /// `number` as a word of `kind`: in a box, if that is a value.
    fn float_as(&mut self, number: f64, kind: Kind) -> Value {
        let number = Literal::float(number);
        match kind {
            Kind::F64 => Value::Number(number),
            _ => Value::Object(self.add(Object::new(Sort::Boxed(Boxed::F64, number.bits()), []))),
        }
    }

    fn bytes(&self, value: Value) -> Result<&[u8], FaultKind> {
        match &self[self.object(value, Shape::Bytes)?].sort {
            Sort::Bytes(bytes) => Ok(bytes),
            _ => unreachable!("its shape is that of a byte string"),
        }
    }

    fn get_bytes(&self, width: Width, bytes: Value, offset: Value) -> Result<Literal, FaultKind> {
        let (bytes, mut word) = (self.bytes(bytes)?, [0; 8]);
        let range = within(self.int(offset)?, width.bytes(), bytes.len())?;
        word[..width.bytes()].copy_from_slice(&bytes[range]);
        Ok(Literal::integer(width.int_type(), width.extend(u64::from_le_bytes(word))))
    }

    fn set_bytes(
        &mut self,
        width: Width,
        bytes: Value,
        offset: Value,
        number: Value,
    ) -> Result<Value, FaultKind> {
        let id = self.object(bytes, Shape::Bytes)?;
        let range = within(self.int(offset)?, width.bytes(), self[id].len())?;
        let word = self.number(number)?.bits().to_le_bytes();
        if let Sort::Bytes(bytes) = &mut self.mutable(id)?.sort {
            bytes[range].copy_from_slice(&word[..width.bytes()]);
        }
        Ok(Value::UNIT)
    }

    fn mutable(&mut self, id: Ref) -> Result<&mut Object, FaultKind> {
        let object = Some(&mut self[id]);
        object.filter(|it| it.mutability == Mutability::Mutable).ok_or(FaultKind::ImmutableWrite)
    }

    fn new_array(&self, of: Elements, length: i64, element: Value) -> Result<Object, FaultKind> {
        let holds_floats = match of {
            Elements::Values => false,
            Elements::Floats => true,
            Elements::Either => length != 0 && self.shape(element)? == Shape::BoxedF64,
        };
        let array = match holds_floats {
            true => Object::new(Sort::Floats(self.repeat(self.float(element)?, length)?), []),
            false => Object::new(Sort::Block(Tag(0)), self.repeat(element, length)?),
        };
        Ok(array.with_mutability(Mutability::Mutable))
    }

    fn array(&self, value: Value, elements: Elements) -> Result<Ref, FaultKind> {
        match (elements, self.shape(value)?) {
            (Elements::Floats, _) | (Elements::Either, Shape::Floats) => {
                self.object(value, Shape::Floats)
            }
            (Elements::Values | Elements::Either, _) => self.object(value, Shape::Block),
        }
    }

    fn element(&self, of: Elements, array: Value, index: Value) -> Result<(Ref, usize), FaultKind> {
        let id = self.array(array, of)?;
        Ok((id, within(self.int(index)?, 1, self[id].len())?.start))
    }

    fn get(
        &mut self,
        elements: Elements,
        array: Value,
        index: Value,
        load: Mutability,
    ) -> Result<Value, FaultKind> {
        let (id, index) = self.element(elements, array, index)?;
        let array = &mut self[id];
        if load == Mutability::Immutable {
            if array.unfinished {
                return Err(FaultKind::UnfinishedBlock);
            }
            record(array, index, History::ReliedOn)?;
        }
        Ok(match array.sort {
            Sort::Floats(ref floats) => {
                let number = floats[index];
                self.float_as(number, elements.kind())
            }
            _ => array.fields[index],
        })
    }

    fn set(&mut self, elements: Elements, args: [Value; 3], ir: Ir) -> Result<Value, FaultKind> {
        let [array, index, new] = args;
        let (id, index) = self.element(elements, array, index)?;
        let float = (self[id].shape() == Shape::Floats).then(|| self.float(new)).transpose()?;
        let array = self.mutable(id)?;
        let changes = if let (Sort::Floats(floats), Some(new)) = (&mut array.sort, float) {
            std::mem::replace(&mut floats[index], new).to_bits() != new.to_bits()
        } else {
            let (old, history) = (array.fields[index], array.history[index]);
            self.store(id, index, new)?;
            // Flambda has no `letrec`: it ties a knot by filling a field that holds 0.
            let fills = ir == Ir::Flambda && old == Value::UNIT && history == History::Untouched;
            old != new && !fills
        };
        if changes {
            record(&mut self[id], index, History::Changed)?;
        }
        Ok(Value::UNIT)
    }

    /// Calls a leaf function, for a word of `kind`.
    pub(crate) fn call_host(
        &mut self,
        function: &Outside,
        args: &[Value],
        kind: Kind,
    ) -> Result<Value, Unwind> {
        self.shortest_lifetime(args)?;
        let function = match function {
            Outside::Leaf(function) => function,
            Outside::C(function) => return Ok(Value::Number(self.call_c(*function, args, kind)?)),
        };
        let scalars: Vec<_> = args.iter().map(|&arg| self.scalar(arg)).collect();
        let output = function.call_leaf(&scalars).expect("linking admits only leaf functions")?;
        Ok(match (output, kind) {
            (Returned::Int(number), kind) => Value::Number(Returned::integer(number, kind)?),
            (Returned::Float(number), Kind::F64 | Kind::Value) => self.float_as(number, kind),
            (Returned::Bytes(bytes), Kind::Value) => self.allocate(new_bytes(bytes.into()))?,
            (output, kind) => return Err(output.mismatch(kind).into()),
        })
    }

    fn call_c(
        &mut self,
        function: CFunction,
        args: &[Value],
        result: Kind,
    ) -> Result<Literal, FaultKind> {
        let copy = |&arg: &Value| match arg {
            Value::Number(number) if number.kind() != Kind::Value => Ok(Argument::Number(number)),
            _ => self.bytes(arg).map(|bytes| Argument::Bytes(bytes.into())),
        };
        let mut copies = args.iter().map(copy).collect::<Result<Vec<_>, _>>()?;
        let result = function.call(&mut copies, result);
        for (&arg, copy) in args.iter().zip(copies) {
            if let Argument::Bytes(copy) = copy
                && copy != self.bytes(arg)?
            {
                self.mutable(self.object(arg, Shape::Bytes)?)?.sort = Sort::Bytes(copy.into());
            }
        }
        Ok(result)
    }

    fn raw(&self) -> RawMemory {
        self.raw_memory.expect("linking admits raw memory only where it is allowed")
    }

    fn scalar(&self, value: Value) -> Scalar<'_> {
        if let Value::Number(Literal::F64(bits)) = value {
            return Scalar::Float(f64::from_bits(bits));
        }
        self.view(value).scalar()
    }
}

fn new_bytes(bytes: Box<[u8]>) -> Object {
    Object::new(Sort::Bytes(bytes), []).with_mutability(Mutability::Mutable)
}

/// The `count` places from `index` on, of an object that has `length`.
fn within(index: i64, count: usize, length: usize) -> Result<Range<usize>, FaultKind> {
    let range = usize::try_from(index).ok().map(|start| start..start + count);
    range.filter(|range| range.end <= length).ok_or(FaultKind::OutOfBounds { index, length })
}

/// Notes what happens to an element. One of an immutable object has no history.
fn record(array: &mut Object, index: usize, event: History) -> Result<(), FaultKind> {
    match array.history.get_mut(index) {
        Some(history @ History::Untouched) => *history = event,
        Some(history) if *history != event => return Err(FaultKind::ChangingField),
        _ => {}
    }
    Ok(())
}
