//! Has `rnix` parse a file, and guards it against what would overflow the stack.

use std::path::Path;

use midspan::{Diagnostic, FileId, Sources, Span};
use rnix::SyntaxKind::*;
use rnix::{ParseError, TextRange};

use super::resolve::{Resolver, Result};
use super::{Term, Tree};
use crate::symbols::{Symbol, Symbols};

/// The most tokens in a chain of operators, with those of the chains around it.
const MAX_CHAIN: usize = 20_000;
/// The stack that `rnix` may need for each of those, to build its tree or to drop it.
const STACK_PER_TOKEN: usize = 4 << 10;

/// Past this many bytes, another thread frees a file's tree, which takes a tenth as long as parsing.
const LARGE_FILE: usize = 1 << 20;

/// Reads `file`, whose relative paths start from `folder`. If there are `given` names, the term is a
/// function of a set that supplies those variables.
pub(crate) fn parse(
    sources: &Sources,
    file: FileId,
    folder: &Path,
    symbols: &mut Symbols,
    given: &[Symbol],
) -> Result<(Tree, Term)> {
    let text = sources.input(file)?;
    let Survey { depth, has_cut_comment } =
        survey(file, text, sources.limits().nesting.min(MAX_CHAIN))?;
    // The keywords that end in `;` escape the survey, but `rnix` limits those itself.
    let stack = (depth + 512) * STACK_PER_TOKEN;
    stacker::maybe_grow(stack, stack, || {
        let parsed = match has_cut_comment {
            true => {
                let lines: Vec<_> =
                    text.split("\r\n").map(|line| line.replace('\r', "\n")).collect();
                rnix::Root::parse(&lines.join("\r\n"))
            }
            false => rnix::Root::parse(text),
        };
        if let Some(error) = parsed.errors().first() {
            return Err(syntax_error(error, file, text));
        }
        let (mut resolver, body) =
            (Resolver::new(sources, file, folder, symbols), parsed.tree().expr());
        let term =
            if given.is_empty() { resolver.child(body) } else { resolver.given(given, body) }?;
        if text.len() > LARGE_FILE {
            // If there is no thread to be had, the tree is freed here.
            _ = std::thread::Builder::new().stack_size(stack).spawn(move || drop(parsed));
        }
        Ok((resolver.tree, term))
    })
}

#[derive(Default)]
struct Survey {
    /// No path through the tree has more tokens.
    depth: usize,
    /// A comment ends at a lone carriage return, which Nix heeds and `rnix` does not.
    has_cut_comment: bool,
}

fn survey(file: FileId, text: &str, limit: usize) -> Result<Survey> {
    let (mut survey, mut depth, mut at) = (Survey::default(), 0, 0);
    // For each open bracket, the depth inside it, and whether its items lie side by side.
    let mut open = Vec::<(usize, bool)>::new();
    for (kind, token) in rnix::tokenize(text) {
        let (start, is_flat) = open.last().copied().unwrap_or_default();
        match kind {
            TOKEN_WHITESPACE => {}
            TOKEN_COMMENT => {
                survey.has_cut_comment |= token.starts_with('#') && token.trim_end().contains('\r')
            }
            TOKEN_L_BRACK | TOKEN_STRING_START | TOKEN_L_BRACE | TOKEN_L_PAREN
            | TOKEN_INTERPOL_START => {
                depth += 1;
                open.push((depth, matches!(kind, TOKEN_L_BRACK | TOKEN_STRING_START)));
            }
            TOKEN_R_BRACK | TOKEN_STRING_END | TOKEN_R_BRACE | TOKEN_R_PAREN
            | TOKEN_INTERPOL_END => {
                open.pop();
                depth =
                    start.saturating_sub(open.last().is_some_and(|&(_, is_flat)| is_flat).into());
            }
            TOKEN_SEMICOLON | TOKEN_COMMA => depth = start,
            _ => depth += usize::from(!is_flat || kind == TOKEN_OR),
        }
        if depth > limit {
            let message =
                format!("this expression is nested too deeply: it is {limit} tokens into a chain");
            return Err(Diagnostic::new(message, Span::new(file, at..at + token.len())));
        }
        (survey.depth, at) = (survey.depth.max(depth), at + token.len());
    }
    Ok(survey)
}

fn syntax_error(error: &ParseError, file: FileId, text: &str) -> Diagnostic {
    let unexpected = |range: &TextRange| {
        let word = text[*range].split_whitespace().next().unwrap_or_default();
        format!("syntax error, unexpected '{}'", word.chars().take(20).collect::<String>())
    };
    let end = text.trim_end().len();
    let (message, range) = match error {
        ParseError::Unexpected(range)
        | ParseError::UnexpectedExtra(range)
        | ParseError::UnexpectedWanted(_, range, _)
        | ParseError::UnexpectedDoubleBind(range) => (unexpected(range), (*range).into()),
        ParseError::DuplicatedArgs(range, name) => {
            (format!("duplicate formal function argument '{name}'"), (*range).into())
        }
        ParseError::RecursionLimitExceeded => {
            ("expressions are nested more than 512 deep".into(), 0..0)
        }
        _ => ("syntax error, unexpected end of file".into(), end..end),
    };
    Diagnostic::new(message, Span::new(file, range))
}
