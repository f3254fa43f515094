//! Lua's stack, as native functions see it.
//!
//! The C interface's rules hold for every caller: an index names a live slot, a table operation
//! gets a table, [`Stack::descend`] comes before more than 20 values are pushed, and borrowed
//! bytes are used only while their string is on the stack. Each `unsafe` here rests on them.
//!
//! Lua throws by `longjmp`. A native function returns [`Thrown`] instead, and the jump is made
//! after its frame has gone. Only [`Stack::call`] and [`Stack::index`] can jump by themselves, so
//! their callers own nothing that has a destructor.

use std::ffi::{CStr, c_void};
use std::{mem, ptr, slice};

use mlua::ffi::{self, lua_State};

use super::budget::{BYTES_PER_STEP, MAX_DEPTH, Stop};
use super::host::Host;
use crate::bytes::Bytes;
use crate::reply::Reply;

/// The value on top of the stack is an error, on its way to being thrown.
pub(super) struct Thrown;

pub(super) type Result<T> = std::result::Result<T, Thrown>;

/// Returns how many results it has pushed, or [`ORIGINAL`].
pub(super) type Native = fn(Stack) -> Result<i32>;

/// Passes the call on to the C function that is the native function's [`CAPTURED`] value.
pub(super) const ORIGINAL: i32 = -2;
pub(super) const REGISTRY: i32 = ffi::LUA_REGISTRYINDEX;
pub(super) const GLOBALS: i32 = ffi::LUA_GLOBALSINDEX;
/// The value that [`Stack::push_closure`] gave the running function.
pub(super) const CAPTURED: i32 = ffi::lua_upvalueindex(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Absent,
    Nil,
    Boolean,
    /// The only userdata that scripts meet is `cjson.null`.
    Null,
    Number,
    String,
    Table,
    Function,
    Thread,
}

/// A function that is running, and where it has got to.
pub(super) struct Frame<'a> {
    pub name: Option<&'a CStr>,
    pub is_method: bool,
    pub is_native: bool,
    pub source: &'a [u8],
    pub line: i32,
}

#[derive(Clone, Copy)]
pub(super) struct Stack<'a> {
    state: *mut lua_State,
    pub host: &'a Host,
}

unsafe extern "C-unwind" fn trampoline(state: *mut lua_State) -> i32 {
    // SAFETY: only `push_closure` makes closures of this function, and it puts a `Native` first.
    unsafe {
        let lua = Stack::new(state);
        let native = ffi::lua_touserdata(state, ffi::lua_upvalueindex(1));
        lua.host.in_lua.set(false);
        let outcome = mem::transmute::<*mut c_void, Native>(native)(lua);
        lua.host.in_lua.set(true);
        match outcome {
            Ok(ORIGINAL) => ffi::lua_tocfunction(state, CAPTURED).map_or(0, |f| f(state)),
            Ok(results) => results,
            Err(Thrown) => ffi::lua_error(state),
        }
    }
}

impl<'a> Stack<'a> {
    /// # Safety
    /// The state belongs to a `Machine` that outlives `'a`.
    pub unsafe fn new(state: *mut lua_State) -> Self {
        let mut host = ptr::null_mut();
        unsafe {
            ffi::lua_getallocf(state, &mut host);
            Stack { state, host: &*host.cast() }
        }
    }

    pub fn top(self) -> i32 {
        unsafe { ffi::lua_gettop(self.state) }
    }

    pub fn set_top(self, top: i32) {
        unsafe { ffi::lua_settop(self.state, top) }
    }

    pub fn pop(self, count: i32) {
        self.set_top(-count - 1);
    }

    /// Moves the top value down to `at`.
    pub fn insert(self, at: i32) {
        unsafe { ffi::lua_insert(self.state, at) }
    }

    /// Pops the top value into `at`.
    pub fn replace(self, at: i32) {
        unsafe { ffi::lua_replace(self.state, at) }
    }

    /// Makes room for more values, if Lua allows that many.
    pub fn grow(self, slots: i32) -> bool {
        unsafe { ffi::lua_checkstack(self.state, slots) != 0 }
    }

