//! Alternatives: `{a|b}` and `[c|d]` make one line stand for several rules.

/// All groups in braces vary together, and so do all groups in brackets.
pub fn expand(text: &str) -> Result<Vec<String>, String> {
    let mut rules = Vec::new();
    for variant in expand_groups(text, '{', '}')? {
        rules.extend(expand_groups(&variant, '[', ']')?);
    }
    Ok(rules)
}

fn expand_groups(mut text: &str, open: char, close: char) -> Result<Vec<String>, String> {
    let mut variants = vec![String::new()];
    while let Some((before, rest)) = text.split_once(open) {
        let (group, after) = rest.split_once(close).ok_or_else(|| format!("`{open}` is not closed"))?;
        let choices = choices(group);
        if variants.len() == 1 {
            variants.resize(choices.len(), variants[0].clone());
        }
        if variants.len() != choices.len() {
            return Err(format!("`{open}{group}{close}` should have {} choices", variants.len()));
        }
        for (variant, choice) in variants.iter_mut().zip(choices) {
            variant.extend([before, choice]);
        }
        text = after;
    }
    Ok(variants.into_iter().map(|variant| variant + text).collect())
}

/// A bar between two spaces is the operator, and one in an inner group belongs to that.
fn choices(group: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, byte) in group.bytes().enumerate() {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        if byte == b'|' && depth == 0 && !(group[..at].ends_with(' ') && group[at + 1..].starts_with(' ')) {
            found.push(&group[start..at]);
            start = at + 1;
        }
    }
    found.push(&group[start..]);
    found
}
