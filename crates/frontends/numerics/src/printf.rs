//! Numbers as text: the conversions of C's `printf` that OCaml relies on, and its own `%h`.

use std::iter::repeat_n;

/// Fills in the one conversion of `format` by `convert`. `None` if there are more or fewer.
pub fn fill(format: &[u8], convert: impl FnOnce(Conversion) -> Option<String>) -> Option<Vec<u8>> {
    let (mut text, mut rest, mut convert) = (Vec::new(), format, Some(convert));
    loop {
        let length = match rest {
            [] => return convert.is_none().then_some(text),
            [b'%', b'%', ..] => {
                text.push(b'%');
                2
            }
            [b'%', ..] => {
                let is_letter = |byte: &u8| byte.is_ascii_alphabetic() && !b"lnL".contains(byte);
                let length = rest.iter().position(is_letter)? + 1;
                let number = convert.take()?(Conversion::parse(&rest[..length])?)?.into_bytes();
                text = if text.is_empty() { number } else { [text, number].concat() };
                length
            }
            [byte, ..] => {
                text.push(*byte);
                1
            }
        };
        rest = &rest[length..];
    }
}

/// One conversion, such as `%+08.3f`.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    left_aligned: bool,
    zero_padded: bool,
    alternate: bool,
    /// What stands before a signed number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

impl Conversion {
    /// Reads a format that is exactly one conversion.
    fn parse(format: &[u8]) -> Option<Self> {
        let (&letter, body) = format.strip_prefix(b"%")?.split_last()?;
        let body = str::from_utf8(body).ok()?.trim_end_matches(['l', 'n', 'L']);
        let sizes = body.trim_start_matches(['-', '0', '#', '+', ' ']);
        let has = |flag| body[..body.len() - sizes.len()].contains(flag);
        let size = |digits: &str| match digits {
            "" => Some(0),
            _ => usize::try_from(digits.parse::<i32>().ok()?).ok(),
        };
        let (width, precision) = match sizes.split_once('.') {
            Some((width, precision)) => (size(width)?, Some(size(precision)?)),
            None => (size(sizes)?, None),
        };
        Some(Self {
            left_aligned: has('-'),
            zero_padded: has('0'),
            alternate: has('#'),
            plus: ["+", " "].into_iter().find(|&sign| body.contains(sign)).unwrap_or(""),
            width,
            precision,
            letter: letter.into(),
        })
    }

    /// Formats an integer of `bits` bits. `None` if this is no conversion for integers.
    pub fn integer(mut self, number: i64, bits: u32) -> Option<String> {
        let unsigned = number.cast_unsigned() & (u64::MAX >> (64 - bits));
        let marked = |mark| if self.alternate && number != 0 { mark } else { "" };
        let (prefix, mut digits) = match self.letter {
            'd' | 'i' => (self.sign(number < 0), number.unsigned_abs().to_string()),
            'u' => ("", unsigned.to_string()),
            'x' => (marked("0x"), format!("{unsigned:x}")),
            'X' => (marked("0X"), format!("{unsigned:X}")),
            'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            _ => return None,
        };
        if let Some(precision) = self.precision {
            self.zero_padded = false;
            if number == 0 && !(self.alternate && self.letter == 'o') {
                digits.clear();
            }
            digits.insert_str(0, &"0".repeat(precision.saturating_sub(digits.len())));
        }
        Some(self.pad(prefix, digits))
    }

    /// Formats a float. `None` if this is no conversion for floats.
    pub fn float(mut self, number: f64) -> Option<String> {
        let precision = self.precision.unwrap_or(6);
        let magnitude = number.abs();
        let mut text = match self.letter.to_ascii_lowercase() {
            'e' | 'f' | 'g' if !number.is_finite() => {
                self.zero_padded = false;
                if number.is_nan() { "nan" } else { "inf" }.to_owned()
            }
            'f' => self.finish(fixed(magnitude, precision), None),
            'e' => {
                let (digits, exponent) = scientific(magnitude, precision);
                self.finish(digits, Some(exponent))
            }
            'g' => self.general(magnitude, precision.max(1)),
            _ => return None,
        };
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        Some(self.pad(self.sign(number.is_sign_negative()), text))
    }

