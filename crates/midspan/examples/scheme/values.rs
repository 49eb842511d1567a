//! How values are held, and the host functions. An integer is an int, or else a `BigInt` on the heap.

use std::fmt::Write;

use midspan::host::{Context, Effects, Handle, Hosts, Output, Tag, Unwind, View};
use num_bigint::BigInt;

pub(crate) const PAIR: Tag = Tag(1);
pub(crate) const NULL: Tag = Tag(2);
pub(crate) const FALSE: Tag = Tag(3);
pub(crate) const TRUE: Tag = Tag(4);

fn integer<'c>(cx: &mut Context<'c>, value: Handle<'c>) -> Result<BigInt, Unwind> {
    let found = cx.get(value).as_int().map(BigInt::from).or_else(|| cx.object(value).ok().cloned());
    found.ok_or_else(|| mismatch(cx, "a number", value))
}

fn mismatch<'c>(cx: &mut Context<'c>, expected: &str, value: Handle<'c>) -> Unwind {
    show(cx, value)
        .map_or_else(|unwind| unwind, |it| cx.throw(format!("expected {expected}, found {it}")))
}

/// The elements of a list, and whatever ends it.
fn elements<'c>(
    cx: &Context<'c>,
    mut list: Handle<'c>,
) -> Result<(Vec<Handle<'c>>, Option<Handle<'c>>), Unwind> {
    let mut all = Vec::new();
    loop {
        match cx.get(list).as_block().map(|block| block.tag) {
            Some(PAIR) => all.push(cx.field(list, 0)?),
            end => return Ok((all, Some(list).filter(|_| end != Some(NULL)))),
        }
        list = cx.field(list, 1)?;
    }
}

pub(crate) fn show<'c>(cx: &Context<'c>, value: Handle<'c>) -> Result<String, Unwind> {
    Ok(match cx.get(value).view() {
        View::Int(number) => number.to_string(),
        View::Bytes(text) => String::from_utf8_lossy(text).into(),
        View::Block(block) if block.tag == FALSE => "#f".into(),
        View::Block(block) if block.tag == TRUE => "#t".into(),
        View::Block(_) => {
            let ((all, end), show) = (elements(cx, value)?, |it| midspan::descend(|| show(cx, it)));
            let mut text = all.into_iter().map(show).collect::<Result<Vec<_>, _>>()?.join(" ");
            end.map(show).transpose()?.into_iter().for_each(|end| _ = write!(text, " . {end}"));
            format!("({text})")
        }
        View::Closure => {
            let name = cx.definition(value).and_then(|it| it.function);
            format!("#<procedure {}>", name.as_deref().unwrap_or("lambda"))
        }
        _ => cx.object::<BigInt>(value)?.to_string(),
    })
}

pub(crate) fn hosts(output: Output) -> Hosts {
    let mut hosts = Hosts::new();
    type Operation = fn(BigInt, BigInt) -> Option<BigInt>;
    let operations: [(&str, Operation); 8] = [
        ("+", |a, b| Some(a + b)),
        ("-", |a, b| Some(a - b)),
        ("*", |a, b| Some(a * b)),
        ("quotient", |a, b| a.checked_div(&b)),
        ("remainder", |a, b| (b != BigInt::ZERO).then(|| a % b)),
        ("=", |a, b| Some((a == b).into())),
        ("<", |a, b| Some((a < b).into())),
        (">", |a, b| Some((a > b).into())),
    ];
    for (name, operation) in operations {
        hosts.heap(name, Effects::Writes, move |cx, [a, b]| {
            let result = operation(integer(cx, a)?, integer(cx, b)?);
            let result = result.ok_or_else(|| cx.throw("division by zero"))?;
            match i64::try_from(&result) {
                Ok(small) if small << 1 >> 1 == small => Ok(Handle::int(small)),
                _ => cx.new_object_owning(result.clone(), result.bits() as usize / 8),
            }
        });
    }
    hosts.heap("not_a_pair", Effects::Writes, |cx, [value]| Err(mismatch(cx, "a pair", value)));
    hosts.heap("arguments", Effects::Writes, |cx, [list]| match elements(cx, list)? {
        (all, None) => cx.new_block(Tag(0), &all),
        (_, Some(_)) => Err(mismatch(cx, "a list", list)),
    });
    hosts.heap("display", Effects::Writes, move |cx, [value]| {
        output.write(show(cx, value)?)?;
        Ok(value)
    });
    hosts.on_apply(|cx, callee| Err(mismatch(cx, "a procedure", callee)));
    hosts.on_wrong_arity(|cx, callee, wrong| cx.make(format!("{}: {wrong}", show(cx, callee)?)));
    hosts
}
