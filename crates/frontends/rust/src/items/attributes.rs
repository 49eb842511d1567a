//! The attributes that matter: `cfg`, `test`, `derive`, `repr` and `default`. Others are ignored.

use midspan::descend;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta};

/// Whether what has these attributes is part of an ordinary build, without tests or features.
pub(crate) fn is_enabled(attrs: &[Attribute]) -> bool {
    !has(attrs, "test") && !has(attrs, "bench") && listed(attrs, "cfg").all(|it| holds(&it))
}

pub(super) fn has(attrs: &[Attribute], word: &str) -> bool {
    attrs.iter().any(|attr| attr.path().is_ident(word))
}

/// The entries of the attributes that are like `#[list(a, b)]`.
pub(super) fn listed(attrs: &[Attribute], list: &str) -> impl Iterator<Item = Meta> {
    attrs.iter().filter(move |attr| attr.path().is_ident(list)).flat_map(|attr| entries(&attr.meta))
}

fn entries(meta: &Meta) -> Punctuated<Meta, syn::Token![,]> {
    let list = meta.require_list();
    list.and_then(|it| it.parse_args_with(Punctuated::parse_terminated)).unwrap_or_default()
}

/// Whether a condition holds in a debug build for 64-bit Linux.
fn holds(condition: &Meta) -> bool {
    let word = condition.path().get_ident().map(ToString::to_string).unwrap_or_default();
    descend(|| match (&*word, condition) {
        ("all", _) => entries(condition).iter().all(holds),
        ("any", _) => entries(condition).iter().any(holds),
        ("not", _) => !entries(condition).iter().any(holds),
        (_, Meta::NameValue(syn::MetaNameValue { value: syn::Expr::Lit(value), .. })) => {
            let syn::Lit::Str(value) = &value.lit else { return false };
            matches!(
                (&*word, &*value.value()),
                ("target_pointer_width", "64")
                    | ("target_endian", "little")
                    | ("target_family", "unix")
                    | ("target_os", "linux")
            )
        }
        _ => word == "debug_assertions" || word == "unix",
    })
}

pub(super) fn of_item(item: &syn::Item) -> &[Attribute] {
    use syn::Item;
    match item {
        Item::Const(it) => &it.attrs,
        Item::Enum(it) => &it.attrs,
        Item::ExternCrate(it) => &it.attrs,
        Item::Fn(it) => &it.attrs,
        Item::ForeignMod(it) => &it.attrs,
        Item::Impl(it) => &it.attrs,
        Item::Macro(it) => &it.attrs,
        Item::Mod(it) => &it.attrs,
        Item::Static(it) => &it.attrs,
        Item::Struct(it) => &it.attrs,
        Item::Trait(it) => &it.attrs,
        Item::Type(it) => &it.attrs,
        Item::Union(it) => &it.attrs,
        Item::Use(it) => &it.attrs,
        _ => &[],
    }
}
