//! Types as messages and names show them. Lifetimes are left out.

use super::{Head, TraitRef, Ty};
use crate::items::{Items, Owner};
use midspan::lambda::Mutability;

impl Items<'_> {
    /// Shows a type whose parameters are those of `owner`.
    pub(crate) fn show(&self, ty: &Ty, owner: Option<Owner>) -> String {
        let arg = |index: usize| self.show(&ty.args[index], owner);
        midspan::descend(|| match ty.head {
            Head::Int(integer) => integer.to_string(),
            Head::Bool => "bool".into(),
            Head::Char => "char".into(),
            Head::Str => "str".into(),
            Head::Never => "!".into(),
            Head::Tuple if ty.args.len() == 1 => format!("({},)", arg(0)),
            Head::Tuple => format!("({})", self.show_list(&ty.args, owner)),
            Head::Adt(id) => self.show_applied(&self.adts[id].name, &ty.args, owner),
            Head::Box => format!("Box<{}>", arg(0)),
            Head::Ref(Mutability::Mutable) => format!("&mut {}", arg(1)),
            Head::Ref(_) => format!("&{}", arg(1)),
            Head::Array => format!("[{}; {}]", arg(0), arg(1)),
            Head::Slice => format!("[{}]", arg(0)),
            Head::Pointer => {
                let last = ty.args.len() - 1;
                format!("fn({}) -> {}", self.show_list(&ty.args[..last], owner), arg(last))
            }
            Head::Function(id) => format!("fn {}", self.functions[id].name),
            Head::Constructor(_) => format!("a constructor of {}", arg(0)),
            Head::Closure(_) => "{closure}".into(),
            Head::Projection(id) => format!("{}::{}", arg(0), self.assocs[id].name),
            Head::Opaque(_) => "impl Trait".into(),
            Head::Param(index) => {
                let generics = owner.and_then(|owner| self.generics(owner).ok());
                let name =
                    generics.and_then(|it| Some(it.params.get(index as usize)?.name.clone()));
                name.unwrap_or_else(|| "_".into())
            }
            Head::Const(value) => value.to_string(),
            Head::Region(_) => "'_".into(),
            Head::Unknown(_) | Head::Hole => "_".into(),
        })
    }

    /// Shows a trait and its arguments, apart from `Self`.
    pub(crate) fn show_trait(&self, bound: &TraitRef, owner: Option<Owner>) -> String {
        self.show_applied(&self.traits[bound.id].name, &bound.args[1..], owner)
    }

    fn show_applied(&self, name: &str, args: &[Ty], owner: Option<Owner>) -> String {
        match self.show_list(args, owner) {
            args if args.is_empty() => name.into(),
            args => format!("{name}<{args}>"),
        }
    }

    fn show_list(&self, types: &[Ty], owner: Option<Owner>) -> String {
        let shown = types.iter().filter(|ty| !ty.is_region());
        shown.map(|ty| self.show(ty, owner)).collect::<Vec<_>>().join(", ")
    }
}
