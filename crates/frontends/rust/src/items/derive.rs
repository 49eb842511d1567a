//! Writes the `impl` that a `derive` stands for as text, and collects it like any other.
//!
//! The code is flat, and linear in the number of variants and fields. Every variant is written with
//! braces, as in `Self::Some { 0: x }`, so that one form serves for all.

use midspan::Span;
use quote::ToTokens;
use syn::visit::{self, Visit};

use super::collect::Collector;
use super::{Adt, Form, Origin, Site, Variant, attributes};
use crate::ids::AdtId;
use crate::parse::{Spans, name};
use crate::{Result, error, unsupported};

/// Starts the name of every variable, since a constant of the same name would make it a pattern.
const OWN: &str = "__derived_";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Derive {
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Debug,
    Default,
}

/// Each with its module and its name.
const DERIVES: [(Derive, &str, &str); 9] = [
    (Derive::Clone, "clone", "Clone"),
    (Derive::Copy, "marker", "Copy"),
    (Derive::PartialEq, "cmp", "PartialEq"),
    (Derive::Eq, "cmp", "Eq"),
    (Derive::PartialOrd, "cmp", "PartialOrd"),
    (Derive::Ord, "cmp", "Ord"),
    (Derive::Hash, "hash", "Hash"),
    (Derive::Debug, "fmt", "Debug"),
    (Derive::Default, "default", "Default"),
];

impl Collector<'_, '_> {
    /// `default` is the variant that `Default` makes.
    pub(super) fn derive(
        &mut self,
        id: AdtId,
        attrs: &[syn::Attribute],
        default: Option<usize>,
    ) -> Result<()> {
        let site = self.items.adts[id].site;
        let mut wanted = Vec::new();
        for entry in attributes::listed(attrs, "derive") {
            let word = entry.path().segments.last().map(|it| name(&it.ident)).unwrap_or_default();
            let span = site.spans.of(&entry);
            match DERIVES.iter().find(|it| it.2 == word) {
                Some(&(derive, module, _)) => wanted.push((derive, module, word, span)),
                None => return unsupported(format!("deriving `{word}`"), span),
            }
        }
        let is_copy = wanted.iter().any(|it| it.0 == Derive::Copy);
        let origin = if site.origin == Origin::User { Origin::Derived } else { site.origin };
        for (derive, module, word, span) in wanted {
            let writer = Writer { adt: &self.items.adts[id], is_copy, default, span };
            let header = writer.header(derive, &format!("::std::{module}::{word}"));
            let text = format!("{header} {{ {} }}", writer.members(derive)?);
            let file = syn::parse_str(&text).or_else(|why| error(why, span))?;
            let site = Site { spans: Spans::Fixed(span), origin, ..site };
            self.items(&self.syntax.files.alloc(file).items, site)?;
        }
        Ok(())
    }
}

struct Writer<'a, 's> {
    adt: &'a Adt<'s>,
    is_copy: bool,
    default: Option<usize>,
    span: Span,
}

fn text(node: &impl ToTokens) -> String {
    node.to_token_stream().to_string()
}

/// A field's name as code, which is raw in case it is a keyword.
fn member(variant: &Variant, index: usize) -> String {
    let name = &variant.fields[index].name;
    if variant.form == Form::Braced { format!("r#{name}") } else { name.clone() }
}

impl Writer<'_, '_> {
    fn header(&self, derive: Derive, path: &str) -> String {
        let Adt { name, generics, variants, is_enum, .. } = self.adt;
        let (params, args, _) = generics.split_for_impl();
        let mut bounded = Bounded { generics, types: Vec::new() };
        // The default of an enum has no fields, so it asks nothing of the parameters.
        if !(derive == Derive::Default && *is_enum) {
            bounded.types.extend(generics.type_params().map(|it| text(&it.ident)));
            variants.iter().flat_map(|it| &it.fields).for_each(|it| bounded.visit_type(it.ty));
        }
        let written = generics.where_clause.iter().flat_map(|it| &it.predicates).map(text);
        let added = bounded.types.iter().map(|ty| format!("{ty}: {path}"));
        let clauses = written.chain(added).collect::<Vec<_>>().join(", ");
        format!("impl {} {path} for r#{name} {} where {clauses}", text(&params), text(&args))
    }

