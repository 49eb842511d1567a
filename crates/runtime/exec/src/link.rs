//! Loading a program: finding what it names, writing its data, and running its units.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use midspan_base::{Diagnostic, Span};
use midspan_heap::{Export, Heap, Load, Part, Uses, Word};
use midspan_host::Unwind;

use crate::manifest::Link;
use crate::{Core, Engine, Image, Module, Resume};

fn refusal(why: impl Display) -> Diagnostic {
    Diagnostic::new(why, Span::NONE)
}

#[derive(Debug)]
struct UsesOf<M>(Arc<M>);

impl<M: Module> Uses for UsesOf<M> {
    fn of(&self, function: usize) -> &[Part] {
        &self.0.uses()[function]
    }
}

impl<E: Engine> Core<E> {
    /// Links `module`, and runs its units in order. Each that ends normally leaves its export.
    ///
    /// # Safety
    /// `heap` is the core's, and the engine is stopped at a call or has no activation.
    pub(crate) unsafe fn load(
        &mut self,
        heap: &mut Heap,
        module: &Arc<E::Module>,
        is_metered: bool,
    ) -> Result<Result<(), Unwind>, Diagnostic> {
        self.is_metered &= is_metered;
        let manifest = module.manifest();
        manifest.check_raw_memory(&self.hosts)?;
        for signature in &manifest.signatures {
            self.signatures.add(signature).map_err(refusal)?;
        }
        let placed = E::place(module).map_err(|why| refusal(format!("cannot load code: {why}")))?;
        let (code, start) = (placed.code.clone(), placed.data);
        let entry = |function| Word((code.start + module.entry(function)) as u64);
        // SAFETY: the engine has made room for the data, and nothing else uses it yet.
        let data = unsafe { std::slice::from_raw_parts_mut(start, module.words()) };
        let (objects, table) = data.split_at_mut(module.words() - manifest.links.len());
        for (word, &bytes) in objects.iter_mut().zip(module.objects().as_chunks().0) {
            *word = Word(u64::from_ne_bytes(bytes));
        }
        for &at in &manifest.pointers {
            objects[at] = Word::pointer(start.wrapping_add(objects[at].0 as usize));
        }
        manifest.entries.iter().for_each(|&at| objects[at] = entry(objects[at].0 as usize));

        // With this capacity, a host function never moves once the table points at it.
        let mut hosts = Vec::with_capacity(table.len());
        let mut exports = vec![None; table.len()];
        for (at, link) in manifest.links.iter().enumerate() {
            table[at] = match link {
                Link::Host(call) => Word::pointer(hosts.push_mut(call.bind(&self.hosts)?)),
                Link::Cache => Word(0),
                Link::Export(import) => {
                    let export = import.as_ref().map_or(Ok(Export::default()), |unit| {
                        let missing = || format!("unit `{unit}` is imported, but has not run");
                        heap.export(unit).cloned().ok_or_else(|| refusal(missing()))
                    })?;
                    exports[at].insert(export).address()
                }
            };
        }
        let mut image = Image { module: Arc::clone(module), placed, _hosts: hosts };
        self.engine.loaded(&mut image);
        self.images.0.insert(code.start, image);

        let data = start..start.wrapping_add(objects.len());
        let entries = (0..=manifest.functions).map(|function| entry(function).0 as usize).collect();
        let uses = Box::new(UsesOf(Arc::clone(module)));
        let load = Load { data, code: code.clone(), exports: exports.clone(), entries, uses };
        // SAFETY: the data is whole and stays until the heap gives it up. A unit gives a live value.
        unsafe {
            heap.start_load(load, self);
            let run = || {
                manifest.units.iter().try_for_each(|unit| {
                    let value = self.activate(heap, Resume::Unit(entry(unit.function)))?;
                    let export = exports[unit.export].clone().expect("a unit has an export");
                    heap.set_export(unit.name.clone(), export, heap.received(value)?);
                    Ok(())
                })
            };
            let outcome = catch_unwind(AssertUnwindSafe(run));
            heap.end_load();
            let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
            Ok(outcome)
        }
    }

    /// Frees the code that nothing reaches. No code is running.
    pub(crate) fn rest(&mut self, heap: &mut Heap) {
        for start in heap.rest().into_iter().filter(|&start| self.engine.unload(start)) {
            self.images.0.remove(&start);
        }
    }
}
