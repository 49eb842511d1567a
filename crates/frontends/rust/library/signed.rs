//! A template for what only signed integers have. It is added to their five modules, after
//! `int.rs`, so it imports nothing.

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
