use std::collections::VecDeque;

const MAZE: [&str; 5] = ["S..#...", ".#.#.#.", ".#...#.", ".####..", "...#E.#"];
const STEPS: [(i32, i32); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];

fn cell(grid: &mut [Vec<char>], row: i32, column: i32) -> Option<&mut char> {
    if row < 0 || column < 0 {
        return None;
    }
    grid.get_mut(row as usize)?.get_mut(column as usize)
}

fn main() {
    let mut grid: Vec<Vec<char>> = MAZE.iter().map(|row| row.chars().collect()).collect();
    let mut queue = VecDeque::new();
    queue.push_back((0, 0, 0u8));
    'search: while let Some((row, column, far)) = queue.pop_front() {
        for (down, right) in STEPS {
            match cell(&mut grid, row + down, column + right) {
                Some(c) if *c == '.' => {
                    *c = (b'a' + far) as char;
                    queue.push_back((row + down, column + right, far + 1));
                }
                Some('E') => {
                    println!("{} steps", far + 1);
                    break 'search;
                }
                _ => {}
            }
        }
    }
    for row in &grid {
        println!("{}", row.iter().collect::<String>());
    }
}
