//! A module that may be tested, and its size.

use inbounds_ir::{Module, verify};

/// Fewer lines are smaller, and then fewer bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Size {
    /// Those that are neither empty nor comments.
    pub lines: usize,
    pub bytes: usize,
}

pub struct Candidate {
    pub module: Module,
    /// In the module's output dialect.
    pub text: Vec<u8>,
    pub size: Size,
}

impl Candidate {
    /// `None` if the module is not valid, or cannot be written in its dialect.
    pub fn new(module: Module) -> Option<Candidate> {
        verify(&module).ok()?;
        let mut written = module.clone();
        inbounds_dialect::lower(&mut written, &|_| {}).ok()?;
        let mut text = Vec::new();
        inbounds_text::print(&written, &mut text).ok()?;
        let code = || text.split(|&byte| byte == b'\n').filter(|line| line.first().is_some_and(|&first| first != b';'));
        let size = Size { lines: code().count(), bytes: code().map(<[u8]>::len).sum() };
        Some(Candidate { module, text, size })
    }

    /// The module without its triple and its data layout. The layout is part of the context, so it is read anew.
    pub(crate) fn without_target(&self) -> Option<Module> {
        let lines = self.text.split_inclusive(|&byte| byte == b'\n');
        let text: Vec<u8> = lines.filter(|line| !line.starts_with(b"target ")).flatten().copied().collect();
        let mut module = inbounds_text::parse(&text, &Default::default()).ok()?;
        module.id.clone_from(&self.module.id);
        module.source_filename.clone_from(&self.module.source_filename);
        module.output_dialect = self.module.output_dialect;
        Some(module)
    }
}
