//! The externals of `Sys`: the process, its environment and the file system.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use midspan::host::{Context, Effects, Fault, Handle, Unwind};
use midspan::lambda::Tag;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::time::{ClockId, clock_gettime};

use super::State;
use super::table::{Error, Result, Table, elements};
use crate::predef::Predefined;

/// What each constructor of `open_flag` adds. The binary and text modes are one on Unix.
const OPEN_FLAGS: [OFlags; 9] = [
    OFlags::RDONLY,
    OFlags::WRONLY,
    OFlags::WRONLY.union(OFlags::APPEND),
    OFlags::CREATE,
    OFlags::TRUNC,
    OFlags::EXCL,
    OFlags::empty(),
    OFlags::empty(),
    OFlags::NONBLOCK,
];

pub(super) fn define(table: &mut Table) {
    configuration(table);
    process(table);
    file_system(table);
}

fn configuration(table: &mut Table) {
    table.heap("caml_sys_get_config", Effects::Allocates, |cx, [_]| {
        let (os_type, word_size, big_endian) =
            (cx.new_bytes("Unix")?, Handle::int(64), Handle::bool(false));
        Ok(cx.new_block(Tag(0), &[os_type, word_size, big_endian])?)
    });
    table.leaf("caml_sys_const_naked_pointers_checked", Effects::Pure, |(): ()| false);
    for name in ["caml_runtime_variant", "caml_runtime_parameters"] {
        table.leaf(name, Effects::Allocates, |(): ()| String::new());
    }
    table.stateful("caml_ml_enable_runtime_warnings", |state, cx, [enable]| {
        state.warns = cx.int(enable)? != 0;
        Ok(Handle::UNIT)
    });
    table.stateful("caml_ml_runtime_warnings_enabled", |state, _, [_]| {
        Ok(Handle::bool(state.warns))
    });
}

