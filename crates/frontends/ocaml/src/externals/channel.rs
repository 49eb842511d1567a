//! The open files of a program, and the buffered channels on them.
//!
//! A program holds a number for each channel, never the file itself. Numbers are not reused, so a
//! closed channel is simply a number that is no longer in the table.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::toolchain::version::Series;

/// The size of OCaml's buffers, which decides how standard output and error interleave.
const BUFFER: usize = 64 << 10;

/// A buffered file that knows its position without asking the system.
pub(super) struct Tracked<B> {
    buffered: B,
    position: i64,
    /// Whether each write is flushed at once.
    is_eager: bool,
}

pub(super) type Input = Tracked<BufReader<File>>;
pub(super) type Output = Tracked<BufWriter<File>>;

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let most = into.len().min(BUFFER);
        self.buffered.read(&mut into[..most]).inspect(|&count| self.position += count as i64)
    }
}

impl Input {
    /// The bytes that have been read ahead. There are none only at the end of the file.
    pub(super) fn buffer(&mut self) -> io::Result<&[u8]> {
        self.buffered.fill_buf()
    }

    /// Whether a read would still block, after a wait that a signal cuts short.
    pub(super) fn stays_idle(&self) -> bool {
        // A signal may come just before the wait begins.
        const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
        let mut files = [PollFd::new(self.buffered.get_ref(), PollFlags::IN)];
        self.buffered.buffer().is_empty()
            && matches!(poll(&mut files, Some(&PATIENCE)), Ok(0) | Err(Errno::INTR))
    }

    /// The next byte, if it has been read ahead.
    #[inline]
    pub(super) fn buffered_byte(&mut self) -> Option<u8> {
        let &byte = self.buffered.buffer().first()?;
        self.buffered.consume(1);
        self.position += 1;
        Some(byte)
    }

    /// How many buffered bytes make up a line, or minus their count if none of them ends it.
    pub(super) fn scan_line(&mut self) -> io::Result<i64> {
        let buffer = self.buffer()?;
        let end = buffer.iter().position(|&byte| byte == b'\n');
        Ok(end.map_or(-(buffer.len() as i64), |end| end as i64 + 1))
    }
}

impl Output {
    pub(super) fn is_buffered(&self) -> bool {
        !self.is_eager
    }

    pub(super) fn set_buffered(&mut self, is_buffered: bool) -> io::Result<()> {
        self.is_eager = !is_buffered;
        if is_buffered { Ok(()) } else { self.flush() }
    }

    /// Takes `bytes` only if they can wait in the buffer, and leave room there.
    #[inline]
    pub(super) fn buffer(&mut self, bytes: &[u8]) -> Option<()> {
        (!self.is_eager && self.buffered.buffer().len() + bytes.len() < BUFFER).then_some(())?;
        self.position += bytes.len() as i64;
        self.buffered.write_all(bytes).ok()
    }
}

impl Write for Output {
    /// As in OCaml, the file gets only full buffers until the program flushes.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = BUFFER - self.buffered.buffer().len();
        let count = self.buffered.write(&bytes[..bytes.len().min(room)])?;
        self.position += count as i64;
        if count == room || self.is_eager {
            self.buffered.flush()?;
        }
        // A failed flush leaves no room, and then this call has only made some.
        if room == 0 { self.write(bytes) } else { Ok(count) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffered.flush()
    }
}

pub(super) enum Channel {
    In(Input),
    Out(Output),
}

impl Channel {
    pub(super) fn reading(file: File) -> Self {
        let position = position_of(&file);
        Self::In(Tracked {
            buffered: BufReader::with_capacity(BUFFER, file),
            position,
            is_eager: false,
        })
    }

    pub(super) fn writing(file: File) -> Self {
        let position = position_of(&file);
        Self::Out(Tracked {
            buffered: BufWriter::with_capacity(BUFFER, file),
            position,
            is_eager: false,
        })
    }

    pub(super) fn position(&self) -> i64 {
        let (Self::In(Tracked { position, .. }) | Self::Out(Tracked { position, .. })) = self;
        *position
    }

    pub(super) fn seek(&mut self, target: i64) -> io::Result<()> {
        let start = u64::try_from(target).map_err(|_| Errno::INVAL)?;
        match self {
            Self::In(input) => {
                input.buffered.seek_relative(target.saturating_sub(input.position))?;
                input.position = target;
            }
            Self::Out(output) => {
                output.buffered.seek(SeekFrom::Start(start))?;
                output.position = target;
            }
        }
        Ok(())
    }

    pub(super) fn file(&self) -> &File {
        match self {
            Self::In(input) => input.buffered.get_ref(),
            Self::Out(output) => output.buffered.get_ref(),
        }
    }

    /// The length of the file, without what is still to be flushed.
    pub(super) fn length(&self) -> io::Result<i64> {
        let mut file = self.file();
        let here = file.stream_position()?;
        let end = file.seek(SeekFrom::End(0))?;
        file.seek(SeekFrom::Start(here))?;
        Ok(end.cast_signed())
    }
}

/// A pipe has no position, and OCaml counts its bytes from -1.
fn position_of(mut file: &File) -> i64 {
    file.stream_position().map_or(-1, u64::cast_signed)
}

