//! The kinds of token.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Token {
    End,
    /// Bytes that start no token.
    Invalid,
    Word,
    /// `name:` or `"name":`
    Label,
    /// `12:`
    LabelNumber,
    LocalName,
    LocalNumber,
    GlobalName,
    GlobalNumber,
    ComdatName,
    MetadataName,
    MetadataNumber,
    /// `#12`
    GroupNumber,
    /// `#dbg_value`
    RecordName,
    /// `^12`
    SummaryNumber,
    String,
    /// Decimal digits whose value is in `number`.
    Natural,
    /// A minus sign and decimal digits whose magnitude is in `number`.
    Negative,
    /// A decimal integer with too many digits for `number`.
    LongInteger,
    Decimal,
    /// `0x...`, the bits of a floating-point number.
    HexFloat,
    Exclamation,
    Equals,
    Comma,
    Colon,
    Star,
    Bar,
    Ellipsis,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Less,
    Greater,
}

/// The tokens of one byte.
pub const PUNCTUATION: [Token; 256] = {
    let mut tokens = [Token::Invalid; 256];
    let mut byte = 0;
    while byte < 256 {
        tokens[byte] = match byte as u8 {
            b',' => Token::Comma,
            b'=' => Token::Equals,
            b'(' => Token::OpenParen,
            b')' => Token::CloseParen,
            b'[' => Token::OpenBracket,
            b']' => Token::CloseBracket,
            b'{' => Token::OpenBrace,
            b'}' => Token::CloseBrace,
            b'<' => Token::Less,
            b'>' => Token::Greater,
            b'*' => Token::Star,
            b'|' => Token::Bar,
            b':' => Token::Colon,
            _ => Token::Invalid,
        };
        byte += 1;
    }
    tokens
};

impl Token {
    pub fn description(self) -> &'static str {
        match self {
            Token::End => "the end of the input",
            Token::Invalid | Token::Word => "a keyword",
            Token::Label | Token::LabelNumber => "a label",
            Token::LocalName | Token::LocalNumber => "a local name",
            Token::GlobalName | Token::GlobalNumber => "a global name",
            Token::ComdatName => "a comdat name",
            Token::MetadataName => "a metadata name",
            Token::MetadataNumber => "a metadata number",
            Token::GroupNumber => "an attribute group number",
            Token::RecordName => "a debug record",
            Token::SummaryNumber => "a summary number",
            Token::String => "a string",
            Token::Natural | Token::Negative | Token::LongInteger => "an integer",
            Token::Decimal | Token::HexFloat => "a floating-point number",
            Token::Exclamation => "'!'",
            Token::Equals => "'='",
            Token::Comma => "','",
            Token::Colon => "':'",
            Token::Star => "'*'",
            Token::Bar => "'|'",
            Token::Ellipsis => "'...'",
            Token::OpenParen => "'('",
            Token::CloseParen => "')'",
            Token::OpenBracket => "'['",
            Token::CloseBracket => "']'",
            Token::OpenBrace => "'{'",
            Token::CloseBrace => "'}'",
            Token::Less => "'<'",
            Token::Greater => "'>'",
        }
    }
}
