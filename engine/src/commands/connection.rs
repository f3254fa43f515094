//! Commands about the connection itself.

use super::databases::database_index;
use crate::args::Args;
use crate::command::Arity::{AtLeast, Exactly};
use crate::command::Command;
use crate::context::{Caller, Context, Outcome};
use crate::reply::Reply;

pub(super) const COMMANDS: &[Command] = &[
    Command::new("ECHO message", Exactly(1), |_, args| Ok(args.bytes()?.into())),
    Command::new("PING [message]", AtLeast(0), ping),
    Command::new("SELECT index", Exactly(1), select),
];

fn ping(_: &mut Context, args: &mut Args) -> Outcome {
    match args.rest() {
        [] => Ok(Reply::status("PONG")),
        [message] => Ok(message.into()),
        _ => Err(args.arity_error()),
    }
}

fn select(cx: &mut Context, args: &mut Args) -> Outcome {
    cx.db.index = database_index(args.bytes()?)?;
    // A script's choice ends with the script.
    if !matches!(cx.caller, Caller::Script { .. }) {
        cx.client().db = cx.db.index;
    }
    Ok(Reply::ok())
}
