//! Applying a value to arguments, of which there may be too few, too many or a list.

use midspan_base::{Arity, Layout, Shape, Signature, Tag, WrongArity};
use midspan_host::FaultKind;

use super::{Arguments, Control, Language, Machine, Waiter};
use crate::heap::Heap;
use crate::value::{Object, Sort, Value};

impl<'a, L: Language<'a>> Machine<'a, '_, L> {
    pub(super) fn apply(
        &mut self,
        depth: usize,
        callee: Value,
        args: Arguments,
        result: &'a Layout,
    ) -> Result<Control<'a>, FaultKind> {
        let heap = &self.state.heap;
        let shape = heap.shape(callee)?;
        let object = if let Value::Object(id) = callee { Some(&heap[id]) } else { None };
        let (code, closure, earlier) = match object.map(|it| (&it.sort, &*it.fields)) {
            Some((&Sort::Closure(code), _)) => (code, callee, Vec::new()),
            Some((&Sort::Partial(code), [closure, earlier @ ..])) => {
                (code, *closure, earlier.into())
            }
            Some((Sort::Thunk(_), _)) => {
                self.park(depth, args, result);
                return self.force(depth, callee);
            }
            _ if self.state.hosts.has_apply_hook() => return Err(FaultKind::NoHooks("apply")),
            _ => return Err(FaultKind::NotCallable(shape)),
        };
        let function = self.fiber.language.layouts(code);
        let (Arguments { values: mut args, spreads }, takes) = (args, function.params.len());
        let has_rest = function.arity == Arity::Rest;
        // A list in the place of the rest parameter is passed on as it is.
        if !(spreads && has_rest && args.len() == takes) {
            let is_curried = function.arity == Arity::Curried && takes > 0;
            if spreads {
                spread(heap, &mut args, is_curried)?;
            }
            let needs = takes - usize::from(has_rest);
            if !is_curried && (args.len() < needs || args.len() > needs && !has_rest) {
                return self.refuse_arity();
            }
            if has_rest {
                let values = vec![Layout::VALUE; args.len()];
                check_call(heap, &values, &function.result, &args, result)?;
                let rest = Object::new(Sort::Block(Tag(0)), args.split_off(needs));
                args.push(self.state.heap.allocate(rest)?);
            }
        }
        let heap = &self.state.heap;
        check_call(heap, &function.params[earlier.len()..], &function.result, &args, result)?;
        if args.is_empty() && takes > 0 {
            return Ok(Control::Return(callee));
        }
        args.splice(..0, earlier);
        if args.len() < takes {
            // It lives for as long as all that it holds.
            args.insert(0, closure);
            let region = heap.shortest_lifetime(&args)?;
            let partial = Object::new(Sort::Partial(code), args).in_region(region);
            return self.state.heap.allocate(partial).map(Control::Return);
        }
        if args.len() > takes {
            self.park(depth, args.split_off(takes).into(), result);
        }
        Ok(Control::Enter(code, closure, args))
    }

    fn park(&mut self, depth: usize, args: Arguments, result: &'a Layout) {
        self.fiber.waiting_args += args.values.len();
        self.fiber.waiters.push((depth, Waiter::Arguments(args, result)));
    }

    fn refuse_arity(&mut self) -> Result<Control<'a>, FaultKind> {
        if self.state.hosts.has_arity_hook() {
            return Err(FaultKind::NoHooks("arity"));
        }
        let complaint = Object::new(Sort::Bytes(WrongArity::COMPLAINT.as_bytes().into()), []);
        self.state.heap.allocate(complaint).map(Control::Raise)
    }
}

/// Replaces the last of `args` by its fields.
fn spread(heap: &Heap, args: &mut Vec<Value>, is_curried: bool) -> Result<(), FaultKind> {
    let list = args.pop().expect("a call that spreads has a list");
    args.extend(&heap[heap.object(list, Shape::Block)?].fields);
    if is_curried && args.len() > Signature::MAX_SPREAD {
        return Err(FaultKind::TooManyArguments);
    }
    Ok(())
}

/// Checks that a function from `params` to `gives` can be applied to `args` for a `result`.
fn check_call(
    heap: &Heap,
    params: &[Layout],
    gives: &Layout,
    args: &[Value],
    result: &Layout,
) -> Result<(), FaultKind> {
    let results_agree = match args.len().cmp(&params.len()) {
        std::cmp::Ordering::Less => result.agrees_with(&Layout::VALUE),
        std::cmp::Ordering::Equal => result.agrees_with(gives),
        std::cmp::Ordering::Greater => gives.agrees_with(&Layout::VALUE),
    };
    let given = args.iter().map(|&arg| heap.layout(arg));
    if results_agree && given.clone().zip(params).all(|(arg, param)| arg.agrees_with(param)) {
        return Ok(());
    }
    let function = Box::new(signature(params.iter().cloned(), gives));
    let call = Box::new(signature(given, result));
    Err(match function == call {
        true => FaultKind::WrongNesting,
        false => FaultKind::WrongSignature { function, call },
    })
}

fn signature(params: impl Iterator<Item = Layout>, result: &Layout) -> Signature {
    let kinds = |layout: &Layout| {
        let mut kinds = Vec::new();
        layout.for_each_word(&mut |kind, _| kinds.push(kind));
        kinds
    };
    Signature::new(params.map(|param| kinds(&param)), kinds(result))
}
