//! How the values of each type are held: as words in variables, and as slots in a block.
//!
//! Both are flat. A struct is its fields side by side, an array is its elements, and an enum is a
//! tag and the fields of its variants, overlaid. Only a box or a reference points elsewhere.

use std::rc::Rc;

use midspan_base::{Layout, descend};
use rustc_hash::FxHashMap;

use super::{Outcome, Unsupported};
use crate::{Integer, Program, Type};

/// A value of more words than this is *large*: it is always in a block.
const MAX_WORDS: usize = 32;
/// Substitution can make a type larger than any that the program has.
const MAX_PARTS: usize = 8192;
const TOO_LARGE: Unsupported = Unsupported("a type that is too large");

/// What one Lambda variable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    /// A scalar of up to 32 bits, a tag, an offset or a length, as a tagged int.
    Int,
    /// A scalar of 64 bits. It takes two slots, since a slot holds only 63.
    Wide,
    /// A block or a function, or 0 if there is none.
    Pointer,
}

impl Word {
    pub(super) fn of(integer: Integer) -> Self {
        if integer.bits() > 32 { Self::Wide } else { Self::Int }
    }

    pub(super) fn layout(self) -> Layout {
        match self {
            Self::Int => Layout::INT,
            Self::Wide => Layout::I64,
            Self::Pointer => Layout::VALUE,
        }
    }

    pub(super) fn slots(self) -> u32 {
        if self == Self::Wide { 2 } else { 1 }
    }
}

/// The representation of a type that has no parameters.
pub(super) struct Shape {
    pub(super) ty: Type,
    /// `None` if it is large, or a slice.
    pub(super) words: Option<Vec<Word>>,
    pub(super) slots: u32,
    /// Whether a copy of its words would share a box with the original.
    pub(super) owns: bool,
    pub(super) parts: Parts,
}

/// The values that are inside a value.
pub(super) enum Parts {
    None,
    /// The fields of each variant. If there are several variants, a tag comes first.
    Variants(Vec<Vec<Field>>),
    Elements(Rc<Shape>),
}

pub(super) struct Field {
    pub(super) shape: Rc<Shape>,
    /// The index of its first word, unless the whole is large.
    pub(super) word: usize,
    pub(super) slot: u32,
}

impl Shape {
    fn leaf(ty: &Type, words: &[Word]) -> Self {
        let (slots, owns) = (slots(words), matches!(ty, Type::Box(_)));
        Self { ty: ty.clone(), words: Some(words.into()), slots, owns, parts: Parts::None }
    }

    /// The words in which a value is passed. A large value is a block that nothing else refers to.
    pub(super) fn passed(&self) -> &[Word] {
        self.words.as_deref().unwrap_or(&[Word::Pointer])
    }

    pub(super) fn is_large(&self) -> bool {
        self.words.is_none()
    }

    pub(super) fn has_tag(&self) -> bool {
        matches!(&self.parts, Parts::Variants(variants) if variants.len() > 1)
    }

    pub(super) fn fields(&self, variant: u32) -> &[Field] {
        let Parts::Variants(variants) = &self.parts else {
            unreachable!("it is typed with fields")
        };
        &variants[variant as usize]
    }

    pub(super) fn element(&self) -> &Rc<Shape> {
        let Parts::Elements(element) = &self.parts else { unreachable!("it is typed as a row") };
        element
    }
}

fn slots(words: &[Word]) -> u32 {
    words.iter().map(|word| word.slots()).sum()
}

/// The shapes that have been worked out.
pub(super) struct Shapes<'p> {
    program: &'p Program,
    /// `None` while the type's own fields are being worked out.
    known: FxHashMap<Type, Option<Rc<Shape>>>,
}

impl<'p> Shapes<'p> {
    pub(super) fn new(program: &'p Program) -> Self {
        Self { program, known: FxHashMap::default() }
    }

    pub(super) fn of(&mut self, ty: &Type) -> Outcome<Rc<Shape>> {
        if ty.walk().nth(MAX_PARTS).is_some() {
            return Err(TOO_LARGE);
        }
        if let Some(known) = self.known.get(ty) {
            return known.clone().ok_or(TOO_LARGE);
        }
        self.known.insert(ty.clone(), None);
        let shape = Rc::new(descend(|| self.work_out(ty))?);
        self.known.insert(ty.clone(), Some(shape.clone()));
        Ok(shape)
    }

