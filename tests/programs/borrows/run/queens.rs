fn place<F: FnMut(&[usize])>(size: usize, columns: &mut Vec<usize>, found: &mut F) {
    let row = columns.len();
    if row == size {
        found(columns);
        return;
    }
    for column in 0..size {
        let attacked = columns.iter().enumerate().any(|(r, &c)| c == column || c + row == column + r || c + r == column + row);
        if !attacked {
            columns.push(column);
            place(size, columns, found);
            columns.pop();
        }
    }
}

fn main() {
    let mut boards = Vec::new();
    place(4, &mut Vec::new(), &mut |columns: &[usize]| boards.push(columns.to_vec()));
    for board in &boards {
        println!("{:?}", board);
        for &column in board {
            let row: String = (0..board.len()).map(|c| if c == column { 'Q' } else { '.' }).collect();
            println!("{row}");
        }
    }
    let mut count = 0;
    place(3, &mut vec![], &mut |_: &[usize]| count += 1);
    println!("{count}");
}
