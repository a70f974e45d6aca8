//! The secret that a request must show, since any user of the machine can reach the port.

use std::{fmt, io};

use hyper::Request;
use hyper::header::{self, HeaderValue};

const PARAMETER: &str = "token=";

pub struct Token(String);

/// As it stands in the query of an address.
impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{PARAMETER}{}", self.0)
    }
}

impl Token {
    pub fn random() -> io::Result<Token> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Token(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    /// Browsers send a host's cookies to all its ports, so each server needs a name of its own.
    fn cookie_start(port: u16) -> String {
        format!("inbounds-{port}=")
    }

    /// Spares the links on the pages the token.
    pub(crate) fn cookie(&self, port: u16) -> HeaderValue {
        let cookie = format!("{}{}; Path=/; HttpOnly; SameSite=Lax", Token::cookie_start(port), self.0);
        HeaderValue::from_str(&cookie).expect("only ASCII")
    }

    pub(crate) fn is_shown_by<T>(&self, request: &Request<T>, port: u16) -> bool {
        let start = Token::cookie_start(port);
        let parameters = request.uri().query().unwrap_or_default().split('&');
        let headers = request.headers().get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
        let in_query = parameters.filter_map(|pair| pair.strip_prefix(PARAMETER));
        let in_cookies = headers.flat_map(|all| all.split(';')).filter_map(|pair| pair.trim().strip_prefix(&start));
        in_query.chain(in_cookies).any(|shown| self.equals(shown))
    }

    /// Takes as long wherever the two differ.
    fn equals(&self, other: &str) -> bool {
        let difference = self.0.bytes().zip(other.bytes()).fold(0, |sum, (a, b)| std::hint::black_box(sum | (a ^ b)));
        difference == 0 && self.0.len() == other.len()
    }
}
