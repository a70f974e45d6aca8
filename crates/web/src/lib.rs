//! Serves a tree of IR to a browser.
//!
//! The server only checks requests. A process of its own makes each page, so that it can be stopped at a limit of time
//! or memory, and no file can bring the server down.

mod contents;
mod folder;
mod frame;
mod function;
mod help;
mod links;
mod results;
mod route;
mod server;
mod source;
mod symbol;
mod token;

pub use route::answer;
pub use server::{Config, serve};
pub use token::Token;
