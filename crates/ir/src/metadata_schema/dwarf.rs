//! The names of DWARF's constants, and of the other enumerations in debug metadata.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::Field;

pub const TAG_ARRAY_TYPE: u32 = 0x1;
pub const TAG_CLASS_TYPE: u32 = 0x2;
pub const TAG_ENUMERATION_TYPE: u32 = 0x4;
pub const TAG_IMPORTED_DECLARATION: u32 = 0x8;
pub const TAG_MEMBER: u32 = 0xd;
pub const TAG_POINTER_TYPE: u32 = 0xf;
pub const TAG_REFERENCE_TYPE: u32 = 0x10;
pub const TAG_STRUCTURE_TYPE: u32 = 0x13;
pub const TAG_SUBROUTINE_TYPE: u32 = 0x15;
pub const TAG_TYPEDEF: u32 = 0x16;
pub const TAG_UNION_TYPE: u32 = 0x17;
pub const TAG_INHERITANCE: u32 = 0x1c;
pub const TAG_PTR_TO_MEMBER_TYPE: u32 = 0x1f;
pub const TAG_SET_TYPE: u32 = 0x20;
pub const TAG_SUBRANGE_TYPE: u32 = 0x21;
pub const TAG_STRING_TYPE: u32 = 0x12;
pub const TAG_BASE_TYPE: u32 = 0x24;
pub const TAG_CONST_TYPE: u32 = 0x26;
pub const TAG_FRIEND: u32 = 0x2a;
pub const TAG_NAMELIST: u32 = 0x2b;
pub const TAG_TEMPLATE_TYPE_PARAMETER: u32 = 0x2f;
pub const TAG_TEMPLATE_VALUE_PARAMETER: u32 = 0x30;
pub const TAG_VARIANT: u32 = 0x19;
pub const TAG_VARIANT_PART: u32 = 0x33;
pub const TAG_VARIABLE: u32 = 0x34;
pub const TAG_VOLATILE_TYPE: u32 = 0x35;
pub const TAG_RESTRICT_TYPE: u32 = 0x37;
pub const TAG_IMPORTED_MODULE: u32 = 0x3a;
pub const TAG_UNSPECIFIED_TYPE: u32 = 0x3b;
pub const TAG_RVALUE_REFERENCE_TYPE: u32 = 0x42;
pub const TAG_TEMPLATE_ALIAS: u32 = 0x43;
pub const TAG_ATOMIC_TYPE: u32 = 0x47;
pub const TAG_IMMUTABLE_TYPE: u32 = 0x4b;
pub const TAG_GNU_TEMPLATE_TEMPLATE_PARAM: u32 = 0x4106;
pub const TAG_GNU_TEMPLATE_PARAMETER_PACK: u32 = 0x4107;
pub const TAG_LLVM_PTRAUTH_TYPE: u32 = 0x4300;

pub const OP_DEREF: u32 = 0x6;
pub const OP_CONSTU: u32 = 0x10;
pub const OP_CONSTS: u32 = 0x11;
pub const OP_DUP: u32 = 0x12;
pub const OP_OVER: u32 = 0x14;
pub const OP_SWAP: u32 = 0x16;
pub const OP_ROT: u32 = 0x17;
pub const OP_XDEREF: u32 = 0x18;
pub const OP_AND: u32 = 0x1a;
pub const OP_DIV: u32 = 0x1b;
pub const OP_MINUS: u32 = 0x1c;
pub const OP_MOD: u32 = 0x1d;
pub const OP_MUL: u32 = 0x1e;
pub const OP_NEG: u32 = 0x1f;
pub const OP_NOT: u32 = 0x20;
pub const OP_OR: u32 = 0x21;
pub const OP_PLUS: u32 = 0x22;
pub const OP_PLUS_UCONST: u32 = 0x23;
pub const OP_SHL: u32 = 0x24;
pub const OP_SHR: u32 = 0x25;
pub const OP_SHRA: u32 = 0x26;
pub const OP_XOR: u32 = 0x27;
pub const OP_EQ: u32 = 0x29;
pub const OP_GE: u32 = 0x2a;
pub const OP_GT: u32 = 0x2b;
pub const OP_LE: u32 = 0x2c;
pub const OP_LT: u32 = 0x2d;
pub const OP_NE: u32 = 0x2e;
pub const OP_LIT0: u32 = 0x30;
pub const OP_REG0: u32 = 0x50;
pub const OP_BREG0: u32 = 0x70;
pub const OP_BREG31: u32 = 0x8f;
pub const OP_REGX: u32 = 0x90;
pub const OP_BREGX: u32 = 0x92;
pub const OP_DEREF_SIZE: u32 = 0x94;
pub const OP_PUSH_OBJECT_ADDRESS: u32 = 0x97;
pub const OP_STACK_VALUE: u32 = 0x9f;
pub const OP_LLVM_FRAGMENT: u32 = 0x1000;
pub const OP_LLVM_CONVERT: u32 = 0x1001;
pub const OP_LLVM_TAG_OFFSET: u32 = 0x1002;
pub const OP_LLVM_ENTRY_VALUE: u32 = 0x1003;
pub const OP_LLVM_IMPLICIT_POINTER: u32 = 0x1004;
pub const OP_LLVM_ARG: u32 = 0x1005;
pub const OP_LLVM_EXTRACT_BITS_SEXT: u32 = 0x1006;
pub const OP_LLVM_EXTRACT_BITS_ZEXT: u32 = 0x1007;

