//! Turns a function's lines into CHECK lines in which names are FileCheck variables.

use std::collections::{HashMap, HashSet};

use super::functions::{defined_function, defined_label, leading_name, unquoted};

/// The stems of the variables for metadata, by the attachment that first mentions it.
const METADATA_STEMS: [(&str, &str); 7] = [
    ("!dbg ", "DBG"),
    ("!tbaa ", "TBAA"),
    ("!tbaa.struct ", "TBAA_STRUCT"),
    ("!prof ", "PROF"),
    ("!range ", "RNG"),
    ("!llvm.loop ", "LOOP"),
    ("!llvm.access.group ", "ACC_GRP"),
];

/// Holds the variables of one prefix that outlive a function: attribute groups and metadata.
#[derive(Default)]
pub struct Generalizer {
    globals: HashMap<String, String>,
}

struct Function<'a> {
    globals: &'a mut HashMap<String, String>,
    types: &'a HashSet<String>,
    labels: HashSet<&'a str>,
    mentioned: HashSet<&'a str>,
    locals: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Generalizer {
    /// With `full_lines`, each check must cover its line, comment included.
    pub fn checks(&mut self, prefix: &str, lines: &[String], types: &HashSet<String>, full_lines: bool) -> Vec<String> {
        let mut function = Function {
            globals: &mut self.globals,
            types,
            labels: lines.iter().filter_map(|line| defined_label(line)).collect(),
            mentioned: lines.iter().flat_map(|line| line.split('%').skip(1)).map(leading_name).collect(),
            locals: HashMap::new(),
            taken: HashSet::new(),
        };
        let header = &lines[0];
        let name = format!("@{}(", defined_function(header).unwrap_or_default());
        let (label, signature) = header.split_at(header.find(&name).map_or(header.len(), |at| at + name.len()));
        let rest_of_line = if full_lines { "{{.*}}" } else { "" };
        let mut checks = vec![format!("; {prefix}-LABEL: {}{rest_of_line}", escape(label))];
        if signature != ") {" && !full_lines {
            checks.push(format!("; {prefix}-SAME: {}", function.generalize(signature)));
        }
        for (previous, line) in lines.iter().zip(&lines[1..]).filter(|(_, line)| !line.is_empty()) {
            let pattern = match defined_label(line) {
                Some(label) if function.mentioned.contains(label) => function.local(label, ".*") + ":" + rest_of_line,
                Some(label) => function.local(label, ".*:") + rest_of_line,
                None => function.generalize(line),
            };
            checks.push(format!("; {prefix}{}  {pattern}", if previous.is_empty() { ":     " } else { "-NEXT:" }));
        }
        checks
    }
}

impl Function<'_> {
    fn generalize(&mut self, line: &str) -> String {
        let (mut pattern, mut copied) = (String::new(), 0);
        for (at, sigil) in unquoted(line).filter(|(_, c)| "%#!".contains(*c)) {
            let name = leading_name(&line[at + 1..]);
            let is_number = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
            let token = &line[at..at + 1 + name.len()];
            let variable = match sigil {
                '%' if name.is_empty() || self.types.contains(name) => continue,
                '%' if self.labels.contains(name) => format!("%{}", self.local(name, ".*")),
                '%' => self.local(name, "%.*"),
                '#' if is_number => format!("#{}", self.global(token, "ATTR", "[0-9]+")),
                '!' if is_number => {
                    let stem = METADATA_STEMS.iter().find(|(attachment, _)| line[..at].ends_with(attachment));
                    self.global(token, stem.map_or("META", |(_, stem)| stem), "![0-9]+")
                }
                _ => continue,
            };
            pattern += &(escape(&line[copied..at]) + &variable);
            copied = at + token.len();
        }
        pattern + &escape(&line[copied..])
    }

    fn global(&mut self, token: &str, stem: &str, regex: &str) -> String {
        if let Some(variable) = self.globals.get(token) {
            return format!("[[{variable}]]");
        }
        let variable = format!("{stem}{}", &token[1..]);
        self.globals.insert(token.to_owned(), variable.clone());
        format!("[[{variable}:{regex}]]")
    }

    fn local(&mut self, name: &str, regex: &str) -> String {
        if let Some(variable) = self.locals.get(name) {
            return format!("[[{variable}]]");
        }
        let mut stem = name.trim_matches('"').to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            stem.insert_str(0, if self.labels.contains(name) { "BB" } else { "TMP" });
        }
        let letters = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut global_stems = METADATA_STEMS.iter().map(|(_, stem)| *stem).chain(["ATTR", "META"]);
        let looks_global = letters != stem && global_stems.any(|global| global == letters);
        let mut candidates =
            (usize::from(looks_global)..).map(|n| if n == 0 { stem.clone() } else { format!("{stem}_{n}") });
        let variable = candidates.find(|candidate| self.taken.insert(candidate.clone())).unwrap_or_default();
        self.locals.insert(name.to_owned(), variable.clone());
        format!("[[{variable}:{regex}]]")
    }
}

/// Keeps fixed text from opening a block, or from reading as a line for the runner.
fn escape(text: &str) -> String {
    let escaped = text.replace("{{", "{{[{][{]}}").replace("[[", r"{{\[\[}}").replace("{{{", "{{[{]}}{{");
    crate::script::KEYWORDS.iter().fold(escaped, |text, keyword| {
        let (word, mark) = keyword.split_at(keyword.len() - 1);
        if text.contains(keyword) { text.replace(keyword, &format!("{word}{{{{[{mark}]}}}}")) } else { text }
    })
}
