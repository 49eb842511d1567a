//! Reads s-expressions.

use midspan::{Diagnostic, FileId, Sources, Span, descend};

pub(crate) enum Datum<'a> {
    Atom(&'a str),
    Text(String),
    List(Vec<Form<'a>>),
}

pub(crate) struct Form<'a>(pub(crate) Datum<'a>, pub(crate) Span);

struct Reader<'a> {
    file: FileId,
    text: &'a str,
    rest: &'a str,
}

pub(crate) fn all(sources: &Sources, file: FileId) -> Result<Vec<Form<'_>>, Diagnostic> {
    let text = sources.input(file)?;
    Reader { file, text, rest: text }.until("")
}

impl<'a> Reader<'a> {
    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn take(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// The forms before `end`, which is empty for the end of the file.
    fn until(&mut self, end: &str) -> Result<Vec<Form<'a>>, Diagnostic> {
        let mut forms = Vec::new();
        loop {
            self.take(|it| !it.is_whitespace());
            match () {
                () if self.eat(";") => _ = self.take(|it| it == '\n' || it == '\r'),
                () if self.rest.is_empty() == end.is_empty() && self.eat(end) => return Ok(forms),
                () => forms.push(descend(|| self.form())?),
            }
        }
    }

    fn form(&mut self) -> Result<Form<'a>, Diagnostic> {
        let start = self.offset();
        let datum = match () {
            () if self.eat("(") => Some(Datum::List(self.until(")")?)),
            () if self.eat("'") => {
                let quote = Form(Datum::Atom("quote"), Span::NONE);
                Some(Datum::List(vec![quote, descend(|| self.form())?]))
            }
            () if self.eat("\"") => {
                Some(Datum::Text(self.take(|it| it == '"').replace("\\n", "\n")))
                    .filter(|_| self.eat("\""))
            }
            () => Some(self.take(|it| it.is_whitespace() || "()\";".contains(it)))
                .filter(|it| !it.is_empty())
                .map(Datum::Atom),
        };
        let span = Span::new(self.file, start..self.offset());
        Ok(Form(
            datum.ok_or_else(|| Diagnostic::new("a bracket or a quote is not matched", span))?,
            span,
        ))
    }
}
