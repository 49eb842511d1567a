//! The continuations of each function, as a graph for Graphviz.

use std::fmt::Write;

use midspan_base::{Diagnostic, Id, Span};

use super::Printer;
use crate::{Code, Cont, Program};

/// `text` as a label, with its lines to the left. Graphviz gives a meaning to backslashes and entities.
fn label(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", escaped.replace('\n', "\\l"))
}

impl Program {
    /// A graph in the DOT language, with a cluster for every function, or for those called `only`.
    /// The way to a handler is dashed.
    pub fn graphviz(&self, only: Option<&str>) -> Result<String, Diagnostic> {
        let name_of = |code: Code| self[code].name.map_or("", |name| &*self[name]);
        let printed = Printer::print(self);
        let functions = printed.conts.chunk_by(|a, b| a.0 == b.0);
        let mut functions =
            functions.filter(|it| only.is_none_or(|only| only == name_of(it[0].0))).peekable();
        if let (Some(name), None) = (only, functions.peek()) {
            let message = format!("there is no function `{name}` at this stage");
            return Err(Diagnostic::new(message, Span::NONE));
        }
        let mut dot = String::from("digraph {\nnode [shape=box, fontname=monospace];\n");
        for function in functions {
            let code = function[0].0;
            let name = name_of(code).escape_debug().to_string();
            let node = |cont: Cont| format!("f{}k{}", code.index(), cont.index());
            let _ = writeln!(dot, "subgraph cluster_{} {{\nlabel={};", code.index(), label(&name));
            for (_, cont, text) in function {
                let (from, terminator) = (node(*cont), &self[code][*cont].terminator);
                let _ =
                    writeln!(dot, "{from} [label={}];", label(&printed.out.text()[text.clone()]));
                terminator.for_each_target(|to| _ = writeln!(dot, "{from} -> {};", node(to)));
                if let Some(unwind) = terminator.unwind() {
                    let _ = writeln!(dot, "{from} -> {} [style=dashed];", node(unwind.handler));
                }
            }
            dot.push_str("}\n");
        }
        Ok(dot + "}\n")
    }
}
