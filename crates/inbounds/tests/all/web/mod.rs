//! `inbounds serve`, `inbounds index` and the exit codes of `inbounds search`, on a tree that each test makes.

#![cfg(all(unix, feature = "search"))]

mod browser;
mod guards;
mod pages;
mod searching;
mod site;
