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
    opaque_holders: Map<Type, bool>,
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
            opaque_holders: Map::default(),
            constants: Map::default(),
            written,
        };
        typer.m.form = Dialect { typed_pointers: true, ..source.output_dialect };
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
            for (short, long) in typer.body(&mut body) {
                // The short one stays, since debug records may name it.
                if body.is_live(short) && body.is_live(long) && !body.is_used(short) {
                    let operands = body.operands(long).to_vec();
                    body.rewrite(short, *body.operation(long), &operands);
                    body.replace_and_erase(long, short);
                }
            }
            typer.m.set_body(body);
        }
    }
    typer.order_intrinsics();
    // Constants in metadata need only the types of the globals, so the bodies can move out.
    let globals = typer.m.without_bodies();
    *m = std::mem::replace(&mut typer.m, globals);
    rewrite::map_metadata_constants(m, |_, value| Some(typer.constant(value)));
}

/// Shows parts of a module with typed pointers, while the module stays as it is. Nothing is lowered.
pub struct TypedView<'a>(Typer<'a>);

impl<'a> TypedView<'a> {
    pub fn new(m: &'a Module) -> TypedView<'a> {
        TypedView(Typer::new(m, Votes::default()))
    }

    /// A copy of a function whose instructions keep their ids, and a module without bodies that it belongs to.
    pub fn function(&mut self, function: &Function) -> (Module, Function) {
        let mut body = function.clone();
        self.0.body(&mut body);
        (self.0.m.without_bodies(), body)
    }

    /// The typed form of a constant, and any other value itself. An expression that is part of the typed operands
    /// `nearby` has the form that it has there.
    pub fn value(&mut self, value: Value, nearby: &[Value]) -> Value {
        let m = self.0.source;
        let opcode = |value| m.as_expr(value).map(|expr| expr.operation.opcode);
        let mut parts: Vec<Value> = nearby.iter().copied().filter(|_| opcode(value).is_some()).collect();
        while let Some(part) = parts.pop() {
            if opcode(part) == opcode(value) && self.0.eraser.constant(m, part) == value {
                return part;
            }
            parts.extend(m.as_expr(part).into_iter().flat_map(|expr| &expr.operands));
        }
        self.0.constant(value)
    }

    pub fn ty(&mut self, ty: Type) -> Type {
        self.0.ty(ty)
    }
}
