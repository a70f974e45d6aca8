//! `cargo xtask package`: packs the crates, and uses the program and the library outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools::{output, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Args {
    /// The profile to install with
    #[arg(long, default_value = "release")]
    profile: String,
    /// Try only the library
    #[arg(long)]
    library: bool,
    /// More arguments for cargo install
    #[arg(last = true)]
    cargo: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let (root, scratch) = (root()?, tempfile::tempdir()?);
    let (scratch, cargo) = (scratch.path(), || Command::new(env!("CARGO")));
    let package = ["package", "--workspace", "--exclude=xtask", "--no-verify", "--allow-dirty", "--target-dir"];
    output(cargo().args(package).arg(scratch).current_dir(&root))?;

    // The archives stand in for the registry, which does not have this version yet.
    let mut patches = Vec::new();
    for entry in fs::read_dir(scratch.join("package"))? {
        let archive = entry?.path();
        let file = archive.file_name().context("a file name")?.to_string_lossy();
        let Some(name) = file.strip_suffix(&format!("-{VERSION}.crate")) else { continue };
        output(Command::new("tar").arg("-xzf").arg(&archive).current_dir(scratch))?;
        let folder = scratch.join(format!("{name}-{VERSION}"));
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            ensure!(
                fs::read(folder.join(licence)).ok() == Some(fs::read(root.join(licence))?),
                "{name} lacks {licence}"
            );
        }
        if !["inbounds", "inbounds-c"].contains(&name) {
            patches.push(format!("--config=patch.crates-io.{name}.path='{}'", folder.display()));
        }
    }
    let packed = scratch.join(format!("inbounds-{VERSION}"));
    try_tutorial(scratch, &packed, &format!("path = '{}'", packed.display()), &patches)?;
    try_tutorial(scratch, &packed, &format!("git = 'file://{}'", root.display()), &[])?;
    println!("The tutorial runs with the packaged library, and with that of the latest commit by its git URL.");
    if args.library {
        return Ok(());
    }

    let mut install = cargo();
    install.arg("install").args(patches);
    install.args(["--root=.", "--profile", &args.profile, &format!("--path=inbounds-{VERSION}")]);
    output(install.args(&args.cargo).current_dir(scratch))?;

    fs::write(scratch.join("same.ll"), "define i32 @same(i32 %x) {\n  %sum = add i32 %x, 0\n  ret i32 %sum\n}\n")?;
    let mut optimize = Command::new(scratch.join("bin/inbounds"));
    let result =
        String::from_utf8(output(optimize.args(["opt", "-O2", "-S", "same.ll"]).current_dir(scratch))?.stdout)?;
    ensure!(result.contains("ret i32 %x"), "the installed program wrote:\n{result}");
    println!("The packaged crates install, and the program optimizes a module.");
    Ok(())
}

/// Makes a project of the tutorial's files, which gets the library from `source`.
fn try_tutorial(scratch: &Path, packed: &Path, source: &str, patches: &[String]) -> Result<()> {
    let project = tempfile::tempdir_in(scratch)?;
    let project = project.path();
    fs::create_dir(project.join("src"))?;
    for entry in fs::read_dir(packed.join("examples/tutorial"))? {
        let entry = entry?;
        fs::copy(entry.path(), project.join("src").join(entry.file_name()))?;
    }
    let manifest = format!(
        "[package]\nname = 'tally'\nedition = '2024'\n\n[dependencies]\ninbounds = {{ {source}, default-features = false }}\n\n\
         [profile.dev]\ndebug = false\n"
    );
    fs::write(project.join("Cargo.toml"), manifest)?;
    let target = scratch.join("target");
    output(
        Command::new(env!("CARGO")).arg("build").args(patches).arg("--target-dir").arg(&target).current_dir(project),
    )?;

    let tally = target.join("debug/tally");
    fs::write(project.join("lines"), "fn twice(x) { 2 * x }\ntwice(21)\n")?;
    let answers = output(Command::new(&tally).stdin(fs::File::open(project.join("lines"))?))?.stdout;
    ensure!(answers == b"= 42\n", "the prompt answered: {}", answers.escape_ascii());
    output(Command::new(&tally).args(["src/primes.tally", "primes", "-g"]).current_dir(project))?;
    let printed = output(&mut Command::new(project.join("primes")))?.stdout;
    ensure!(printed.ends_with(b"19\n77\n"), "the executable printed: {}", printed.escape_ascii());
    Ok(())
}
