struct Board<'a> {
    squares: &'a mut [usize],
    at: usize,
}

impl Board<'_> {
    fn square(&mut self) -> &mut usize {
        &mut self.squares[self.at]
    }

    // Each visit makes the jump from a square longer.
    fn jump(&mut self) -> usize {
        let square = self.square();
        let length = *square;
        *square += 1;
        self.at += length;
        self.at
    }
}

fn main() {
    let mut squares = vec![0, 2, 9, 0, 1, 1, 1, 1];
    // The vector is longer than the board.
    let mut board = Board { squares: &mut squares[..6], at: 0 };
    for turn in 1..20 {
        let at = board.jump();
        println!("turn {turn}: {at} {:?}", board.squares);
    }
    println!("{:?}", squares);
}
