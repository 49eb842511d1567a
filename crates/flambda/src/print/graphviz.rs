//! The continuations of each function, as a graph for Graphviz.

use std::fmt::Write;

use midspan_base::Id;

use super::Printer;
use crate::{Cont, Program};

/// `text` as a label, with its lines to the left. Graphviz gives a meaning to backslashes and entities.
fn label(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", escaped.replace('\n', "\\l"))
}

impl Program {
    /// A graph in the DOT language, with a cluster for each function. The way to a handler is dashed.
    pub fn graphviz(&self) -> String {
        let printed = Printer::print(self);
        let mut dot = String::from("digraph {\nnode [shape=box, fontname=monospace];\n");
        for function in printed.conts.chunk_by(|a, b| a.0 == b.0) {
            let code = function[0].0;
            let name = self[code]
                .name
                .map_or_else(String::new, |name| self[name].escape_debug().to_string());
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
        dot + "}\n"
    }
}
