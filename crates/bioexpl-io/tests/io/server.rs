//! A web server on loopback that gives scripted answers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

pub enum Answer {
    Body(Vec<u8>),
    Status(u16),
    /// Half of this body, and then the connection closes.
    Cut(Vec<u8>),
    /// Half of this body, and then silence until the client gives up.
    Stall(Vec<u8>),
}

pub struct Server {
    pub address: String,
    requests: Receiver<String>,
}

impl Server {
    /// Gives the answers in turn, one to each connection, and then closes.
    pub fn start(answers: Vec<Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for (answer, stream) in answers.into_iter().zip(listener.incoming()) {
                let stream = stream.unwrap();
                let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
                _ = sender.send(request[0].split(' ').nth(1).unwrap().to_owned());
                let (status, body, sent) = match &answer {
                    Answer::Body(body) => (200, &body[..], body.len()),
                    Answer::Status(status) => (*status, &[][..], 0),
                    Answer::Cut(body) | Answer::Stall(body) => (200, &body[..], body.len() / 2),
                };
                let head = format!(
                    "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                _ = (&stream).write_all(&[head.as_bytes(), &body[..sent]].concat());
                if matches!(answer, Answer::Stall(_)) {
                    lines.next();
                }
            }
        });
        Self { address, requests }
    }

    /// The paths that were asked for since the last call.
    pub fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}
