//! Cranelift frees code only by the module, so each function has one, which is made before the clock starts.

use std::time::{Duration, Instant};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, default_libcall_names};

/// Without its verifier, since the others do not verify while the clock runs either.
pub fn isa(level: &str) -> OwnedTargetIsa {
    let flags = [("opt_level", level), ("enable_verifier", "false")];
    let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).unwrap());
    cranelift_native::builder().unwrap().finish(module.isa().flags().clone()).unwrap()
}

pub fn round(isa: &OwnedTargetIsa, start: i64) -> Duration {
    let mut module = JITModule::new(JITBuilder::with_isa(isa.clone(), default_libcall_names()));
    let mut context = module.make_context();
    context.func.signature.params.push(AbiParam::new(I64));
    context.func.signature.returns.push(AbiParam::new(I64));
    let mut scratch = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let [entry, body, done] = [(); 3].map(|()| builder.create_block());
    let [n, i, sum] = [entry, body, body].map(|block| builder.append_block_param(block, I64));
    builder.switch_to_block(entry);
    let first = [0, start].map(|number| builder.ins().iconst(I64, number).into());
    builder.ins().jump(body, &first);
    builder.switch_to_block(body);
    let square = builder.ins().imul(i, i);
    let mixed = builder.ins().bxor(square, n);
    let total = builder.ins().iadd(sum, mixed);
    let one = builder.ins().iconst(I64, 1);
    let next = builder.ins().iadd(i, one);
    let more = builder.ins().icmp(IntCC::UnsignedLessThan, next, n);
    builder.ins().brif(more, body, &[next.into(), total.into()], done, &[]);
    builder.switch_to_block(done);
    builder.ins().return_(&[total]);
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());

    let clock = Instant::now();
    let id = module.declare_function("f", Linkage::Export, &context.func.signature).unwrap();
    module.define_function(id, &mut context).unwrap();
    module.finalize_definitions().unwrap();
    let address = module.get_finalized_function(id);
    let time = clock.elapsed();
    // SAFETY: the function has this type, and is not used once it is freed.
    unsafe {
        crate::check(std::mem::transmute::<*const u8, crate::Function>(address), start);
        module.free_memory();
    }
    time
}
