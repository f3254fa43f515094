//! Commands about the connection itself.

use super::databases::database_index;
use crate::args::Args;
use crate::command::Arity::{AtLeast, Exactly};
use crate::command::Command;
use crate::context::{Caller, Context, Outcome};
use crate::reply::Reply;

pub(super) const COMMANDS: &[Command] = &[
    Command::new("ECHO message", Exactly(1), |_, args| Ok(args.bytes()?.into())),
    Command::new("PING [message]", AtLeast(0), ping).for_subscribers(),
    Command::new("SELECT index", Exactly(1), select),
];

fn ping(cx: &mut Context, args: &mut Args) -> Outcome {
    let as_message = cx.clients.only_listens(cx.id) && !matches!(cx.caller, Caller::Script { .. });
    match args.rest() {
        [] if as_message => Ok(Reply::list(["pong", ""])),
        [message] if as_message => Ok(Reply::list([&"pong".into(), message])),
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
