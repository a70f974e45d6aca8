//! Which pass a thread is in, for the message of a panic.

use std::cell::{Cell, RefCell};

thread_local! {
    static PASS: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// A copy, since a panic's hook cannot reach the module.
    static FUNCTION: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work` as `pass`. `function` is empty for a pass over the module.
pub fn within<T>(pass: &'static str, function: &[u8], work: impl FnOnce() -> T) -> T {
    let outer = PASS.replace(Some(pass));
    FUNCTION.with_borrow_mut(|name| function.clone_into(name));
    let result = work();
    PASS.set(outer);
    FUNCTION.with_borrow_mut(Vec::clear);
    result
}

/// The pass that this thread is in, with its function: `sroa on @main`.
pub fn running_pass() -> Option<String> {
    let pass = PASS.get()?;
    let function = FUNCTION.with_borrow(|name| String::from_utf8_lossy(name).into_owned());
    Some(if function.is_empty() { pass.to_owned() } else { format!("{pass} on @{function}") })
}

#[test]
fn the_innermost_pass_is_named() {
    within("attributor", b"", || {
        assert_eq!(within("sroa", b"main", running_pass).unwrap(), "sroa on @main");
        assert_eq!(running_pass().unwrap(), "attributor");
    });
    assert_eq!(running_pass(), None);
}
