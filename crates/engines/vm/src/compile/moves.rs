//! Passing arguments: moves that happen all at once, put in an order that loses nothing.

use midspan_flambda::{Cont, Simple, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emitter::Emitter;
use super::registers::SCRATCH;
use crate::assembler::{Operand, Reg};
use crate::bytecode::Opcode;

type Copies = SmallVec<[(Reg, Reg); 8]>;

impl Emitter<'_, '_> {
    /// What must move for `params` to receive `args`.
    pub(super) fn moves_into(
        &self,
        params: &[Var],
        args: &[Simple],
    ) -> impl Iterator<Item = (Reg, Simple)> {
        let wanted =
            params.iter().zip(args).filter_map(|(&to, &arg)| Some((self.registers.of[to]?, arg)));
        wanted.filter(|&(to, arg)| arg.as_var().is_none_or(|var| self.register(var) != to))
    }

    pub(super) fn moves_to(
        &self,
        cont: Cont,
        args: &[Simple],
    ) -> impl Iterator<Item = (Reg, Simple)> {
        self.moves_into(&self.function[cont].params, args)
    }

    /// Gives `args` to the parameters of `cont`.
    pub(super) fn pass(&mut self, cont: Cont, args: &[Simple]) {
        let moves: SmallVec<[_; 8]> = self.moves_to(cont, args).collect();
        self.move_all(&moves);
    }

    /// Makes the moves as if all at once. Their targets are distinct.
    pub(super) fn move_all(&mut self, moves: &[(Reg, Simple)]) {
        let copies =
            moves.iter().filter_map(|&(to, from)| Some((to, self.register(from.as_var()?))));
        let copies: Copies = copies.filter(|(to, from)| to != from).collect();
        let beyond = moves.iter().map(|(to, _)| to.0 + 1).fold(self.registers.count, u32::max);
        let ordered = sequence(copies, Reg(beyond.min(SCRATCH.start)));
        for pair in ordered.chunks(2) {
            match *pair {
                [(a, b), (c, d)] if [a, b, c, d].iter().all(|reg| reg.is_near()) => {
                    self.emit(Opcode::Move2, &[a, b, c, d].map(Operand::Reg));
                }
                _ => pair.iter().for_each(|&(to, from)| self.copy(to, from)),
            }
        }
        for &(to, constant) in moves.iter().filter(|(_, from)| from.as_var().is_none()) {
            self.load(to, constant);
        }
    }
}

/// Orders `copies` so that none overwrites what a later one reads, breaking cycles through `spare`.
fn sequence(copies: Copies, spare: Reg) -> Copies {
    if copies.len() < 2 {
        return copies;
    }
    let mut sources: FxHashMap<Reg, Reg> = copies.iter().copied().collect();
    let mut readers: FxHashMap<Reg, usize> = FxHashMap::default();
    copies.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
    let mut ordered = Copies::new();
    for &(mut to, _) in &copies {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = sources.remove(&to)
        {
            ordered.push((to, from));
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    // Only cycles are left.
    for &(first, _) in &copies {
        if sources.contains_key(&first) {
            ordered.push((spare, first));
        }
        let mut to = first;
        while let Some(from) = sources.remove(&to) {
            ordered.push((to, if from == first { spare } else { from }));
            to = from;
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_assignment_of_four_registers_is_sequenced() {
        for choice in 0..4u32.pow(4) {
            let wanted = [0, 1, 2, 3].map(|to| choice / 4u32.pow(to) % 4);
            let copies = (0..).map(Reg).zip(wanted.map(Reg)).filter(|(to, from)| to != from);
            let mut registers = [0, 1, 2, 3, 99];
            for (to, from) in sequence(copies.collect(), Reg(4)) {
                registers[to.0 as usize] = registers[from.0 as usize];
            }
            assert_eq!(registers[..4], wanted);
        }
    }
}