    /// The shape of what a reference or a box points to.
    pub(super) fn target(&mut self, pointer: &Shape) -> Outcome<Rc<Shape>> {
        self.of(&pointer.ty.parts()[0])
    }

    fn work_out(&mut self, ty: &Type) -> Outcome<Shape> {
        use Word::{Int, Pointer};
        let is_slice = |target: &Type| matches!(target, Type::Slice(_));
        Ok(match ty {
            _ if let Some(integer) = ty.scalar() => Shape::leaf(ty, &[Word::of(integer)]),
            Type::Ref(.., target) if is_slice(target) => Shape::leaf(ty, &[Pointer, Int, Int]),
            Type::Ref(..) => Shape::leaf(ty, &[Pointer, Int]),
            Type::Box(target) if is_slice(target) => Shape::leaf(ty, &[Pointer, Int]),
            Type::Box(_) | Type::Function(_) => Shape::leaf(ty, &[Pointer]),
            Type::Array(element, length) => row(ty, self.of(element)?, Some(*length))?,
            Type::Slice(element) => row(ty, self.of(element)?, None)?,
            _ => {
                let program = self.program;
                let forms = (0..program.variants(ty)).filter_map(|it| program.form(ty, it));
                let variants = forms.map(|form| {
                    form.steps().map(|step| self.of(&program.field_type(ty, step))).collect()
                });
                record(ty, &variants.collect::<Outcome<Vec<_>>>()?)?
            }
        })
    }
}

/// The shape of an array, or of a slice, which has no `length`.
fn row(ty: &Type, element: Rc<Shape>, length: Option<u64>) -> Outcome<Shape> {
    let count = u32::try_from(length.unwrap_or(0)).map_err(|_| TOO_LARGE)?;
    let slots = element.slots.checked_mul(count).ok_or(TOO_LARGE)?;
    let is_small = |words: &&Vec<Word>| words.len() as u64 * u64::from(count) <= MAX_WORDS as u64;
    let words = length.and(element.words.as_ref()).filter(is_small);
    let words = words.map(|words| words.repeat(count as usize));
    Ok(Shape { ty: ty.clone(), words, slots, owns: element.owns, parts: Parts::Elements(element) })
}

fn record(ty: &Type, variants: &[Vec<Rc<Shape>>]) -> Outcome<Shape> {
    let owns = variants.iter().flatten().any(|field| field.owns);
    let tag = usize::from(variants.len() > 1);
    let mut words = vec![Word::Int; tag];
    let small = variants.iter().map(|fields| overlay(&mut words, tag, fields)).collect();
    if let Some(variants) = small {
        let (slots, parts) = (slots(&words), Parts::Variants(variants));
        return Ok(Shape { ty: ty.clone(), words: Some(words), slots, owns, parts });
    }
    let mut slots = 0;
    let mut in_order = |fields: &Vec<Rc<Shape>>| {
        let mut next = tag as u32;
        let placed = fields.iter().map(|shape| {
            let field = Field { shape: shape.clone(), word: 0, slot: next };
            next = next.checked_add(shape.slots).ok_or(TOO_LARGE)?;
            slots = slots.max(next);
            Ok(field)
        });
        placed.collect()
    };
    let parts = Parts::Variants(variants.iter().map(&mut in_order).collect::<Outcome<_>>()?);
    Ok(Shape { ty: ty.clone(), words: None, slots: slots.max(tag as u32), owns, parts })
}

/// Places the fields of one variant from the word `next` on, each where the earlier variants have
/// words of the same kinds. So a word has one kind, and an enum is copied without a look at its tag.
/// It gives `None` if the whole is large.
fn overlay(words: &mut Vec<Word>, mut next: usize, fields: &[Rc<Shape>]) -> Option<Vec<Field>> {
    let placed = fields.iter().map(|shape| {
        let own = shape.words.as_ref()?;
        let fits = |&start: &usize| words[start..].iter().zip(own).all(|(old, new)| old == new);
        let word = (next..=words.len()).find(fits)?;
        words.extend(own.iter().skip(words.len() - word));
        next = word + own.len();
        let field = Field { shape: shape.clone(), word, slot: slots(&words[..word]) };
        (words.len() <= MAX_WORDS).then_some(field)
    });
    placed.collect()
}
