use std::fmt;
use std::ops::{Index, IndexMut, Mul};

#[derive(Clone, Copy, PartialEq)]
struct Matrix<const R: usize, const C: usize>([[i64; C]; R]);

impl<const R: usize, const C: usize> Index<(usize, usize)> for Matrix<R, C> {
    type Output = i64;

    fn index(&self, (r, c): (usize, usize)) -> &i64 {
        &self.0[r][c]
    }
}

impl<const R: usize, const C: usize> IndexMut<(usize, usize)> for Matrix<R, C> {
    fn index_mut(&mut self, (r, c): (usize, usize)) -> &mut i64 {
        &mut self.0[r][c]
    }
}

impl<const R: usize, const K: usize, const C: usize> Mul<&Matrix<K, C>> for &Matrix<R, K> {
    type Output = Matrix<R, C>;

    fn mul(self, other: &Matrix<K, C>) -> Matrix<R, C> {
        let mut out = Matrix([[0; C]; R]);
        for r in 0..R {
            for c in 0..C {
                out[(r, c)] = (0..K).map(|k| self[(r, k)] * other[(k, c)]).sum();
            }
        }
        out
    }
}

impl<const R: usize, const C: usize> fmt::Display for Matrix<R, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in &self.0 {
            for x in row {
                write!(f, "{x:6}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn main() {
    let wide = Matrix([[1, 0, -2], [3, 1, 1]]);
    let tall = Matrix([[2, 1], [0, 4], [1, -1]]);
    print!("{}", &tall * &wide);
    let mut square = &wide * &tall;
    square[(0, 0)] += 1;
    let before = square;
    square = &square * &square;
    println!("{}{}", square, square == before);
}
