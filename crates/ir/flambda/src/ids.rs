//! The ids by which a function refers to the tables of its program.

use midspan_base::define_id;

define_id! {
    /// A function of a program.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Code;
    /// A set of functions whose closures are made together.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Group;
    /// A piece of static data.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Symbol;
    /// An interned signature: equal ids are equal signatures.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Sig;
    /// An interned name.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct NameId;
    /// Where an operation comes from.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Origin;
}

impl Origin {
    /// Nowhere.
    pub const NONE: Self = Self(0);
}