/// What a program has open.
#[derive(Default)]
pub(super) struct Files {
    /// Files that no channel has taken over yet.
    descriptors: BTreeMap<i64, File>,
    channels: BTreeMap<i64, Channel>,
    issued: i64,
}

impl Files {
    /// A new number, which is above those of the standard streams (0 to 2).
    fn issue(&mut self) -> i64 {
        self.issued += 1;
        self.issued + 2
    }

    pub(super) fn add_descriptor(&mut self, file: File) -> i64 {
        let number = self.issue();
        self.descriptors.insert(number, file);
        number
    }

    /// Takes a file out of the table. A standard stream is copied, so that a program that closes
    /// it leaves the host's open.
    pub(super) fn take_descriptor(&mut self, number: i64) -> Option<File> {
        let stream = match number {
            0 => io::stdin().as_fd().try_clone_to_owned(),
            1 => io::stdout().as_fd().try_clone_to_owned(),
            2 => io::stderr().as_fd().try_clone_to_owned(),
            _ => return self.descriptors.remove(&number),
        };
        stream.ok().map(File::from)
    }

    /// Opens a channel on a descriptor. On a bad one, the channel is closed from the start.
    pub(super) fn open(&mut self, descriptor: i64, direction: fn(File) -> Channel) -> i64 {
        let number = self.issue();
        if let Some(file) = self.take_descriptor(descriptor) {
            self.channels.insert(number, direction(file));
        }
        number
    }

    /// Closes a channel, and gives the position that it keeps from then on, if it was open. As in
    /// OCaml, what the program has not flushed is lost, and the position is the end of the buffer.
    pub(super) fn close(&mut self, number: i64, series: Series) -> Option<i64> {
        Some(match self.channels.remove(&number)? {
            Channel::In(input) => input.position + input.buffered.buffer().len() as i64,
            Channel::Out(output) => {
                let written = output.position - output.buffered.buffer().len() as i64;
                drop(output.buffered.into_parts());
                written + if series.shrinks_closed_buffers() { 1 } else { BUFFER as i64 }
            }
        })
    }

    /// Flushes whatever can be.
    pub(super) fn flush_all(&mut self) {
        for channel in self.channels.values_mut() {
            if let Channel::Out(output) = channel {
                let _ = output.flush();
            }
        }
    }

    pub(super) fn channel(&mut self, number: i64) -> io::Result<&mut Channel> {
        self.channels.get_mut(&number).ok_or(Errno::BADF.into())
    }

    pub(super) fn input(&mut self, number: i64) -> io::Result<&mut Input> {
        match self.channel(number)? {
            Channel::In(input) => Ok(input),
            Channel::Out(_) => Err(Errno::BADF.into()),
        }
    }

    pub(super) fn output(&mut self, number: i64) -> io::Result<&mut Output> {
        match self.channel(number)? {
            Channel::Out(output) => Ok(output),
            Channel::In(_) => Err(Errno::BADF.into()),
        }
    }

    /// The open output channels, oldest first.
    pub(super) fn outputs(&self) -> impl Iterator<Item = i64> {
        let is_output = |(_, channel): &(_, &Channel)| matches!(channel, Channel::Out(_));
        self.channels.iter().filter(is_output).map(|(&number, _)| number)
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        while let Some(&number) = self.channels.keys().next() {
            self.close(number, Series::default());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(files: &mut Files, file: &File, direction: fn(File) -> Channel) -> i64 {
        let descriptor = files.add_descriptor(file.try_clone().unwrap());
        files.open(descriptor, direction)
    }

    #[test]
    fn positions_count_buffered_bytes_and_lengths_do_not() {
        let (mut files, file) = (Files::default(), tempfile::tempfile().unwrap());
        let out = open(&mut files, &file, Channel::writing);
        files.output(out).unwrap().write_all(b"one\ntwo").unwrap();
        let channel = files.channel(out).unwrap();
        assert_eq!((channel.position(), channel.length().unwrap()), (7, 0));
        channel.seek(0).unwrap();
        assert_eq!((channel.position(), channel.length().unwrap()), (0, 7));

        let lines = open(&mut files, &file, Channel::reading);
        assert_eq!(files.input(lines).unwrap().scan_line().unwrap(), 4);
        files.channel(lines).unwrap().seek(4).unwrap();
        assert_eq!(files.input(lines).unwrap().scan_line().unwrap(), -3);
        assert_eq!(files.input(lines).unwrap().read(&mut [0; 9]).unwrap(), 3);
        assert_eq!(files.input(lines).unwrap().scan_line().unwrap(), 0);
        assert_eq!(files.channel(lines).unwrap().position(), 7);
    }

    #[test]
    fn a_closed_channel_stays_closed() {
        let (mut files, file) = (Files::default(), tempfile::tempfile().unwrap());
        let first = open(&mut files, &file, Channel::writing);
        files.close(first, Series::default());
        let second = open(&mut files, &file, Channel::writing);
        assert!(files.output(first).is_err());
        assert_eq!(files.outputs().collect::<Vec<_>>(), [second]);
    }
}
