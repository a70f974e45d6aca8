//! The flags that change the module, or what is assumed of it, before any pass runs.

use clap::builder::BoolishValueParser;
use inbounds_ir::{Attr, Distrust, Module, Sym};

const ALIAS_ANALYSES: [&str; 8] =
    ["", "default", "basic-aa", "tbaa", "scoped-noalias-aa", "globals-aa", "scev-aa", "objc-arc-aa"];

#[derive(clap::Args)]
#[group(id = "setup")]
pub struct Args {
    /// Remove debug information
    #[arg(long)]
    strip_debug: bool,
    /// Remove named metadata, the module's flags included
    #[arg(long)]
    strip_named_metadata: bool,
    /// Remove the names of arguments, blocks and instructions, also from the result
    #[arg(long)]
    discard_value_names: bool,
    /// The processor for functions that name none
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features to add to those of each function, such as +avx2,-fma
    #[arg(long, value_name = "LIST", value_delimiter = ',', action = clap::ArgAction::Append)]
    mattr: Vec<String>,
    /// Which functions keep a frame pointer, unless they say so themselves
    #[arg(long, value_name = "WHICH", value_parser = ["all", "non-leaf", "reserved", "none"])]
    frame_pointer: Option<String>,
    /// Assume nothing of this function of the C library
    #[arg(long, value_name = "NAME", action = clap::ArgAction::Append)]
    disable_builtin: Vec<String>,
    /// Assume nothing of any function of the C library
    #[arg(long)]
    disable_simplify_libcalls: bool,
    /// The alias analyses to use. Metadata counts only if tbaa, scoped-noalias-aa or default is among them
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "default", action = clap::ArgAction::Set)]
    #[arg(value_parser = ALIAS_ANALYSES, hide_possible_values = true)]
    aa_pipeline: Vec<String>,
    /// With =false, ignore !tbaa
    #[arg(long, value_name = "BOOL", require_equals = true, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    enable_tbaa: Option<bool>,
    /// With =false, ignore alias scopes
    #[arg(long, value_name = "BOOL", require_equals = true, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    enable_scoped_noalias: Option<bool>,
    /// For the code generator. As in LLVM's opt, the module's own flags decide for the passes
    #[arg(long, value_name = "MODEL", value_parser = ["static", "pic", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"])]
    relocation_model: Option<String>,
    /// The same
    #[arg(long, value_name = "MODEL", value_parser = ["tiny", "small", "kernel", "medium", "large"])]
    code_model: Option<String>,
    /// Already so with =false: the order of uses is never written
    #[arg(long, alias = "preserve-ll-uselistorder", value_name = "false", require_equals = true)]
    #[arg(value_parser = ["false", "0"], hide_possible_values = true)]
    preserve_bc_uselistorder: Option<String>,
}

/// The level of x86-64 that this machine has.
fn native_processor() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        let levels = [
            has!("sse4.2" "ssse3" "popcnt" "cmpxchg16b"),
            has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "xsave"),
            has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
        ];
        ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"][levels.iter().take_while(|&&has| has).count()]
    }
    #[cfg(not(target_arch = "x86_64"))]
    "generic"
}

impl Args {
    pub fn apply(&self, module: &mut Module) {
        let uses = |name: &str| self.aa_pipeline.iter().any(|given| given == name || given == "default");
        module.distrust = Distrust {
            type_tags: !uses("tbaa") || self.enable_tbaa == Some(false),
            alias_scopes: !uses("scoped-noalias-aa") || self.enable_scoped_noalias == Some(false),
            library: self.disable_simplify_libcalls,
            library_functions: self.disable_builtin.clone(),
        };
        // Without its compile units, debug information is invalid.
        if self.strip_debug || self.strip_named_metadata {
            inbounds_dialect::strip_debug_info(module);
        }
        if self.strip_named_metadata {
            module.named_metadata.clear();
        }
        if self.mcpu.is_some() || !self.mattr.is_empty() || self.frame_pointer.is_some() {
            self.set_target(module);
        }
    }

    pub fn finish(&self, module: &mut Module) {
        if self.discard_value_names {
            inbounds_dialect::rewrite::edit_bodies(module, |_, f| inbounds_passes::discard_local_names(f));
        }
    }

    fn set_target(&self, m: &mut Module) {
        let signed =
            |feature: &String| if feature.starts_with(['+', '-']) { feature.clone() } else { format!("+{feature}") };
        let features =
            self.mattr.iter().filter(|feature| !feature.is_empty()).map(signed).collect::<Vec<_>>().join(",");
        let processor = self.mcpu.as_deref().map(|name| if name == "native" { native_processor() } else { name });
        let defaults = [(Sym::TARGET_CPU, processor), (m.sym("frame-pointer"), self.frame_pointer.as_deref())];
        for id in m.globals().to_vec() {
            let Some(info) = m.global(id).as_function().filter(|info| info.intrinsic.is_none()) else { continue };
            let own = m.function_attrs(info.attrs);
            let missing = defaults.iter().filter(|(key, _)| own.string(*key).is_none());
            let mut added: Vec<Attr> =
                missing.filter_map(|&(key, value)| Some(Attr::String(key, m.sym(value?)))).collect();
            if !features.is_empty() {
                let old = m.text(own.string(Sym::TARGET_FEATURES).unwrap_or_default());
                let separator = if old.is_empty() { "" } else { "," };
                added.push(Attr::String(
                    Sym::TARGET_FEATURES,
                    m.sym([old, separator.as_bytes(), features.as_bytes()].concat()),
                ));
            }
            m.function_info_mut(id).attrs =
                m.edit_attr_list(info.attrs, |sets| sets.function = m.with_attrs(sets.function, added));
        }
    }
}
