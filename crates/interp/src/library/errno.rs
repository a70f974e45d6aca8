//! The variable `errno`.

use inbounds_ir::{Access, MemoryEffects, MemoryKind, Module, Type};

use crate::eval::Mode;
use crate::machine::{Machine, Site};
use crate::memory::{Byte, Origin};
use crate::object_id::ObjectId;
use crate::stop::Res;
use crate::value::{Doubt, Val};

/// The functions by which C libraries give the address of `errno`.
pub const ACCESSORS: [&str; 4] = ["__errno_location", "__error", "__errno", "_errno"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Errno {
    Unchanged,
    OutOfMemory,
    Invalid,
    Domain,
    Range,
    /// C lets a library choose whether this is an error.
    Underflow,
    /// The arguments are not known well enough to tell.
    Unknown,
}

/// Whether the module has any way to look at `errno`.
pub fn can_read_errno(module: &Module) -> bool {
    ACCESSORS.iter().any(|&name| module.lookup(module.sym(name)).is_some())
}

fn may_write_errno(effects: MemoryEffects) -> bool {
    (effects.get(MemoryKind::Errno) | effects.get(MemoryKind::Other)).contains(Access::WRITE)
}

impl Machine<'_> {
    pub fn errno_object(&mut self) -> Res<ObjectId> {
        if let Some(object) = self.errno {
            return Ok(object);
        }
        self.memory.reserve(4)?;
        let object = self.memory.allocate(Origin::Errno, 4, 4)?;
        self.memory[object].bytes = vec![Byte::known(0); 4];
        self.errno = Some(object);
        if let Some(world) = &mut self.world
            && can_read_errno(world.before)
        {
            world.was_consulted = true;
        }
        Ok(object)
    }

    /// Reports an error of a library function, unless attributes say that the program has no use for it.
    pub(super) fn set_errno(&mut self, site: &Site, error: Errno) -> Res<()> {
        let value = match error {
            Errno::Unchanged => return Ok(()),
            Errno::OutOfMemory => Val::int(32, 12),
            Errno::Invalid => Val::int(32, 22),
            Errno::Domain => Val::int(32, 33),
            Errno::Range => Val::int(32, 34),
            Errno::Underflow if self.eval.mode == Mode::Run => Val::int(32, 34),
            Errno::Underflow | Errno::Unknown => Val::any(32, Doubt::Bits),
        };
        if !may_write_errno(site.call.memory()) || !may_write_errno(self.allowed_effects()) {
            return Ok(());
        }
        let object = self.errno_object()?;
        self.memory[object].is_written = true;
        self.encode(object, 0, &value, Type::I32)
    }
}
