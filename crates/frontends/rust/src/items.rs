//! The declarations of a file, and what can be asked of them. Those of a block are added when the
//! block is checked.

use std::rc::Rc;

use midspan::Span;
use midspan::lambda::Mutability;
use rustc_hash::FxHashMap;

use crate::ids::{DataId, FunctionId};
use crate::parse::Spans;
use crate::scope::{Def, Env, Scope, ScopeId, Space};
use crate::tree::Body;
use crate::ty::{Head, Inference, Ty};
use crate::{Result, error};

pub(crate) struct Items {
    pub(crate) spans: Spans,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) data: Vec<Data>,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) functions: Vec<Function>,
    /// Several `impl`s, for different type arguments, may use one name.
    pub(crate) associated: FxHashMap<(DataId, String), Vec<FunctionId>>,
}

/// The traits that can be derived and used.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trait {
    Copy,
    Clone,
    PartialEq,
}

pub(crate) struct Data {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) params: usize,
    pub(crate) is_enum: bool,
    pub(crate) derives: Vec<Trait>,
    pub(crate) variants: Vec<Variant>,
    pub(crate) variant_named: FxHashMap<String, u32>,
}

#[derive(Default)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) fields: Vec<(String, Ty)>,
    pub(crate) field_named: FxHashMap<String, u32>,
    pub(crate) discriminant: Option<FunctionId>,
}

pub(crate) enum Alias {
    Written(Box<syn::ItemType>, ScopeId),
    Expanding,
    /// How many parameters it has, and what it stands for.
    Expanded(usize, Ty),
}

pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) env: Rc<Env>,
    pub(crate) role: Role,
    pub(crate) params: Vec<Ty>,
    pub(crate) result: Ty,
    pub(crate) code: Code,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Function,
    Method,
    Constant,
}

pub(crate) enum Code {
    Written(Vec<syn::Pat>, Box<syn::Expr>),
    Checking,
    Checked(Body),
    /// A scalar constant.
    Evaluated(i128),
}

impl Items {
    pub(crate) fn new(spans: Spans) -> Self {
        let some =
            Variant { fields: vec![("0".into(), Head::Param(0).into())], ..Variant::default() };
        let some = Variant { field_named: [("0".into(), 0)].into_iter().collect(), ..some };
        let option = Data {
            name: "Option".into(),
            span: Span::NONE,
            params: 1,
            is_enum: true,
            derives: vec![Trait::Copy, Trait::Clone, Trait::PartialEq],
            variants: vec![Variant::default(), some],
            variant_named: ["None", "Some"].map(String::from).into_iter().zip(0..).collect(),
        };
        Self {
            spans,
            scopes: vec![Scope::default()],
            data: vec![option],
            aliases: Vec::new(),
            functions: Vec::new(),
            associated: FxHashMap::default(),
        }
    }

    pub(crate) fn main(&self, root: ScopeId) -> Result<Option<FunctionId>> {
        let Some(Def::Function(id)) = self.lookup(root, Space::Value, "main") else {
            return Ok(None);
        };
        let Function { env, result, span, role, .. } = &self.functions[id.0];
        let is_unit = matches!(result.head, Head::Tuple | Head::Never) && result.args.is_empty();
        if *role != Role::Function || !env.types.is_empty() || !is_unit {
            return error("`main` must be a function with no type parameters and no result", *span);
        }
        Ok(Some(id))
    }

    /// Whether a type has `what`, given how to see its parts.
    pub(crate) fn implements(&self, ty: &Ty, what: Trait, known: &impl Fn(&Ty) -> Ty) -> bool {
        let ty = known(ty);
        let own = match ty.head {
            Head::Ref(_, mutability) if what != Trait::PartialEq => {
                return mutability == Mutability::Immutable;
            }
            Head::Data(id) => self.data[id.0].derives.contains(&what),
            Head::Box => what != Trait::Copy,
            Head::Param(_) => false,
            _ => true,
        };
        own && ty.args.iter().all(|arg| self.implements(arg, what, known))
    }

    /// The function or constant `name` of an `impl` that is for `ty`.
    pub(crate) fn find_associated(
        &self,
        ty: &Ty,
        name: &str,
        types: &Inference,
    ) -> Option<FunctionId> {
        let Head::Data(id) = ty.head else { return None };
        self.associated.get(&(id, name.into()))?.iter().copied().find(|id| {
            self.functions[id.0].env.this.iter().all(|this| types.may_unify(this, ty, true))
        })
    }

    /// `ty` as the user would write it.
    pub(crate) fn show(&self, ty: &Ty, env: &Env, types: &Inference) -> String {
        let ty = types.known(ty);
        let args: Vec<_> = ty.args.iter().map(|arg| self.show(arg, env, types)).collect();
        let args = args.join(", ");
        match ty.head {
            Head::Unknown(_) if types.is_integer(&ty) => "{integer}".into(),
            Head::Unknown(_) => "_".into(),
            Head::Int(integer) => integer.name().into(),
            Head::Bool => "bool".into(),
            Head::Char => "char".into(),
            Head::Never => "!".into(),
            Head::Tuple if ty.args.len() == 1 => format!("({args},)"),
            Head::Tuple => format!("({args})"),
            Head::Box => format!("Box<{args}>"),
            Head::Data(id) if args.is_empty() => self.data[id.0].name.clone(),
            Head::Data(id) => format!("{}<{args}>", self.data[id.0].name),
            Head::Ref(_, Mutability::Immutable) => format!("&{args}"),
            Head::Ref(_, Mutability::Mutable) => format!("&mut {args}"),
            Head::Param(index) => env.types[index as usize].clone(),
        }
    }
}
