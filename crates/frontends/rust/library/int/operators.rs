//! A template for the operators of an integer type.
//! It is added to each module after `int.rs`, so it imports nothing.

impl Not for Int {
    type Output = Int;
    fn not(self) -> Int {
        !self
    }
}

impl<'a> Not for &'a Int {
    type Output = Int;
    fn not(self) -> Int {
        !*self
    }
}

impl Add for Int {
    type Output = Int;
    fn add(self, rhs: Int) -> Int {
        self + rhs
    }
}

impl<'a> Add<&'a Int> for Int {
    type Output = Int;
    fn add(self, rhs: &'a Int) -> Int {
        self + *rhs
    }
}

impl<'a> Add<Int> for &'a Int {
    type Output = Int;
    fn add(self, rhs: Int) -> Int {
        *self + rhs
    }
}

impl<'a, 'b> Add<&'b Int> for &'a Int {
    type Output = Int;
    fn add(self, rhs: &'b Int) -> Int {
        *self + *rhs
    }
}

impl AddAssign for Int {
    fn add_assign(&mut self, rhs: Int) {
        *self = *self + rhs;
    }
}

impl<'a> AddAssign<&'a Int> for Int {
    fn add_assign(&mut self, rhs: &'a Int) {
        *self = *self + *rhs;
    }
}

impl Sub for Int {
    type Output = Int;
    fn sub(self, rhs: Int) -> Int {
        self - rhs
    }
}

impl<'a> Sub<&'a Int> for Int {
    type Output = Int;
    fn sub(self, rhs: &'a Int) -> Int {
        self - *rhs
    }
}

impl<'a> Sub<Int> for &'a Int {
    type Output = Int;
    fn sub(self, rhs: Int) -> Int {
        *self - rhs
    }
}

impl<'a, 'b> Sub<&'b Int> for &'a Int {
    type Output = Int;
    fn sub(self, rhs: &'b Int) -> Int {
        *self - *rhs
    }
}

impl SubAssign for Int {
    fn sub_assign(&mut self, rhs: Int) {
        *self = *self - rhs;
    }
}

impl<'a> SubAssign<&'a Int> for Int {
    fn sub_assign(&mut self, rhs: &'a Int) {
        *self = *self - *rhs;
    }
}

impl Mul for Int {
    type Output = Int;
    fn mul(self, rhs: Int) -> Int {
        self * rhs
    }
}

impl<'a> Mul<&'a Int> for Int {
    type Output = Int;
    fn mul(self, rhs: &'a Int) -> Int {
        self * *rhs
    }
}

impl<'a> Mul<Int> for &'a Int {
    type Output = Int;
    fn mul(self, rhs: Int) -> Int {
        *self * rhs
    }
}

impl<'a, 'b> Mul<&'b Int> for &'a Int {
    type Output = Int;
    fn mul(self, rhs: &'b Int) -> Int {
        *self * *rhs
    }
}

impl MulAssign for Int {
    fn mul_assign(&mut self, rhs: Int) {
        *self = *self * rhs;
    }
}

impl<'a> MulAssign<&'a Int> for Int {
    fn mul_assign(&mut self, rhs: &'a Int) {
        *self = *self * *rhs;
    }
}

impl Div for Int {
    type Output = Int;
    fn div(self, rhs: Int) -> Int {
        self / rhs
    }
}

impl<'a> Div<&'a Int> for Int {
    type Output = Int;
    fn div(self, rhs: &'a Int) -> Int {
        self / *rhs
    }
}

impl<'a> Div<Int> for &'a Int {
    type Output = Int;
    fn div(self, rhs: Int) -> Int {
        *self / rhs
    }
}

impl<'a, 'b> Div<&'b Int> for &'a Int {
    type Output = Int;
    fn div(self, rhs: &'b Int) -> Int {
        *self / *rhs
    }
}

impl DivAssign for Int {
    fn div_assign(&mut self, rhs: Int) {
        *self = *self / rhs;
    }
}

impl<'a> DivAssign<&'a Int> for Int {
    fn div_assign(&mut self, rhs: &'a Int) {
        *self = *self / *rhs;
    }
}

impl Rem for Int {
    type Output = Int;
    fn rem(self, rhs: Int) -> Int {
        self % rhs
    }
}

impl<'a> Rem<&'a Int> for Int {
    type Output = Int;
    fn rem(self, rhs: &'a Int) -> Int {
        self % *rhs
    }
}

impl<'a> Rem<Int> for &'a Int {
    type Output = Int;
    fn rem(self, rhs: Int) -> Int {
        *self % rhs
    }
}

