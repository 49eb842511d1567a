//! The mark of a type that describes a failure.

use crate::fmt::{Debug, Display};

pub trait Error: Debug + Display {}
