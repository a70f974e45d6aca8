//! `cargo xtask package`: packs the crates, installs them outside the checkout, and runs the main job.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools::{output, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Args {
    /// The profile to install with
    #[arg(long, default_value = "release")]
    profile: String,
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
    let mut install = cargo();
    install.arg("install");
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
        if name != "inbounds" {
            install.arg(format!("--config=patch.crates-io.{name}.path='{}'", folder.display()));
        }
    }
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
