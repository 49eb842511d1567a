struct Walk<'a, T> {
    rest: &'a [T],
}

impl<'a, T> Iterator for Walk<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(first)
    }
}

struct Runs<'a> {
    rest: &'a [i32],
}

impl<'a> Iterator for Runs<'a> {
    type Item = &'a [i32];

    fn next(&mut self) -> Option<Self::Item> {
        let first = self.rest.first()?;
        let len = self.rest.iter().take_while(|x| *x == first).count();
        let (run, rest) = self.rest.split_at(len);
        self.rest = rest;
        Some(run)
    }
}

fn main() {
    let data = [4, 4, 1, 7, 7, 7, 2];
    let mut walk = Walk { rest: &data };
    let (a, b) = (walk.next(), walk.next());
    println!("{:?} {:?} {}", a, b, walk.sum::<i32>());
    for (i, run) in (Runs { rest: &data[1..] }).enumerate() {
        println!("{i}: {run:?}");
    }
    println!("{:?}", Runs { rest: &data }.max_by_key(|run| run.len()));
}