pub const ATE_SIGNED: u32 = 5;
pub const ATE_UNSIGNED: u32 = 7;
pub const MACINFO_START_FILE: u32 = 3;

/// How many elements follow an operation in a `DIExpression`.
pub const fn argument_count(operation: u32) -> usize {
    match operation {
        OP_LLVM_CONVERT | OP_LLVM_FRAGMENT | OP_LLVM_EXTRACT_BITS_SEXT | OP_LLVM_EXTRACT_BITS_ZEXT | OP_BREGX => 2,
        OP_CONSTU | OP_CONSTS | OP_DEREF_SIZE | OP_PLUS_UCONST | OP_REGX | OP_BREG0..=OP_BREG31 => 1,
        OP_LLVM_TAG_OFFSET | OP_LLVM_ENTRY_VALUE | OP_LLVM_ARG => 1,
        _ => 0,
    }
}

/// Whether the elements of a `DIExpression` are operations that LLVM supports, each with its arguments.
pub fn is_valid_expression(elements: &[Field]) -> bool {
    let mut rest = elements;
    while let [first, after @ ..] = rest {
        let Field::Int(operation) = *first else { return false };
        let Some((arguments, next)) = after.split_at_checked(argument_count(operation)) else { return false };
        let before = &elements[..elements.len() - rest.len()];
        let is_valid = match operation {
            OP_REG0..=OP_BREG31 => return true,
            OP_LLVM_FRAGMENT => next.is_empty(),
            OP_STACK_VALUE => matches!(next, [] | [Field::Int(OP_LLVM_FRAGMENT), ..]),
            OP_SWAP => elements.len() > 1,
            OP_LLVM_ENTRY_VALUE => {
                arguments == [Field::Int(1)] && matches!(before, [] | [Field::Int(OP_LLVM_ARG), Field::Int(0)])
            }
            OP_DEREF | OP_CONSTU | OP_CONSTS | OP_DUP | OP_OVER | OP_ROT | OP_XDEREF..=OP_XOR | OP_EQ..=OP_NE => true,
            OP_LIT0 | OP_REGX | OP_BREGX | OP_DEREF_SIZE | OP_PUSH_OBJECT_ADDRESS => true,
            _ => (OP_LLVM_CONVERT..=OP_LLVM_EXTRACT_BITS_ZEXT).contains(&operation),
        };
        if !is_valid {
            return false;
        }
        rest = next;
    }
    true
}

/// A family of named numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Names {
    Tag,
    Operation,
    Language,
    LanguageName,
    Encoding,
    CallingConvention,
    Virtuality,
    Macinfo,
    EnumKind,
    EmissionKind,
    NameTableKind,
    ChecksumKind,
    FixedPointKind,
    Flag,
    SubprogramFlag,
}

const FAMILIES: usize = Names::SubprogramFlag as usize + 1;

struct Family {
    /// Sorted by number.
    names: Vec<(u32, String)>,
    numbers: HashMap<Vec<u8>, u32, foldhash::fast::FixedState>,
}

