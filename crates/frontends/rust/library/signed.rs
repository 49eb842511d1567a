//! A template for what only signed integers have, and for what takes one. It is added to their
//! five modules, after `int.rs`, so it imports nothing.

impl Int {
    pub fn abs(self) -> Int {
        if self < 0 {
            -self
        } else {
            self
        }
    }

    pub fn checked_abs(self) -> Option<Int> {
        if self < 0 {
            self.checked_neg()
        } else {
            Some(self)
        }
    }

    pub fn wrapping_abs(self) -> Int {
        self.unsigned_abs() as Int
    }

    pub fn unsigned_abs(self) -> Unsigned {
        self.abs_diff(0)
    }

    pub fn signum(self) -> Int {
        (self > 0) as Int - (self < 0) as Int
    }

    pub fn is_positive(self) -> bool {
        self > 0
    }

    pub fn is_negative(self) -> bool {
        self < 0
    }

    pub fn saturating_abs(self) -> Int {
        self.checked_abs().unwrap_or(MAX)
    }

    pub fn saturating_neg(self) -> Int {
        self.checked_neg().unwrap_or(MAX)
    }
}

impl crate::ops::Neg for Int {
    type Output = Int;
    fn neg(self) -> Int {
        -self
    }
}

impl<'a> crate::ops::Neg for &'a Int {
    type Output = Int;
    fn neg(self) -> Int {
        -*self
    }
}

impl Unsigned {
    pub fn checked_add_signed(self, rhs: Int) -> Option<Unsigned> {
        let sum = self.wrapping_add_signed(rhs);
        ((sum < self) == (rhs < 0)).then_some(sum)
    }

    pub fn wrapping_add_signed(self, rhs: Int) -> Unsigned {
        self.wrapping_add(rhs as Unsigned)
    }

    pub fn saturating_add_signed(self, rhs: Int) -> Unsigned {
        self.checked_add_signed(rhs).unwrap_or(if rhs < 0 { 0 } else { Unsigned::MAX })
    }
}