    fn members(&self, derive: Derive) -> Result<String> {
        const ORDERING: &str = "::std::cmp::Ordering";
        const OPTION: &str = "::std::option::Option";
        Ok(match derive {
            Derive::Copy | Derive::Eq => String::new(),
            Derive::Clone => format!("fn clone(&self) -> Self {{ {} }}", self.cloning()),
            Derive::PartialEq => {
                let index = |of: &str| format!("::std::intrinsics::discriminant({of})");
                let test =
                    |a: &str, b: &str| format!("if {a} == {b} {{}} else {{ return false; }}");
                let tests = self.comparing(index, test);
                format!("fn eq(&self, {OWN}other: &Self) -> bool {{ {tests} true }}")
            }
            Derive::PartialOrd => {
                let result = format!("{OPTION}<{ORDERING}>");
                let equal = format!("{OPTION}::Some({ORDERING}::Equal)");
                self.ordering("PartialOrd", "partial_cmp", &result, &equal)?
            }
            Derive::Ord => self.ordering("Ord", "cmp", ORDERING, &format!("{ORDERING}::Equal"))?,
            Derive::Hash => self.hashing(),
            Derive::Debug => self.showing(),
            Derive::Default => {
                let Some(variant) = self.default.map(|index| &self.adt.variants[index]) else {
                    return error("no variant is marked `#[default]`", self.span);
                };
                let value = self.braced(variant, |_| "::std::default::Default::default()".into());
                format!("fn default() -> Self {{ {value} }}")
            }
        })
    }

    fn path(&self, variant: &Variant) -> String {
        if self.adt.is_enum { format!("Self::{}", variant.ident) } else { "Self".into() }
    }

    /// An expression or a pattern, with `part` for each field.
    fn braced(&self, variant: &Variant, part: impl Fn(usize) -> String) -> String {
        let field = |index| format!("{}: {}, ", member(variant, index), part(index));
        let fields: String = (0..variant.fields.len()).map(field).collect();
        format!("{} {{ {fields} }}", self.path(variant))
    }

    /// Code that runs `arm` for the variant of `self`. It is given the places of the fields.
    fn cases(&self, arm: impl Fn(&Variant, Vec<String>) -> String) -> String {
        if !self.adt.is_enum {
            let variant = &self.adt.variants[0];
            return arm(variant, self.places(variant, "self"));
        }
        let case = |variant| {
            let pattern = self.braced(variant, |index| format!("ref {OWN}self{index}"));
            format!("{pattern} => {{ {} }}", arm(variant, self.places(variant, "self")))
        };
        format!("match *self {{ {} }}", self.adt.variants.iter().map(case).collect::<String>())
    }

    /// The fields of `self` or of `other`, once a pattern has bound those of an enum.
    fn places(&self, variant: &Variant, of: &str) -> Vec<String> {
        let place = |index| match (self.adt.is_enum, of) {
            (true, _) => format!("*{OWN}{of}{index}"),
            (false, "self") => format!("self.{}", member(variant, index)),
            (false, _) => format!("{OWN}{of}.{}", member(variant, index)),
        };
        (0..variant.fields.len()).map(place).collect()
    }

    fn has_fields(&self) -> bool {
        self.adt.variants.iter().any(|it| !it.fields.is_empty())
    }

    fn cloning(&self) -> String {
        if self.is_copy && self.adt.generics.type_params().next().is_none() {
            return "*self".into();
        }
        self.cases(|variant, places| {
            self.braced(variant, |index| format!("::std::clone::Clone::clone(&{})", places[index]))
        })
    }

