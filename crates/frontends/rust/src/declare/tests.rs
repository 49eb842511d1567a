//! The library is read on demand, so only these tests see all of it.

use midspan::Sources;

use crate::items::{Items, KnownAdt, KnownFn, KnownTrait, Origin, Owner, Syntax};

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