    pub fn type_of(self, at: i32) -> Type {
        match unsafe { ffi::lua_type(self.state, at) } {
            ffi::LUA_TNONE => Type::Absent,
            ffi::LUA_TNIL => Type::Nil,
            ffi::LUA_TBOOLEAN => Type::Boolean,
            ffi::LUA_TNUMBER => Type::Number,
            ffi::LUA_TSTRING => Type::String,
            ffi::LUA_TTABLE => Type::Table,
            ffi::LUA_TFUNCTION => Type::Function,
            ffi::LUA_TTHREAD => Type::Thread,
            _ => Type::Null,
        }
    }

    pub fn type_name(self, at: i32) -> &'static str {
        let name = unsafe { CStr::from_ptr(ffi::luaL_typename(self.state, at)) };
        name.to_str().unwrap_or_default()
    }

    pub fn is_true(self, at: i32) -> bool {
        unsafe { ffi::lua_toboolean(self.state, at) != 0 }
    }

    /// A number, or a string that reads as one.
    pub fn number(self, at: i32) -> Option<f64> {
        let (state, is_number) = (self.state, unsafe { ffi::lua_isnumber(self.state, at) != 0 });
        is_number.then(|| unsafe { ffi::lua_tonumber(state, at) })
    }

    /// A string, or a number, which turns into a string in its slot.
    pub fn bytes(self, at: i32) -> Option<&'a [u8]> {
        let mut len = 0;
        let start = unsafe { ffi::lua_tolstring(self.state, at, &mut len) };
        (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start.cast(), len) })
    }

    /// What `#` gives.
    pub fn len(self, at: i32) -> usize {
        unsafe { ffi::lua_objlen(self.state, at) }
    }

    pub fn push_nil(self) {
        unsafe { ffi::lua_pushnil(self.state) }
    }

    pub fn push_null(self) {
        unsafe { ffi::lua_pushlightuserdata(self.state, ptr::null_mut()) }
    }

    pub fn push_bool(self, flag: bool) {
        unsafe { ffi::lua_pushboolean(self.state, flag.into()) }
    }

    pub fn push_number(self, number: f64) {
        unsafe { ffi::lua_pushnumber(self.state, number) }
    }

    pub fn push_bytes(self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        unsafe { ffi::lua_pushlstring(self.state, bytes.as_ptr().cast(), bytes.len()) };
    }

    pub fn push_copy(self, at: i32) {
        unsafe { ffi::lua_pushvalue(self.state, at) }
    }

    /// Pushes a table with room for this many items, and returns its index.
    pub fn push_table(self, items: usize) -> i32 {
        unsafe { ffi::lua_createtable(self.state, items.try_into().unwrap_or(0), 0) };
        self.top()
    }

    /// Replaces the top value with a function that has it as [`CAPTURED`].
    pub fn push_closure(self, native: Native) {
        unsafe { ffi::lua_pushlightuserdata(self.state, native as *mut c_void) };
        self.insert(-2);
        unsafe { ffi::lua_pushcclosure(self.state, trampoline, 2) }
    }

    /// Replaces the key on top with its value. Like the next five, it ignores metamethods.
    pub fn get(self, table: i32) -> Type {
        unsafe { ffi::lua_rawget(self.state, table) };
        self.type_of(-1)
    }

    /// Pops a value and its key, which is neither nil nor NaN.
    pub fn set(self, table: i32) {
        unsafe { ffi::lua_rawset(self.state, table) }
    }

    pub fn get_item(self, table: i32, position: usize) -> Type {
        unsafe { ffi::lua_rawgeti(self.state, table, position as _) };
        self.type_of(-1)
    }

    pub fn set_item(self, table: i32, position: usize) {
        unsafe { ffi::lua_rawseti(self.state, table, position as _) }
    }

    /// The table's index, here and in `set_field`, must not count from the top.
    pub fn get_field(self, table: i32, name: impl AsRef<[u8]>) -> Type {
        self.push_bytes(name);
        self.get(table)
    }

    pub fn set_field(self, table: i32, name: impl AsRef<[u8]>) {
        self.push_bytes(name);
        self.insert(-2);
        self.set(table);
    }

    /// Replaces the key on top with the next key and its value, or pops it at the end.
    pub fn next(self, table: i32) -> bool {
        unsafe { ffi::lua_next(self.state, table) != 0 }
    }

    /// Pushes the metatable, if there is one.
    pub fn get_metatable(self, at: i32) -> bool {
        unsafe { ffi::lua_getmetatable(self.state, at) != 0 }
    }

    pub fn set_metatable(self, at: i32) {
        unsafe { ffi::lua_setmetatable(self.state, at) };
    }

    fn in_lua<T>(self, work: impl FnOnce() -> T) -> T {
        self.host.in_lua.set(true);
        let outcome = work();
        self.host.in_lua.set(false);
        outcome
    }

    /// Like [`Stack::get`], with metamethods. It may jump.
    pub fn index(self, table: i32) {
        self.in_lua(|| unsafe { ffi::lua_gettable(self.state, table) });
    }

    /// Replaces a function and its arguments with its first result. It may jump.
    pub fn call(self, args: i32) {
        self.in_lua(|| unsafe { ffi::lua_call(self.state, args, 1) });
    }

    /// Replaces a function and its arguments with all its results, or with its error.
    pub fn try_call(self, args: i32, handler: Option<i32>) -> Result<()> {
        let handler = handler.unwrap_or(0);
        let call = || unsafe { ffi::lua_pcall(self.state, args, ffi::LUA_MULTRET, handler) };
        (self.in_lua(call) == 0).then_some(()).ok_or(Thrown)
    }

    /// Pushes the function that the source text makes, or the error.
    pub fn load(self, code: &[u8], name: &[u8]) -> Result<()> {
        if code.starts_with(b"\x1b") {
            // After a space, the mark of a binary chunk is a syntax error, as it is in Redis.
            return self.load(&[b" ", code].concat(), name);
        }
        self.spend(code.len())?;
        let name = [name, b"\0"].concat();
        let (start, name) = (code.as_ptr().cast(), name.as_ptr().cast());
        let load = || unsafe { ffi::luaL_loadbuffer(self.state, start, code.len(), name) };
        (self.in_lua(load) == 0).then_some(()).ok_or(Thrown)
    }

    /// Level 0 is the running function, and 1 its caller.
    pub fn frame(self, level: i32) -> Option<Frame<'a>> {
        // SAFETY: the record is plain data, and "nSl" fills in each field that is read.
        unsafe {
            let mut record: ffi::lua_Debug = mem::zeroed();
            if ffi::lua_getstack(self.state, level, &mut record) == 0 {
                return None;
            }
            ffi::lua_getinfo(self.state, c"nSl".as_ptr(), &mut record);
            Some(Frame {
                name: (!record.name.is_null()).then(|| CStr::from_ptr(record.name)),
                is_method: CStr::from_ptr(record.namewhat) == c"method",
                is_native: CStr::from_ptr(record.what) == c"C",
                source: CStr::from_ptr(record.source).to_bytes(),
                line: record.currentline,
            })
        }
    }

    /// An error that starts with the caller's chunk and line.
    pub fn fail(self, message: impl AsRef<[u8]>) -> Thrown {
        unsafe { ffi::luaL_where(self.state, 1) };
        self.push_bytes([self.bytes(-1).unwrap_or_default(), message.as_ref()].concat());
        Thrown
    }

    pub fn run_command(self, argv: &[Bytes]) -> Reply {
        let mut commands = self.host.commands.get().expect("only a running script calls commands");
        // SAFETY: `Machine::run` lends this for as long as the script runs, and no command that a
        // script may call enters Lua.
        unsafe { commands.as_mut()(argv) }
    }

    fn go_on_if(self, allowed: bool) -> Result<()> {
        allowed.then_some(()).ok_or_else(|| self.fail("stopped"))
    }

    #[inline]
    pub fn spend(self, steps: usize) -> Result<()> {
        self.go_on_if(self.host.budget.spend(steps))
    }

    /// Pays for going through this many bytes.
    pub fn spend_bytes(self, len: usize) -> Result<()> {
        self.spend(1 + len / BYTES_PER_STEP)
    }

    /// Fails unless the script has memory left for this many bytes.
    pub fn reserve(self, len: usize) -> Result<()> {
        self.go_on_if(self.host.budget.has_room(len))
    }

    /// Pushes a string of any length, at the script's cost.
    pub fn push_text(self, bytes: &[u8]) -> Result<()> {
        self.reserve(bytes.len())?;
        self.spend_bytes(bytes.len())?;
        self.push_bytes(bytes);
        Ok(())
    }

    /// Makes room to work on a table that lies inside `depth` others.
    pub fn descend(self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH || !self.grow(8) {
            self.host.budget.halt(Stop::Depth);
        }
        self.spend(1)
    }
}
