//! `larder dashboard`: one page, and the one address that answers its questions.
//!
//! The page holds no data. The token travels in the fragment of its URL, which a browser sends
//! nowhere, and from there in a header, which no other site can make a browser send.

mod keys;
mod questions;
mod structures;

use crate::failure::{Failure, Outcome};
use crate::output::Output;
use clap::Args;
use larder::Store;
use serde_json::json;
use std::io::{Cursor, Read, Write};
use std::net::Ipv4Addr;
use subtle::ConstantTimeEq;
use tiny_http::{Header, Method, Request, Response, Server};

/// The longest key, as a JSON array, fits.
const LONGEST_QUESTION: u64 = 8 << 20;

type Answer = Response<Cursor<Vec<u8>>>;

#[derive(Args)]
#[command(after_help = "It listens on 127.0.0.1 alone. From another machine, forward the port:
  ssh -L 7450:127.0.0.1:7450 HOST
  kubectl port-forward POD 7450")]
pub struct Dashboard {
    /// The port, or 0 for any free one
    #[arg(long, default_value_t = 7450)]
    port: u16,
    /// Allow deleting cache entries
    #[arg(long)]
    writable: bool,
}

struct Site<'a> {
    store: &'a Store,
    token: String,
    is_writable: bool,
}

impl Dashboard {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        let server = Server::http((Ipv4Addr::LOCALHOST, self.port)).map_err(|cause| {
            Failure::Failed(format!(
                "cannot listen on port {}: {cause}; give another --port",
                self.port
            ))
        })?;
        let site = &Site { store, token: secret()?, is_writable: self.writable };
        let url = format!("http://{}/#{}", server.server_addr(), site.token);
        output.report(&json!({ "url": url }), format_args!("Open {url}\nStop with Ctrl-C."))?;
        output.flush()?;
        std::thread::scope(|scope| {
            for mut request in server.incoming_requests() {
                // A slow client or a long scan holds up nobody else. One that has gone needs no answer.
                _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                    let answer = site.answer(&mut request);
                    _ = request.respond(answer);
                });
            }
        });
        Err(Failure::Failed("the dashboard can accept no more connections".into()))
    }
}

fn secret() -> Outcome<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Failure::Failed(format!("cannot make a token: {cause}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

fn header<'r>(request: &'r Request, name: &'static str) -> &'r str {
    let found = request.headers().iter().find(|header| header.field.equiv(name));
    found.map_or("", |header| header.value.as_str())
}

/// Any other name is a stranger's that has been pointed at this machine. A forwarded port may differ.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    matches!(name.map_or(host, |(name, _)| name), "127.0.0.1" | "localhost" | "[::1]")
}

impl Site<'_> {
    fn answer(&self, request: &mut Request) -> Answer {
        if !is_loopback(header(request, "Host")) {
            return refusal(403, "open the dashboard as 127.0.0.1 or localhost");
        }
        match (request.method(), request.url()) {
            (Method::Get, "/") => page(),
            (Method::Post, "/ask") if self.has_token(request) => self.ask(request),
            (Method::Post, "/ask") => refusal(
                401,
                "open the whole address that `larder dashboard` printed, token included",
            ),
            _ => refusal(404, "there is no such page"),
        }
    }

    fn has_token(&self, request: &Request) -> bool {
        let given = header(request, "Authorization").strip_prefix("Bearer ").unwrap_or_default();
        given.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    fn ask(&self, request: &mut Request) -> Answer {
        let body = std::io::BufReader::new(request.as_reader().take(LONGEST_QUESTION));
        match serde_json::from_reader::<_, questions::Question>(body) {
            Err(cause) => refusal(400, &format!("cannot read the question: {cause}")),
            Ok(question) if question.is_change() && !self.is_writable => {
                refusal(403, "the dashboard is read-only; start it with --writable")
            }
            Ok(question) => match question.answer(self.store, self.is_writable) {
                Ok(answer) => respond(200, "application/json", "", answer.to_string()),
                Err(error) => refusal(422, &error.to_string()),
            },
        }
    }
}

fn page() -> Answer {
    let Ok(nonce) = secret() else { return refusal(500, "the system has no random numbers") };
    let page = include_str!("page.html")
        .replace("{nonce}", &nonce)
        .replace("{style}", include_str!("page.css"))
        .replace("{script}", include_str!("page.js"));
    let allowed = format!(
        "script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; img-src data:"
    );
    respond(200, "text/html; charset=utf-8", &allowed, page)
}

fn refusal(status: u16, message: &str) -> Answer {
    respond(status, "application/json", "", json!({ "error": message }).to_string())
}

fn respond(status: u16, content_type: &str, allowed: &str, body: String) -> Answer {
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; {allowed}"
    );
    let headers = [
        ("Content-Type", content_type),
        ("Content-Security-Policy", policy.trim_end()),
        ("X-Content-Type-Options", "nosniff"),
        ("Cache-Control", "no-store"),
    ];
    let headers = headers.into_iter().flat_map(|(name, value)| Header::from_bytes(name, value));
    let answer =
        Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    headers.fold(answer, Response::with_header)
}
