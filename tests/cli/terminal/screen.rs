//! The program in a pseudo-terminal, and the screen that a person would see.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use pty_process::blocking::{Command, Pty};

/// Ends a wait that would never end. It measures nothing.
const PATIENCE: Duration = Duration::from_secs(60);
const ROWS: NonZeroU16 = NonZeroU16::new(60).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(200).unwrap();

pub struct Screen {
    child: Child,
    pty: Arc<Pty>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
}

impl Screen {
    /// Starts the program and waits for its first prompt.
    pub fn open(command: std::process::Command) -> Self {
        let mut screen = Screen::start(command);
        screen.prompts();
        screen
    }

    pub fn start(command: std::process::Command) -> Self {
        Screen::of_size(command, ROWS, COLUMNS)
    }

    /// On 80 columns and 24 rows.
    pub fn small(command: std::process::Command) -> Self {
        Screen::of_size(command, 24.try_into().unwrap(), 80.try_into().unwrap())
    }

    fn of_size(command: std::process::Command, rows: NonZeroU16, columns: NonZeroU16) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(rows.get(), columns.get())).unwrap();
        let child = Command::from(command).env("TERM", "xterm").spawn(pts).unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), mpsc::channel());
        let reader = Arc::clone(&pty);
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(len @ 1..) = (&*reader).read(&mut buffer) {
                let _ = sender.send(buffer[..len].to_vec());
            }
        });
        Screen { child, pty, output, emulator: vt100::Parser::new(rows, columns, 0) }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Types a line, and waits for what it prints to end in `ending` and a new prompt.
    #[track_caller]
    pub fn enter(&mut self, line: &str, ending: &str) -> &mut Self {
        self.press(line).press("\r").shows(&format!("{line}\n{ending}")).prompts()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.text().contains(text))
    }

    /// Waits until the cursor's line reads so, hint included.
    #[track_caller]
    pub fn line_is(&mut self, line: &str) -> &mut Self {
        self.until(line, |screen| screen.line() == line)
    }

    #[track_caller]
    pub fn prompts(&mut self) -> &mut Self {
        self.until("a prompt", |screen| screen.is_editing() && screen.line().ends_with('>'))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> &mut Self {
        while !holds(self) {
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.emulator.process(&bytes),
                Err(_) => panic!("no {what:?} on the screen:\n{}", self.text()),
            }
        }
        self
    }

    /// The editor asks for bracketed paste for just as long as it has the keyboard.
    fn is_editing(&self) -> bool {
        self.emulator.screen().bracketed_paste()
    }

    pub fn text(&self) -> String {
        self.emulator
            .screen()
            .contents()
            .lines()
            .map(|line| line.trim_end().to_owned() + "\n")
            .collect()
    }

    fn line(&self) -> String {
        let screen = self.emulator.screen();
        let row = screen.rows(0, COLUMNS.get()).nth(screen.cursor_position().0.into());
        row.unwrap_or_default().trim_end().to_owned()
    }

    pub fn cursor_column(&self) -> u16 {
        self.emulator.screen().cursor_position().1
    }

    pub fn colour_at(&self, column: u16) -> vt100::Color {
        let screen = self.emulator.screen();
        screen.cell(screen.cursor_position().0, column).unwrap().fgcolor()
    }

    /// Presses these keys, and returns the exit status.
    pub fn leave(&mut self, keys: &str) -> Option<i32> {
        self.press(keys);
        while self.output.recv_timeout(PATIENCE).is_ok() {}
        self.child.wait().unwrap().code()
    }
}

impl Drop for Screen {
    /// Kills the program, as a crash would.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
