use std::fmt;

struct BadDigit(char);

enum Error<'a> {
    NoEquals(&'a str),
    Unknown { key: &'a str },
    Digit(char),
}

impl From<BadDigit> for Error<'_> {
    fn from(bad: BadDigit) -> Self {
        Error::Digit(bad.0)
    }
}

impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoEquals(part) => write!(f, "no value in {part:?}"),
            Self::Unknown { key } => write!(f, "unknown key {key}"),
            Self::Digit(c) => write!(f, "{c:?} is no digit"),
        }
    }
}

#[derive(Debug, Default)]
struct Settings {
    width: u32,
    height: u32,
}

fn number(text: &str) -> Result<u32, BadDigit> {
    let mut n = 0;
    for c in text.chars() {
        n = n * 10 + c.to_digit(10).ok_or(BadDigit(c))?;
    }
    Ok(n)
}

fn apply<'t>(settings: &mut Settings, text: &'t str) -> Result<(), Error<'t>> {
    for part in text.split(';') {
        let at = part.find('=').ok_or(Error::NoEquals(part))?;
        let field = match part[..at].trim() {
            "width" => &mut settings.width,
            "height" => &mut settings.height,
            key => return Err(Error::Unknown { key }),
        };
        *field = number(part[at + 1..].trim())?;
    }
    Ok(())
}

fn main() {
    let mut settings = Settings::default();
    for text in ["width = 80; height=24", "height=3;depth=1", "width=1o", "width"] {
        match apply(&mut settings, text) {
            Ok(()) => println!("{settings:?}"),
            Err(error) => println!("{error}, leaving {settings:?}"),
        }
    }
}
