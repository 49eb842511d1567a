use std::fmt::{self, Display, Formatter};
use std::ops::{Add, AddAssign, Mul, Neg};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Fraction(i64, i64);

fn reduced(top: i64, bottom: i64) -> Fraction {
    let (mut a, mut b) = (top.abs(), bottom);
    while b != 0 {
        (a, b) = (b, a % b);
    }
    Fraction(top / a, bottom / a)
}

impl From<i64> for Fraction {
    fn from(n: i64) -> Self {
        Fraction(n, 1)
    }
}

impl Add for Fraction {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        reduced(self.0 * other.1 + other.0 * self.1, self.1 * other.1)
    }
}

impl AddAssign<&Fraction> for Fraction {
    fn add_assign(&mut self, other: &Fraction) {
        *self = *self + *other;
    }
}

impl<T: Into<Fraction>> Mul<T> for Fraction {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other: Fraction = other.into();
        reduced(self.0 * other.0, self.1 * other.1)
    }
}

impl Neg for Fraction {
    type Output = Self;

    fn neg(self) -> Self {
        Fraction(-self.0, self.1)
    }
}

impl Display for Fraction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Fraction(n, 1) => write!(f, "{n}"),
            Fraction(n, d) => write!(f, "{n}/{d}"),
        }
    }
}

fn main() {
    let mut sum = Fraction::from(0);
    for n in 1..=6 {
        sum += &Fraction(1, n);
        println!("{:>8}", sum.to_string());
    }
    println!("{} {} {}", sum * 20i64, -sum * sum, sum + -sum == Fraction(0, 1));
}
