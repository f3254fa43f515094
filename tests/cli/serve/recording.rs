//! The live print and `--record`.

use super::Served;
use crate::support::Desk;

#[test]
fn the_live_print_is_the_notation_and_cannot_steer_a_terminal() {
    let served = Served::start(&[]);
    served.connect().send(r#"SET 城市 "a b\x1b[2J\xff";GET 城市;:save x;QUIT"#).gets("+OK");
    let printed = served.read("printed");
    let lines: Vec<_> = printed.lines().filter(|line| !line.starts_with(":sleep ")).collect();
    assert!(lines[0].starts_with(":reset 2"));
    let wanted = [
        r#"c1> SET 城市 "a b\x1b[2J\xff" => "OK""#,
        r#"c1> GET 城市 => "a b\x1b[2J\xff""#,
        r#"c1> ":save" x => "(error) ERR unknown command ':save', with args beginning with: 'x' ""#,
        r#"c1> "QUIT" => "OK""#,
        ":crash c1",
    ];
    assert_eq!(lines[1..], wanted);
}

#[test]
fn a_recording_survives_a_kill_and_replays_with_its_time_and_its_luck() {
    let mut served = Served::start(&["--quiet", "--record", "work.redis"]);
    let [_silent, mut listener, mut waiter, mut main] = [(); 4].map(|()| served.connect());
    listener.speak_resp3().send("SUBSCRIBE a b").gets(">3");
    waiter.send("SET lease me PX 20;BLPOP jobs 0.03;GET lease").gets("+OK;*-1;$-1");
    waiter.send("BLPOP jobs 0");
    served.reaches("blocked_clients:1");
    drop(waiter);
    served.reaches("blocked_clients:0");
    main.set("big", 20_000).send("GET big;RPUSH jobs a;PUBLISH a hi;CLIENT ID;TIME;XADD s * a b");
    main.send("SADD d 1 2 3 4 5 6;SPOP d 3;MULTI;CLIENT LIST;EXEC;INFO keyspace;NOPE");
    main.send("CLIENT KILL TYPE pubsub;PUBLISH a again;ECHO end");
    while main.line() != "end" {}
    served.child.kill().unwrap();

    let recording = served.read("work.redis");
    for line in ["c1> => 1) \"message\"", ":cancel c2", ":crash c2", ":crash c1", "GET big => ..."]
    {
        assert!(recording.contains(line), "no {line} in {recording}");
    }
    let replay = served.desk.redlab(&["run", "work.redis"], "");
    assert!(replay.exits(0).ends_with("ECHO end => \"end\"\n"));
    let timeless = recording.replace(":sleep", "# :sleep");
    served.desk.redlab(&["run", "-"], timeless).exits(1);
}

#[test]
fn a_recording_never_replaces_a_file() {
    let desk = Desk::new();
    desk.write("work.redis", "SET mine 1");
    let refused = desk.redlab(&["serve", "--port", "0", "--record", "work.redis"], "");
    refused.says("work.redis already exists").exits(2);
    assert_eq!(std::fs::read_to_string(desk.path("work.redis")).unwrap(), "SET mine 1");
}
