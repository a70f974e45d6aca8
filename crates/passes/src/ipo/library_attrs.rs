//! `inferattrs`: gives declarations of library functions the attributes that their specification implies.
//!
//! ```text
//! declare i64 @strlen(ptr)    =>    declare i64 @strlen(ptr captures(none)) nounwind willreturn memory(argmem: read)
//! ```
//!
//! The standards reserve these names, so a program that means something else by one must say `nobuiltin`.

use inbounds_ir::Module;
use inbounds_target::library::LibraryFunction;

use crate::log::Log;

pub fn run(m: &mut Module, log: &mut Log) {
    for id in m.globals().to_vec() {
        let Some(function) = LibraryFunction::declared_as(m, id) else { continue };
        let declared = m.function_info(id).attrs;
        let completed = m.attr_list(function.completed_attrs(m, m.attr_sets(declared)));
        m.function_info_mut(id).attrs = completed;
        log.count("declarations given attributes", usize::from(completed != declared));
    }
}
