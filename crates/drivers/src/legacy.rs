//! The command lines of old releases, in which each pass is a flag of its own.

use inbounds_passes::Pipeline;

const RENAMED: &[(&str, &str)] = &[
    ("functionattrs", "function-attrs"),
    ("scalarrepl", "sroa"),
    ("scalarrepl-ssa", "sroa"),
    ("constprop", "instsimplify"),
    ("die", "dce"),
    ("loopsimplify", "loop-simplify"),
    ("early-cse-memssa", "early-cse<memssa>"),
    ("ipconstprop", "ipsccp"),
    ("lowerswitch", "lower-switch"),
    ("lowerinvoke", "lower-invoke"),
    ("loweratomic", "lower-atomic"),
    ("std-link-opts", "lto<O3>"),
    ("std-compile-opts", "default<O3>"),
];

/// Flags that asked for an alias analysis which is now always there.
const ALIAS_ANALYSES: &[&str] = &["basicaa", "basic-aa", "tbaa", "scoped-noalias", "scoped-noalias-aa"];

/// What an old flag, without its dashes, adds to a pipeline. That may be nothing.
fn passes_of(flag: &str, analyzes: bool) -> Option<String> {
    let name = RENAMED.iter().find(|entry| entry.0 == flag).map_or(flag, |entry| entry.1);
    let printer = format!("print<{name}>");
    match flag {
        _ if ALIAS_ANALYSES.contains(&flag) => Some(String::new()),
        _ if analyzes && Pipeline::parse(&printer).is_ok() => Some(printer),
        _ => (!flag.is_empty() && !flag.contains(['(', '<', ',', '=']) && Pipeline::parse(name).is_ok())
            .then(|| name.to_owned()),
    }
}

fn flag(arg: &str) -> Option<&str> {
    arg.strip_prefix("--").or(arg.strip_prefix('-'))
}

/// Turns the flags that name passes into one `-passes`, in the place of the first. `None` if there are none.
pub fn modernize(args: &[&str]) -> Option<Vec<String>> {
    let args_end = args.iter().position(|&arg| arg == "--").unwrap_or(args.len());
    let analyzes = args[..args_end].iter().any(|arg| flag(arg) == Some("analyze"));
    let is_value = |index: usize| index > 0 && matches!(flag(args[index - 1]), Some("o" | "p" | "passes"));
    let old = |index: usize| passes_of(flag(args[index]).filter(|_| index < args_end && !is_value(index))?, analyzes);
    let first = (0..args.len()).find(|&index| old(index).is_some())?;
    let (mut kept, mut passes, mut place) = (Vec::new(), Vec::new(), 0);
    for (index, &arg) in args.iter().enumerate() {
        place = if index == first { kept.len() } else { place };
        let level = flag(arg).and_then(|flag| flag.strip_prefix('O')).filter(|_| index < args_end);
        match old(index).or(level.map(|level| format!("default<O{}>", level.trim_start_matches('=')))) {
            Some(pass) => passes.extend(Some(pass).filter(|pass| !pass.is_empty())),
            None => kept.push(arg.to_owned()),
        }
    }
    if !passes.is_empty() {
        kept.insert(place, format!("--passes={}", passes.join(",")));
    }
    Some(kept)
}

#[cfg(test)]
mod tests {
    fn modern(line: &str) -> Option<String> {
        super::modernize(&line.split(' ').collect::<Vec<_>>()).map(|args| args.join(" "))
    }

    #[test]
    fn flags_become_one_pipeline_in_their_order() {
        assert_eq!(modern("-S -scalarrepl -basicaa x -O1 -dce").unwrap(), "-S --passes=sroa,default<O1>,dce x");
    }

    #[test]
    fn analyses_are_printed_only_on_request() {
        assert_eq!(modern("-loops -analyze").unwrap(), "--passes=print<loops> -analyze");
        assert_eq!(modern("-loops"), None);
    }

    #[test]
    fn values_and_unknown_flags_stay() {
        assert_eq!(modern("-o -dce -no-such-pass -- -sroa"), None);
    }
}
