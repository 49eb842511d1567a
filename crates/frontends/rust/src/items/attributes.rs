//! The attributes that matter: `cfg`, `cfg_attr`, `test`, `derive`, `repr` and `default`, and the
//! library's `fallback`. Others are ignored.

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
    let conditional =
        attrs.iter().filter(|attr| attr.path().is_ident("cfg_attr")).flat_map(|attr| {
            let mut entries = entries(&attr.meta).into_iter();
            entries.next().filter(holds).map(|_| entries).into_iter().flatten()
        });
    let plain = attrs
        .iter()
        .filter(move |attr| attr.path().is_ident(list))
        .flat_map(|attr| entries(&attr.meta));
    plain.chain(
        conditional.filter(move |meta| meta.path().is_ident(list)).flat_map(|meta| entries(&meta)),
    )
}

fn entries(meta: &Meta) -> Punctuated<Meta, syn::Token![,]> {
    let list = meta.require_list();
    list.and_then(|it| it.parse_args_with(Punctuated::parse_terminated)).unwrap_or_default()
}

/// Whether a condition holds in a debug build for 64-bit Linux.
pub(crate) fn holds(condition: &Meta) -> bool {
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

pub(crate) fn of_statement(stmt: &syn::Stmt) -> &[Attribute] {
    use syn::Expr;
    let mut expr = match stmt {
        syn::Stmt::Local(it) => return &it.attrs,
        syn::Stmt::Macro(it) => return &it.attrs,
        syn::Stmt::Item(it) => return of_item(it),
        syn::Stmt::Expr(expr, _) => expr,
    };
    loop {
        // The parser gives the attributes of an operation to its leftmost operand.
        expr = match expr {
            Expr::Assign(it) => &it.left,
            Expr::Binary(it) => &it.left,
            Expr::Cast(it) => &it.expr,
            Expr::Array(it) => return &it.attrs,
            Expr::Block(it) => return &it.attrs,
            Expr::Break(it) => return &it.attrs,
            Expr::Call(it) => return &it.attrs,
            Expr::Continue(it) => return &it.attrs,
            Expr::Field(it) => return &it.attrs,
            Expr::ForLoop(it) => return &it.attrs,
            Expr::If(it) => return &it.attrs,
            Expr::Index(it) => return &it.attrs,
            Expr::Lit(it) => return &it.attrs,
            Expr::Loop(it) => return &it.attrs,
            Expr::Macro(it) => return &it.attrs,
            Expr::Match(it) => return &it.attrs,
            Expr::MethodCall(it) => return &it.attrs,
            Expr::Paren(it) => return &it.attrs,
            Expr::Path(it) => return &it.attrs,
            Expr::Reference(it) => return &it.attrs,
            Expr::Return(it) => return &it.attrs,
            Expr::Struct(it) => return &it.attrs,
            Expr::Try(it) => return &it.attrs,
            Expr::Tuple(it) => return &it.attrs,
            Expr::Unary(it) => return &it.attrs,
            Expr::Unsafe(it) => return &it.attrs,
            Expr::While(it) => return &it.attrs,

            _ => return &[],
        };
    }
}
