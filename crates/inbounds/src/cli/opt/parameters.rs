//! The flags that set a parameter on every run of a pass, in a preset too.

use inbounds_passes::Pipeline;

#[derive(clap::Args)]
#[group(id = "parameters")]
pub struct Args {
    /// The most that inlining a call may cost, at 5 for an instruction
    #[arg(long, value_name = "N")]
    inline_threshold: Option<i32>,
    /// The size to which a loop may grow when it is unrolled fully
    #[arg(long, value_name = "N")]
    unroll_threshold: Option<u32>,
    /// Unroll each loop as if it had the hint llvm.loop.unroll.count
    #[arg(long, value_name = "N")]
    unroll_count: Option<u32>,
    /// Unroll only the loops that ask for it
    #[arg(long)]
    disable_loop_unrolling: bool,
    /// Whether to vectorize the loops that do not ask for it
    #[arg(long, value_name = "BOOL", require_equals = true, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    vectorize_loops: Option<bool>,
    /// Whether to vectorize straight-line code
    #[arg(long, value_name = "BOOL", require_equals = true, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    vectorize_slp: Option<bool>,
    /// How many instructions a tree of slp-vectorizer must save, and more
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    slp_threshold: Option<i32>,
    /// Let sin, exp and their like take vectors. The code generator needs the same flag
    #[arg(long, value_name = "NAME", hide_possible_values = true)]
    #[arg(value_parser = ["none", "Accelerate", "Darwin_libsystem_m", "LIBMVEC", "MASSV", "SVML", "sleefgnuabi", "ArmPL", "AMDLIBM"])]
    vector_library: Option<String>,
    /// Vectorize each loop as if it had the hint llvm.loop.vectorize.width
    #[arg(long, value_name = "N", value_parser = ["0", "1", "2", "4", "8", "16", "32", "64"], hide_possible_values = true)]
    force_vector_width: Option<String>,
    /// Let the attributor write attributes at calls of declarations too
    #[arg(long)]
    attributor_annotate_decl_cs: bool,
    /// Let the attributor write the facts that only it uses
    #[arg(long)]
    attributor_manifest_internal: bool,
    /// Let forceattrs add an attribute to all functions, or to one
    #[arg(long, value_name = "[FUNCTION:]ATTRIBUTE", action = clap::ArgAction::Append)]
    force_attribute: Vec<String>,
    /// The same, to remove it
    #[arg(long, value_name = "[FUNCTION:]ATTRIBUTE", action = clap::ArgAction::Append)]
    force_remove_attribute: Vec<String>,
    /// The names that internalize leaves visible
    #[arg(long, value_name = "NAMES", value_delimiter = ',', action = clap::ArgAction::Append)]
    internalize_public_api_list: Vec<String>,
    /// A file of such names, one on each line
    #[arg(long, value_name = "FILE")]
    internalize_public_api_file: Option<std::path::PathBuf>,
}

impl Args {
    pub fn apply(&self, pipeline: &mut Pipeline) -> Result<(), String> {
        const UNROLLING: &[&str] = &["loop-unroll", "loop-unroll-full"];
        const ATTRIBUTOR: &[&str] = &["attributor", "attributor-cgscc"];
        let switch = |is_given: bool, word: &str| is_given.then(|| word.to_owned());
        let settings: [(&[&str], Option<String>); _] = [
            (&["inline"], self.inline_threshold.map(|cost| format!("threshold={cost}"))),
            (UNROLLING, self.unroll_threshold.map(|size| format!("threshold={size}"))),
            (UNROLLING, self.unroll_count.map(|count| format!("count={count}"))),
            (UNROLLING, switch(self.disable_loop_unrolling, "only-when-forced")),
            (&["loop-vectorize"], switch(self.vectorize_loops == Some(false), "vectorize-forced-only")),
            (&["loop-vectorize"], switch(self.vectorize_loops == Some(true), "no-vectorize-forced-only")),
            (&["loop-vectorize"], self.force_vector_width.as_ref().map(|lanes| format!("width={lanes}"))),
            (
                &["loop-vectorize"],
                switch(self.vector_library.as_ref().is_some_and(|name| name != "none"), "vector-library"),
            ),
            (
                &["slp-vectorizer"],
                self.vectorize_slp.map(|is_on| if is_on { "no-disabled" } else { "disabled" }.to_owned()),
            ),
            (&["slp-vectorizer"], self.slp_threshold.map(|saved| format!("threshold={saved}"))),
            (&["loop-peel"], switch(self.disable_loop_unrolling, "threshold=0")),
            (ATTRIBUTOR, switch(self.attributor_annotate_decl_cs, "annotate-decl-cs")),
            (ATTRIBUTOR, switch(self.attributor_manifest_internal, "manifest-internal")),
        ];
        for (passes, word) in settings {
            let Some(word) = word else { continue };
            passes.iter().try_for_each(|pass| pipeline.set_parameter(pass, &word))?;
        }
        let read = |path: &std::path::PathBuf| crate::cli::files::read_text(path).map_err(|cause| format!("{cause:#}"));
        let listed = self.internalize_public_api_file.as_ref().map(read).transpose()?.unwrap_or_default();
        let public = listed.lines().map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned);
        let lists = [
            ("forceattrs", "add", self.force_attribute.clone()),
            ("forceattrs", "remove", self.force_remove_attribute.clone()),
            ("internalize", "preserve-gv", public.chain(self.internalize_public_api_list.iter().cloned()).collect()),
        ];
        for (pass, word, texts) in lists.iter().filter(|(_, _, texts)| !texts.is_empty()) {
            pipeline.set_parameters(pass, &texts.iter().map(|text| format!("{word}={text}")).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
