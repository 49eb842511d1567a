//! The tags that mean something to OCaml itself.

use midspan::lambda::Tag;

/// In OCaml 5, a lazy value that is being forced. OCaml 4 gives this tag to a constructor.
pub(crate) const FORCING: Tag = Tag(244);
/// In OCaml 5, a continuation.
pub(crate) const CONTINUATION: Tag = Tag(245);
/// A lazy value that has not been forced.
pub(crate) const LAZY: Tag = Tag(246);
pub(crate) const CLOSURE: Tag = Tag(247);
/// An object or an exception's constructor, whose second field is its id.
pub(crate) const OBJECT: Tag = Tag(248);
/// A function in the middle of a block of several, which Midspan never makes.
pub(crate) const INFIX: Tag = Tag(249);
/// A forced lazy value, whose one field is the result.
pub(crate) const FORWARD: Tag = Tag(250);
pub(crate) const ABSTRACT: Tag = Tag(251);
pub(crate) const STRING: Tag = Tag(252);
pub(crate) const DOUBLE: Tag = Tag(253);
pub(crate) const DOUBLE_ARRAY: Tag = Tag(254);
pub(crate) const CUSTOM: Tag = Tag(255);
/// What `Obj.tag` says of an int.
pub(crate) const INT: Tag = Tag(1000);
