//! The `fs` pack, through its built component.
