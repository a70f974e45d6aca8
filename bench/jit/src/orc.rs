//! LLVM's LLJIT, through its C API.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

type Handle = *mut c_void;

unsafe extern "C" {
    fn LLVMInitializeX86TargetInfo();
    fn LLVMInitializeX86Target();
    fn LLVMInitializeX86TargetMC();
    fn LLVMInitializeX86AsmPrinter();
    fn LLVMGetTargetFromName(name: *const c_char) -> Handle;
    fn LLVMGetHostCPUName() -> *const c_char;
    fn LLVMGetHostCPUFeatures() -> *const c_char;
    fn LLVMCreateTargetMachine(
        target: Handle,
        triple: *const c_char,
        processor: *const c_char,
        features: *const c_char,
        level: c_int,
        relocation: c_int,
        code_model: c_int,
    ) -> Handle;
    fn LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine: Handle) -> Handle;
    fn LLVMOrcCreateLLJITBuilder() -> Handle;
    fn LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder: Handle, machine: Handle);
    fn LLVMOrcCreateLLJIT(jit: *mut Handle, builder: Handle) -> Handle;
    fn LLVMOrcLLJITGetMainJITDylib(jit: Handle) -> Handle;
    fn LLVMOrcJITDylibCreateResourceTracker(library: Handle) -> Handle;
    fn LLVMOrcLLJITAddLLVMIRModuleWithRT(jit: Handle, tracker: Handle, module: Handle) -> Handle;
    fn LLVMOrcLLJITLookup(jit: Handle, address: *mut usize, name: *const c_char) -> Handle;
    fn LLVMOrcResourceTrackerRemove(tracker: Handle) -> Handle;
    fn LLVMOrcReleaseResourceTracker(tracker: Handle);
    fn LLVMContextCreate() -> Handle;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(data: *const u8, size: usize, name: *const c_char) -> Handle;
    fn LLVMParseIRInContext(context: Handle, buffer: Handle, module: *mut Handle, message: *mut *mut c_char) -> c_int;
    fn LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context: Handle) -> Handle;
    fn LLVMOrcCreateNewThreadSafeModule(module: Handle, context: Handle) -> Handle;
    fn LLVMOrcDisposeThreadSafeContext(context: Handle);
}

const RELOCATION_PIC: c_int = 2;
const CODE_MODEL_SMALL: c_int = 3;

pub struct Orc(Handle);

impl Orc {
    /// `level` is that of the code generator. No passes run.
    pub fn new(level: c_int) -> Orc {
        // SAFETY: as LLVM's headers describe.
        unsafe {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
            let (target, triple) = (LLVMGetTargetFromName(c"x86-64".as_ptr()), c"x86_64-unknown-linux-gnu".as_ptr());
            let (processor, features) = (LLVMGetHostCPUName(), LLVMGetHostCPUFeatures());
            let machine = LLVMCreateTargetMachine(target, triple, processor, features, level, RELOCATION_PIC, CODE_MODEL_SMALL);
            let builder = LLVMOrcCreateLLJITBuilder();
            LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
            let mut jit = null_mut();
            assert!(LLVMOrcCreateLLJIT(&mut jit, builder).is_null());
            Orc(jit)
        }
    }

    pub fn round(&self, start: i64) -> Duration {
        let text = crate::text(start);
        // SAFETY: as LLVM's headers describe. The function has this type, and is not used once it is removed.
        unsafe {
            let (context, mut module, mut message) = (LLVMContextCreate(), null_mut(), null_mut());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr(), text.len(), c"f.ll".as_ptr());
            assert_eq!(LLVMParseIRInContext(context, buffer, &mut module, &mut message), 0);
            // The context is held until the clock has stopped, so that freeing it is not counted.
            let context = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
            let module = LLVMOrcCreateNewThreadSafeModule(module, context);
            let tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(self.0));

            let (clock, mut address) = (Instant::now(), 0);
            assert!(LLVMOrcLLJITAddLLVMIRModuleWithRT(self.0, tracker, module).is_null());
            assert!(LLVMOrcLLJITLookup(self.0, &mut address, c"f".as_ptr()).is_null());
            let time = clock.elapsed();
            crate::check(std::mem::transmute::<usize, crate::Function>(address), start);
            assert!(LLVMOrcResourceTrackerRemove(tracker).is_null());
            LLVMOrcReleaseResourceTracker(tracker);
            LLVMOrcDisposeThreadSafeContext(context);
            time
        }
    }
}
