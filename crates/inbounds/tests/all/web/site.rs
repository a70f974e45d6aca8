//! A tree of files, a server for it on a free port of loopback, and just enough HTTP to ask it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

pub const SUM: &str = r#"; CHECK: [[N:%.*]] = add <script>alert(1)</script>
; CHECK: ret [[N]]
@total = global i32 0
define i32 @sum(i32 %n) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  %i = load i32, ptr %slot
  %next = add i32 %i, 1
  store i32 %next, ptr %slot
  store volatile i32 %next, ptr @total
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
define i32 @"<b>\FF"(i32 %n) {
  %next = call i32 @sum(i32 %n)
  ret i32 %next
}
"#;

pub struct Tree(tempfile::TempDir);

impl Tree {
    pub fn new() -> Tree {
        let tree = Tree(tempfile::tempdir().unwrap());
        tree.write("loops/sum.ll", SUM);
        tree
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("tree").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn inbounds(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inbounds"));
        command.args(args).current_dir(self.path("")).env("XDG_CACHE_HOME", self.path("../cache"));
        command
    }

    pub fn serve(&self, args: &[&str]) -> Server {
        Server::start(self.inbounds(&["serve", ".", "--port=0"]).args(args), "http://127.0.0.1:")
    }
}

pub struct Server {
    process: Child,
    pub port: u16,
    /// The query of the address that it has printed.
    pub token: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Server {
    /// The command prints its port after `announcement`.
    pub fn start(command: &mut Command, announcement: &str) -> Server {
        let mut server =
            Server { process: command.stdout(Stdio::piped()).spawn().unwrap(), port: 0, token: String::new() };
        let mut lines = BufReader::new(server.process.stdout.as_mut().unwrap()).lines();
        let rest = lines.find_map(|line| Some(line.unwrap().split_once(announcement)?.1.to_owned())).unwrap();
        let (port, token) = rest.split_once("/?").unwrap_or((rest.trim_end_matches('.'), ""));
        server.port = port.parse().unwrap();
        server.token = token.to_owned();
        server
    }

    pub fn get(&self, target: &str) -> Reply {
        let cookie = self.token.replace("token", &format!("inbounds-{}", self.port));
        self.send(&format!("GET {target} HTTP/1.1\r\nHost: localhost:{}\r\nCookie: a=b; {cookie}", self.port), "")
    }

    pub fn send(&self, head: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
        let (mut reader, mut head, mut body) = (BufReader::new(stream), String::new(), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert!(reader.read_line(&mut head).unwrap() > 0, "{head}");
        }
        let head = head.to_lowercase();
        let length =
            head.lines().find_map(|line| line.strip_prefix("content-length:")).unwrap().trim().parse().unwrap();
        reader.take(length).read_to_string(&mut body).unwrap();
        Reply { status: head[9..12].parse().unwrap(), head, body }
    }
}

impl Reply {
    #[track_caller]
    pub fn has(&self, status: u16, parts: &[&str]) {
        let contents = self.body.split_once("<body>").map_or("", |parts| parts.1);
        assert_eq!(self.status, status, "{contents}");
        for part in parts {
            assert!(contents.contains(part), "no {part} in {contents}");
        }
    }
}
