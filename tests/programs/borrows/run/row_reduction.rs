fn two_rows<T>(rows: &mut [T], a: usize, b: usize) -> (&mut T, &mut T) {
    if a < b {
        let (low, high) = rows.split_at_mut(b);
        (&mut low[a], &mut high[0])
    } else {
        let (second, first) = two_rows(rows, b, a);
        (first, second)
    }
}

const PRIME: i32 = 11;

// Solves the equations modulo a prime.
fn reduce(rows: &mut [[i32; 4]]) -> Option<()> {
    for i in 0..rows.len() {
        let pivot = (i..rows.len()).find(|&r| rows[r][i] != 0)?;
        rows.swap(i, pivot);
        let inverse = (1..PRIME).find(|x| x * rows[i][i] % PRIME == 1)?;
        rows[i].iter_mut().for_each(|x| *x = *x * inverse % PRIME);
        for j in (0..rows.len()).filter(|&j| j != i) {
            let (source, target) = two_rows(rows, i, j);
            let factor = PRIME - target[i];
            for (t, s) in target.iter_mut().zip(source.iter()) {
                *t = (*t + factor * s) % PRIME;
            }
        }
    }
    Some(())
}

fn main() {
    let mut rows = [[0, 2, 1, 7], [3, 1, 4, 6], [1, 5, 9, 5]];
    println!("{:?} {:?}", reduce(&mut rows), rows);
    let mut dependent = vec![[1, 2, 0, 3], [2, 4, 0, 6]];
    println!("{:?} {:?}", reduce(&mut dependent), dependent);
}
