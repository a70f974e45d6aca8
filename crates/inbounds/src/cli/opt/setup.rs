//! The flags that change the module, or what is assumed of it, before any pass runs.

use clap::builder::BoolishValueParser;
use inbounds_ir::{Distrust, Module};

use crate::cli::processor::Processor;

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
    #[command(flatten)]
    processor: Processor,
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
        self.processor.apply(module, self.frame_pointer.as_deref());
    }

    pub fn finish(&self, module: &mut Module) {
        if self.discard_value_names {
            inbounds_dialect::rewrite::edit_bodies(module, |_, f| inbounds_passes::discard_local_names(f));
        }
    }
}
