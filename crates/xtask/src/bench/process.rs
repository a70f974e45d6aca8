//! Running commands, and what they cost.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    pub peak_megabytes: f64,
}

impl Cost {
    /// For one job after another.
    pub fn then(self, next: Cost) -> Cost {
        Cost {
            wall: self.wall + next.wall,
            cpu: self.cpu + next.cpu,
            peak_megabytes: self.peak_megabytes.max(next.peak_megabytes),
        }
    }
}

pub fn measure(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let used = command.stdout(Stdio::null()).spawn().with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    ensure!(used.status.success(), "{command:?} failed");
    let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Ok(Cost {
        wall: start.elapsed().as_secs_f64(),
        cpu,
        peak_megabytes: used.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
