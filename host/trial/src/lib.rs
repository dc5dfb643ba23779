//! Tries a pack on its author's cases and on generated arguments.
