//! Edits that change a function's type. Its direct calls follow, and pass zero for a new parameter.

use inbounds_ir::{AttrListData, AttrSet, Function, GlobalId, Inst, Module, Opcode, Operation, Type, Value};

use super::body::{erase, set_return, with_body, zero};

#[derive(Default)]
struct Change {
    removed: Vec<usize>,
    to_arguments: Vec<Inst>,
    passed_globals: Vec<GlobalId>,
    removes_result: bool,
    returned: Option<Inst>,
}

/// Collected over a batch, since they renumber what other edits refer to.
#[derive(Default)]
pub struct Changes(Vec<(GlobalId, Change)>);

impl Changes {
    fn of(&mut self, id: GlobalId) -> &mut Change {
        let place = self.0.iter().rposition(|entry| entry.0 == id).unwrap_or_else(|| {
            self.0.push((id, Change::default()));
            self.0.len() - 1
        });
        &mut self.0[place].1
    }

    pub fn remove_parameter(&mut self, id: GlobalId, index: usize) {
        self.of(id).removed.push(index);
    }

    pub fn remove_result(&mut self, id: GlobalId) {
        self.of(id).removes_result = true;
    }

    pub fn replace_by_argument(&mut self, id: GlobalId, inst: Inst) {
        self.of(id).to_arguments.push(inst);
    }

    pub fn pass_as_argument(&mut self, m: &Module, global: GlobalId) {
        for f in m.definitions().filter_map(|id| m.body(id)) {
            if f.all_insts().any(|inst| f.operands(inst).contains(&global.into())) {
                self.of(f.id()).passed_globals.push(global);
            }
        }
    }

    pub fn return_result(&mut self, id: GlobalId, inst: Inst) {
        self.of(id).returned = Some(inst);
    }

    pub fn apply(self, m: &mut Module) -> Option<()> {
        self.0.iter().try_for_each(|(id, change)| change_function(m, *id, change))
    }
}

fn change_function(m: &mut Module, id: GlobalId, change: &Change) -> Option<()> {
    let old_type = m.global(id).value_type;
    let old = m.signature(old_type).clone();
    let kept: Vec<usize> = (0..old.params.len()).filter(|index| !change.removed.contains(index)).collect();
    let mut result = if change.removes_result { Type::VOID } else { old.result };
    let mut added = Vec::new();
    with_body(m, id, |m, f| {
        added = replace_by_arguments(m, f, &change.to_arguments);
        added.extend(change.passed_globals.iter().map(|&global| pass_global(m, f, global)));
        result = change.returned.map_or(result, |inst| f.result_type(inst));
        change_returns(m, f, result, change.returned);
        if kept.len() < old.params.len() {
            for &index in change.removed.iter().filter(|&&index| index < old.params.len()) {
                f.replace_uses(Value::arg(index), zero(m, old.params[index]));
            }
            let order: Vec<usize> = kept.iter().copied().chain(old.params.len()..f.arg_count()).collect();
            f.reorder_args(m, &order);
        }
    });
    let params: Vec<Type> = kept.iter().map(|&index| old.params[index]).chain(added.iter().copied()).collect();
    let new_type = m.function_type(result, &params, old.variadic);
    if new_type == old_type {
        return Some(());
    }
    let move_attrs = |attrs: &mut AttrListData| {
        let variadic = attrs.params.iter().skip(old.params.len()).copied();
        attrs.params = kept
            .iter()
            .map(|&index| attrs.param(index))
            .chain(added.iter().map(|_| AttrSet::EMPTY))
            .chain(variadic)
            .collect();
        if result != old.result {
            attrs.result = AttrSet::EMPTY;
        }
    };
    m.global_mut(id).value_type = new_type;
    m.function_info_mut(id).attrs = m.edit_attr_list(m.function_info(id).attrs, move_attrs);
    for caller in m.definitions().collect::<Vec<_>>() {
        with_body(m, caller, |m, f| {
            let calls_it = |&inst: &Inst| {
                f.as_call(m, inst)
                    .is_some_and(|call| call.callee.as_global() == Some(id) && call.sig.function_type == old_type)
            };
            for call in f.all_insts().filter(calls_it).collect::<Vec<_>>() {
                let (operation, operands) = (*f.operation(call), f.operands(call).to_vec());
                let mut sig = m.call_sig(operation.sig()).clone();
                (sig.function_type, sig.attrs) = (new_type, m.edit_attr_list(sig.attrs, move_attrs));
                let args = kept.iter().map(|&index| operands[1 + index]).chain(added.iter().map(|&ty| zero(m, ty)));
                let new_operands: Vec<Value> = [operands[0]]
                    .into_iter()
                    .chain(args)
                    .chain(operands[1 + old.params.len()..].iter().copied())
                    .collect();
                let count = operation.arg_count() - old.params.len() + params.len();
                let mut new = Operation::call(operation.opcode, m.intern_call_sig(sig), count, result)
                    .with_tail(operation.tail());
                if result == old.result {
                    new = new.with_flags(operation.flags);
                } else if !old.result.is_void() {
                    f.replace_uses(call, zero(m, old.result));
                    f.set_name(call.into(), b"");
                }
                f.rewrite(call, new, &new_operands);
            }
        });
    }
    Some(())
}

/// Gives the types of the new parameters. An instruction that only the others use needs none.
fn replace_by_arguments(m: &Module, f: &mut Function, insts: &[Inst]) -> Vec<Type> {
    let mut is_removed = f.inst_set();
    insts.iter().for_each(|&inst| _ = is_removed.insert(inst));
    let mut added = Vec::new();
    for &inst in insts {
        let ty = f.result_type(inst);
        if ty != Type::TOKEN && f.users(inst).any(|user| !is_removed.contains(user)) {
            let argument = f.push_arg(ty);
            f.derive_name(argument, inst.into(), "");
            f.replace_uses(inst, argument);
            added.push(ty);
        }
        erase(m, f, inst);
    }
    added
}

/// Gives the type of the new parameter.
fn pass_global(m: &Module, f: &mut Function, global: GlobalId) -> Type {
    let ty = m.constant_type(global.into());
    let argument = f.push_arg(ty);
    f.set_name(argument, m.name(global));
    for inst in f.all_insts().collect::<Vec<_>>() {
        while let Some(index) = f.operands(inst).iter().position(|value| value.as_global() == Some(global)) {
            f.set_operand(inst, index, argument);
        }
    }
    ty
}

fn change_returns(m: &Module, f: &mut Function, result: Type, returned: Option<Inst>) {
    for block in f.blocks().collect::<Vec<_>>() {
        let terminator = f.terminator(block);
        let old = f.operands(terminator).first().map_or(Type::VOID, |&value| f.type_of(m, value));
        if f.opcode(terminator) == Opcode::Ret && old != result {
            set_return(m, f, block, (!result.is_void()).then(|| zero(m, result)));
        }
    }
    let Some(inst) = returned else { return };
    let block = f.block_of(inst);
    set_return(m, f, block, Some(inst.into()));
    let is_cut = |&later: &Inst| !f.opcode(later).is_terminator() && f.opcode(later) != Opcode::Phi;
    f.insts_below(inst).filter(is_cut).collect::<Vec<_>>().into_iter().rev().for_each(|later| erase(m, f, later));
}
