//! Running the binary, to its end or in the background.

use super::eventually;
use std::{
    fs,
    os::unix::fs::MetadataExt,
    process::{Child, Command, ExitStatus, Stdio},
};
use tempfile::TempDir;

/// The binary with these arguments, and nothing from the environment.
pub(crate) fn shapes(arguments: &str) -> Command {
    isolated(Command::new(env!("CARGO_BIN_EXE_shapes")), arguments)
}

/// The binary with these arguments, started by a shell that has first run `setup`, such as a `ulimit`.
pub(crate) fn shapes_after(setup: &str, arguments: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("{setup}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_shapes")]);
    isolated(shell, arguments)
}

/// The binary with these arguments, bound by the permissions of files even if the tests run as root.
pub(crate) fn shapes_unprivileged(arguments: &str) -> Command {
    if tempfile::tempfile().unwrap().metadata().unwrap().uid() != 0 {
        return shapes(arguments);
    }
    let mut setpriv = Command::new("/usr/bin/setpriv");
    setpriv.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override", env!("CARGO_BIN_EXE_shapes")]);
    isolated(setpriv, arguments)
}

fn isolated(mut command: Command, arguments: &str) -> Command {
    let home = env!("CARGO_TARGET_TMPDIR");
    command.args(arguments.split_whitespace()).env_clear().env("HOME", home).env("TMPDIR", home).stdin(Stdio::null());
    command
}

pub(crate) trait Run {
    /// Gives standard output.
    fn succeeds(&mut self) -> String;
    /// Gives both outputs. A panic is no clean failure.
    fn fails(&mut self, cause: &str) -> String;
    /// Gives both outputs of a command that has sent a transaction, and does not know its outcome.
    fn ends_unknown(&mut self) -> String;
}

impl Run for Command {
    #[track_caller]
    fn succeeds(&mut self) -> String {
        let output = self.output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{self:?}\n{stdout}{}", String::from_utf8_lossy(&output.stderr));
        stdout
    }

    #[track_caller]
    fn fails(&mut self, cause: &str) -> String {
        let output = self.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && text.contains(cause),
            "{self:?} should fail with {cause:?}:\n{text}"
        );
        text
    }

    #[track_caller]
    fn ends_unknown(&mut self) -> String {
        let output = self.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(3), "{self:?}\n{text}");
        text
    }
}

#[track_caller]
pub(crate) fn succeeds(arguments: &str) -> String {
    shapes(arguments).succeeds()
}

#[track_caller]
pub(crate) fn fails(arguments: &str, cause: &str) -> String {
    shapes(arguments).fails(cause)
}

/// A process that is killed when dropped.
pub(crate) struct Process {
    child: Child,
    directory: TempDir,
}

impl Process {
    pub(crate) fn start(mut command: Command) -> Self {
        let directory = TempDir::new().unwrap();
        let log = fs::File::create(directory.path().join("log")).unwrap();
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Self { child, directory }
    }

    /// Both outputs so far.
    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.directory.path().join("log")).unwrap()).into_owned()
    }

    /// Gives the output that follows this text, once its line is whole.
    #[track_caller]
    pub(crate) fn wait_for(&self, text: &str) -> String {
        eventually(&format!("the output has {text:?}"), || {
            let log = self.log();
            match log.split_once(text) {
                Some((_, rest)) if rest.contains('\n') => Some(rest.to_string()),
                _ => {
                    assert!(!log.lines().any(|line| line.starts_with("error: ")), "{log}");
                    None
                }
            }
        })
    }

    /// The origin of the first URL after this text.
    pub(crate) fn url_after(&self, text: &str) -> String {
        let rest = self.wait_for(text);
        let host = rest.split_once("http://").unwrap().1.split(['/', ' ', '\n', '"']).next().unwrap();
        format!("http://{host}")
    }

    pub(crate) fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).succeeds();
    }

    /// Returns only once it stands still. On a busy machine, threads run on for a while after the signal is sent.
    pub(crate) fn freeze(&self) {
        self.signal("STOP");
        let state = || Command::new("ps").args(["-o", "stat=", "-p", &self.child.id().to_string()]).succeeds();
        eventually("the process stands still", || state().trim().starts_with('T').then_some(()));
    }

    /// Ends the process at once, as a crash would.
    pub(crate) fn kill(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub(crate) fn exit_status(&mut self) -> ExitStatus {
        eventually("the process exits", || self.child.try_wait().unwrap())
    }

    /// Waits for an error that ends the process, and gives its message.
    #[track_caller]
    pub(crate) fn error(&mut self) -> String {
        assert_eq!(self.exit_status().code(), Some(1));
        format!("\n{}", self.log()).split_once("\nerror: ").expect("an error is reported").1.into()
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let log = self.log();
        if std::thread::panicking() {
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("--- the end of a process's output\n{}", lines[lines.len().saturating_sub(12)..].join("\n"));
        } else {
            assert!(!log.contains("panicked at"), "{log}");
        }
    }
}
