//! Natural loops, found from the inside out by walking backwards from their back edges.

use midspan_base::{Id, IdMap};

use super::{Cfg, for_each_edge};
use crate::{Cont, Function};

impl Cfg {
    /// Gives each continuation its innermost loop and its depth. `order` is in reverse postorder.
    pub(super) fn find_loops(&mut self, function: &Function) {
        let mut edges = Vec::new();
        for &from in &self.order {
            for_each_edge(&function[from].terminator, |to| edges.push((to, from)));
        }
        edges.sort_unstable();
        let predecessors = |cont: Cont| {
            let first = edges.partition_point(|&(to, _)| to < cont);
            edges[first..].iter().take_while(move |&&(to, _)| to == cont).map(|&(_, from)| from)
        };
        // A loop that has been found stands as its header in the loops around it.
        let mut standing: IdMap<Cont, Cont> = (0..function.conts.len()).map(Cont::new).collect();
        let mut pending = Vec::new();
        for &header in self.order.iter().rev() {
            if !self.nodes[header].is_loop_header {
                continue;
            }
            pending.extend(predecessors(header));
            while let Some(mut cont) = pending.pop() {
                while standing[cont] != cont {
                    standing[cont] = standing[standing[cont]];
                    cont = standing[cont];
                }
                if self.nodes[cont].position > self.nodes[header].position {
                    (standing[cont], self.nodes[cont].enclosing_loop) = (header, Some(header));
                    pending.extend(predecessors(cont));
                }
            }
        }
        for &cont in &self.order {
            let node = self.nodes[cont];
            let outer = node.enclosing_loop.map_or(0, |header| self.nodes[header].loop_depth);
            self.nodes[cont].loop_depth = outer + u32::from(node.is_loop_header);
        }
    }

    /// The header of the innermost loop that `cont` is in, which may be `cont`.
    #[inline]
    pub fn innermost_loop(&self, cont: Cont) -> Option<Cont> {
        let node = &self.nodes[cont];
        if node.is_loop_header { Some(cont) } else { node.enclosing_loop }
    }

    /// The header of the innermost loop that `cont` is in and does not head.
    #[inline]
    pub fn enclosing_loop(&self, cont: Cont) -> Option<Cont> {
        self.nodes[cont].enclosing_loop
    }

    /// How many loops `cont` is in.
    #[inline]
    pub fn loop_depth(&self, cont: Cont) -> u32 {
        self.nodes[cont].loop_depth
    }
}
