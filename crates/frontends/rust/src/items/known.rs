//! The items of the library that the reader itself refers to.

macro_rules! known {
    ($($(#[$doc:meta])* enum $name:ident { $($variant:ident = $path:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $name {
            $($variant,)+
        }

        impl $name {
            #[cfg_attr(not(test), allow(dead_code, reason = "only tests go through most lists"))]
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)+];

            /// Its path from the root of the library.
            pub(crate) fn path(self) -> &'static str {
                match self {
                    $(Self::$variant => $path,)+
                }
            }
        }
    )+};
}

known! {
    enum KnownTrait {
        Sized = "marker::Sized",
        Copy = "marker::Copy",
        Clone = "clone::Clone",
        Debug = "fmt::Debug",
        From = "convert::From",
        Measured = "mem::Measured",
        Fn = "ops::Fn",
        FnMut = "ops::FnMut",
        FnOnce = "ops::FnOnce",
    }

    enum KnownAdt {
        Option = "option::Option",
        Range = "ops::Range",
        RangeFrom = "ops::RangeFrom",
        RangeTo = "ops::RangeTo",
        RangeToInclusive = "ops::RangeToInclusive",
        RangeFull = "ops::RangeFull",
    }

    /// A free function, a trait's, or one of an inherent `impl`.
    enum KnownFn {
        Add = "ops::Add::add",
        Sub = "ops::Sub::sub",
        Mul = "ops::Mul::mul",
        Div = "ops::Div::div",
        Rem = "ops::Rem::rem",
        BitAnd = "ops::BitAnd::bitand",
        BitOr = "ops::BitOr::bitor",
        BitXor = "ops::BitXor::bitxor",
        Shl = "ops::Shl::shl",
        Shr = "ops::Shr::shr",
        AddAssign = "ops::AddAssign::add_assign",
        SubAssign = "ops::SubAssign::sub_assign",
        MulAssign = "ops::MulAssign::mul_assign",
        DivAssign = "ops::DivAssign::div_assign",
        RemAssign = "ops::RemAssign::rem_assign",
        BitAndAssign = "ops::BitAndAssign::bitand_assign",
        BitOrAssign = "ops::BitOrAssign::bitor_assign",
        BitXorAssign = "ops::BitXorAssign::bitxor_assign",
        ShlAssign = "ops::ShlAssign::shl_assign",
        ShrAssign = "ops::ShrAssign::shr_assign",
        Neg = "ops::Neg::neg",
        Not = "ops::Not::not",
        Eq = "cmp::PartialEq::eq",
        Ne = "cmp::PartialEq::ne",
        Lt = "cmp::PartialOrd::lt",
        Le = "cmp::PartialOrd::le",
        Gt = "cmp::PartialOrd::gt",
        Ge = "cmp::PartialOrd::ge",
        Deref = "ops::Deref::deref",
        DerefMut = "ops::DerefMut::deref_mut",
        Index = "ops::Index::index",
        IndexMut = "ops::IndexMut::index_mut",
        Branch = "ops::Try::branch",
        FromResidual = "ops::FromResidual::from_residual",
        IntoIter = "iter::IntoIterator::into_iter",
        Next = "iter::Iterator::next",
        RangeInclusive = "ops::RangeInclusive::new",
        Boxed = "intrinsics::boxed",
        Report = "result::report",
        VecFromBox = "vec::from_box",
        VecFromElem = "vec::from_elem",
        AssertFailed = "fmt::assert_failed",
        ArgumentsNew = "fmt::Arguments::new",
        FormatterNew = "fmt::Formatter::new",
        FormatText = "fmt::Formatter::text",
        FormatWith = "fmt::Formatter::with",
        FormatDisplay = "fmt::Formatter::display",
        FormatDebug = "fmt::Formatter::debug",
        FormatDebugLowerHex = "fmt::Formatter::debug_lower_hex",
        FormatDebugUpperHex = "fmt::Formatter::debug_upper_hex",
        FormatLowerHex = "fmt::Formatter::lower_hex",
        FormatUpperHex = "fmt::Formatter::upper_hex",
        FormatBinary = "fmt::Formatter::binary",
        FormatOctal = "fmt::Formatter::octal",
        FormatFinish = "fmt::Formatter::finish",
        StringAsStr = "string::String::as_str",
    }

    /// A function whose calls lowering replaces.
    enum Intrinsic {
        Allocate = "intrinsics::allocate",
        Array = "intrinsics::array",
        Boxed = "intrinsics::boxed",
        Length = "intrinsics::length",
        Transmute = "intrinsics::transmute",
        Swap = "intrinsics::swap",
        Discriminant = "intrinsics::discriminant",
        WrappingAdd = "intrinsics::wrapping_add",
        WrappingSub = "intrinsics::wrapping_sub",
        WrappingMul = "intrinsics::wrapping_mul",
        Least = "intrinsics::least",
        Greatest = "intrinsics::greatest",
        Bits = "intrinsics::bits",
        Print = "intrinsics::print",
        Panic = "intrinsics::panic",
    }
}
