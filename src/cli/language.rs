//! Choosing the language, and the first page of `--help` in Chinese.

use std::env;

use clap::Command;

use crate::text::Lang;

const SUBCOMMANDS: [(&str, &str); 11] = [
    ("learn", "从上次停下的地方继续上课，或学习指定的一课"),
    ("lessons", "列出所有课程和你的进度"),
    ("demo", "演示一课的示例，每按一次键走一步"),
    ("run", "运行命令文件，显示每条命令和回复，并核对 => 后面的预期"),
    ("check", "核对教程、笔记或课程里的示例，只显示不一致之处"),
    ("race", "穷举几个客户端的所有交错顺序，显示最短的出错过程"),
    ("grade", "按一课的练习批改全班的文件、文件夹或压缩包"),
    ("new", "新建自己的课程或作业"),
    ("pack", "生成发给学生的课程副本，或 Gradescope 的自动评分包"),
    ("completions", "输出一段脚本，让你的命令行能补全 redlab 的参数"),
    ("serve", "在本机充当 Redis 服务器，供 redis-cli 和你的程序连接"),
];

const OPTIONS: [(&str, &str); 6] = [
    ("lang", "提示和课程所用的语言，默认跟随系统"),
    ("no_raw", "像 redis-cli 在终端里那样显示回复"),
    ("raw", "像 redis-cli --raw 那样显示回复"),
    ("csv", "像 redis-cli --csv 那样显示回复"),
    ("json", "像 redis-cli -2 --json 那样显示回复"),
    ("resume", "恢复上一次交互会话的数据和时钟；加 =N 则恢复倒数第 N 次"),
];

/// The language that the flag names, or else the locale's.
pub fn choose(flag: Option<String>) -> Lang {
    match flag.or_else(sys_locale::get_locale) {
        Some(locale) if locale.starts_with("zh") => Lang::Zh,
        _ => Lang::En,
    }
}

/// Puts the help into the reader's language. Parsing stops at `--help`, so this looks ahead.
pub fn translate(command: Command) -> Command {
    let words: Vec<_> = env::args_os().flat_map(|word| word.into_string()).collect();
    let mut parts = words.iter().flat_map(|word| word.splitn(2, '='));
    if choose(parts.find(|part| *part == "--lang").and(parts.next()).map(Into::into)) == Lang::En {
        return command;
    }
    command
        .about("离线学习 Redis。不带子命令时，打开交互式命令行。")
        .subcommand_help_heading("子命令")
        .mut_subcommands(|subcommand| match look_up(&SUBCOMMANDS, subcommand.get_name()) {
            Some(about) => subcommand.about(about),
            None => subcommand,
        })
        .mut_args(|option| match look_up(&OPTIONS, option.get_id().as_str()) {
            Some(help) => option.help(help),
            None => option,
        })
}

fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == name).map(|(_, chinese)| *chinese)
}