    /// Statements that `test` the `rank`s of two variants, and then each pair of fields.
    fn comparing(
        &self,
        rank: impl Fn(&str) -> String,
        test: impl Fn(&str, &str) -> String,
    ) -> String {
        let mut code = String::new();
        if self.adt.variants.len() > 1 {
            code += &test(&rank("self"), &rank(&format!("{OWN}other")));
        }
        if self.has_fields() {
            code += &self.cases(|variant, places| {
                let pairs = places.iter().zip(self.places(variant, "other"));
                let tests: String = pairs.map(|(own, other)| test(own, &other)).collect();
                if !self.adt.is_enum || places.is_empty() {
                    return tests;
                }
                let pattern = self.braced(variant, |index| format!("ref {OWN}other{index}"));
                format!("if let {pattern} = *{OWN}other {{ {tests} }}")
            });
        }
        code
    }

    fn ordering(&self, of: &str, method: &str, result: &str, equal: &str) -> Result<String> {
        let Adt { variants, repr, .. } = self.adt;
        let is_numbered = variants.iter().any(|it| it.discriminant.is_some());
        if is_numbered && self.has_fields() {
            let what = format!("deriving `{of}` for an enum with both fields and discriminants");
            return unsupported(what, self.span);
        }
        let number = |it| format!("{0} {{}} => {0} {{}} as {repr},", self.path(it));
        let rank = |of: &str| match is_numbered {
            true => {
                format!("match *{of} {{ {} }}", variants.iter().map(number).collect::<String>())
            }
            false => format!("::std::intrinsics::discriminant({of})"),
        };
        let tests = self.comparing(rank, |own, other| {
            format!(
                "match ::std::cmp::{of}::{method}(&{own}, &{other}) {{
                    {equal} => {{}}
                    {OWN}order => return {OWN}order,
                }}"
            )
        });
        Ok(format!("fn {method}(&self, {OWN}other: &Self) -> {result} {{ {tests} {equal} }}"))
    }

    fn hashing(&self) -> String {
        let hash = |place: &str| format!("::std::hash::Hash::hash(&{place}, {OWN}state);");
        let mut code = String::new();
        if self.adt.variants.len() > 1 {
            code += &hash("::std::intrinsics::discriminant(self)");
        }
        if self.has_fields() {
            code += &self.cases(|_, places| places.iter().map(|place| hash(place)).collect());
        }
        format!("fn hash<{OWN}H: ::std::hash::Hasher>(&self, {OWN}state: &mut {OWN}H) {{ {code} }}")
    }

    fn showing(&self) -> String {
        let code = self.cases(|Variant { name, form, fields, .. }, places| {
            if fields.is_empty() {
                return format!("{OWN}f.write_str(\"{name}\")");
            }
            let is_braced = *form == Form::Braced;
            let builder = if is_braced { "debug_struct" } else { "debug_tuple" };
            let mut code = format!("let mut {OWN}out = {OWN}f.{builder}(\"{name}\");");
            for (field, place) in fields.iter().zip(places) {
                let label = if is_braced { format!("\"{}\", ", field.name) } else { String::new() };
                code += &format!("{OWN}out.field({label}&{place});");
            }
            code + &format!("{OWN}out.finish()")
        });
        let formatter = "&mut ::std::fmt::Formatter<'_>";
        format!("fn fmt(&self, {OWN}f: {formatter}) -> ::std::fmt::Result {{ {code} }}")
    }
}

/// Gathers the types like `T::Item`, which must have the trait as the parameters must.
struct Bounded<'s> {
    generics: &'s syn::Generics,
    types: Vec<String>,
}

impl Visit<'_> for Bounded<'_> {
    fn visit_type_path(&mut self, ty: &syn::TypePath) {
        let segments = &ty.path.segments;
        if segments.len() > 1 && self.generics.type_params().any(|it| it.ident == segments[0].ident)
        {
            self.types.push(text(ty));
        }
        midspan::descend(|| visit::visit_type_path(self, ty));
    }
}
