//! The backtraces of `Printexc`.
//!
//! A raw backtrace is an array of ints, each of which is the number of a [`Slot`]. Calls that have
//! no place in a source file are left out.

use std::path::Path;

use indexmap::IndexSet;
use midspan::host::{Backtrace, Context, Effects, Fault, Frame, Handle, Position};
use midspan::lambda::Tag;
use midspan::{Sources, Span};
use rustc_hash::FxBuildHasher;

use super::State;
use super::table::{Error, Result, Table, series};

#[derive(PartialEq, Eq, Hash)]
struct Slot {
    frame: Frame,
    position: Position,
    /// The exception was raised here. Otherwise it came out of a call.
    is_raise: bool,
}

pub(super) struct Backtraces {
    is_recording: bool,
    pub(super) sources: Sources,
    /// The path of the exception that has ended the program, until the program has asked for it.
    pub(super) uncaught: Option<Backtrace>,
    slots: IndexSet<Slot, FxBuildHasher>,
}

impl Default for Backtraces {
    /// As in OCaml, `b` in `OCAMLRUNPARAM` starts the recording.
    fn default() -> Self {
        let settings = std::env::var("OCAMLRUNPARAM").or_else(|_| std::env::var("CAMLRUNPARAM"));
        let setting = settings.iter().flat_map(|it| it.split(',')).rfind(|it| it.starts_with('b'));
        let is_recording = setting.is_some_and(|it| it != "b=0");
        Self { is_recording, sources: Sources::new(), uncaught: None, slots: IndexSet::default() }
    }
}

impl Slot {
    /// The function's name, or that of its file's module.
    fn name(&self) -> String {
        if let Some(function) = &self.frame.function {
            return function.to_string();
        }
        let mut name =
            Path::new(&*self.position.file).file_stem().unwrap_or_default().display().to_string();
        name.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        name
    }

    fn characters(&self) -> [usize; 2] {
        [0, self.position.length].map(|offset| self.position.column - 1 + offset)
    }

    /// The line that the expression ends on, and the character there. An executable has no
    /// sources, so there every expression seems to end on its first line.
    fn end(&self, sources: &Sources) -> [usize; 2] {
        let (file, end) = (self.frame.span.file(), self.frame.span.range().end);
        match file.and_then(|file| sources.locate(Span::new(file, end..end))) {
            Some(end) if end.line > self.position.line => [end.line, end.column - 1],
            _ => [self.position.line, self.characters()[1]],
        }
    }

    /// The `Known_location` of `Printexc.backtrace_slot`.
    fn to_value<'c>(&self, cx: &mut Context<'c>, sources: &Sources) -> Result<Handle<'c>> {
        let (file, name) = (cx.new_bytes(&*self.position.file)?, cx.new_bytes(self.name())?);
        let end = series(cx)?.slots_have_last_lines().then(|| self.end(sources));
        let numbers = [self.position.line]
            .into_iter()
            .chain(self.characters())
            .chain(end.into_iter().flatten());
        let mut fields = vec![Handle::bool(self.is_raise), file];
        fields.extend(numbers.map(|number| Handle::int(number as i64)));
        let is_inline = Handle::bool(false);
        fields.extend([is_inline, name]);
        Ok(cx.new_block(Tag(0), &fields)?)
    }
}

impl Backtraces {
    fn slots(&self, backtrace: &Backtrace, is_of_raise: bool) -> Vec<Slot> {
        let placed = backtrace
            .frames()
            .iter()
            .filter_map(|it| Some((it.clone(), it.position(&self.sources)?)));
        let slot = |(depth, (frame, position))| Slot {
            frame,
            position,
            is_raise: is_of_raise && depth == 0,
        };
        placed.enumerate().map(slot).collect()
    }

