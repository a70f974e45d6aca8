//! The built-in `split-file`, which writes out the parts of a file that lines such as `;--- a.ll` start.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};

use super::invocation::Invocation;

pub fn run(call: &Invocation) -> Result<bool> {
    let (mut keeps_line_numbers, mut operands) = (false, Vec::new());
    for arg in &call.args {
        match arg.trim_start_matches('-') {
            flag if flag == arg || flag.is_empty() => operands.push(arg),
            "leading-lines" => keeps_line_numbers = true,
            "no-leading-lines" => keeps_line_numbers = false,
            _ => bail!("unknown flag '{arg}'"),
        }
    }
    let [input, folder] = operands[..] else { bail!("expected a file and a folder") };
    let source = call.read(input)?;
    let source = inbounds_encoding::to_utf8(&source);
    let (mut parts, mut current) = (BTreeMap::<&str, Vec<u8>>::new(), None);
    for (number, line) in (1..).zip(source.split_inclusive(|&byte| byte == b'\n')) {
        let Some(name) = line.strip_prefix(b"//").or(line.get(1..)).and_then(|it| it.strip_prefix(b"--- ")) else {
            current.and_then(|name| parts.get_mut(name)).into_iter().for_each(|part| part.extend(line));
            continue;
        };
        let place = format!("{input}:{number}");
        let name = str::from_utf8(name).context(place.clone())?.trim_end_matches(['\r', '\n']);
        ensure!(!name.is_empty(), "{place}: empty part name");
        ensure!(name == name.trim(), "{place}: part name cannot have leading or trailing space");
        let stays_inside =
            Path::new(name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        ensure!(stays_inside, "{place}: part '{name}' would be outside the folder");
        let padding = vec![b'\n'; if keeps_line_numbers { number } else { 0 }];
        ensure!(parts.insert(name, padding).is_none(), "{place}: part '{name}' occurs more than once");
        current = Some(name);
    }
    ensure!(!parts.is_empty(), "{input}: no part separator was found");
    let folder = call.folder.join(folder);
    if folder.is_file() {
        fs::remove_file(&folder)?;
    }
    for (name, contents) in parts {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(&folder)).and_then(|()| fs::write(&path, contents));
        written.with_context(|| format!("cannot write '{}'", path.display()))?;
    }
    Ok(true)
}
