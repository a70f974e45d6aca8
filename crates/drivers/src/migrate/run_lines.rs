//! Rewrites the `opt` commands of RUN lines for a release.

use inbounds_ir::Release;
use inbounds_passes::Pipeline;
use regex_lite::{Captures, Regex};

use crate::legacy;

/// The release in which `-passes` became the usual way to name passes.
const NEW_PASS_MANAGER: Release = Release::v(13);

pub struct RunLines {
    release: Release,
    command: Regex,
    word: Regex,
    /// The long options of `opt`.
    options: Vec<String>,
}

impl RunLines {
    pub fn new(release: Release, options: Vec<String>) -> RunLines {
        let word = r#"(?:>&|[^\s|;&'"]|'[^']*'|"[^"]*")+"#.to_owned();
        let command = format!(r"((?:RUN:|[|;&]|\bnot)\s*opt)((?:[ \t]+{word})*)");
        let [command, word] = [command, word].map(|pattern| Regex::new(&pattern).expect("a valid pattern"));
        RunLines { release, command, word, options }
    }

    pub fn rewrite(&self, test: &[u8]) -> Vec<u8> {
        let rewritten = |line: &[u8]| match str::from_utf8(line) {
            Ok(text) if text.contains("RUN:") => {
                let replace = |found: &Captures| {
                    found[1].to_owned() + &self.arguments(&found[2]).unwrap_or_else(|| found[2].to_owned())
                };
                self.command.replace_all(text, replace).as_bytes().to_vec()
            }
            _ => line.to_vec(),
        };
        test.split_inclusive(|&byte| byte == b'\n').flat_map(rewritten).collect()
    }

    /// `None` if they stay as they are.
    fn arguments(&self, text: &str) -> Option<String> {
        let old: Vec<&str> = self.word.find_iter(text).map(|word| word.as_str()).collect();
        let is_obsolete = |word: &str| {
            word.trim_start_matches('-').starts_with("opaque-pointers")
                && !(Release::v(15)..Release::v(17)).contains(&self.release)
        };
        let words: Vec<&str> = old.iter().copied().filter(|word| !is_obsolete(word)).collect();
        let new = if self.release < NEW_PASS_MANAGER { with_pass_flags(&words) } else { self.with_pipeline(&words) };
        (new != old).then(|| new.iter().map(|word| format!(" {word}")).collect())
    }

    fn with_pipeline(&self, words: &[&str]) -> Vec<String> {
        // A flag that is not known may be a pass, and the rest of a continued line may have more.
        let is_known = |word: &String| {
            let name = word.trim_start_matches('-');
            let is_switch = word.starts_with('-') && name.len() > 1 && !name.contains('=');
            word != "\\" && (!is_switch || self.options.iter().any(|option| option == name))
        };
        let modern = legacy::modernize(words).filter(|modern| modern.iter().all(is_known));
        let is_modern = modern.is_some();
        let respelt = |word: String| match word.trim_start_matches('-').split_once('=') {
            Some(("passes", list)) if is_modern && list.contains('<') => format!("-passes='{list}'"),
            Some(("passes", list)) if is_modern => format!("-passes={list}"),
            Some(("default-data-layout", layout)) => format!("-data-layout={layout}"),
            None if is_modern && word.ends_with("-analyze") => "-disable-output 2>&1".to_owned(),
            _ => word,
        };
        modern.unwrap_or_else(|| words.iter().map(|&word| word.to_owned()).collect()).into_iter().map(respelt).collect()
    }
}

/// A plain list of passes as flags. Any other pipeline has no such form.
fn with_pass_flags(words: &[&str]) -> Vec<String> {
    let flags = |word: &str| {
        let list = word.trim_start_matches('-').strip_prefix("passes=")?.trim_matches(['\'', '"']);
        let flag = |name: &str| {
            Pipeline::check_pass_name(name).ok().filter(|()| !name.contains('<'))?;
            Some(format!("-{}", name.replace("function-attrs", "functionattrs")))
        };
        list.split(',').map(flag).collect::<Option<Vec<_>>>()
    };
    words.iter().flat_map(|&word| flags(word).unwrap_or_else(|| vec![word.to_owned()])).collect()
}
