//! What kind of coroutine a function is, and whether its intrinsics fit together.

use inbounds_ir::{Block, DomTree, Function, Inst, Module, Type};

use super::asynchronous::Async;
use super::intrinsics::{self, Coro};
use super::retcon::Retcon;
use super::switched::Switched;

/// How the parts of a coroutine are called.
pub enum Abi {
    Switched(Switched),
    Retcon(Retcon),
    Async(Async),
}

/// A coroutine as the front end wrote it.
pub struct Shape {
    pub id: Inst,
    /// Its result stands for the frame, until each part has a pointer of its own.
    pub begin: Inst,
    pub suspends: Vec<Inst>,
    pub abi: Abi,
}

/// A suspend point whose call is the last before a terminator.
#[derive(Clone, Copy)]
pub struct Suspend {
    pub call: Inst,
    /// Where the coroutine goes on. Only the call's block leads there.
    pub resume: Block,
    /// Stands for the call's result after resuming, until each part has a value for it.
    pub result: Option<Inst>,
}

pub fn require(condition: bool, fault: &str) -> Result<(), String> {
    if condition { Ok(()) } else { Err(fault.to_owned()) }
}

/// The fields of a struct, none for `void`, and otherwise the type itself.
pub fn flatten(m: &Module, ty: Type) -> Vec<Type> {
    match ty {
        Type::VOID => Vec::new(),
        _ if ty.is_struct() => m.type_parts(ty).collect(),
        _ => vec![ty],
    }
}

impl Shape {
    /// For a function without unreachable blocks. `None` if it has no `llvm.coro.begin` that is still to be split.
    pub fn of(m: &Module, f: &Function) -> Result<Option<Shape>, String> {
        let begin = match intrinsics::unsplit_begins(m, f)[..] {
            [] => return Ok(None),
            [begin] => begin,
            _ => return Err("a coroutine must have exactly one llvm.coro.begin".to_owned()),
        };
        require(Coro::of(m, f, begin) == Some(Coro::Begin), "a custom ABI of coroutines needs a plug-in of LLVM")?;
        require(!m.layout.is_unknown, "the frame of a coroutine cannot be laid out without a data layout")?;
        let has_labels = f.blocks().any(|block| f.address_label(block).is_some());
        require(!has_labels, "a coroutine cannot take the address of a block")?;
        let id = f.call_arg(begin, 0).as_inst().ok_or("llvm.coro.begin needs the token of an llvm.coro.id")?;
        let suspends = intrinsics::calls_of(m, f, Coro::is_suspend);
        let dom = DomTree::new(f);
        let have_frame = suspends.iter().all(|&suspend| dom.is_available_at(f, begin.into(), suspend));
        require(have_frame, "a coroutine cannot suspend before llvm.coro.begin")?;
        let all_are = |kind| {
            let fit = suspends.iter().all(|&suspend| Coro::of(m, f, suspend) == Some(kind));
            require(fit, "a suspend point is of another kind of coroutine than its llvm.coro.id")
        };
        let abi = match Coro::of(m, f, id) {
            Some(Coro::Id) => {
                all_are(Coro::Suspend)?;
                Abi::Switched(Switched::new(m, f, &dom, id, begin, &suspends)?)
            }
            Some(Coro::IdRetcon | Coro::IdRetconOnce) => {
                all_are(Coro::SuspendRetcon)?;
                Abi::Retcon(Retcon::new(m, f, id, &suspends)?)
            }
            Some(Coro::IdAsync) => {
                all_are(Coro::SuspendAsync)?;
                Abi::Async(Async::new(m, f, id, &suspends)?)
            }
            _ => return Err("llvm.coro.begin needs the token of an llvm.coro.id".to_owned()),
        };
        Ok(Some(Shape { id, begin, suspends, abi }))
    }
}
