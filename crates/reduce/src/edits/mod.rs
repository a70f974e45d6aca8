//! The changes that the reducer makes. Handles stay valid across them, so a list of edits outlives those that succeed.
//!
//! An edit need not leave valid IR: such a candidate is never tested.

mod body;
mod globals;
pub mod lists;
mod signature;

use inbounds_ir::{Attr, Block, Flags, GlobalId, Inst, Module, Sym, Value};

#[derive(Clone)]
pub enum Edit {
    Module(ModuleEdit),
    Global(GlobalId, GlobalEdit),
    Block(GlobalId, Block, BlockEdit),
    Inst(GlobalId, Inst, InstEdit),
}

#[derive(Clone, Copy)]
pub enum ModuleEdit {
    StripDebugInfo,
    RemoveNamedMetadata(Sym),
    RemoveAttachments(Sym),
    RemoveUnusedGlobals,
    RemoveAssembly,
    RemoveSourceName,
}

#[derive(Clone)]
pub enum GlobalEdit {
    Externalize,
    Declare,
    ZeroInitializer,
    Remove,
    ReplaceByArgument,
    ResetProperties,
    RemoveAttribute(AttrPlace, Attr),
    RemoveDeadCode,
    JoinBlocks,
    RemoveParameter(usize),
    RemoveResult,
}

#[derive(Clone, Copy)]
pub enum BlockEdit {
    Return,
    KeepSuccessor(Block),
    /// Its predecessors go straight to this successor.
    Bypass(Block),
    RemoveCase(Value),
}

#[derive(Clone)]
pub enum InstEdit {
    Replace(Value),
    ReplaceByZero,
    ReplaceByArgument,
    ReturnResult,
    SetOperand(usize, Value),
    RemoveFlags(Flags),
    MakePlain,
    RemoveAttachment(Sym),
    RemoveAttribute(AttrPlace, Attr),
}

#[derive(Clone, Copy)]
pub enum AttrPlace {
    Function,
    Result,
    Param(usize),
}

impl Edit {
    /// Whether what it is about is still there.
    pub fn is_current(&self, m: &Module) -> bool {
        match *self {
            Edit::Module(_) => true,
            Edit::Global(id, _) => !m.global(id).is_erased(),
            Edit::Block(id, block, _) => m.body(id).is_some_and(|f| f.has_block(block)),
            Edit::Inst(id, inst, _) => m.body(id).is_some_and(|f| f.is_live(inst)),
        }
    }
}

/// A copy of the module with these edits.
pub fn apply(module: &Module, edits: &[Edit]) -> Option<Module> {
    let mut m = module.clone();
    let mut changes = signature::Changes::default();
    let (mut cut, mut removed) = (Vec::new(), Vec::new());
    for edit in edits {
        match *edit {
            _ if !edit.is_current(&m) => {}
            Edit::Module(edit) => globals::edit_module(&mut m, edit),
            Edit::Global(id, GlobalEdit::Remove) => removed.push(id),
            Edit::Global(id, GlobalEdit::ReplaceByArgument) => {
                changes.pass_as_argument(&m, id);
                removed.push(id);
            }
            Edit::Global(id, GlobalEdit::RemoveParameter(index)) => changes.remove_parameter(id, index),
            Edit::Global(id, GlobalEdit::RemoveResult) => changes.remove_result(id),
            Edit::Global(id, ref edit) => globals::edit_global(&mut m, id, edit),
            Edit::Block(id, block, edit) => {
                body::with_body(&mut m, id, |m, f| body::edit_block(m, f, block, edit))??;
                cut.push(id);
            }
            Edit::Inst(id, inst, InstEdit::ReplaceByArgument) => changes.replace_by_argument(id, inst),
            Edit::Inst(id, inst, InstEdit::ReturnResult) => {
                changes.return_result(id, inst);
                cut.push(id);
            }
            Edit::Inst(id, inst, ref edit) => body::with_body(&mut m, id, |m, f| body::edit_inst(m, f, inst, edit))?,
        }
    }
    changes.apply(&mut m)?;
    cut.dedup();
    for id in cut {
        body::with_body(&mut m, id, body::remove_unreachable_blocks);
    }
    globals::remove(&mut m, &removed);
    Some(m)
}
