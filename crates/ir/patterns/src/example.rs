//! Finds a value that no arm matches, by following the decision tree to a failure.

use std::fmt::Write;

use midspan_base::{Id, IdMap, descend};
use rustc_hash::FxHashMap;

use crate::tree::{Node, Part, Sort, Tree};

/// What the tests on the way have found: the sort and the key of each part.
type Findings<'t, 'a> = FxHashMap<Part, (&'t Sort<'a>, i64)>;

pub(crate) fn missing(tree: &Tree<'_>) -> Option<String> {
    let mut can_fail = IdMap::filled(tree.nodes.len(), false);
    for (id, node) in tree.nodes.iter() {
        can_fail[id] =
            matches!(node, Node::Fail) || node.next().into_iter().any(|next| can_fail[next]);
    }
    let (mut at, mut findings) =
        (Some(tree.root()).filter(|&root| can_fail[root])?, Findings::default());
    loop {
        at = match &tree.nodes[at] {
            Node::Fail => break,
            Node::Take { refused, .. } => (*refused)?,
            Node::Test { part, sort, cases } => {
                let failing = cases.iter().filter(|case| can_fail[case.1]);
                let nearest_zero =
                    failing.map(|(keys, next)| (0.clamp(*keys.start(), *keys.end()), *next));
                let (key, next) =
                    nearest_zero.min_by_key(|&(key, _)| (key.unsigned_abs(), key < 0))?;
                findings.insert(*part, (sort, key));
                next
            }
        };
    }
    let mut text = String::new();
    write(tree, &findings, Some(Part::WHOLE), &mut text);
    Some(text)
}

fn write(tree: &Tree<'_>, findings: &Findings<'_, '_>, part: Option<Part>, text: &mut String) {
    let Some((part, &(sort, key))) = part.zip(part.and_then(|part| findings.get(&part))) else {
        return text.push('_');
    };
    match sort {
        Sort::Int => _ = write!(text, "{key}"),
        Sort::Bytes(strings) => {
            let unlisted =
                || (0..).map(|length| vec![b'*'; length]).find(|it| !strings.contains(&it[..]));
            let bytes = strings.get_index(key as usize).map(|it| it.to_vec()).or_else(unlisted);
            _ = write!(text, "\"{}\"", bytes.unwrap_or_default().escape_ascii());
        }
        Sort::Variant(variants) => {
            let (name, fields) = &variants.0[key as usize];
            text.push_str(name);
            if *fields == 0 && !name.is_empty() {
                return;
            }
            text.push('(');
            for index in 0..*fields {
                text.push_str(if index == 0 { "" } else { ", " });
                let field =
                    tree.parts.get_index_of(&(part, key as u16, index as u32)).map(Part::new);
                descend(|| write(tree, findings, field, text));
            }
            text.push(')');
        }
    }
}
