//! The typed options of passes, which are read from `<...>` and printed back into it.
//!
//! A switch is `name` or `no-name`, and a number is `name=N`. Later words win, but `name=TEXT` adds to a list.

use inbounds_analysis::Effort;

use super::suggestion;

/// One field of a pass's options.
pub enum Slot<'a> {
    Switch(&'a mut bool),
    Effort(&'a mut Effort),
    Count(&'a mut u32),
    Number(&'a mut i32),
    /// Each word adds to it.
    List(&'a mut Vec<String>),
}

/// Made by [`options!`].
pub trait PassOptions: Default + Send + Sync + 'static {
    /// The word and the description of each field.
    const FIELDS: &[(&str, &str)];
    /// LLVM's words for what the pass does anyway, each with the reason.
    const ALREADY: &[(&str, &str)];
    /// Words that stand for several others.
    const SHORTHANDS: &[(&str, &[&str])];

    /// In the order of [`PassOptions::FIELDS`].
    fn slots(&mut self) -> Vec<Slot<'_>>;
}

/// Declares the options of a pass. The comment on each field is what `-print-passes` shows. Those with a list
/// start with the word `owning`, and are not `Copy`.
macro_rules! options {
    (owning $($rest:tt)*) => { $crate::pipeline::options! { @deriving [Clone] $($rest)* } };
    (
        @deriving [$($derived:ident),*]
        $(#[$about:meta])*
        pub struct $name:ident {
            $(#[doc = $help:literal] $field:ident: $ty:ty = $default:expr => $word:literal,)*
        }
        $(already { $($known:literal => $reason:literal,)* })?
        $(shorthands { $($short:literal => $long:expr,)* })?
    ) => {
        $(#[$about])*
        #[derive($($derived),*)]
        pub struct $name {
            $(#[doc = $help] pub $field: $ty,)*
        }

        impl Default for $name {
            fn default() -> Self {
                $name { $($field: $default,)* }
            }
        }

        impl $crate::pipeline::PassOptions for $name {
            const FIELDS: &[(&str, &str)] = &[$(($word, $help),)*];
            const ALREADY: &[(&str, &str)] = &[$($(($known, $reason),)*)?];
            const SHORTHANDS: &[(&str, &[&str])] = &[$($(($short, &$long),)*)?];

            fn slots(&mut self) -> Vec<$crate::pipeline::Slot<'_>> {
                vec![$((&mut self.$field).into(),)*]
            }
        }
    };
    ($($rest:tt)*) => { $crate::pipeline::options! { @deriving [Clone, Copy] $($rest)* } };
}
pub(crate) use options;

options! {
    /// For a pass that has none.
    pub struct NoOptions {}
}

options! {
    /// For a pass whose only choice is how far it searches.
    pub struct EffortOptions {
        /// Search with smaller budgets, and only for the usual cases
        effort: Effort = Effort::Thorough => "quick",
    }
}

macro_rules! slots_from {
    ($($ty:ty => $variant:ident,)*) => {$(
        impl<'a> From<&'a mut $ty> for Slot<'a> {
            fn from(field: &'a mut $ty) -> Slot<'a> {
                Slot::$variant(field)
            }
        }
    )*};
}

slots_from! { bool => Switch, Effort => Effort, u32 => Count, i32 => Number, Vec<String> => List, }

impl Slot<'_> {
    /// The words that give the field `name` its present value.
    fn words(&self, name: &str) -> Vec<String> {
        match self {
            Slot::Switch(true) | Slot::Effort(Effort::Quick) => vec![name.to_owned()],
            Slot::Switch(false) | Slot::Effort(Effort::Thorough) => vec![format!("no-{name}")],
            Slot::Count(count) => vec![format!("{name}={count}")],
            Slot::Number(number) => vec![format!("{name}={number}")],
            Slot::List(list) => list.iter().map(|text| format!("{name}={text}")).collect(),
        }
    }

    /// False if `word` is not about the field `name`.
    fn read(&mut self, name: &str, word: &str) -> Result<bool, String> {
        let is_on = word == name;
        let is_switched = is_on || word.strip_prefix("no-") == Some(name);
        let number = word.strip_prefix(name).and_then(|rest| rest.strip_prefix('='));
        let not_a_number = |_| format!("the parameter '{word}' needs a number: {name}=N");
        match (self, number) {
            (Slot::Switch(field), _) if is_switched => **field = is_on,
            (Slot::Effort(field), _) if is_switched => **field = if is_on { Effort::Quick } else { Effort::Thorough },
            (Slot::Count(field), _) if is_on || number.is_some() => {
                **field = number.unwrap_or_default().parse().map_err(not_a_number)?
            }
            (Slot::Number(field), _) if is_on || number.is_some() => {
                **field = number.unwrap_or_default().parse().map_err(not_a_number)?
            }
            (Slot::List(list), Some(text)) => list.push(text.to_owned()),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

pub fn parse<O: PassOptions>(pass: &str, words: &[&str]) -> Result<O, String> {
    let mut options = O::default();
    for word in words {
        let expansion = O::SHORTHANDS.iter().find(|(short, _)| short == word);
        for word in expansion.map_or(std::slice::from_ref(word), |(_, long)| long) {
            read_word(&mut options, pass, word)?;
        }
    }
    Ok(options)
}

fn read_word<O: PassOptions>(options: &mut O, pass: &str, word: &str) -> Result<(), String> {
    for (mut slot, (name, _)) in options.slots().into_iter().zip(O::FIELDS) {
        if slot.read(name, word)? {
            return Ok(());
        }
    }
    if O::ALREADY.iter().any(|(known, _)| *known == word) {
        return Ok(());
    }
    let names = O::FIELDS.iter().chain(O::ALREADY).map(|(name, _)| *name);
    Err(format!("unknown parameter '{word}' of '{pass}'{}", suggestion(word, names)))
}

fn all_words<O: PassOptions>(options: &mut O) -> Vec<String> {
    options.slots().iter().zip(O::FIELDS).flat_map(|(slot, (name, _))| slot.words(name)).collect()
}

/// The words for the fields that differ from their defaults.
pub fn print<O: PassOptions>(options: &mut O) -> Vec<String> {
    let defaults = all_words(&mut O::default());
    all_words(options).into_iter().filter(|word| !defaults.contains(word)).collect()
}

/// Each parameter as it is by default, with what it does.
pub fn describe<O: PassOptions>() -> Vec<(String, String)> {
    let mut rows = Vec::new();
    for (slot, &(name, help)) in O::default().slots().iter().zip(O::FIELDS) {
        let help = help.trim();
        rows.push(match slot {
            Slot::Switch(true) => (name.to_owned(), format!("{help}. On by default")),
            Slot::Switch(false) | Slot::Effort(_) => (name.to_owned(), help.to_owned()),
            Slot::Count(_) | Slot::Number(_) => (slot.words(name).concat(), help.to_owned()),
            Slot::List(_) => (format!("{name}=TEXT"), format!("{help}. May be given often")),
        });
    }
    for (short, long) in O::SHORTHANDS {
        rows.push((short.to_string(), format!("Short for <{}>", long.join(";"))));
    }
    for (known, reason) in O::ALREADY {
        rows.push((known.to_string(), format!("Already so: {reason}")));
    }
    rows
}
