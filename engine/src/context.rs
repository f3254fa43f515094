//! What a handler sees while it runs.

use crate::bytes::Bytes;
use crate::client::{Client, ClientId, Clients};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::reply::{Reply, Shape};
use crate::state::Dice;
use crate::value::Kind;

pub(crate) type Outcome = Result<Reply>;

/// Who asked for the command. Only a client can be parked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    Client,
    Transaction,
    Script { read_only: bool },
}

/// A handler's request to park its client.
pub(crate) struct Parking {
    pub keys: Vec<Bytes>,
    pub kind: Kind,
    pub deadline: Option<i64>,
}

pub(crate) struct Context<'a> {
    pub db: Db<'a>,
    pub id: ClientId,
    pub clients: &'a mut Clients,
    pub dice: &'a mut Dice,
    pub limits: &'a Limits,
    pub caller: Caller,
    pub parking: Option<Parking>,
    /// Keys that a parked client can now be served from, in the order that they became so.
    pub ready: &'a mut Vec<(usize, Bytes)>,
    /// How much more the reply may weigh. The commands of a transaction share it.
    pub reply_room: usize,
    /// Passed in, so that EXEC and EVAL need not import the table that lists them.
    pub dispatch: fn(&mut Context, &[Bytes]) -> Outcome,
}

impl Context<'_> {
    /// The time in Unix milliseconds. It stands still within a command.
    pub fn now(&self) -> i64 {
        self.db.now
    }

    pub fn client(&mut self) -> &mut Client {
        self.clients.get_mut(self.id).expect("only a connected client runs commands")
    }

    /// Runs a command from inside another.
    pub fn call(&mut self, caller: Caller, argv: &[Bytes]) -> Reply {
        let outer = std::mem::replace(&mut self.caller, caller);
        let outcome = (self.dispatch)(self, argv);
        self.caller = outer;
        outcome.unwrap_or_else(Reply::Error)
    }

    /// Parks the client until one of the keys holds a value of this kind, and then runs the
    /// command again. Inside a transaction or a script nobody can wait: the reply is `at_once`.
    pub fn block(
        &mut self,
        keys: &[Bytes],
        kind: Kind,
        deadline: Option<i64>,
        at_once: Reply,
    ) -> Outcome {
        if self.caller == Caller::Client {
            let keys = keys.to_vec();
            self.parking = Some(Parking { keys, kind, deadline });
        }
        Ok(at_once)
    }

    /// An array whose length is not known beforehand. It fails as soon as it passes the limit.
    pub fn bounded<T: Into<Reply>>(&self, shape: Shape, items: impl Iterator<Item = T>) -> Outcome {
        let mut replies = Vec::with_capacity(items.size_hint().0);
        let mut room = self.reply_room;
        items.map(Into::into).try_for_each(|item| {
            room = room.checked_sub(item.weight()).ok_or(Error::REPLY_TOO_LARGE)?;
            replies.push(item);
            Result::Ok(())
        })?;
        Ok(Reply::Array(shape, replies))
    }

    /// Fails before a reply is built that would have more items than the limit allows.
    pub fn reserve_reply(&self, items: usize) -> Result<()> {
        let fits = items <= self.reply_room / size_of::<Reply>();
        fits.then_some(()).ok_or(Error::REPLY_TOO_LARGE)
    }
}
