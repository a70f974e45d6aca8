//! The sections that tell the linker and the loader about the file as a whole.

use inbounds_ir::Field;
use object::elf::*;

use super::Builder;
use crate::object::SectionSpec;

const SHT_LLVM_DEPENDENT_LIBRARIES: u32 = 0x6fff_4c04;

impl Builder<'_> {
    pub(super) fn add_notes(&mut self) {
        let m = self.m;
        self.add_strings("llvm.ident", SectionSpec::named(m, ".comment"));
        self.add_strings("llvm.commandline", SectionSpec::named(m, ".GCC.command.line"));
        self.add_strings(
            "llvm.dependent-libraries",
            SectionSpec { kind: SHT_LLVM_DEPENDENT_LIBRARIES, ..SectionSpec::named(m, ".deplibs") },
        );
        self.object.section_named(".note.GNU-stack");

        let bit = |flag, bit| if m.flag(flag).is_some_and(|value| m.field_u64(value) != Some(0)) { bit } else { 0 };
        let features = bit("cf-protection-branch", GNU_PROPERTY_X86_FEATURE_1_IBT)
            | bit("cf-protection-return", GNU_PROPERTY_X86_FEATURE_1_SHSTK);
        if features != 0 {
            let id = self.object.section(SectionSpec::named(m, ".note.gnu.property").with_flags(SHF_ALLOC));
            let section = &mut self.object[id];
            section.align_to(8);
            let header = [4, 16, NT_GNU_PROPERTY_TYPE_0, u32::from_le_bytes(*b"GNU\0")];
            let property = [GNU_PROPERTY_X86_FEATURE_1_AND, 4, features, 0];
            header.into_iter().chain(property).for_each(|word| section.push_u32(word));
        }
    }

    /// The strings of a list of named metadata.
    fn add_strings(&mut self, list: &str, spec: SectionSpec) {
        let m = self.m;
        for &node in m.named_nodes(list) {
            if let [Field::Str(text), ..] = *m.node(node).fields {
                let section = self.object.section(spec.of_strings(1));
                self.object[section].push_string(m.text(text));
            }
        }
    }
}
