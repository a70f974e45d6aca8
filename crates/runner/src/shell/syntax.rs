//! The shell language of RUN lines: words, quotes, redirections, `|`, `&&`, `||` and `;`.

use std::iter::Peekable;
use std::str::Chars;

use anyhow::{Context, Result, bail, ensure};

/// Protected ASCII characters are moved up by this much, into a private-use plane.
const PROTECTED: u32 = 0x10_ff00;

/// Makes a text stand for itself, inside or outside quotes, so that no path is ever read as syntax.
pub fn protect(text: &str) -> String {
    let is_special = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric();
    text.chars().map(|c| char::from_u32(PROTECTED + c as u32).filter(|_| is_special(c)).unwrap_or(c)).collect()
}

pub fn unprotect(c: char) -> char {
    (c as u32).checked_sub(PROTECTED).and_then(char::from_u32).filter(char::is_ascii).unwrap_or(c)
}

#[derive(Default, Clone)]
pub struct Word {
    pub text: String,
    /// The word as a glob pattern, in which only unquoted wildcards are special.
    pub pattern: String,
    pub is_glob: bool,
}

impl Word {
    fn push_quoted(&mut self, c: char) {
        let c = unprotect(c);
        self.text.push(c);
        match c {
            '*' | '?' | '[' | ']' => self.pattern.extend(['[', c, ']']),
            _ => self.pattern.push(c),
        }
    }
}

#[derive(Clone)]
pub enum Redirection {
    Read(Word),
    Write { stream: usize, file: Word, append: bool },
    Duplicate { stream: usize, from: usize },
}

#[derive(Default, Clone)]
pub struct Stage {
    pub words: Vec<Word>,
    pub redirections: Vec<Redirection>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Always,
    AfterSuccess,
    AfterFailure,
}

pub struct Pipeline {
    pub when: When,
    pub stages: Vec<Stage>,
}

pub fn parse(command: &str) -> Result<Vec<Pipeline>> {
    let mut lexer = Lexer(command.chars().peekable());
    let mut pipelines = Vec::new();
    let mut current = Pipeline { when: When::Always, stages: Vec::new() };
    loop {
        let stage = lexer.stage()?;
        let at_end = lexer.0.peek().is_none();
        if at_end && stage.words.is_empty() && stage.redirections.is_empty() {
            ensure!(current.when == When::Always && current.stages.is_empty(), "a command is missing at the end");
            return Ok(pipelines);
        }
        ensure!(!stage.words.is_empty(), "a command is missing");
        current.stages.push(stage);
        let when = match lexer.0.next() {
            Some('|') if lexer.eat('|') => When::AfterFailure,
            Some('|') => continue,
            Some('&') if lexer.eat('&') => When::AfterSuccess,
            Some('&') => bail!("commands cannot run in the background"),
            _ => When::Always,
        };
        pipelines.push(std::mem::replace(&mut current, Pipeline { when, stages: Vec::new() }));
    }
}

struct Lexer<'a>(Peekable<Chars<'a>>);

impl Lexer<'_> {
    fn eat(&mut self, c: char) -> bool {
        self.0.next_if_eq(&c).is_some()
    }

    fn skip_spaces(&mut self) {
        while self.0.next_if(char::is_ascii_whitespace).is_some() {}
    }

    fn stage(&mut self) -> Result<Stage> {
        let mut stage = Stage::default();
        loop {
            self.skip_spaces();
            let mut ahead = self.0.clone();
            match (ahead.next(), ahead.next()) {
                (Some(stream @ ('0'..='9' | '&')), Some('>')) => {
                    ensure!("12&".contains(stream), "only streams 1 and 2 can be redirected");
                    self.0 = ahead;
                    self.output(stream, &mut stage.redirections)?;
                }
                (None | Some('|' | '&' | ';'), _) => return Ok(stage),
                (Some('>'), _) => {
                    self.0.next();
                    self.output('1', &mut stage.redirections)?;
                }
                (Some('<'), _) => {
                    self.0.next();
                    stage.redirections.push(Redirection::Read(self.word()?));
                }
                _ => stage.words.push(self.word()?),
            }
        }
    }

    /// Reads what follows a `>`. The stream `&` is both.
    fn output(&mut self, stream: char, redirections: &mut Vec<Redirection>) -> Result<()> {
        let (append, duplicates) = (self.eat('>'), self.eat('&'));
        let file = self.word()?;
        let number = if stream == '2' { 2 } else { 1 };
        if let (true, Ok(from @ (1 | 2))) = (duplicates, file.text.parse()) {
            redirections.push(Redirection::Duplicate { stream: number, from });
            return Ok(());
        }
        redirections.push(Redirection::Write { stream: number, file, append });
        if duplicates || stream == '&' {
            redirections.push(Redirection::Duplicate { stream: 3 - number, from: number });
        }
        Ok(())
    }

    fn word(&mut self) -> Result<Word> {
        self.skip_spaces();
        let in_word = |c: &char| !c.is_ascii_whitespace() && !"|&;<>".contains(*c);
        ensure!(self.0.peek().is_some_and(in_word), "a redirection has no file");
        let mut word = Word::default();
        while let Some(c) = self.0.next_if(in_word) {
            match c {
                '\\' => word.push_quoted(self.0.next().unwrap_or(c)),
                '\'' | '"' => {
                    while !self.eat(c) {
                        let inner = self.0.next().with_context(|| format!("a {c} is not closed"))?;
                        let escaped = self.0.next_if(|next| c == '"' && inner == '\\' && matches!(next, '"' | '\\'));
                        word.push_quoted(escaped.unwrap_or(inner));
                    }
                }
                '*' | '?' | '[' | ']' => {
                    word.is_glob |= matches!(c, '*' | '?');
                    word.text.push(c);
                    word.pattern.push(c);
                }
                _ => word.push_quoted(c),
            }
        }
        Ok(word)
    }
}