fn process(table: &mut Table) {
    table.stateful("caml_sys_argv", |state, cx, [_]| {
        if let Some(argv) = &state.argv {
            return Ok(cx.load(argv)?);
        }
        let argv = new_strings(cx, &state.arguments)?;
        state.argv = Some(cx.root(argv)?);
        Ok(argv)
    });
    table.stateful("caml_sys_executable_name", |state, cx, [_]| {
        // A shell names a program as it was typed, even if it came from the `PATH`.
        let name = state.arguments.first().cloned().unwrap_or_default();
        Ok(cx.new_bytes(which::which(&name).map_or(name, Into::into).as_bytes())?)
    });
    table.leaf("caml_sys_exit", Effects::Writes, |status: i64| {
        Err::<(), _>(Unwind::Exit(status as i32))
    });
    table.heap("caml_sys_getenv", Effects::Writes, |cx, [name]| {
        let value = env::var_os(OsStr::from_bytes(cx.bytes(name)?)).ok_or(Predefined::NotFound)?;
        Ok(cx.new_bytes(value.as_bytes())?)
    });
    table.heap("caml_sys_system_command", Effects::Writes, |cx, [line]| {
        if cx.bytes(line)?.contains(&0) {
            return Err(Error::system(&[cx.bytes(line)?, b": "].concat(), &Errno::INVAL.into()));
        }
        let shell = |line: &Path| Command::new("/bin/sh").arg("-c").arg(line).status();
        Ok(Handle::int(at_path(cx, line, shell)?.code().unwrap_or(255).into()))
    });
    let seconds = |(): ()| {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    table.leaf("caml_sys_time", Effects::Writes, seconds);
    // Only OCaml's own compiler calls this, to time its passes. It does not count child processes.
    table.leaf("caml_sys_time_include_children", Effects::Writes, seconds);
    table.heap("caml_sys_random_seed", Effects::Writes, |cx, [_]| {
        // The keys of a `RandomState` come from the system's generator.
        let keyed = RandomState::new();
        Ok(cx.new_block(
            Tag(0),
            &[0, 1, 2].map(|part| Handle::int((keyed.hash_one(part) >> 32) as i64)),
        )?)
    });
}

fn file_system(table: &mut Table) {
    table.stateful("caml_sys_open", open);
    table.stateful("caml_sys_close", |state, cx, [descriptor]| {
        drop(state.files.take_descriptor(cx.int(descriptor)?));
        Ok(Handle::UNIT)
    });
    table.leaf("caml_sys_file_exists", Effects::Writes, |name: &[u8]| path(name).exists());
    table.heap("caml_sys_is_directory", Effects::Writes, |cx, [name]| {
        Ok(Handle::bool(at_path(cx, name, Path::metadata)?.is_dir()))
    });
    table.heap("caml_sys_is_regular_file", Effects::Writes, |cx, [name]| {
        Ok(Handle::bool(at_path(cx, name, Path::metadata)?.is_file()))
    });
    let mut action = |name, act: fn(&Path) -> io::Result<()>| {
        table.heap(name, Effects::Writes, move |cx, [name]| {
            at_path(cx, name, act).map(|()| Handle::UNIT)
        });
    };
    action("caml_sys_remove", |path| fs::remove_file(path));
    action("caml_sys_rmdir", |path| fs::remove_dir(path));
    action("caml_sys_chdir", |path| env::set_current_dir(path));
    table.heap("caml_sys_mkdir", Effects::Writes, |cx, [name, permissions]| {
        let mode = mode(cx, permissions)?;
        at_path(cx, name, |path| Ok(rustix::fs::mkdir(path, mode)?)).map(|()| Handle::UNIT)
    });
    table.heap("caml_sys_rename", Effects::Writes, |cx, [old, new]| {
        fs::rename(at_path(cx, old, Ok)?, at_path(cx, new, Ok)?)?;
        Ok(Handle::UNIT)
    });
    table.heap("caml_sys_getcwd", Effects::Writes, |cx, [_]| {
        Ok(cx.new_bytes(env::current_dir()?.as_os_str().as_bytes())?)
    });
    table.heap("caml_sys_read_directory", Effects::Writes, |cx, [name]| {
        let list = |path: &Path| path.read_dir()?.map(|entry| Ok(entry?.file_name())).collect();
        let names: Vec<OsString> = at_path(cx, name, list)?;
        new_strings(cx, &names)
    });
}

fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

fn mode(cx: &Context<'_>, permissions: Handle<'_>) -> Result<Mode> {
    Ok(Mode::from_bits_truncate(cx.int(permissions)? as _))
}

/// Acts on the file `name`. A failure raises a `Sys_error` that names it.
fn at_path<'a, T>(
    cx: &'a Context<'_>,
    name: Handle<'_>,
    act: impl FnOnce(&'a Path) -> io::Result<T>,
) -> Result<T> {
    let name = cx.bytes(name)?;
    let result = if name.contains(&0) { Err(Errno::NOENT.into()) } else { act(path(name)) };
    result.map_err(|error| Error::system(&[name, b": "].concat(), &error))
}

fn open<'c>(
    state: &mut State,
    cx: &mut Context<'c>,
    [name, list, permissions]: [Handle<'c>; 3],
) -> Result<Handle<'c>> {
    let mut flags = OFlags::CLOEXEC;
    for flag in elements(cx, list)? {
        flags |= *OPEN_FLAGS
            .get(cx.int(flag)? as usize)
            .ok_or_else(|| Fault::new("expected an `open_flag`"))?;
    }
    let mode = mode(cx, permissions)?;
    let file = at_path(cx, name, |path| Ok(rustix::fs::open(path, flags, mode)?))?;
    Ok(Handle::int(state.files.add_descriptor(file.into())))
}

fn new_strings<'c>(cx: &mut Context<'c>, strings: &[OsString]) -> Result<Handle<'c>> {
    let strings = strings.iter().map(|string| cx.new_bytes(string.as_bytes()));
    let strings = strings.collect::<Result<Vec<_>, Unwind>>()?;
    Ok(cx.new_block(Tag(0), &strings)?)
}
