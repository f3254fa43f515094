//! Sorted sets: the table of commands, and those that deal with members by name.

pub(super) mod add;
mod bounds;
mod combine;
mod pop;
mod range;

use super::sample::{Population, random_members};
use super::scan::scan_value;
use crate::args::Args;
use crate::command::Arity::{AtLeast, Exactly};
use crate::command::Command;
use crate::context::{Context, Outcome};
use crate::db::Edit;
use crate::reply::{Reply, Shape};
use crate::value::{Scored, SortedSet};
use Direction::{Down, Up};
use bounds::By::{Lex, Rank, Score};
use combine::Operation::{Difference, Intersection, Union};

pub(super) const COMMANDS: &[Command] = &[
    Command::new("ZADD key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", AtLeast(3), add::zadd).grows(),
    Command::new("ZINCRBY key increment member", Exactly(3), add::zincrby).grows(),
    Command::new("ZREM key member [member ...]", AtLeast(2), zrem).writes(),
    Command::new("ZCARD key", Exactly(1), zcard),
    Command::new("ZSCORE key member", Exactly(2), zscore),
    Command::new("ZMSCORE key member [member ...]", AtLeast(2), zmscore),
    Command::new("ZRANK key member [WITHSCORE]", AtLeast(2), |cx, args| zrank(cx, args, Up)),
    Command::new("ZREVRANK key member [WITHSCORE]", AtLeast(2), |cx, args| zrank(cx, args, Down)),
    Command::new("ZRANDMEMBER key [count [WITHSCORES]]", AtLeast(1), random_members::<SortedSet>).varies(),
    Command::new("ZSCAN key cursor [MATCH pattern] [COUNT count]", AtLeast(2), zscan).varies(),
    Command::new("ZRANGE key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]", AtLeast(3), |cx, args| range::zrange(cx, args, None)),
    Command::new("ZRANGESTORE destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]", AtLeast(4), range::zrangestore).grows(),
    Command::new("ZREVRANGE key start stop [WITHSCORES]", AtLeast(3), |cx, args| range::zrange(cx, args, Some((Rank, Down)))),
    Command::new("ZRANGEBYSCORE key min max [WITHSCORES] [LIMIT offset count]", AtLeast(3), |cx, args| range::zrange(cx, args, Some((Score, Up)))),
    Command::new("ZREVRANGEBYSCORE key max min [WITHSCORES] [LIMIT offset count]", AtLeast(3), |cx, args| range::zrange(cx, args, Some((Score, Down)))),
    Command::new("ZRANGEBYLEX key min max [LIMIT offset count]", AtLeast(3), |cx, args| range::zrange(cx, args, Some((Lex, Up)))),
    Command::new("ZREVRANGEBYLEX key max min [LIMIT offset count]", AtLeast(3), |cx, args| range::zrange(cx, args, Some((Lex, Down)))),
    Command::new("ZCOUNT key min max", Exactly(3), |cx, args| range::count(cx, args, Score)),
    Command::new("ZLEXCOUNT key min max", Exactly(3), |cx, args| range::count(cx, args, Lex)),
    Command::new("ZREMRANGEBYRANK key start stop", Exactly(3), |cx, args| range::remove(cx, args, Rank)).writes(),
    Command::new("ZREMRANGEBYSCORE key min max", Exactly(3), |cx, args| range::remove(cx, args, Score)).writes(),
    Command::new("ZREMRANGEBYLEX key min max", Exactly(3), |cx, args| range::remove(cx, args, Lex)).writes(),
    Command::new("ZPOPMIN key [count]", AtLeast(1), |cx, args| pop::zpop(cx, args, Up)).writes(),
    Command::new("ZPOPMAX key [count]", AtLeast(1), |cx, args| pop::zpop(cx, args, Down)).writes(),
    Command::new("BZPOPMIN key [key ...] timeout", AtLeast(2), |cx, args| pop::bzpop(cx, args, Up)).writes(),
    Command::new("BZPOPMAX key [key ...] timeout", AtLeast(2), |cx, args| pop::bzpop(cx, args, Down)).writes(),
    Command::new("ZMPOP numkeys key [key ...] <MIN | MAX> [COUNT count]", AtLeast(3), pop::zmpop).writes(),
    Command::new("BZMPOP timeout numkeys key [key ...] <MIN | MAX> [COUNT count]", AtLeast(4), pop::bzmpop).writes(),
    Command::new("ZUNION numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>] [WITHSCORES]", AtLeast(2), |cx, args| combine::answer(cx, args, Union)),
    Command::new("ZINTER numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>] [WITHSCORES]", AtLeast(2), |cx, args| combine::answer(cx, args, Intersection)),
    Command::new("ZDIFF numkeys key [key ...] [WITHSCORES]", AtLeast(2), |cx, args| combine::answer(cx, args, Difference)),
    Command::new("ZUNIONSTORE destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]", AtLeast(3), |cx, args| combine::store(cx, args, Union)).grows(),
    Command::new("ZINTERSTORE destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]", AtLeast(3), |cx, args| combine::store(cx, args, Intersection)).grows(),
    Command::new("ZDIFFSTORE destination numkeys key [key ...]", AtLeast(3), |cx, args| combine::store(cx, args, Difference)).grows(),
    Command::new("ZINTERCARD numkeys key [key ...] [LIMIT limit]", AtLeast(2), combine::zintercard),
];

