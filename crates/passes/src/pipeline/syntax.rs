//! The syntax of `-passes`: `name<param;param>(inner, inner)`.

const NESTING_LIMIT: usize = 64;

pub struct Item<'a> {
    pub name: &'a str,
    pub params: Vec<&'a str>,
    pub inner: Option<Vec<Item<'a>>>,
}

pub fn parse(text: &str) -> Result<Vec<Item<'_>>, String> {
    let mut rest = text;
    let items = list(&mut rest, 0)?;
    if rest.is_empty() { Ok(items) } else { Err(format!("unexpected '{rest}' in the list of passes")) }
}

/// Takes passes out of a list, at any depth. Each is given by its name, or by that with all its parameters.
pub fn remove(items: &mut Vec<Item>, unwanted: &[&str]) {
    if unwanted.is_empty() {
        return;
    }
    items.retain(|item| {
        !unwanted.contains(&item.name) && !unwanted.contains(&&*format!("{}<{}>", item.name, item.params.join(";")))
    });
    items.iter_mut().filter_map(|item| item.inner.as_mut()).for_each(|inner| remove(inner, unwanted));
}

fn eat(rest: &mut &str, token: char) -> bool {
    rest.strip_prefix(token).map(|after| *rest = after.trim_start()).is_some()
}

fn list<'a>(rest: &mut &'a str, depth: usize) -> Result<Vec<Item<'a>>, String> {
    if depth > NESTING_LIMIT {
        return Err(format!("passes are nested more than {NESTING_LIMIT} deep"));
    }
    let mut items = vec![item(rest, depth)?];
    while eat(rest, ',') {
        items.push(item(rest, depth)?);
    }
    Ok(items)
}

fn item<'a>(rest: &mut &'a str, depth: usize) -> Result<Item<'a>, String> {
    let name;
    (name, *rest) = rest.split_at(rest.find([',', '(', ')', '<']).unwrap_or(rest.len()));
    let mut item = Item { name: name.trim(), params: Vec::new(), inner: None };
    if item.name.is_empty() {
        return Err("a pass name is missing in the list of passes".into());
    }
    if eat(rest, '<') {
        let (params, after) =
            rest.split_once('>').ok_or_else(|| format!("the '<' after '{}' is never closed", item.name))?;
        item.params = params.split(';').map(str::trim).filter(|param| !param.is_empty()).collect();
        *rest = after.trim_start();
    }
    if eat(rest, '(') {
        item.inner = Some(if rest.starts_with(')') { Vec::new() } else { list(rest, depth + 1)? });
        if !eat(rest, ')') {
            return Err(format!("the '(' after '{}' is never closed", item.name));
        }
    }
    Ok(item)
}