impl<'a, 'b> Rem<&'b Int> for &'a Int {
    type Output = Int;
    fn rem(self, rhs: &'b Int) -> Int {
        *self % *rhs
    }
}

impl RemAssign for Int {
    fn rem_assign(&mut self, rhs: Int) {
        *self = *self % rhs;
    }
}

impl<'a> RemAssign<&'a Int> for Int {
    fn rem_assign(&mut self, rhs: &'a Int) {
        *self = *self % *rhs;
    }
}

impl BitAnd for Int {
    type Output = Int;
    fn bitand(self, rhs: Int) -> Int {
        self & rhs
    }
}

impl<'a> BitAnd<&'a Int> for Int {
    type Output = Int;
    fn bitand(self, rhs: &'a Int) -> Int {
        self & *rhs
    }
}

impl<'a> BitAnd<Int> for &'a Int {
    type Output = Int;
    fn bitand(self, rhs: Int) -> Int {
        *self & rhs
    }
}

impl<'a, 'b> BitAnd<&'b Int> for &'a Int {
    type Output = Int;
    fn bitand(self, rhs: &'b Int) -> Int {
        *self & *rhs
    }
}

impl BitAndAssign for Int {
    fn bitand_assign(&mut self, rhs: Int) {
        *self = *self & rhs;
    }
}

impl<'a> BitAndAssign<&'a Int> for Int {
    fn bitand_assign(&mut self, rhs: &'a Int) {
        *self = *self & *rhs;
    }
}

impl BitOr for Int {
    type Output = Int;
    fn bitor(self, rhs: Int) -> Int {
        self | rhs
    }
}

impl<'a> BitOr<&'a Int> for Int {
    type Output = Int;
    fn bitor(self, rhs: &'a Int) -> Int {
        self | *rhs
    }
}

impl<'a> BitOr<Int> for &'a Int {
    type Output = Int;
    fn bitor(self, rhs: Int) -> Int {
        *self | rhs
    }
}

impl<'a, 'b> BitOr<&'b Int> for &'a Int {
    type Output = Int;
    fn bitor(self, rhs: &'b Int) -> Int {
        *self | *rhs
    }
}

impl BitOrAssign for Int {
    fn bitor_assign(&mut self, rhs: Int) {
        *self = *self | rhs;
    }
}

impl<'a> BitOrAssign<&'a Int> for Int {
    fn bitor_assign(&mut self, rhs: &'a Int) {
        *self = *self | *rhs;
    }
}

impl BitXor for Int {
    type Output = Int;
    fn bitxor(self, rhs: Int) -> Int {
        self ^ rhs
    }
}

impl<'a> BitXor<&'a Int> for Int {
    type Output = Int;
    fn bitxor(self, rhs: &'a Int) -> Int {
        self ^ *rhs
    }
}

impl<'a> BitXor<Int> for &'a Int {
    type Output = Int;
    fn bitxor(self, rhs: Int) -> Int {
        *self ^ rhs
    }
}

impl<'a, 'b> BitXor<&'b Int> for &'a Int {
    type Output = Int;
    fn bitxor(self, rhs: &'b Int) -> Int {
        *self ^ *rhs
    }
}

impl BitXorAssign for Int {
    fn bitxor_assign(&mut self, rhs: Int) {
        *self = *self ^ rhs;
    }
}

impl<'a> BitXorAssign<&'a Int> for Int {
    fn bitxor_assign(&mut self, rhs: &'a Int) {
        *self = *self ^ *rhs;
    }
}

impl ShiftAmount for Int {
    fn amount(self) -> u64 {
        self as u64
    }
}

impl<R: ShiftAmount> Shl<R> for Int {
    type Output = Int;
    fn shl(self, rhs: R) -> Int {
        self << rhs.amount()
    }
}

impl<'a, R: ShiftAmount> Shl<R> for &'a Int {
    type Output = Int;
    fn shl(self, rhs: R) -> Int {
        *self << rhs.amount()
    }
}

impl<R: ShiftAmount> ShlAssign<R> for Int {
    fn shl_assign(&mut self, rhs: R) {
        *self = *self << rhs.amount();
    }
}

impl<R: ShiftAmount> Shr<R> for Int {
    type Output = Int;
    fn shr(self, rhs: R) -> Int {
        self >> rhs.amount()
    }
}

impl<'a, R: ShiftAmount> Shr<R> for &'a Int {
    type Output = Int;
    fn shr(self, rhs: R) -> Int {
        *self >> rhs.amount()
    }
}

impl<R: ShiftAmount> ShrAssign<R> for Int {
    fn shr_assign(&mut self, rhs: R) {
        *self = *self >> rhs.amount();
    }
}