/// From the lowest score, or from the highest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Up,
    Down,
}

fn listing<'a>(entries: impl Iterator<Item = &'a Scored>, with_scores: bool) -> Reply {
    match with_scores {
        true => Shape::Pairs.of_pairs(entries.map(|entry| (&entry.member, entry.score))),
        false => Reply::list(entries.map(|entry| &entry.member)),
    }
}

fn zrem(cx: &mut Context, args: &mut Args) -> Outcome {
    let (key, members) = (args.bytes()?, args.rest());
    cx.db.upsert(key, |set: &mut SortedSet| {
        let removed = members.iter().filter(|member| set.remove(member)).count();
        Ok(Edit::changed_if(removed > 0, removed.into()))
    })
}

fn zcard(cx: &mut Context, args: &mut Args) -> Outcome {
    Ok(cx.db.get(args.bytes()?)?.map_or(0, SortedSet::len).into())
}

fn zscore(cx: &mut Context, args: &mut Args) -> Outcome {
    let (set, member) = (cx.db.get::<SortedSet>(args.bytes()?)?, args.bytes()?);
    Ok(set.and_then(|set| set.score(member)).into())
}

fn zmscore(cx: &mut Context, args: &mut Args) -> Outcome {
    let set = cx.db.get::<SortedSet>(args.bytes()?)?;
    Ok(Reply::list(args.rest().iter().map(|member| set?.score(member))))
}

fn zrank(cx: &mut Context, args: &mut Args, direction: Direction) -> Outcome {
    let (key, member) = (args.bytes()?, args.bytes()?);
    if args.len() > 1 {
        return Err(args.arity_error());
    }
    let with_score = args.flag("WITHSCORE");
    args.finish()?;
    let found = cx.db.get::<SortedSet>(key)?.and_then(|set| {
        let (rank, score) = set.rank(member)?;
        Some((if direction == Up { rank } else { set.len() - 1 - rank }, score))
    });
    Ok(match found {
        Some((rank, score)) if with_score => Reply::list([Reply::from(rank), score.into()]),
        None if with_score => Reply::NilArray,
        _ => found.map(|(rank, _)| rank).into(),
    })
}

fn zscan(cx: &mut Context, args: &mut Args) -> Outcome {
    scan_value(cx, args, |set: &SortedSet, scan| {
        let (next, entries) = set.scan(scan.cursor, scan.count);
        let found = entries.into_iter().filter(|(member, _)| scan.selects(member));
        (next, Shape::PairBag.of_pairs(found))
    })
}

impl Population for SortedSet {
    const WITH_VALUES: Option<&str> = Some("WITHSCORES");

    fn size(&self) -> usize {
        self.len()
    }

    fn member(&self, index: usize) -> Reply {
        self.range(index..index + 1).next().map(|entry| &entry.member).into()
    }

    fn value(&self, index: usize) -> Reply {
        self.range(index..index + 1).next().map(|entry| entry.score).into()
    }
}
