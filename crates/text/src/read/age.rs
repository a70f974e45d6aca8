//! Tells from the words of a text with typed pointers which release it needs at least.

use inbounds_dialect::history;
use inbounds_ir::{AtomicOrdering, AttrKind, Function, Inst, Module, NodeKind, Opcode, Release, RmwOp, Type};

use crate::diagnostic::BYTE_ORDER_MARK;
use crate::keywords::{CONVENTIONS, value_of};
use crate::lexer::{Lexer, Token};

/// `word` is followed by `next`, and comes in an instruction with `opcode`, if in any.
fn word_since(word: &[u8], next: &Lexer, opcode: Option<Opcode>) -> Option<Release> {
    let (v, v3, has_argument) = (Release::v, Release::v3, next.token == Token::OpenParen);
    let flag_since = |flag| {
        let opcode = opcode?;
        let releases = (0..10).map(v3).chain((4..=22).map(v));
        releases.into_iter().find(|&release| history::flags_at(opcode, release).contains(flag))
    };
    Some(match word {
        b"half" => v3(1),
        b"inteldialect" | b"localdynamic" | b"initialexec" | b"localexec" => v3(2),
        b"attributes" | b"externally_initialized" => v3(3),
        b"fast" => flag_since(inbounds_ir::Flags::NNAN)?,
        b"prefix" => v3(4),
        b"comdat" | b"musttail" => v3(5),
        b"distinct" | b"prologue" | b"uselistorder" => v3(6),
        b"argmemonly" => v3(7),
        b"token" | b"notail" | b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly" => v3(8),
        b"source_filename" | b"local_unnamed_addr" | b"ifunc" => v3(9),
        b"inrange" if !has_argument => v(4),
        b"syncscope" | b"win64cc" => v(5),
        b"dso_local" | b"dso_preemptable" => v(6),
        b"vscale" | b"partition" => v(9),
        b"byval" if has_argument => v(9),
        b"bfloat" => v(11),
        b"poison" | b"x86_amx" | b"dso_local_equivalent" => v(12),
        b"sret" if has_argument => v(12),
        b"nodeduplicate" => v(13),
        b"unwind" if next.token == Token::String => v(13),
        b"align" if next.token == Token::Natural && next.number > 1 << 29 => v(14),
        b"inalloca" if has_argument => v(13),
        b"align" if matches!(opcode, Some(Opcode::CmpXchg | Opcode::AtomicRmw)) => v(13),
        b"elementtype" | b"no_cfi" => v(14),
        b"uwtable" if has_argument => v(15),
        b"no_sanitize_address" | b"no_sanitize_hwaddress" | b"sanitize_address_dyninit" => v(15),
        b"memory" => v(16),
        b"target" if has_argument => v(16),
        b"splat" | b"code_model" | b"ptrauth" | b"inrange" | b"captures" => Release::LATEST,
        // Whether these are on a function or on a parameter is not known here.
        b"readnone" | b"readonly" => return None,
        b"atomicrmw" => history::atomic_operation_since(RmwOp::from_name(next.peek_word())?),
        _ => (AttrKind::from_name(word).map(history::attribute_since))
            .or_else(|| Opcode::from_name(word).map(history::opcode_since))
            .or_else(|| value_of(CONVENTIONS, word).map(history::convention_since))
            .or_else(|| {
                flag_since(
                    value_of(crate::keywords::FAST_MATH, word).or(value_of(crate::keywords::INTEGER_FLAGS, word))?,
                )
            })?,
    })
}

/// `None` if the text has opaque pointers too.
pub fn of_words(source: &[u8]) -> Option<Release> {
    let (v, v3) = (Release::v, Release::v3);
    let mut lexer = Lexer::new(source, if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    let (mut least, mut opcode, mut node) = (Release::OLDEST, None, None);
    while lexer.token != Token::End {
        let (token, text) = (lexer.token, lexer.text);
        lexer.advance();
        let since = match token {
            Token::Word if text == b"ptr" => return None,
            Token::Word => {
                // The operation of an `atomicrmw` is spelt like an opcode, and so is a constant expression.
                let is_inner = lexer.token == Token::OpenParen
                    || (opcode == Some(Opcode::AtomicRmw) && RmwOp::from_name(text).is_some());
                opcode = Opcode::from_name(text).filter(|_| !is_inner).or(opcode);
                word_since(text, &lexer, opcode)
            }
            Token::Equals | Token::CloseBrace => {
                (opcode, node) = (opcode.filter(|_| token != Token::Equals), None);
                None
            }
            Token::Star if lexer.token == Token::Greater => Some(v3(1)),
            Token::LabelNumber => Some(v(9)),
            Token::RecordName => Some(v(19)),
            Token::MetadataName if lexer.token == Token::OpenParen => {
                node = NodeKind::from_name(text).filter(|&kind| kind != NodeKind::DIExpression).or(node);
                NodeKind::from_name(text).map(history::node_since).or(Some(v3(6)))
            }
            Token::Label if let Some(kind) = node => Some(match text {
                b"spFlags" => v(8),
                b"retainedNodes" => v(7),
                _ => history::debug_field_since(kind, &String::from_utf8_lossy(text)),
            }),
            _ => None,
        };
        least = least.max(since.unwrap_or(least));
    }
    Some(least)
}

/// The release that an instruction needs because of its types.
fn of_instruction(module: &Module, body: &Function, inst: Inst) -> Option<Release> {
    let (operation, operands) = (body.operation(inst), body.operands(inst));
    let ty = |index: usize| body.type_of(module, operands[index]);
    let is_atomic = || operation.ordering() != AtomicOrdering::NotAtomic;
    Some(match operation.opcode {
        Opcode::Gep if operation.ty.is_vector() && (0..operands.len()).any(|at| !ty(at).is_vector()) => Release::v3(7),
        _ if operation.ty.is_struct() && module.type_parts(operation.ty).any(Type::is_scalable_vector) => {
            Release::v(12)
        }
        Opcode::Load if is_atomic() && operation.ty.is_float() => Release::v3(8),
        Opcode::Store if is_atomic() && ty(0).is_float() => Release::v3(8),
        Opcode::CmpXchg if ty(1).is_ptr() => Release::v3(8),
        Opcode::Alloca if module.pointer_space(operation.ty) != 0 => Release::v(5),
        Opcode::Call | Opcode::Invoke if module.pointer_space(ty(0)) != 0 => Release::v(8),
        Opcode::AtomicRmw if !operation.ty.is_int() => Release::v(if operation.ty.is_ptr() { 15 } else { 9 }),
        _ => return None,
    })
}

/// The release that the layout, the functions and the instructions of a module need, as they are written.
pub fn of_module(module: &Module) -> Release {
    let since = |&id| {
        let global = module.global(id);
        let params = &module.signature(global.as_function().map(|_| global.value_type)?).params;
        let own = history::declaration_since(module.name(id), params.len())
            .max((global.address_space != 0).then_some(Release::v(8)));
        let of_body = |body: &Function| body.insts_by_id().filter_map(|inst| of_instruction(module, body, inst)).max();
        own.max(module.body(id).and_then(of_body))
    };
    let of_layout = (0..10).map(Release::v3).chain((4..=22).map(Release::v));
    let layout = if module.has_implied_layout { "" } else { &module.layout.text };
    let of_layout = of_layout.into_iter().find(|&release| inbounds_dialect::layout_text(layout, release) == layout);
    module.globals().iter().filter_map(since).chain(of_layout).max().unwrap_or(Release::OLDEST)
}