    /// `%g`: fixed for moderate exponents and scientific for the rest, without trailing zeros.
    fn general(self, magnitude: f64, significant: usize) -> String {
        let (digits, exponent) = scientific(magnitude, significant - 1);
        let (mut digits, exponent) = match (significant - 1).checked_add_signed(-exponent) {
            Some(decimals) if exponent >= -4 => (fixed(magnitude, decimals), None),
            _ => (digits, Some(exponent)),
        };
        if !self.alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        self.finish(digits, exponent)
    }

    fn finish(self, mut digits: String, exponent: Option<isize>) -> String {
        if self.alternate && !digits.contains('.') {
            digits.push('.');
        }
        match exponent {
            Some(exponent) => format!("{digits}e{exponent:+03}"),
            None => digits,
        }
    }

    fn sign(self, negative: bool) -> &'static str {
        if negative { "-" } else { self.plus }
    }

    fn pad(self, prefix: &str, digits: String) -> String {
        let room = self.width.saturating_sub(prefix.len() + digits.len());
        if room == 0 && prefix.is_empty() {
            digits
        } else if self.left_aligned {
            [prefix, &digits, &" ".repeat(room)].concat()
        } else if self.zero_padded {
            [prefix, &"0".repeat(room), &digits].concat()
        } else {
            [&" ".repeat(room), prefix, &digits].concat()
        }
    }
}

/// OCaml's `string_of_float`: `%.12g`, and a point after what would look like an int.
pub fn string_of_float(number: f64) -> String {
    let conversion = Conversion::parse(b"%.12g").and_then(|it| it.float(number));
    let text = conversion.expect("this is a conversion for floats");
    if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') { text + "." } else { text }
}

/// Past this many decimals a float has only zeros. Rust panics when asked for very many.
const EXACT_DECIMALS: usize = 1074;

fn fixed(magnitude: f64, decimals: usize) -> String {
    let exact = decimals.min(EXACT_DECIMALS);
    format!("{magnitude:.exact$}") + &"0".repeat(decimals - exact)
}

fn scientific(magnitude: f64, decimals: usize) -> (String, isize) {
    let exact = decimals.min(EXACT_DECIMALS);
    let text = format!("{magnitude:.exact$e}");
    let (digits, exponent) = text.split_once('e').expect("`{:e}` writes an exponent");
    let exponent = exponent.parse().expect("`{:e}` writes its exponent in decimal");
    (digits.to_owned() + &"0".repeat(decimals - exact), exponent)
}

/// `%h`, with `decimals` hexadecimal places or else as many as it takes to be exact. `plus` stands
/// before a number that is not negative.
pub fn hexadecimal(number: f64, decimals: Option<usize>, plus: &str) -> String {
    const FRACTION_BITS: usize = 52;
    const PLACES: usize = FRACTION_BITS / 4;
    let sign = if number.is_sign_negative() { "-" } else { plus };
    if !number.is_finite() {
        return [sign, if number.is_nan() { "nan" } else { "infinity" }].concat();
    }
    let bits = number.abs().to_bits();
    let fraction = bits % (1 << FRACTION_BITS);
    let (significand, exponent) = match (bits >> FRACTION_BITS).cast_signed() {
        0 if fraction == 0 => (0, 0),
        0 => (fraction, -1022),
        biased => (fraction | 1 << FRACTION_BITS, biased - 1023),
    };
    let needed = PLACES.saturating_sub(fraction.trailing_zeros() as usize / 4);
    let decimals = decimals.unwrap_or(needed);
    let kept = decimals.min(PLACES);
    let rounded = shift_to_even(significand, 4 * (PLACES - kept) as u32);
    let mut digits = format!("{rounded:0width$x}", width = kept + 1);
    digits.extend(repeat_n('0', decimals - kept));
    if decimals > 0 {
        digits.insert(1, '.');
    }
    format!("{sign}0x{digits}p{exponent:+}")
}

