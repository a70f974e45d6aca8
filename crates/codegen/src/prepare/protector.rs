//! Stack protectors: a secret between the locals and the return address, which is checked before each return.

use inbounds_ir::{
    Align, AttrKind, AttrSetData, CallSig, Function, Global, GlobalKind, Inst, IntPredicate, IntrinsicSpec, Mark,
    Module, Opcode, Operation, Type, TypeKind, Value, Variable,
};
use inbounds_passes::edit::branches::set_weights;
use inbounds_passes::edit::{Build, Builder};

use super::Expander;
use crate::Refusal;

/// Where the C library keeps the secret, from the thread pointer.
const GUARD_OFFSET: i64 = 0x28;
const GS_SPACE: u32 = 256;
const FS_SPACE: u32 = 257;
/// With plain `ssp`, arrays of fewer bytes are not protected.
const BUFFER_SIZE: u64 = 8;

fn has_array(m: &Module, ty: Type, least_size: u64) -> bool {
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match m.kind(ty) {
            TypeKind::Array { .. } if m.alloc_size(ty).is_none_or(|size| size >= least_size) => return true,
            TypeKind::Struct(_) => pending.extend(m.type_parts(ty)),
            _ => {}
        }
    }
    false
}

fn is_address_taken(m: &Module, f: &Function, slot: Inst) -> bool {
    f.uses(slot).any(|entry| match f.opcode(entry.user) {
        Opcode::Load => false,
        Opcode::Store => f.operand_index(entry) == 0,
        _ => !f.intrinsic(m, entry.user).is_some_and(|intrinsic| intrinsic.is_hint()),
    })
}

fn is_wanted(m: &Module, f: &Function, attrs: &AttrSetData) -> bool {
    let is_strong = attrs.has(AttrKind::StackProtectStrong);
    if attrs.has(AttrKind::Naked)
        || !(is_strong || attrs.has(AttrKind::StackProtect) || attrs.has(AttrKind::StackProtectReq))
    {
        return false;
    }
    let stated =
        m.string_attr(attrs, "stack-protector-buffer-size").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
    let least_size = if is_strong { 0 } else { stated.unwrap_or(BUFFER_SIZE) };
    let is_exposed = |slot: Inst| {
        m.as_u64(f.operand(slot, 0)) != Some(1)
            || has_array(m, f.operation(slot).element_type(), least_size)
            || (is_strong && is_address_taken(m, f, slot))
    };
    attrs.has(AttrKind::StackProtectReq)
        || f.insts_by_id().any(|inst| f.opcode(inst) == Opcode::Alloca && is_exposed(inst))
}

impl Expander<'_> {
    /// Loads the secret from where the module's flags say.
    pub(super) fn load_guard(&mut self) -> Result<Value, Refusal> {
        let m = self.m;
        let text =
            |name| m.flag(name).and_then(|flag| flag.as_str()).map(|text| m.text(text)).filter(|text| !text.is_empty());
        let symbol = text("stack-protector-guard-symbol");
        let pointer = match (text("stack-protector-guard"), symbol) {
            (Some(b"global"), _) => {
                let name = m.sym(symbol.unwrap_or(b"__stack_chk_guard"));
                m.request_global(name, || Global::new(name, Type::PTR, GlobalKind::Variable(Variable::default())))
                    .into()
            }
            (None | Some(b"tls"), None) => {
                let space = if text("stack-protector-guard-reg") == Some(b"gs") { GS_SPACE } else { FS_SPACE };
                let stated = m.flag("stack-protector-guard-offset").and_then(|flag| m.field_u64(flag));
                let offset = stated.map_or(GUARD_OFFSET, |offset| (offset as i32).into());
                self.cast(Opcode::IntToPtr, m.int(Type::I64, offset), Type::ptr(space))
            }
            _ => return Err(Refusal::new("this place for the stack protector's guard")),
        };
        Ok(self.volatile_load(pointer))
    }

    fn volatile_load(&mut self, pointer: Value) -> Value {
        self.insert(Operation::load(Type::PTR, Align::from_log2(3)).with_marks(Mark::VOLATILE), &[pointer]).into()
    }
}

pub fn add(x: &mut Expander, attrs: &AttrSetData) -> Result<(), Refusal> {
    let m = x.m;
    if !is_wanted(m, x.f, attrs) {
        return Ok(());
    }
    let mut exits: Vec<Inst> =
        x.f.blocks().map(|block| x.f.terminator(block)).filter(|&end| x.f.opcode(end) == Opcode::Ret).collect();
    for exit in &mut exits {
        *exit = x.f.insts_above(*exit).take(2).find(|&inst| x.f.is_must_tail(inst)).unwrap_or(*exit);
    }
    x.at = x.f.first_inst(x.f.entry()).expect("an instruction");
    let (slot, _) = x.slot(Type::PTR);
    let guard = x.load_guard()?;
    let function_type = m.function_type(Type::VOID, &[Type::PTR; 2], false);
    let spec = IntrinsicSpec::find(b"llvm.stackprotector").expect("in the table");
    let marker = m.declare_by_spec(spec, function_type).expect("its type");
    x.insert(
        Operation::call(Opcode::Call, m.intern_call_sig(CallSig::plain(function_type)), 2, Type::VOID),
        &[marker.into(), guard, slot],
    );

    let failure = x.f.add_block(None);
    x.end_with(failure, Opcode::Unreachable, &[]);
    x.at = x.f.terminator(failure);
    x.call("__stack_chk_fail", Type::VOID, &[]);
    for exit in exits {
        x.at = exit;
        let guard = x.load_guard()?;
        let kept = x.volatile_load(slot);
        let is_intact = Builder::before(m, x.f, exit).compare(IntPredicate::Eq, guard, kept);
        let head = x.f.block_of(exit);
        let tail = x.f.split_off_tail(exit);
        x.end_with(head, Opcode::CondBr, &[is_intact, tail.into(), failure.into()]);
        set_weights(m, x.f, x.f.terminator(head), Some(&[1 << 20, 1]));
    }
    Ok(())
}
