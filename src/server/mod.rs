//! The engine behind a loopback socket. `docs/serve.md` describes it for users.
//!
//! One thread does everything, as in Redis: it reads from each client that is ready, runs the
//! commands, has the transcript written, and only then sends the replies.

mod connection;
mod listen;
mod queue;
mod scribe;
mod serving;

pub use listen::Listener;
pub use scribe::Audience;
pub use serving::Server;
