//! `coro-cleanup`: lowers the intrinsics that were kept for `coro-elide`. Each frame that is left is on the heap.
//!
//! ```text
//! %needs = call i1 @llvm.coro.alloc(token %id)               =>    true
//! %h = call ptr @llvm.coro.begin(token %id, ptr %memory)     =>    %memory
//! %f = call ptr @llvm.coro.subfn.addr(ptr %h, i8 0)          =>    %f = load ptr, ptr %memory
//! ```

use inbounds_ir::{AttrKind, Function, GlobalId, Inst, Module, Opcode, Type, Value};

use super::asynchronous::{context_size, set_context_size};
use super::intrinsics::{self, Coro, Header};
use super::parts::prune;
use crate::edit::branches::remove_unwind_edge;
use crate::edit::{Build, Builder};
use crate::ipo::program::edit_body;
use crate::log::Log;

pub fn run(m: &mut Module, log: &mut Log) {
    for id in intrinsics::callers(m) {
        // Its intrinsics are still needed for the split.
        if m.function_attrs(m.function_info(id).attrs).has(AttrKind::PresplitCoroutine) {
            continue;
        }
        let mut copied_sizes = Vec::new();
        let count = edit_body(m, id, |m, f| lower_all(m, f, &mut copied_sizes));
        log.count("intrinsics lowered", count);
        for (to, from) in copied_sizes {
            if let Some(size) = context_size(m, from) {
                set_context_size(m, to, size);
            }
        }
    }
}

fn lower_all(m: &Module, f: &mut Function, copied_sizes: &mut Vec<(GlobalId, GlobalId)>) -> usize {
    let mut count = 0;
    for (inst, kind) in intrinsics::calls(m, f) {
        let value = match kind {
            Coro::Alloc => Value::TRUE,
            Coro::Begin | Coro::BeginCustom | Coro::Free => f.call_arg(inst, 1),
            Coro::Prepare => f.call_arg(inst, 0),
            Coro::AsyncResume => m.zero(Type::PTR),
            Coro::SubfnAddr => load_part(m, f, inst),
            Coro::AsyncSizeReplace => {
                copied_sizes.extend(f.call_arg(inst, 0).as_global().zip(f.call_arg(inst, 1).as_global()));
                Value::NONE
            }
            _ if kind.is_id() => m.zero(Type::TOKEN),
            _ => continue,
        };
        if f.opcode(inst) == Opcode::Invoke {
            remove_unwind_edge(m, f, inst);
        }
        f.replace_and_erase(inst, value);
        count += 1;
    }
    if count > 0 {
        prune(m, f);
    }
    count
}

fn load_part(m: &Module, f: &mut Function, inst: Inst) -> Value {
    let frame = f.call_arg(inst, 0);
    let index = f.call_arg(inst, 1);
    let header = Header::of(m);
    let builder = &mut Builder::before(m, f, inst);
    if let Some(index) = m.as_u64(index) {
        return header.load(builder, frame, index);
    }
    let address = builder.build(inbounds_ir::Operation::gep(Type::PTR, Type::PTR), &[frame, index]);
    builder.load(Type::PTR, address, header.align).into()
}
