//! The redlab program. `docs/architecture.md` says which module may import which.

pub mod sandbox;
pub mod text;
