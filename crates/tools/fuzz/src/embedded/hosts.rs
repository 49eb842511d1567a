//! The heap host functions that generated programs call. `models.lam` says what each means.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use midspan::host::Effects::{Allocates, Reads, Writes};
use midspan::host::{Context, Fault, Handle, Hosts, Root, Tag, Unwind};

use crate::trace::{Event, Trace};

/// What the host functions of one runtime share.
#[derive(Clone, Default)]
pub(super) struct Host {
    trace: Trace,
    ledger: Rc<RefCell<Ledger>>,
    /// What `keep` has been given, by key.
    kept: Rc<RefCell<Vec<Root>>>,
    /// What `offer` has been allowed to keep, and how it looked then.
    offered: Rc<RefCell<Vec<(Root, String)>>>,
    /// A weak reference to each ballast that the last census left, or that is newer.
    weak: Rc<RefCell<Vec<(BallastId, Root)>>>,
}

#[derive(Default)]
struct Ledger {
    made: usize,
    alive: BTreeSet<BallastId>,
    censuses: Vec<Census>,
}

/// Tells a ballast from all others of its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BallastId {
    serial: usize,
    label: i64,
}

impl fmt::Display for BallastId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ballast {} (number {} of the run)", self.label, self.serial)
    }
}

/// The ballast that a major collection has left.
pub(super) struct Census {
    pub(super) place: String,
    pub(super) alive: BTreeSet<BallastId>,
}

/// A Rust object that is in the ledger until the collector drops it.
struct Ballast(BallastId, Rc<RefCell<Ledger>>);

impl Drop for Ballast {
    fn drop(&mut self) {
        self.1.borrow_mut().alive.remove(&self.0);
    }
}

/// A Rust object that holds a value, as the datum of an ephemeron whose key it keeps alive.
struct Cell {
    ephemeron: Root,
    _key: Root,
}

/// An ephemeron with one key.
fn ephemeron(
    cx: &mut Context<'_>,
    key: Handle<'_>,
    data: Option<Handle<'_>>,
) -> Result<Root, Unwind> {
    let ephemeron = cx.new_ephemeron(1)?;
    cx.set_ephemeron_key(ephemeron, 0, Some(key))?;
    cx.set_ephemeron_data(ephemeron, data)?;
    cx.root(ephemeron)
}

impl Host {
    pub(super) fn trace(&self) -> &Trace {
        &self.trace
    }

    pub(super) fn censuses(&self) -> Vec<Census> {
        std::mem::take(&mut self.ledger.borrow_mut().censuses)
    }

    /// Collects, notes the ballast that is left, and checks that weak references lead to just that
    /// ballast, and that what was offered has not changed.
    pub(super) fn take_census(&self, cx: &mut Context<'_>, place: String) -> Result<(), Unwind> {
        cx.collect_major()?;
        let ledger = &mut *self.ledger.borrow_mut();
        ledger.censuses.push(Census { place, alive: ledger.alive.clone() });
        for (id, weak) in self.weak.borrow().iter() {
            let found = cx.ephemeron_key(cx.load(weak)?, 0)?;
            let found = found.map(|it| cx.object::<Ballast>(it).map(|it| it.0)).transpose()?;
            if found != ledger.alive.get(id).copied() {
                return Err(
                    Fault::new(format_args!("a weak reference to {id} gives {found:?}")).into()
                );
            }
        }
        self.weak.borrow_mut().retain(|(id, _)| ledger.alive.contains(id));
        self.offered.borrow().iter().try_for_each(|(root, then)| {
            let now = cx.get(cx.load(root)?).to_string();
            let changed = || Fault::new(format_args!("a root on {then} now gives {now}")).into();
            if now == *then { Ok(()) } else { Err(changed()) }
        })
    }

    /// The leaf functions of the trace, and these.
    pub(super) fn functions(&self) -> Hosts {
        let mut hosts = with_c(self.trace.hosts());
        self.add_ballast(&mut hosts);
        self.add_keepers(&mut hosts);
        add_blocks(&mut hosts);
        add_callers(&mut hosts);
        hosts
    }

    fn add_ballast(&self, hosts: &mut Hosts) {
        let [maker, scales, prober] = [(); 3].map(|()| self.clone());
        hosts.heap("ballast", Writes, move |cx, [label]| {
            let id = BallastId { serial: maker.ledger.borrow().made, label: cx.int(label)? };
            maker.trace.push(Event::Int(id.label));
            maker.ledger.borrow_mut().made += 1;
            maker.ledger.borrow_mut().alive.insert(id);
            let ballast = cx.new_object(Ballast(id, maker.ledger.clone()))?;
            // The datum refers to the key, which must not keep the key alive.
            let weak = ephemeron(cx, ballast, Some(ballast))?;
            maker.weak.borrow_mut().push((id, weak));
            Ok(ballast)
        });
        hosts.heap("weigh", Writes, move |cx, [ballast]| {
            scales.trace.push(Event::Int(cx.object::<Ballast>(ballast)?.0.label));
            Ok(Handle::UNIT)
        });
        hosts.heap("label", Reads, |cx, [ballast]| {
            let label = cx.object::<Ballast>(ballast)?.0.label;
            cx.make(label)
        });
        hosts.function("probe", Writes, move |cx: &mut Context, label: i64| {
            prober.trace.push(Event::Int(label));
            prober.take_census(cx, format!("at probe {label}"))
        });
        hosts.function("collect_minor", Writes, |cx: &mut Context, _: i64| cx.collect_minor());
    }

