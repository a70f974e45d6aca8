//! What clang's driver would do, as `-###` prints it.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result};
use inbounds_ir::Release;

use super::clang::{Clang, RELEASES};
use super::job::Job;
use crate::interrupt;

const VERSION_MARK: &str = "clang version ";
/// The starts of the lines that the driver prints only for `-###` or `-v`.
const BANNER: &[&str] = &[
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
    " (in-process)",
];
/// The starts of the options that the driver carries out itself.
const DRIVER_OPTIONS: &[&str] =
    &["-MJ", "-gen-cdb-fragment-path", "-fproc-stat-report", "-gen-reproducer", "-working-directory"];
/// Some releases take these over into the code generator only when they compile a source.
const SOURCE_OPTIONS: &[&str] =
    &["-fsjlj-exceptions", "-fdwarf-exceptions", "-fseh-exceptions", "-fwasm-exceptions", "-mthread-model"];

/// The driver would see a pipe in the place of our standard error, and tell its jobs so.
pub fn has_colors() -> bool {
    std::io::stderr().is_terminal()
        && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    version_line: String,
    diagnostics: Vec<u8>,
    transcript: Vec<u8>,
}

impl Plan {
    /// `None` if the driver refuses the command. The files that only link one job to the next go into `scratch`.
    pub fn ask(clang: &Clang, arguments: &[OsString], scratch: &Path) -> Result<Option<Plan>> {
        let mut command = clang.command();
        command.arg("-###").args(has_colors().then_some("-fcolor-diagnostics")).args(arguments);
        command.env("TMPDIR", scratch).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = interrupt::supervise(&mut command, Child::wait_with_output).with_context(|| clang.cannot_run())?;
        let is_error = |plan: &Plan| String::from_utf8_lossy(&plan.diagnostics).contains("error: ");
        // Old releases exit with 0 after an error.
        Ok(Plan::parse(output.stderr).filter(|plan| output.status.success() && !is_error(plan)))
    }

    fn parse(transcript: Vec<u8>) -> Option<Plan> {
        let (mut plan, mut rest) = (Plan::default(), &transcript[..]);
        while !rest.is_empty() {
            if rest.starts_with(b" \"") {
                plan.jobs.push(Job::parse(&mut rest)?);
                continue;
            }
            let line = rest.split_inclusive(|&byte| byte == b'\n').next()?;
            rest = &rest[line.len()..];
            let text = String::from_utf8_lossy(line);
            if plan.version_line.is_empty() && text.contains(VERSION_MARK) {
                plan.version_line = text.trim().to_owned();
            } else if !text.trim().is_empty() && !BANNER.iter().any(|start| text.starts_with(start)) {
                plan.diagnostics.extend(line);
            }
        }
        Some(Plan { transcript, ..plan })
    }

    /// What the driver would have printed.
    pub fn messages(&self) -> &[u8] {
        let is_verbose = self.jobs.iter().any(|job| job.is_clang() && job.has("-v"));
        if is_verbose { &self.transcript } else { &self.diagnostics }
    }

    /// The release of LLVM whose IR this clang reads.
    pub fn release(&self) -> Result<Release, String> {
        let (vendor, version) = self.version_line.split_once(VERSION_MARK).unwrap_or_default();
        let major = version.split('.').next().and_then(|major| major.parse().ok());
        // Apple numbers its releases in its own way.
        let known = major.filter(|major| RELEASES.contains(major) && !vendor.starts_with("Apple"));
        known.map(Release::v).ok_or_else(|| {
            format!("'{}' is not one of LLVM's releases {} to {}", self.version_line, RELEASES.start(), RELEASES.end())
        })
    }

    /// Whether the jobs are all that the command asks for, and need no pass that is missing here.
    pub fn check_options(&self, options: &[String]) -> Result<(), String> {
        if let Some(option) = options.iter().find(|option| DRIVER_OPTIONS.iter().any(|name| option.starts_with(name))) {
            return Err(format!("{option} needs its driver"));
        }
        if let Some(option) = options.iter().find(|option| SOURCE_OPTIONS.contains(&option.as_str())) {
            return Err(format!("its code generator may ignore {option} when it reads IR"));
        }
        self.jobs.iter().filter(|job| job.is_ours()).find_map(Job::obstacle).map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_told_from_the_banner_and_from_warnings() {
        let transcript = "Some clang version 17.0.6\nTarget: x\nclang: warning: unused\n (in-process)\n \
                          \"/bin/clang\" \"-cc1\" \"-D\" \"A=\\\"\\$\\\\\n\\\"\" \"\"\n \"ld\" \"-o\" \"a b\"\n";
        let plan = Plan::parse(transcript.into()).unwrap();
        assert_eq!(plan.messages(), b"clang: warning: unused\n");
        assert_eq!(plan.release(), Ok(Release::v(17)));
        assert_eq!(plan.jobs[0].args, ["-cc1", "-D", "A=\"$\\\n\"", ""]);
        assert_eq!(plan.jobs[1].output(), Some("a b".as_ref()));
        assert!(Plan::parse(" \"ld\" \"-o".into()).is_none());
    }

    #[test]
    fn unknown_releases_are_left_to_clang() {
        for line in ["Apple clang version 17.0.0", "clang version 23.0.0git", "clang version 9.0.1", "gcc version 14.1"]
        {
            assert!(Plan::parse(line.into()).unwrap().release().is_err(), "{line}");
        }
    }
}
