//! Strings.

use crate::args::Args;
use crate::bytes::Bytes;
use crate::command::Arity::Exactly;
use crate::command::Command;
use crate::context::{Context, Outcome};
use crate::reply::Reply;

pub(super) const COMMANDS: &[Command] = &[
    Command::new("GET key", Exactly(1), get),
    Command::new("SET key value", Exactly(2), set).grows(),
];

fn get(cx: &mut Context, args: &mut Args) -> Outcome {
    Ok(cx.db.get::<Bytes>(args.bytes()?)?.into())
}

fn set(cx: &mut Context, args: &mut Args) -> Outcome {
    cx.db.set(args.bytes()?, crate::value::Value::String(args.bytes()?.clone()), None);
    Ok(Reply::ok())
}