    fn add_keepers(&self, hosts: &mut Hosts) {
        let [keeper, reader, writer, taker] = [(); 4].map(|()| self.clone());
        hosts.function("keep", Writes, move |_: &mut Context, value: Root| {
            keeper.kept.borrow_mut().push(value);
            Ok(keeper.kept.borrow().len() - 1)
        });
        let unknown = || Fault::new("nothing is kept under that key");
        hosts.heap("keep_get", Reads, move |cx, [key]| {
            cx.load(reader.kept.borrow().get(cx.read::<usize>(key)?).ok_or_else(unknown)?)
        });
        hosts.function("keep_set", Writes, move |_: &mut Context, key: usize, value: Root| {
            *writer.kept.borrow_mut().get_mut(key).ok_or_else(unknown)? = value;
            Ok(())
        });
        hosts.heap("cell", Allocates, |cx, [value]| {
            let key = cx.new_bytes("key")?;
            let cell = Cell { ephemeron: ephemeron(cx, key, Some(value))?, _key: cx.root(key)? };
            cx.new_object(cell)
        });
        hosts.heap("cell_get", Reads, |cx, [cell]| {
            let data = cx.ephemeron_data(cx.load(&cx.object::<Cell>(cell)?.ephemeron)?)?;
            Ok(data.ok_or_else(|| Fault::new("an ephemeron with a live key is empty"))?)
        });
        hosts.heap("cell_set", Writes, |cx, [cell, value]| {
            cx.set_ephemeron_data(cx.load(&cx.object::<Cell>(cell)?.ephemeron)?, Some(value))?;
            Ok(Handle::UNIT)
        });
        hosts.heap("offer", Writes, move |cx, [way, value]| {
            // Whether a value is local depends on the engine and the level, so a refusal shows nowhere.
            if let Ok(root) = try_to_keep(cx, cx.int(way)?, value) {
                let shown = cx.get(cx.load(&root)?).to_string();
                taker.offered.borrow_mut().push((root, shown));
            }
            Ok(Handle::UNIT)
        });
    }
}

/// Each way in which safe Rust could hold on to a value, or to its fields.
fn try_to_keep(cx: &mut Context<'_>, way: i64, value: Handle<'_>) -> Result<Root, Unwind> {
    let holder = match way.rem_euclid(8) {
        0 => return cx.root(value),
        1 => return cx.read(value),
        2 => match cx.raise(value) {
            Unwind::Raise(exception) => cx.load(exception.value())?,
            refusal => return Err(refusal),
        },
        3 => cx.new_block(Tag(0), &[value])?,
        4 => cx.new_filled_block(Tag(0), 2, value)?,
        5 => cx.duplicate(value)?,
        6 => {
            let block = cx.new_block(Tag(0), &[Handle::UNIT])?;
            cx.set_field(block, 0, value)?;
            block
        }
        _ => {
            let length = cx.block(value)?.fields.len();
            let block = cx.new_filled_block(Tag(0), length, Handle::UNIT)?;
            cx.copy(value, 0..length, block, 0)?;
            block
        }
    };
    cx.root(holder)
}

fn add_blocks(hosts: &mut Hosts) {
    hosts.heap::<1>("block1", Allocates, |cx, fields| cx.new_block(Tag(0), &fields));
    hosts.heap::<2>("block2", Allocates, |cx, fields| cx.new_block(Tag(0), &fields));
    hosts.function("block3", Allocates, |_: &mut Context, a: Root, b: Root, c: Root| Ok((a, b, c)));
    hosts.heap("duplicate", Writes, |cx, [block]| cx.duplicate(block));
    hosts.heap("field", Reads, |cx, [block, index]| cx.field(block, cx.read(index)?));
    hosts.shortcut("field", |operands| {
        let [block, index] = operands.values();
        block.as_block()?.fields.get(index.as_int()? as usize)?.as_int()
    });
    hosts.heap("set_field", Writes, |cx, [block, index, value]| {
        cx.set_field(block, cx.read(index)?, value)?;
        Ok(Handle::UNIT)
    });
}

fn add_callers(hosts: &mut Hosts) {
    hosts.heap("call1", Writes, |cx, [callee, a]| cx.call_with(callee, &[a]));
    hosts.heap("call2", Writes, |cx, [callee, a, b]| cx.call_with(callee, &[a, b]));
    hosts.heap("force", Writes, |cx, [thunk]| cx.force(thunk));
    hosts.heap("raise", Writes, |cx, [exception]| Err(cx.raise(exception)));
    hosts.heap("rescue", Writes, |cx, [body, handler]| match cx.call_with(body, &[Handle::UNIT]) {
        Err(Unwind::Raise(exception)) => cx.call_with(handler, &[cx.load(exception.value())?]),
        other => other,
    });
    hosts.heap("finally", Writes, |cx, [body, last]| {
        let result = cx.call_with(body, &[Handle::UNIT]);
        if matches!(result, Ok(_) | Err(Unwind::Raise(_))) {
            cx.call_with(last, &[Handle::UNIT])?;
        }
        result
    });
    hosts.function("tabulate", Writes, |cx: &mut Context, element: Root| {
        (0..3_i64).map(|index| cx.call(&element, (index,))).collect::<Result<Vec<Root>, _>>()
    });
}

#[allow(unsafe_code)]
pub(super) fn with_c(mut hosts: Hosts) -> Hosts {
    // SAFETY: the generator writes each use of C whole, and correctly.
    unsafe { hosts.allow_c() };
    hosts
}
