#[derive(Clone, Copy)]
enum Op {
    Push(i64),
    Load(usize),
    Store(usize),
    Add,
    Mul,
    JumpIfSet(usize),
}

struct Machine<'code, 'data> {
    code: &'code [Op],
    memory: &'data mut [i64],
    stack: Vec<i64>,
}

impl<'code, 'data> Machine<'code, 'data> {
    fn binary(&mut self, f: impl Fn(&mut i64, i64)) -> Option<()> {
        let right = self.stack.pop()?;
        f(self.stack.last_mut()?, right);
        Some(())
    }

    fn run(mut self) -> Option<&'data mut i64> {
        let mut at = 0;
        while let Some(op) = self.code.get(at) {
            at += 1;
            match *op {
                Op::Push(n) => self.stack.push(n),
                Op::Load(slot) => self.stack.push(self.memory[slot]),
                Op::Store(slot) => self.memory[slot] = self.stack.pop()?,
                Op::Add => self.binary(|a, b| *a += b)?,
                Op::Mul => self.binary(|a, b| *a *= b)?,
                Op::JumpIfSet(target) => {
                    if self.stack.pop()? != 0 {
                        at = target;
                    }
                }
            }
        }
        self.memory.first_mut()
    }
}

fn main() {
    use Op::*;
    let code = [Load(0), Load(1), Mul, Store(0), Load(1), Push(-1), Add, Store(1), Load(1), JumpIfSet(0)];
    let mut memory = [1, 7];
    let machine = Machine { code: &code, memory: &mut memory, stack: Vec::new() };
    *machine.run().unwrap() += 1;
    println!("{:?}", memory);
    let broken = Machine { code: &code[1..], memory: &mut memory, stack: Vec::new() };
    println!("{:?}", broken.run());
}
