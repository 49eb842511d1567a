// The methods of integers and characters at the ends of their ranges, and formatting.

use std::convert::TryFrom;
use std::hash::{Hash, Hasher};
use std::mem::{discriminant, size_of};
use std::num::{NonZeroU8, Wrapping};

fn arithmetic() {
    for (a, b) in [(i8::MIN, -1), (i8::MAX, 2), (-7, 2), (7, -2), (0, 5)] {
        println!(
            "{:?} {:?} {:?} {:?}",
            a.checked_add(b),
            a.checked_sub(b),
            a.checked_mul(b),
            a.checked_div(b)
        );
        println!(
            "{} {} {} {}",
            a.saturating_add(b),
            a.saturating_mul(b),
            a.wrapping_div(b),
            a.wrapping_rem(b)
        );
        println!(
            "{:?} {} {} {}",
            a.checked_rem_euclid(b),
            a.midpoint(b),
            a.abs_diff(b),
            a.saturating_abs()
        );
    }
    println!("{:?} {:?}", 0usize.checked_add_signed(-1), 3usize.checked_add_signed(-1));
    println!("{} {}", 250u8.saturating_add_signed(9), 1u8.wrapping_add_signed(-2));
    println!(
        "{} {} {:?} {}",
        80u32.ilog(3),
        81u32.ilog(3),
        0u32.checked_ilog2(),
        13u32.next_multiple_of(5)
    );
    println!("{} {:?} {}", u64::MAX.isqrt(), (-2i8).checked_pow(7), u16::max_value());
    let mut state = Wrapping(0xdead_beefu32);
    state *= Wrapping(1_664_525);
    state ^= state << 45;
    println!("{} {:?}", state + Wrapping(u32::MAX), Wrapping(0u8) - Wrapping(1));
}

fn representation() {
    println!("{:?} {:?}", 0x0102_0304u32.to_be_bytes(), (-2i16).to_le_bytes());
    println!(
        "{} {}",
        i16::from_be_bytes([0xff, 0xfe]),
        u64::from_le_bytes([1, 0, 0, 0, 0, 0, 0, 0x80])
    );
    println!("{} {} {}", 0x81u8.rotate_left(9), (-1i32).leading_ones(), 0u16.trailing_zeros());
    println!("{} {} {}", size_of::<usize>(), size_of::<[char; 3]>(), [0; size_of::<u16>()].len());
    println!(
        "{} {}",
        discriminant(&Some(1)) == discriminant(&Some(2)),
        discriminant(&Some(1)) == discriminant(&None)
    );
}

fn conversions() {
    for text in ["", "-", "+7", "-128", "128", " 1"] {
        println!("{:?}", text.parse::<i8>());
    }
    println!("{:?} {:?}", u8::try_from(256), char::try_from(0xd800u32));
    println!("{:?} {:?} {:?}", u8::try_from('é'), "é".parse::<char>(), "ab".parse::<char>());
    for c in ['a', 'ß', 'Ж', 'ё', 'λ', '中', '7', '→'] {
        println!(
            "{} {} {} {}",
            c.to_uppercase(),
            c.to_lowercase(),
            c.is_alphabetic(),
            c.is_alphanumeric()
        );
    }
}

fn formats() {
    println!("{:+05} {:#010b} {:^7} {:*<4x}|", 42, 5u8, -3, 255);
    println!("{:x?} {:02X?} {:#x?}", (10, -1i8), [1u8, 171], Some(16));
    println!(
        "{:?} {:?}",
        format_args!("a{}", 1),
        (1.., ..=2, NonZeroU8::new(0), NonZeroU8::new(3))
    );
    println!(concat!("{}", '-', 1), concat!("a", true));
}

struct Recorder(Vec<u8>);

impl Hasher for Recorder {
    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }
}

fn main() {
    arithmetic();
    representation();
    conversions();
    formats();
    let mut recorder = Recorder(Vec::new());
    (1u8, -2i16, 'a', true, "b").hash(&mut recorder);
    println!("{:?}", recorder.0);
}
