//! Accepts connections, checks each request, and has another process answer it.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncReadExt;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::Token;
use crate::frame::Page;

const MAX_CONNECTIONS: usize = 64;
const MAX_WORKERS: usize = 4;
const MAX_TARGET_BYTES: usize = 16 << 10;
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_PAGE_BYTES: u64 = 128 << 20;
/// How long a client may take to send its request, and then to take the answer.
const CLIENT_TIME: Duration = Duration::from_secs(30);

pub struct Config {
    pub token: Token,
    /// Names in the Host header that are accepted besides `localhost`.
    pub hosts: Vec<String>,
    /// For one request, its wait for a worker included.
    pub time_limit: Duration,
    /// Makes the command that writes the result of [`crate::answer`] for a path and its query.
    pub worker: Box<dyn Fn(&str) -> Command + Send + Sync>,
}

struct Server {
    config: Config,
    port: u16,
    is_on_loopback: bool,
    workers: Semaphore,
}

/// Runs until the process ends.
pub fn serve(listener: TcpListener, config: Config) -> io::Result<Infallible> {
    let is_on_loopback = listener.local_addr()?.ip().is_loopback();
    let port = listener.local_addr()?.port();
    let server = Arc::new(Server { config, port, is_on_loopback, workers: Semaphore::new(MAX_WORKERS) });
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (listener, connections) =
            (tokio::net::TcpListener::from_std(listener)?, Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        loop {
            let permit = connections.clone().acquire_owned().await;
            let Ok((stream, _)) = listener.accept().await else {
                // The process may be out of descriptors for now.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let server = server.clone();
            tokio::spawn(async move {
                let service = service_fn(|request| server.respond(request));
                let mut builder = http1::Builder::new();
                builder
                    .timer(TokioTimer::new())
                    .header_read_timeout(CLIENT_TIME)
                    .max_buf_size(MAX_HEAD_BYTES)
                    .keep_alive(false);
                let lifetime = server.config.time_limit + 2 * CLIENT_TIME;
                let _ = timeout(lifetime, builder.serve_connection(TokioIo::new(stream), service)).await;
                drop(permit);
            });
        }
    })
}

impl Server {
    async fn respond(&self, request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
        let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
        let is_meant = self.is_meant(&request);
        let has_token = self.config.token.is_shown_by(&request, self.port);
        let page = if !is_meant {
            Page::error(StatusCode::FORBIDDEN, "This server does not answer to that host name; --allow-host adds one.")
        } else if !has_token {
            Page::error(StatusCode::FORBIDDEN, "Open the address that inbounds serve has printed, with its token.")
        } else if is_embedded_elsewhere(&request) {
            Page::error(StatusCode::FORBIDDEN, "Other sites may link to this server, but not load from it.")
        } else if ![Method::GET, Method::HEAD].contains(request.method()) {
            Page::error(StatusCode::METHOD_NOT_ALLOWED, "Only GET and HEAD are served.")
        } else if target.len() > MAX_TARGET_BYTES {
            Page::error(StatusCode::URI_TOO_LONG, "The address is too long.")
        } else {
            let limit = self.config.time_limit;
            match timeout(limit, self.work(target)).await {
                Ok(Ok(Some(page))) => page,
                Ok(Ok(None)) => {
                    Page::error(StatusCode::INTERNAL_SERVER_ERROR, "Making this page failed, or took too much memory.")
                }
                Ok(Err(error)) => {
                    Page::error(StatusCode::INTERNAL_SERVER_ERROR, format!("Cannot start a worker: {error}"))
                }
                Err(_) => Page::error(
                    StatusCode::SERVICE_UNAVAILABLE,
                    format!("This page took longer than {limit:?}; --time-limit allows more."),
                ),
            }
        };
        let mut response = Response::new(Full::from(page.html));
        *response.status_mut() = page.status;
        response.headers_mut().extend(
            [
                (header::CONTENT_TYPE, "text/html; charset=utf-8"),
                (header::CONTENT_SECURITY_POLICY, inbounds_report::CONTENT_POLICY),
                (header::X_FRAME_OPTIONS, "DENY"),
                (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (header::REFERRER_POLICY, "no-referrer"),
                (header::CACHE_CONTROL, "no-cache"),
                (header::ALLOW, "GET, HEAD"),
                (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
            ]
            .map(|(name, value)| (name, HeaderValue::from_static(value))),
        );
        if is_meant && has_token {
            response.headers_mut().insert(header::SET_COOKIE, self.config.token.cookie(self.port));
        }
        Ok(response)
    }

    /// A page of another site can reach this server under that site's name, by pointing the name here.
    fn is_meant(&self, request: &Request<Incoming>) -> bool {
        let is_known = |authority: &Authority| {
            let host = authority.host();
            let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
            let mut names = self.config.hosts.iter().map(String::as_str).chain(["localhost"]);
            !authority.as_str().contains('@')
                && (address.is_ok_and(|address| address.is_loopback() || !self.is_on_loopback)
                    || names.any(|name| name.eq_ignore_ascii_case(host)))
        };
        let hosts: Vec<_> =
            request.headers().get_all(header::HOST).iter().map(|host| Authority::try_from(host.as_bytes())).collect();
        matches!(&hosts[..], [Ok(host)] if is_known(host)) && request.uri().authority().is_none_or(is_known)
    }

    /// The worker is killed when this is dropped: at the time limit, or when the client has gone.
    async fn work(&self, target: &str) -> io::Result<Option<Page>> {
        let _permit = self.workers.acquire().await;
        let mut command = tokio::process::Command::from((self.config.worker)(target));
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let mut output = Vec::new();
        if let Some(pipe) = child.stdout.take() {
            pipe.take(MAX_PAGE_BYTES).read_to_end(&mut output).await?;
        }
        let is_whole = (output.len() as u64) < MAX_PAGE_BYTES && child.wait().await?.success();
        Ok(Page::decode(output).filter(|_| is_whole))
    }
}

/// By the headers that browsers add. Such a page could not read the answer, but could keep the workers busy.
fn is_embedded_elsewhere(request: &Request<Incoming>) -> bool {
    let is_other_than = |name: &str, allowed: &[&str]| {
        request.headers().get(name).is_some_and(|value| allowed.iter().all(|known| value != known))
    };
    is_other_than("sec-fetch-site", &["same-origin", "none"]) && is_other_than("sec-fetch-dest", &["document"])
}
