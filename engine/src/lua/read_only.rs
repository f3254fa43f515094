//! Read-only tables. Redis patches Lua for them; here an empty stand-in hides the real table.

use super::stack::{REGISTRY, Result, Stack, Thrown, Type};

const REFUSAL: &str = "Attempt to modify a readonly table";

/// Replaces the table on top with its stand-in.
pub(super) fn seal(lua: Stack) {
    let real = lua.top();
    let stand_in = lua.push_table(0);
    let metatable = lua.push_table(0);
    lua.push_copy(real);
    lua.set_field(metatable, "__index");
    lua.push_nil();
    lua.push_closure(|lua| Err(lua.fail(REFUSAL)));
    lua.set_field(metatable, "__newindex");
    lua.set_metatable(stand_in);
    lua.push_copy(stand_in);
    lua.push_copy(real);
    lua.set(REGISTRY);
    lua.replace(real);
}

/// If the value is a stand-in, puts the real table in its slot. Scripts must never get hold of it.
pub(super) fn unveil(lua: Stack, at: i32) -> bool {
    if lua.type_of(at) != Type::Table || !lua.get_metatable(at) {
        return false;
    }
    lua.pop(1);
    lua.push_copy(at);
    let is_sealed = lua.get(REGISTRY) == Type::Table;
    if is_sealed {
        lua.replace(at)
    } else {
        lua.pop(1)
    }
    is_sealed
}

/// For the functions that would write to their first argument without asking its metatable.
pub(super) fn check_writable(lua: Stack) -> Result<()> {
    if unveil(lua, 1) {
        lua.push_bytes(REFUSAL);
        return Err(Thrown);
    }
    Ok(())
}
