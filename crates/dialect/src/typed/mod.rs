//! Gives a module typed pointers.
//!
//! Every global and value gets one type: that which it was written with if that still fits, and otherwise that which its
//! operands or its users suggest. Wherever a user then needs another type, a cast is added. So any choice is correct,
//! and a good one only saves casts.

mod casts;
mod constants;
mod function;
mod globals;
mod intrinsics;
mod types;
mod wishes;

use std::sync::Arc;

use inbounds_ir::{Dialect, Function, Module, Type, Value, Written};

use crate::erase::Eraser;
use crate::{Map, rewrite};
use wishes::Votes;

struct Typer<'a> {
    /// The opaque module. It shares its context and the ids of its globals with `m`.
    source: &'a Module,
    /// The typed module.
    m: Module,
    written: Arc<Written>,
    eraser: Eraser,
    votes: Votes,
    types: Map<Type, Type>,
    /// Identified structs whose twins have no fields yet.
    unfilled: Vec<(Type, Type)>,
    constants: Map<Value, Value>,
}

impl<'a> Typer<'a> {
    /// Types all globals, but no body.
    fn new(source: &'a Module, votes: Votes) -> Typer<'a> {
        let written = source.written.clone().unwrap_or_default();
        let mut typer = Typer {
            source,
            m: source.without_bodies(),
            eraser: Eraser::resuming(Some(&written)),
            votes,
            types: written.structs.iter().copied().collect(),
            unfilled: Vec::new(),
            constants: Map::default(),
            written,
        };
        typer.m.form = Dialect { typed_pointers: true, ..source.target };
        typer.globals();
        typer
    }
}

/// The whole module in the typed form of its target.
pub fn add_pointees(m: &mut Module) {
    let source = m.without_bodies();
    let mut typer = Typer::new(&source, Votes::of(m));
    for id in source.definitions() {
        if let Some(mut body) = m.take_body(id) {
            typer.body(&mut body);
            typer.m.set_body(body);
        }
    }
    typer.order_intrinsics();
    // Constants in metadata need only the types of the globals, so the bodies can move out.
    let globals = typer.m.without_bodies();
    *m = std::mem::replace(&mut typer.m, globals);
    rewrite::map_metadata_constants(m, |_, value| Some(typer.constant(value)));
}

/// One function with typed pointers, in a module that has no bodies, for showing it in the module's target dialect.
/// Instructions keep their ids, and nothing is lowered. The `values` are replaced by their typed forms.
pub fn typed_function(m: &Module, function: &Function, values: &mut [Value], types: &mut [Type]) -> (Module, Function) {
    let mut typer = Typer::new(m, Votes::default());
    let mut body = function.clone();
    typer.body(&mut body);
    values.iter_mut().filter(|value| value.is_constant()).for_each(|value| *value = typer.constant(*value));
    types.iter_mut().for_each(|ty| *ty = typer.ty(*ty));
    (typer.m, body)
}
