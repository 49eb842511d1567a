//! Declarations without their bodies. The library is read on demand, so only these tests see all of
//! it.

use midspan::{InputLimits, Sources};

use crate::items::{Items, KnownAdt, KnownFn, KnownTrait, Origin, Owner, Syntax};
use crate::{Result, parse};

/// Runs `test` on the library and an empty file.
pub(crate) fn with_library(test: impl FnOnce(&Items)) {
    let (syntax, empty) = (Syntax::default(), syn::parse_str("").unwrap());
    let file = Sources::new().add("empty.rs", "");
    test(&Items::library(&syntax).unwrap().with_file(&syntax, &empty, file).unwrap());
}

/// Names an item of the library, which has no spans.
pub(crate) fn describe(items: &Items, owner: Owner) -> String {
    use quote::ToTokens;
    let own = match owner {
        Owner::Adt(id) => items.adts[id].name.clone(),
        Owner::Function(id) => items.functions[id].name.clone(),
        Owner::Trait(id) => items.traits[id].name.clone(),
        Owner::Alias(id) => items.aliases[id].ty.to_token_stream().to_string(),
        Owner::Impl(id) => {
            let written = items.impls[id].syntax;
            let of = written.trait_.as_ref().map(|(path, _)| path);
            format!("<{} as {}>", written.self_ty.to_token_stream(), of.to_token_stream())
        }
    };
    items.parent_of(owner).map_or(own.clone(), |it| format!("{}::{own}", describe(items, it)))
}

#[test]
fn every_declaration_of_the_library_can_be_read() {
    with_library(|items| {
        items.check_imports(Origin::Library).unwrap();
        let check = |owner| {
            items.read_declaration(owner)?;
            match owner {
                Owner::Function(id) => items.block(id).map(drop),
                Owner::Impl(id) if let Some(of) = &items.header(id)?.of => {
                    items.check_members(id, of.id)
                }
                _ => Ok(()),
            }
        };
        let failure = |owner| {
            check(owner).err().map(|why| format!("{}: {}", describe(items, owner), why.message()))
        };
        let failures: Vec<_> = items.owners().filter_map(failure).collect();
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    });
}

#[test]
fn every_body_of_the_library_is_well_typed() {
    with_library(|items| {
        let bodies = items.functions.iter().filter(|(_, function)| function.has_body());
        let failures = bodies.filter_map(|(id, _)| {
            let why = items.body(id).err()?;
            Some(format!("{}: {}", describe(items, Owner::Function(id)), why.message()))
        });
        let failures: Vec<_> = failures.collect();
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    });
}

#[test]
fn the_library_has_every_known_item() {
    with_library(|items| {
        for &known in KnownTrait::ALL {
            assert!(known.path().ends_with(&items.traits[items.known_trait(known)].name));
        }
        for &known in KnownAdt::ALL {
            assert!(known.path().ends_with(&items.adts[items.known_adt(known)].name));
        }
        for &known in KnownFn::ALL {
            assert!(known.path().ends_with(&items.functions[items.known_function(known)].name));
        }
    });
}

/// What validation says of a file.
fn verdict(text: &str) -> String {
    let validate = || -> Result<()> {
        let (id, syntax) = (Sources::new().add("test.rs", text), Syntax::default());
        let file = parse::file(text, id, InputLimits::default())?;
        Items::library(&syntax)?.with_file(&syntax, &file, id)?.validate()
    };
    match validate() {
        Ok(()) => "accepted".into(),
        Err(why) => format!("{}\n  at `{}`", why.message(), &text[why.span().range()]),
    }
}

#[test]
fn ordinary_declarations_are_accepted() {
    let text = r#"
        #![allow(unused)]
        extern crate alloc as heap;
        use heap::vec::Vec as List;
        use std::{cmp::*, fmt::{self, Write as _}, i32, str};
        use Ordering::*;
        use self::a::{b::*, Tree::{self, Leaf}};
        #[cfg(test)] mod tests { use rand::Rng; }
        #[cfg(not(test))] fn once() {}
        #[cfg(all(test, unix))] fn once() {}
        mod a {
            pub use self::b::*;
            #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub enum Tree<T = u8> { #[default] Leaf, Node { r#in: Box<Self>, rest: Vec<Tree<T>> } }
            pub mod b { use super::*; pub(crate) struct Pair<'a>(pub &'a str, pub(super) Tree); }
        }
        #[derive(Clone, Copy, Debug)]
        struct Grid<'a, I: Iterator, const N: usize = 2> where I::Item: Copy { cells: &'a [I::Item; N] }
        impl fmt::Display for Pair<'_> { fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {} }
        trait Walk: DoubleEndedIterator<Item: Clone> { fn peek(&self, _: &str) -> &Self::Item; }
        fn first<I>(_: I, text: &str) -> (&str, I::Item, i32) where I: Walk, I::Item: Ord {}
        fn apply<F: for<'x> Fn(&'x u8, &u8) -> &'x u8>(_: F, _: fn(&u8) -> &u8) {}
        fn pairs(_: &List<u8>, _: impl Fn(&u8)) -> impl Iterator<Item = impl Copy> + '_ {}
        fn sum<T: std::ops::Add<Output = T>>(_: <T as std::ops::Add>::Output) -> ! {
            struct Inner(Tree);
            fn nested(_: Inner) {}
        }
    "#;
    assert_eq!(verdict(text), "accepted");
}

#[test]
fn faulty_declarations_are_refused() {
    let programs = "use std::rc::Rc;
        use rand::Rng;
        use crate::missing;
        use self::a as b; use self::b as a;
        use std::fmt::Result; use std::result::Result;
        mod m { struct S; } use m::S;
        mod m;
        struct S; impl Drop for S {}
        macro_rules! m { () => {} }
        static mut N: u8 = 0;
        unsafe fn f() {}
        fn f(_: &dyn Send) {}
        fn f(_: *const u8) {}
        fn f(_: f64) {}
        trait T { type A<'a>; }
        trait T { fn f() -> impl Iterator<Item = impl Copy>; }
        #[derive(Serialize)] struct S;
        #[derive(Default)] enum E { A }
        struct S(Option<(S, u8)>);
        struct S(std::slice::Iter<u8>);
        struct S<A = B, B = u8>(A, B); fn f(_: S) {}
        enum E { A = 1, B = 0, C }
        trait A: B {} trait B: A {}
        fn f<T: std::ops::Add<T::Output>>() {}
        fn f<T: Iterator + IntoIterator>(_: T::Item) {}
        fn f<T>(_: T::Item) {}
        fn f<T, T>() {}
        fn f(_: Vec) {}
        struct S; impl Iterator for S { type Item = u8; }
        struct S; impl Clone for S { fn clone() -> S {} }
        struct S; impl S { fn f() {} } impl S { fn f() {} }
        impl Vec<u8> {}";
    let refusal = |text: &str| format!("{}\n  {}\n", text.trim(), verdict(text));
    insta::with_settings!({ snapshot_path => "../../tests/snapshots" }, {
        insta::assert_snapshot!(programs.lines().map(refusal).collect::<String>());
    });
}
