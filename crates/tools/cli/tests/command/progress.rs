//! What a terminal sees of slow work. The work is to read a pipe, so the test decides when it ends.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Command;

use rustix::pty::{self, OpenptFlags};

#[test]
fn slow_work_is_named_on_a_terminal_and_the_line_is_cleared() {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = pty::openpt(flags).unwrap();
    pty::unlockpt(&screen).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&screen, flags).unwrap();

    let folder = crate::Folder::with(&[]);
    std::os::unix::fs::symlink("/dev/stdin", folder.0.path().join("slow.lam")).unwrap();
    let (input, mut feed) = io::pipe().unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_midspan"))
        .args(["check", "slow.lam"])
        .current_dir(&folder.0)
        .env("TERM", "xterm")
        .stdin(input)
        .stderr(terminal)
        .spawn()
        .unwrap();

    let (mut screen, mut seen) = (File::from(screen), Vec::new());
    while !seen.ends_with(b"reading slow.lam") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
    feed.write_all(b"(unit main 0)").unwrap();
    drop(feed);
    // Linux ends a terminal's stream with an error.
    let _ = screen.read_to_end(&mut seen);
    assert!(child.wait().unwrap().success());
    assert!(seen.ends_with(b"\r\x1b[2K"), "{}", seen.escape_ascii());
}
