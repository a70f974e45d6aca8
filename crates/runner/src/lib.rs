//! Runs the RUN lines of tests, as LLVM's lit does, with a shell of its own and no configuration needed.

mod condition;
mod execute;
mod junit;
mod lit;
mod outcome;
mod script;
mod settings;
mod shell;
mod substitute;
mod suite;
mod update;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use anyhow::{Context, Result};

use execute::Executor;
pub use junit::junit_xml;
pub use lit::LitOptions;
pub use outcome::{Outcome, UpdateOutcome, Verdict};
pub use settings::{Scope, Settings, Update};
#[cfg(unix)]
pub use shell::resident::{RESIDENT_FLAG, reside};
pub use suite::{Suite, Test, discover};

/// Runs tests in parallel, and reports them in the order given.
pub fn run<'t>(tests: &'t [Test], settings: &Settings, mut report: impl FnMut(&'t Test, Outcome)) -> Result<()> {
    let mut builder = tempfile::Builder::new();
    // Tests copy their files into it.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = builder.prefix("inbounds-test-").tempdir().context("cannot make a scratch folder")?;
    let scratch = &std::fs::canonicalize(scratch.path())?;
    let tools = shell::Tools::new(&settings.executable, &settings.tool_folders, scratch)?;
    let mut environment: shell::Environment = std::env::vars_os().collect();
    environment.insert("PATH".into(), tools.search_path.clone());
    let executor = Executor { settings, tools, environment };
    let is_interrupted = || settings.interrupted.load(Ordering::Relaxed);
    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; settings.workers.get().min(tests.len())] {
            let (next, executor) = (&next, &executor);
            scope.spawn(move || {
                let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for index in claimed.take_while(|&index| index < tests.len() && !is_interrupted()) {
                    let _ = sender.send((index, executor.run(&tests[index], &scratch.join(index.to_string()))));
                }
            });
        }
        let (mut waiting, mut reported) = (BTreeMap::new(), 0);
        for (index, outcome) in receiver.iter().take_while(|_| !is_interrupted()) {
            waiting.insert(index, outcome);
            while let Some(outcome) = waiting.remove(&reported) {
                report(&tests[reported], outcome);
                reported += 1;
            }
        }
    });
    Ok(())
}
