//! The ids by which a function refers to the tables of its program.

use midspan_base::define_id;

define_id! {
    /// A function of a program.
    pub struct Code;
    /// A set of functions whose closures are made together.
    pub struct Group;
    /// A piece of static data.
    pub struct Symbol;
    /// An interned signature: equal ids are equal signatures.
    pub struct Sig;
    /// An interned name.
    pub struct NameId;
    /// Where an operation comes from.
    pub struct Origin;
}

impl Origin {
    /// Nowhere.
    pub const NONE: Self = Self(0);
}