impl Names {
    /// The common prefix, and the members: each is numbered after the one before, or as `name=HEX` says.
    fn definition(self) -> (&'static str, &'static str) {
        match self {
            Names::Tag => ("DW_TAG_", TAGS),
            Names::Operation => ("DW_OP_", OPERATIONS),
            Names::Language => ("DW_LANG_", LANGUAGES),
            Names::LanguageName => ("DW_LNAME_", LANGUAGE_NAMES),
            Names::Encoding => ("DW_ATE_", ENCODINGS),
            Names::CallingConvention => ("DW_CC_", CALLING_CONVENTIONS),
            Names::Virtuality => ("DW_VIRTUALITY_", "none virtual pure_virtual"),
            Names::Macinfo => ("DW_MACINFO_", "define=1 undef start_file end_file vendor_ext=ff"),
            Names::EnumKind => ("DW_APPLE_ENUM_KIND_", "Closed Open"),
            Names::EmissionKind => ("", "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly"),
            Names::NameTableKind => ("", "Default GNU None Apple"),
            Names::ChecksumKind => ("CSK_", "MD5=1 SHA1 SHA256"),
            Names::FixedPointKind => ("", "Binary Decimal Rational"),
            Names::Flag => ("DIFlag", super::flags::FLAGS),
            Names::SubprogramFlag => ("DISPFlag", super::flags::SUBPROGRAM_FLAGS),
        }
    }

    fn family(self) -> &'static Family {
        static BUILT: [OnceLock<Family>; FAMILIES] = [const { OnceLock::new() }; FAMILIES];
        BUILT[self as usize].get_or_init(|| {
            let (prefix, members) = self.definition();
            let mut names = Vec::new();
            let mut next = 0;
            for member in members.split(' ') {
                let (name, number) = match member.split_once('=') {
                    Some((name, hex)) => (name, u32::from_str_radix(hex, 16).expect("a hexadecimal number")),
                    None => (member, next),
                };
                names.push((number, format!("{prefix}{name}")));
                next = number + 1;
            }
            names.sort();
            let numbers = names.iter().map(|(number, name)| (name.clone().into_bytes(), *number)).collect();
            Family { names, numbers }
        })
    }

    pub fn name(self, number: u32) -> Option<&'static str> {
        let names = &self.family().names;
        names.binary_search_by_key(&number, |entry| entry.0).ok().map(|index| names[index].1.as_str())
    }

    pub fn number(self, name: &[u8]) -> Option<u32> {
        self.family().numbers.get(name).copied()
    }

    /// The greatest number that a field of this family may hold.
    pub const fn limit(self) -> u32 {
        match self {
            Names::Tag | Names::Language | Names::LanguageName => 0xffff,
            Names::Encoding | Names::CallingConvention | Names::Macinfo => 0xff,
            Names::EnumKind => 1,
            Names::Virtuality | Names::FixedPointKind => 2,
            Names::EmissionKind | Names::NameTableKind | Names::ChecksumKind => 3,
            Names::Operation | Names::Flag | Names::SubprogramFlag => u32::MAX,
        }
    }
}

const TAGS: &str = "\
    null array_type class_type entry_point enumeration_type formal_parameter imported_declaration=8 label=a \
    lexical_block member=d pointer_type=f reference_type compile_unit string_type structure_type subroutine_type=15 \
    typedef union_type unspecified_parameters variant common_block common_inclusion inheritance inlined_subroutine \
    module ptr_to_member_type set_type subrange_type with_stmt access_declaration base_type catch_block const_type \
    constant enumerator file_type friend namelist namelist_item packed_type subprogram template_type_parameter \
    template_value_parameter thrown_type try_block variant_part variable volatile_type dwarf_procedure restrict_type \
    interface_type namespace imported_module unspecified_type partial_unit imported_unit condition=3f shared_type \
    type_unit rvalue_reference_type template_alias coarray_type generic_subrange dynamic_type atomic_type call_site \
    call_site_parameter skeleton_unit immutable_type MIPS_loop=4081 format_label=4101 function_template \
    class_template GNU_BINCL GNU_EINCL GNU_template_template_param GNU_template_parameter_pack \
    GNU_formal_parameter_pack GNU_call_site GNU_call_site_parameter APPLE_property=4200 SUN_function_template \
    SUN_class_template SUN_struct_template SUN_union_template SUN_indirect_inheritance SUN_codeflags SUN_memop_info \
    SUN_omp_child_func SUN_rtti_descriptor SUN_dtor_info SUN_dtor SUN_f90_interface SUN_fortran_vax_structure \
    SUN_hi=42ff LLVM_ptrauth_type ALTIUM_circ_type=5101 ALTIUM_mwa_circ_type ALTIUM_rev_carry_type ALTIUM_rom=5111 \
    LLVM_annotation=6000 GHS_namespace=8004 GHS_using_namespace GHS_using_declaration GHS_template_templ_param \
    UPC_shared_type=8765 UPC_strict_type UPC_relaxed PGI_kanji_type=a000 PGI_interface_block=a020 \
    BORLAND_property=b000 BORLAND_Delphi_string BORLAND_Delphi_dynamic_array BORLAND_Delphi_set \
    BORLAND_Delphi_variant";

