#[derive(Debug, Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Number(u32),
    Quoted(&'a str),
    Mark(char),
}

struct Tokenizer<'a> {
    rest: &'a str,
}

impl<'a> Tokenizer<'a> {
    fn eat(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let mut end = 0;
        for c in self.rest.chars() {
            if !keep(c) {
                break;
            }
            end += c.len_utf8();
        }
        let taken = &self.rest[..end];
        self.rest = &self.rest[end..];
        taken
    }
}

impl<'a> Iterator for Tokenizer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.eat(|c| c == ' ');
        Some(match self.rest.chars().next()? {
            '0'..='9' => Token::Number(self.eat(|c| c.is_ascii_digit()).parse().unwrap()),
            'a'..='z' => Token::Word(self.eat(|c| c.is_ascii_alphanumeric())),
            '"' => {
                self.rest = &self.rest[1..];
                let text = self.eat(|c| c != '"');
                self.rest = &self.rest[1..];
                Token::Quoted(text)
            }
            c => {
                self.rest = &self.rest[c.len_utf8()..];
                Token::Mark(c)
            }
        })
    }
}

fn main() {
    let source = String::from("let x1 = pad(\"café au lait\", 42) + x1;");
    let tokens: Vec<Token> = Tokenizer { rest: &source }.collect();
    for token in &tokens {
        println!("{:?}", token);
    }
    println!("{}", tokens.iter().filter(|t| **t == Token::Word("x1")).count());
}
