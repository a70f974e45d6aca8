//! The table of instructions: their names, their forms and what they do to the flags.

pub mod form;
mod rows;

use std::sync::{LazyLock, OnceLock};

use form::Form;
pub use rows::Mnemonic;
use rows::{ROW_COUNT, ROWS};
use rustc_hash::FxHashMap;

impl Mnemonic {
    pub fn all() -> impl Iterator<Item = Mnemonic> {
        ROWS.iter().map(|row| row.mnemonic)
    }

    /// The instruction with this name in lower case.
    pub fn from_name(name: &str) -> Option<Mnemonic> {
        static BY_NAME: LazyLock<FxHashMap<&str, Mnemonic>> =
            LazyLock::new(|| Mnemonic::all().map(|mnemonic| (mnemonic.name(), mnemonic)).collect());
        BY_NAME.get(name).copied()
    }

    /// In lower case.
    pub fn name(self) -> &'static str {
        static NAMES: LazyLock<Vec<String>> =
            LazyLock::new(|| ROWS.iter().map(|row| row.name.to_ascii_lowercase()).collect());
        &NAMES[self as usize]
    }

    /// The AVX version of an SSE instruction.
    #[inline]
    pub fn vex(self) -> Option<Mnemonic> {
        let next = ROWS.get(self as usize + 1)?;
        next.is_vex_twin.then_some(next.mnemonic)
    }

    #[inline]
    pub fn forms(self) -> &'static [Form] {
        static FORMS: [OnceLock<Vec<Form>>; ROW_COUNT] = [const { OnceLock::new() }; ROW_COUNT];
        FORMS[self as usize].get_or_init(|| form::read_forms(&ROWS[self as usize]))
    }

    /// Whether what it does depends on a status flag.
    #[inline]
    #[rustfmt::skip]
    pub fn reads_flags(self) -> bool {
        use Mnemonic::*;
        matches!(
            self,
            Jcc | Setcc | Cmovcc | Adc | Sbb | Adcx | Adox | Rcl | Rcr | Cmc | Lahf | Pushfq | Loope | Loopne
                | Fcmovb | Fcmove | Fcmovbe | Fcmovu | Fcmovnb | Fcmovne | Fcmovnbe | Fcmovnu
        )
    }

    /// Whether it may change a status flag. Some, such as `inc` and the shifts, may keep others.
    #[inline]
    #[rustfmt::skip]
    pub fn writes_flags(self) -> bool {
        use Mnemonic::*;
        matches!(
            self,
            Add | Or | Adc | Sbb | And | Sub | Xor | Cmp | Test | Inc | Dec | Neg | Mul | Div | Idiv | Imul
                | Rol | Ror | Rcl | Rcr | Shl | Shr | Sar | Shld | Shrd | Bt | Bts | Btr | Btc | Bsf | Bsr
                | Popcnt | Tzcnt | Lzcnt | Adcx | Adox | Andn | Bextr | Bzhi | Blsr | Blsmsk | Blsi
                | Xadd | Cmpxchg | Cmpxchg8b | Cmpxchg16b | Popfq | Sahf | Cmc | Clc | Stc | Call | Int | Syscall
                | Cmpsb | Cmpsw | Cmpsq | Scasb | Scasw | Scasd | Scasq | Rdrand | Rdseed | Xtest
                | Fcomi | Fcomip | Fucomi | Fucomip | Ucomiss | Ucomisd | Comiss | Comisd
                | Vucomiss | Vucomisd | Vcomiss | Vcomisd | Ptest | Vptest | Vtestps | Vtestpd
                | Pcmpestrm | Pcmpestri | Pcmpistrm | Pcmpistri | Vpcmpestrm | Vpcmpestri | Vpcmpistrm | Vpcmpistri
        )
    }
}
