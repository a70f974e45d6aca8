//! LLVM's flags that stand for one parameter of one pass, under another name.

use anyhow::{Result, anyhow};
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgMatches, Command, value_parser};
use inbounds_passes::Pipeline;

/// Each flag, its pass and the parameter. A parameter that ends in `=` takes a number.
const FLAGS: &[(&str, &str, &str)] = &[
    ("inlinehint-threshold", "inline", "hint-threshold="),
    ("unroll-runtime", "loop-unroll", "runtime"),
    ("unroll-allow-partial", "loop-unroll", "partial"),
    ("unroll-allow-peeling", "loop-unroll", "peeling"),
    ("unroll-full-max-count", "loop-unroll", "full-unroll-max="),
    ("unroll-full-max-count", "loop-unroll-full", "full-unroll-max="),
    ("enable-nontrivial-unswitch", "simple-loop-unswitch", "nontrivial"),
    ("enable-pre", "gvn", "pre"),
    ("enable-load-pre", "gvn", "load-pre"),
    ("enable-gvn-memdep", "gvn", "memdep"),
    ("bonus-inst-threshold", "simplifycfg", "bonus-inst-threshold="),
    ("keep-loops", "simplifycfg", "keep-loops"),
    ("forward-switch-cond", "simplifycfg", "forward-switch-cond"),
    ("switch-range-to-icmp", "simplifycfg", "switch-range-to-icmp"),
    ("switch-to-lookup", "simplifycfg", "switch-to-lookup"),
    ("hoist-common-insts", "simplifycfg", "hoist-common-insts"),
    ("sink-common-insts", "simplifycfg", "sink-common-insts"),
    ("speculate-unpredictables", "simplifycfg", "speculate-unpredictables"),
];

/// The passes, each with a word for it.
pub struct Args(Vec<(&'static str, String)>);

impl Args {
    pub fn apply(&self, pipeline: &mut Pipeline) -> Result<()> {
        self.0.iter().try_for_each(|(pass, word)| pipeline.set_parameter(pass, word)).map_err(|cause| anyhow!(cause))
    }
}

impl clap::Args for Args {
    fn augment_args(command: Command) -> Command {
        let flags = FLAGS.chunk_by(|a, b| a.0 == b.0).map(|rows| {
            let (flag, pass, word) = rows[0];
            let arg = Arg::new(flag).long(flag);
            if word.ends_with('=') {
                return arg.value_name("N").value_parser(value_parser!(u32)).help(format!("Set {pass}<{word}N>"));
            }
            let arg = arg.value_name("BOOL").require_equals(true).num_args(0..=1).default_missing_value("true");
            arg.value_parser(BoolishValueParser::new()).hide_possible_values(true).help(format!("Set {pass}<{word}>"))
        });
        command.args(flags)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Args::augment_args(command)
    }
}

impl clap::FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Args, clap::Error> {
        let given = |&(flag, pass, word): &(&str, &'static str, &str)| {
            if word.ends_with('=') {
                return Some((pass, format!("{word}{}", matches.get_one::<u32>(flag)?)));
            }
            Some((pass, if *matches.get_one::<bool>(flag)? { word.to_owned() } else { format!("no-{word}") }))
        };
        Ok(Args(FLAGS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Args::from_arg_matches(matches)?.0);
        Ok(())
    }
}
