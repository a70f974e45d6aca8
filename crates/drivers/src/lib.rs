//! What the program does with files, with processes and with other tools' command lines.

pub mod archive;
pub mod cargo;
pub mod cc;
pub mod faults;
pub mod files;
mod hand_back;
pub mod interrupt;
pub mod ir;
pub mod legacy;
pub mod migrate;
mod process;
pub mod reduce;
mod replace;
pub mod worker;
pub mod z3;