/// `number` over two to the `bits`, to the nearest integer, and to the even one in a tie.
fn shift_to_even(number: u64, bits: u32) -> u64 {
    let (whole, twice_the_rest) = (number >> bits, 2 * (number % (1 << bits)));
    whole + u64::from(twice_the_rest + whole % 2 > 1 << bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conversion(format: &str) -> Conversion {
        Conversion::parse(format.as_bytes()).unwrap()
    }

    #[test]
    fn integers() {
        for (format, number, bits, expected) in [
            ("%d", i64::MIN, 64, "-9223372036854775808"),
            ("%+5d", 42, 63, "  +42"),
            ("% -5i", 42, 63, " 42  "),
            ("%05d", -42, 63, "-0042"),
            ("%08.3d", -4, 63, "    -004"),
            ("%.0d", 0, 63, ""),
            ("%u", -1, 63, "9223372036854775807"),
            ("%lx", -1, 32, "ffffffff"),
            ("%#06LX", 255, 64, "0X00FF"),
            ("%#x", 0, 63, "0"),
            ("%#o", 8, 63, "010"),
            ("%#.4no", 8, 64, "0010"),
            ("%#.0o", 0, 63, "0"),
        ] {
            assert_eq!(conversion(format).integer(number, bits).unwrap(), expected, "{format}");
        }
    }

    #[test]
    fn floats() {
        for (format, number, expected) in [
            ("%f", -0.0, "-0.000000"),
            ("%.0f", 2.5, "2"),
            ("%#.0f", 3.5, "4."),
            ("%+09.2f", 1.005, "+00001.00"),
            ("%e", 0.0, "0.000000e+00"),
            ("%.2E", 9.999e-300, "1.00E-299"),
            ("%.12g", 0.1, "0.1"),
            ("%.17g", 0.1, "0.10000000000000001"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 0.0001, "0.0001"),
            ("%g", 0.00001, "1e-05"),
            ("%#.3g", 1.0, "1.00"),
            ("%.0g", 25.0, "2e+01"),
            ("%06f", f64::NEG_INFINITY, "  -inf"),
            ("%+G", f64::NAN, "+NAN"),
        ] {
            assert_eq!(conversion(format).float(number).unwrap(), expected, "{format}");
        }
    }

    #[test]
    fn any_precision_is_served() {
        let zeros = "0".repeat(99_999);
        assert_eq!(conversion("%.100000f").float(0.5).unwrap(), format!("0.5{zeros}"));
        assert_eq!(conversion("%.99999e").float(0.5).unwrap(), format!("5.{zeros}e-01"));
    }

    #[test]
    fn text_may_surround_the_conversion() {
        let text = fill(b"%% 0x%lX\xff%%", |conversion| conversion.integer(255, 32));
        assert_eq!(text.unwrap(), b"% 0xFF\xff%");
    }

    #[test]
    fn other_formats_are_refused() {
        for format in ["", "%", "d", "%%d", "%99999999999d", "%1.2.3d", "%d %d"] {
            assert_eq!(
                fill(format.as_bytes(), |conversion| conversion.integer(1, 63)),
                None,
                "{format}"
            );
        }
        assert_eq!(conversion("%s").integer(1, 63), None);
        assert_eq!(conversion("%d").float(1.0), None);
    }

    #[test]
    fn hexadecimal_floats() {
        for (number, decimals, expected) in [
            (0.0, None, "+0x0p+0"),
            (-0.1, None, "-0x1.999999999999ap-4"),
            (3.0, None, "+0x1.8p+1"),
            (5e-324, None, "+0x0.0000000000001p-1022"),
            (1.5, Some(0), "+0x2p+0"),
            (1.03125, Some(1), "+0x1.0p+0"),
            (1.09375, Some(1), "+0x1.2p+0"),
            (1.0, Some(15), "+0x1.000000000000000p+0"),
            (f64::INFINITY, Some(2), "+infinity"),
        ] {
            assert_eq!(hexadecimal(number, decimals, "+"), expected);
        }
    }
}
