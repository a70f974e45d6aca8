//! Changing a function's parameters. The caller keeps the function's type and its calls in step.

use super::{Arg, Function, NIL, Name};
use crate::{Module, Type, Value};

impl Function {
    pub fn push_arg(&mut self, ty: Type) -> Value {
        self.args.push(Arg { ty, first_use: NIL, name: Name::default() });
        Value::arg(self.args.len() - 1)
    }

    pub fn set_arg_type(&mut self, index: usize, ty: Type) {
        self.args[index].ty = ty;
    }

    /// Keeps the arguments with these indices, in this order. The others must be unused.
    pub fn reorder_args(&mut self, module: &Module, order: &[usize]) {
        // Afterwards no erased instruction is left that could name an argument by its old index.
        self.compact(module);
        let mut new: Vec<Value> = self.args.iter().map(|arg| module.poison(arg.ty)).collect();
        order.iter().enumerate().for_each(|(place, &index)| new[index] = Value::arg(place));
        self.args = order.iter().map(|&index| self.args[index]).collect();
        for value in self.operands.iter_mut().chain(self.debug.operands_mut()) {
            *value = value.as_arg().map_or(*value, |index| new[index]);
        }
        self.version += 1;
    }
}