    fn raw<'c>(&mut self, cx: &mut Context<'c>, slots: Vec<Slot>) -> Result<Handle<'c>> {
        let number = |slot| Handle::int(self.slots.insert_full(slot).0 as i64);
        Ok(cx.new_block(Tag(0), &slots.into_iter().map(number).collect::<Vec<_>>())?)
    }

    fn slot(&self, number: Option<i64>) -> Result<&Slot> {
        let slot = number.and_then(|number| self.slots.get_index(number as usize));
        Ok(slot.ok_or_else(|| Fault::new("expected the slot of a backtrace"))?)
    }

    fn slots_of(&self, cx: &Context<'_>, raw: Handle<'_>) -> Result<Vec<&Slot>> {
        cx.block(raw)?.fields.iter().map(|number| self.slot(number.as_int())).collect()
    }

    /// The lines that OCaml prints below an uncaught exception, if it is recording.
    pub(super) fn describe(&self, backtrace: &Backtrace) -> String {
        let line = |slot: Slot| {
            let (Position { file, line, .. }, [start, end]) = (&slot.position, slot.characters());
            let (event, name) =
                (if slot.is_raise { "Raised at" } else { "Called from" }, slot.name());
            format!("{event} {name} in file \"{file}\", line {line}, characters {start}-{end}\n")
        };
        self.slots(backtrace, true).into_iter().filter(|_| self.is_recording).map(line).collect()
    }
}

/// The external that raises the last exception again, with its path, if backtraces are being
/// recorded. Otherwise it gives the exception back.
pub(crate) const RERAISE: &str = "caml_reraise";

pub(super) fn define(table: &mut Table) {
    table.stateful("caml_record_backtrace", |state, cx, [record]| {
        state.backtraces.is_recording = cx.int(record)? != 0;
        Ok(Handle::UNIT)
    });
    table.stateful("caml_backtrace_status", |state, _, [_]| {
        Ok(Handle::bool(state.backtraces.is_recording))
    });
    // Any other status makes `Printexc` complain that it cannot read the executable.
    table.leaf("caml_ml_debug_info_status", Effects::Pure, |(): ()| 0);

    table.stateful("caml_get_exception_raw_backtrace", |State { backtraces, .. }, cx, [_]| {
        let path = backtraces
            .is_recording
            .then(|| backtraces.uncaught.take().unwrap_or_else(|| cx.last_raise()));
        backtraces.raw(cx, backtraces.slots(&path.unwrap_or_default(), true))
    });
    table.stateful("caml_get_current_callstack", |State { backtraces, .. }, cx, [most]| {
        let mut slots = backtraces.slots(&cx.backtrace(), false);
        slots.truncate(cx.int(most)?.max(0) as usize);
        backtraces.raw(cx, slots)
    });
    table.stateful(RERAISE, |State { backtraces, .. }, cx, [exception]| {
        match backtraces.is_recording {
            true => Err(cx.raise_from(exception, cx.last_raise()).into()),
            false => Ok(exception),
        }
    });
    // A host function cannot see the frames of a continuation.
    table.stateful("caml_get_continuation_callstack", |State { backtraces, .. }, cx, [_, _]| {
        backtraces.raw(cx, Vec::new())
    });
    // OCaml raises the exception right after this call. Raising it here is what keeps the path.
    table.stateful(
        "caml_restore_raw_backtrace",
        |State { backtraces, .. }, cx, [exception, raw]| {
            if !backtraces.is_recording {
                return Ok(Handle::UNIT);
            }
            let path =
                backtraces.slots_of(cx, raw)?.into_iter().map(|slot| slot.frame.clone()).collect();
            Err(cx.raise_from(exception, path).into())
        },
    );

    table.stateful("caml_convert_raw_backtrace", |State { backtraces, .. }, cx, [raw]| {
        let slots = backtraces
            .slots_of(cx, raw)?
            .into_iter()
            .map(|slot| slot.to_value(cx, &backtraces.sources));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        Ok(cx.new_block(Tag(0), &slots)?)
    });
    table.stateful("caml_convert_raw_backtrace_slot", |state, cx, [number]| {
        state.backtraces.slot(cx.get(number).as_int())?.to_value(cx, &state.backtraces.sources)
    });
    table.heap("caml_raw_backtrace_slot", Effects::Writes, |cx, [raw, index]| {
        let refusal =
            |_| Error::invalid_argument("Printexc.get_raw_backtrace_slot: index out of bounds");
        cx.field(raw, cx.int(index)? as usize).map_err(refusal)
    });
    // An inlined call has a slot of its own, so no slot has a next one.
    table.leaf("caml_raw_backtrace_next_slot", Effects::Pure, |(): ()| ());
}