const OPERATIONS: &str = "\
    addr=3 deref=6 const1u=8 const1s const2u const2s const4u const4s const8u const8s constu consts dup drop over \
    pick swap rot xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge gt le lt \
    ne skip lit0 lit1 lit2 lit3 lit4 lit5 lit6 lit7 lit8 lit9 lit10 lit11 lit12 lit13 lit14 lit15 lit16 lit17 lit18 \
    lit19 lit20 lit21 lit22 lit23 lit24 lit25 lit26 lit27 lit28 lit29 lit30 lit31 reg0 reg1 reg2 reg3 reg4 reg5 reg6 \
    reg7 reg8 reg9 reg10 reg11 reg12 reg13 reg14 reg15 reg16 reg17 reg18 reg19 reg20 reg21 reg22 reg23 reg24 reg25 \
    reg26 reg27 reg28 reg29 reg30 reg31 breg0 breg1 breg2 breg3 breg4 breg5 breg6 breg7 breg8 breg9 breg10 breg11 \
    breg12 breg13 breg14 breg15 breg16 breg17 breg18 breg19 breg20 breg21 breg22 breg23 breg24 breg25 breg26 breg27 \
    breg28 breg29 breg30 breg31 regx fbreg bregx piece deref_size xderef_size nop push_object_address call2 call4 \
    call_ref form_tls_address call_frame_cfa bit_piece implicit_value stack_value implicit_pointer addrx constx \
    entry_value const_type regval_type deref_type xderef_type convert reinterpret GNU_push_tls_address=e0 \
    HP_is_value HP_fltconst4 HP_fltconst8 HP_mod_range HP_unmod_range HP_tls INTEL_bit_piece=e8 WASM_location=ed \
    WASM_location_int APPLE_uninit=f0 GNU_implicit_pointer=f2 GNU_entry_value PGI_omp_thread_num=f8 \
    GNU_addr_index=fb GNU_const_index LLVM_user=e9 LLVM_fragment=1000 LLVM_convert LLVM_tag_offset LLVM_entry_value \
    LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext LLVM_extract_bits_zext";

const LANGUAGES: &str = "\
    C89=1 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95 PLI ObjC \
    ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia \
    Dylan C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal C_plus_plus_17=2a C_plus_plus_20 \
    C17 Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL \
    Metal=3d Ruby=40 Move Hylo Mips_Assembler=8001 GOOGLE_RenderScript=8e57 BORLAND_Delphi=b000";

const LANGUAGE_NAMES: &str = "\
    Ada=1 BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin Modula2 Modula3 ObjC \
    ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig Assembly C_sharp Mojo GLSL \
    GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby Move Hylo Metal=2c";

const ENCODINGS: &str = "\
    address=1 boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float packed_decimal \
    numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII HP_complex_float=81 HP_float128 \
    HP_complex_float128 HP_floathpintel HP_imaginary_float90 HP_imaginary_float128";

const CALLING_CONVENTIONS: &str = "\
    normal=1 program nocall pass_by_reference pass_by_value GNU_renesas_sh=40 GNU_borland_fastcall_i386 \
    BORLAND_safecall=b0 BORLAND_stdcall BORLAND_pascal BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall \
    BORLAND_fastcall LLVM_vectorcall=c0 LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc \
    LLVM_SpirFunction LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall LLVM_M68kRTD \
    LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall GDB_IBM_OpenCL=ff";
