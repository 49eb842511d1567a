//! Formatting: the traits, and the `Formatter` that the format macros drive.

mod builders;

pub use self::builders::{DebugList, DebugMap, DebugSet, DebugStruct, DebugTuple};
use crate::intrinsics;
use crate::marker::PhantomData;

pub type Result = crate::result::Result<(), Error>;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Error;

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.pad("an error occurred when formatting an argument")
    }
}

impl crate::error::Error for Error {}

/// What `format_args!` gives. The text is made at once.
#[derive(Clone)]
pub struct Arguments<'a> {
    text: String,
    lifetime: PhantomData<&'a ()>,
}

impl<'a> Arguments<'a> {
    fn new(text: String) -> Self {
        Arguments { text, lifetime: PhantomData }
    }
}

impl<'a> Display for Arguments<'a> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(self.text.as_str())
    }
}

impl<'a> Debug for Arguments<'a> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(self.text.as_str())
    }
}

pub fn format(arguments: Arguments<'_>) -> String {
    arguments.text
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alignment {
    Left,
    Right,
    Center,
}

pub trait Display {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result;
}

pub trait Debug {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result;
}

pub trait LowerHex {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result;
}

pub trait UpperHex {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result;
}

pub trait Binary {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result;
}

pub trait Octal {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result;
}

pub trait Write {
    fn write_str(&mut self, text: &str) -> Result;
    fn write_char(&mut self, c: char) -> Result {
        self.write_str(String::from(c).as_str())
    }

    fn write_fmt(&mut self, arguments: Arguments<'_>) -> Result {
        self.write_str(arguments.text.as_str())
    }
}

impl<'a, W: Write + ?Sized> Write for &'a mut W {
    fn write_str(&mut self, text: &str) -> Result {
        W::write_str(&mut **self, text)
    }
}

impl<'a> Write for Formatter<'a> {
    fn write_str(&mut self, text: &str) -> Result {
        self.text(text);
        Ok(())
    }
}

const LEFT: u8 = 1;

const CENTRE: u8 = 2;

const RIGHT: u8 = 3;

struct Options {
    fill: char,
    align: u8,
    plus: bool,
    alternate: bool,
    zero: bool,
    width: usize,
    precision: Option<usize>,
    /// The digit for ten, if `Debug` shows integers in hexadecimal.
    ten: Option<u8>,
}

impl Options {
    fn plain() -> Options {
        Options {
            fill: ' ',
            align: 0,
            plus: false,
            alternate: false,
            zero: false,
            width: 0,
            precision: None,
            ten: None,
        }
    }
}

pub struct Formatter<'a> {
    buffer: Vec<u8>,
    options: Options,
    lifetime: PhantomData<&'a ()>,
}

