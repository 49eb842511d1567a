//! The mark of a type that describes a failure.

use crate::fmt::{Debug, Display};

pub trait Error: Debug + Display { fn description(&self) -> &str { "description() is deprecated; use Display" } }
