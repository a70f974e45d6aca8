//! What the command line decides.

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Relocation {
    #[default]
    Static,
    Pic,
}

/// For functions without a `"frame-pointer"` attribute.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum FramePointer {
    #[default]
    None,
    NonLeaf,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum FileType {
    #[default]
    Object,
    Assembly,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// False at `-O0`.
    pub optimizes: bool,
    pub relocation: Relocation,
    pub frame_pointer: FramePointer,
    /// Whether each allocation of registers is proved against the code before it.
    pub verifies: bool,
    pub file_type: FileType,
    /// Whether each function, or each variable, has a section of its own.
    pub function_sections: bool,
    pub data_sections: bool,
}