impl<'a> Formatter<'a> {
    fn new() -> Formatter<'a> {
        Formatter { buffer: Vec::new(), options: Options::plain(), lifetime: PhantomData }
    }

    fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes())
    }

    /// Sets the options of the next argument only.
    fn with(
        &mut self,
        fill: char,
        align: u8,
        plus: bool,
        alternate: bool,
        zero: bool,
        width: usize,
        precision: Option<usize>,
    ) {
        self.options = Options { fill, align, plus, alternate, zero, width, precision, ten: None };
    }

    fn display<T: Display + ?Sized>(&mut self, value: &T) {
        let result = <T as Display>::fmt(value, self);
        self.end_argument(result)
    }

    fn debug<T: Debug + ?Sized>(&mut self, value: &T) {
        let result = <T as Debug>::fmt(value, self);
        self.end_argument(result)
    }

    fn debug_lower_hex<T: Debug + ?Sized>(&mut self, value: &T) {
        self.options.ten = Some(b'a');
        self.debug(value)
    }

    fn debug_upper_hex<T: Debug + ?Sized>(&mut self, value: &T) {
        self.options.ten = Some(b'A');
        self.debug(value)
    }

    fn lower_hex<T: LowerHex + ?Sized>(&mut self, value: &T) {
        let result = <T as LowerHex>::fmt(value, self);
        self.end_argument(result)
    }

    fn upper_hex<T: UpperHex + ?Sized>(&mut self, value: &T) {
        let result = <T as UpperHex>::fmt(value, self);
        self.end_argument(result)
    }

    fn binary<T: Binary + ?Sized>(&mut self, value: &T) {
        let result = <T as Binary>::fmt(value, self);
        self.end_argument(result)
    }

    fn octal<T: Octal + ?Sized>(&mut self, value: &T) {
        let result = <T as Octal>::fmt(value, self);
        self.end_argument(result)
    }

    fn finish(self) -> String {
        String { bytes: self.buffer }
    }

    fn print(self) {
        intrinsics::print(self.buffer.as_slice())
    }

    fn panic(self) -> ! {
        intrinsics::panic(self.buffer.as_slice())
    }

    pub fn write_str(&mut self, text: &str) -> Result {
        self.text(text);
        Ok(())
    }

    pub fn write_fmt(&mut self, arguments: Arguments<'_>) -> Result {
        self.write_str(arguments.text.as_str())
    }

    pub fn alternate(&self) -> bool {
        self.options.alternate
    }

    pub fn sign_plus(&self) -> bool {
        self.options.plus
    }

    pub fn sign_aware_zero_pad(&self) -> bool {
        self.options.zero
    }

    pub fn align(&self) -> Option<Alignment> {
        match self.options.align {
            LEFT => Some(Alignment::Left),
            CENTRE => Some(Alignment::Center),
            RIGHT => Some(Alignment::Right),
            _ => None,
        }
    }

    pub fn pad_integral(&mut self, is_nonnegative: bool, prefix: &str, digits: &str) -> Result {
        let prefix = if self.options.alternate { prefix } else { "" };
        self.number(!is_nonnegative, prefix, digits.as_bytes())
    }

    pub fn fill(&self) -> char {
        self.options.fill
    }

    pub fn width(&self) -> Option<usize> {
        (self.options.width > 0).then_some(self.options.width)
    }

    pub fn precision(&self) -> Option<usize> {
        self.options.precision
    }

    pub fn pad(&mut self, text: &str) -> Result {
        let bytes = text.as_bytes();
        if self.options.width == 0 && self.options.precision.is_none() {
            self.bytes(bytes);
            return Ok(());
        }
        let limit = self.options.precision.unwrap_or(usize::MAX);
        let mut end: usize = 0;
        let mut count: usize = 0;
        while end < bytes.len() && count < limit {
            end += crate::str::encoded_length(bytes[end]);
            count += 1;
        }
        let after = self.fill_before(count, LEFT);
        self.bytes(&bytes[..end]);
        self.repeat(self.options.fill, after);
        Ok(())
    }

    fn end_argument(&mut self, result: Result) {
        if let Err(_) = result {
            intrinsics::panic("a formatting trait implementation returned an error".as_bytes());
        }
        self.options = Options::plain();
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let len = intrinsics::length(bytes);
        let mut i: usize = 0;
        while i < len {
            self.buffer.push(bytes[i]);
            i += 1;
        }
    }

    fn repeat(&mut self, c: char, mut count: usize) {
        while count > 0 {
            crate::str::encode(c, &mut self.buffer);
            count -= 1;
        }
    }

    /// Writes the fill that goes before `used` characters, and returns how much goes after them.
    fn fill_before(&mut self, used: usize, usual: u8) -> usize {
        if used >= self.options.width {
            return 0;
        }
        let spare = self.options.width - used;
        let align = if self.options.align == 0 { usual } else { self.options.align };
        let before = if align == RIGHT {
            spare
        } else if align == CENTRE {
            spare / 2
        } else {
            0
        };
        self.repeat(self.options.fill, before);
        spare - before
    }

    fn decimal(&mut self, negative: bool, bits: u64) -> Result {
        let mut rest = if negative { !bits + 1 } else { bits };
        let mut digits = [0u8; 20];
        let mut start: usize = 20;
        while rest > 0 || start == 20 {
            start -= 1;
            digits[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        self.number(negative, "", &digits[start..])
    }

    /// Writes one digit for each `group` bits. `ten` is the letter that stands for ten.
    fn bit_groups(&mut self, mut rest: u64, group: u32, prefix: &str, ten: u8) -> Result {
        let mut digits = [0u8; 64];
        let mut start: usize = 64;
        while rest > 0 || start == 64 {
            let digit = (rest % (1u64 << group)) as u8;
            start -= 1;
            digits[start] = if digit < 10 { b'0' + digit } else { ten + (digit - 10) };
            rest >>= group;
        }
        let prefix = if self.options.alternate { prefix } else { "" };
        self.number(false, prefix, &digits[start..])
    }

    fn number(&mut self, negative: bool, prefix: &str, digits: &[u8]) -> Result {
        let signed = negative || self.options.plus;
        let used =
            signed as usize + intrinsics::length(prefix.as_bytes()) + intrinsics::length(digits);
        let zeros = if self.options.zero && used < self.options.width {
            self.options.width - used
        } else {
            0
        };
        let after = self.fill_before(used + zeros, RIGHT);
        if signed {
            self.buffer.push(if negative { b'-' } else { b'+' });
        }
        self.text(prefix);
        self.repeat('0', zeros);
        self.bytes(digits);
        self.repeat(self.options.fill, after);
        Ok(())
    }
}

pub fn assert_failed<A: Debug + ?Sized, B: Debug + ?Sized>(
    operator: &str,
    left: &A,
    right: &B,
    message: Option<String>,
) -> ! {
    let mut f = Formatter::new();
    f.text("assertion `left ");
    f.text(operator);
    f.text(" right` failed");
    if let Some(message) = message {
        f.text(": ");
        f.text(message.as_str());
    }
    f.text("\n  left: ");
    f.debug(left);
    f.text("\n right: ");
    f.debug(right);
    f.panic()
}
