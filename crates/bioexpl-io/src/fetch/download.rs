//! One file over HTTP, with time-outs and retries.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use super::{Fetcher, Progress};
use crate::error::{Cause, Result};
use crate::formats::{expansion_limit, foreign_format};
use crate::limits::DOWNLOAD_BYTES;
use crate::source::decompressed;

enum Failure {
    /// Another attempt may succeed.
    Passing(String),
    Lasting(Cause),
}

pub(super) fn download(
    fetcher: &Fetcher,
    url: &str,
    path: &Path,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<()> {
    let (agent, mut attempts) = (agent(fetcher, url), 1);
    loop {
        match attempt(&agent, url, path, progress) {
            Ok(()) => return Ok(()),
            Err(Failure::Lasting(cause)) => return Err(cause.at(url)),
            Err(Failure::Passing(reason)) if attempts >= fetcher.attempts => {
                let message = format!(
                    "not downloaded in {attempts} attempts ({reason}); check the connection, or download the \
                     file in a browser and give its path"
                );
                return Err(Cause::Download(message).at(url));
            }
            Err(Failure::Passing(reason)) => progress(Progress::Retrying(&reason)),
        }
        std::thread::sleep(fetcher.pause.saturating_mul(1 << (attempts - 1).min(6)));
        attempts += 1;
    }
}

fn agent(fetcher: &Fetcher, url: &str) -> Agent {
    #[allow(
        deprecated,
        reason = "public data needs no post-quantum key exchange, and ring builds far faster"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let address = url.parse::<ureq::http::Uri>().unwrap_or_default();
    let is_local = matches!(address.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
    Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
        .https_only(address.scheme_str() == Some("https"))
        .proxy(Proxy::try_from_env().filter(|_| !is_local))
        .user_agent(concat!("bioexpl/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(fetcher.timeout))
        .timeout_connect(Some(fetcher.timeout))
        .timeout_per_read(Some(fetcher.timeout))
        .build()
        .new_agent()
}

fn attempt(
    agent: &Agent,
    url: &str,
    path: &Path,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<(), Failure> {
    let lasting = |message| Failure::Lasting(Cause::Download(message));
    let unwritable = |error| Failure::Lasting(Cause::Unwritable(error));
    let passing = |error: io::Error| Failure::Passing(error.to_string());
    let response = agent.get(url).call().map_err(|error| match error {
        ureq::Error::StatusCode(status @ 400..500) if status != 408 && status != 429 => {
            lasting(format!("the server does not offer this file (status {status}); check its name"))
        }
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            lasting("this is no web address; check --mirror".into())
        }
        error => Failure::Passing(error.to_string()),
    })?;
    let size = response.body().content_length();
    DOWNLOAD_BYTES.check(size.unwrap_or(0) as usize).map_err(Failure::Lasting)?;
    progress(Progress::Started { url, size });
    let (mut body, mut file) = (response.into_body().into_reader(), File::create(path).map_err(unwritable)?);
    let (mut buffer, mut total) = (vec![0; 1 << 16], 0);
    while let count @ 1.. = body.read(&mut buffer).map_err(passing)? {
        total += count;
        DOWNLOAD_BYTES.check(total).map_err(Failure::Lasting)?;
        file.write_all(&buffer[..count]).map_err(unwritable)?;
        progress(Progress::Received(count as u64));
    }
    file.sync_all().map_err(unwritable)?;

    // No host publishes checksums, but gzip carries its own.
    let limit = expansion_limit(path).map_err(passing)?;
    let mut content = File::open(path).and_then(decompressed).map_err(passing)?;
    match content.fill_buf().map_err(passing)? {
        [] => return Err(Failure::Passing("the file is empty".into())),
        [b'P', b'K', ..] => {}
        start => foreign_format(start).map_or(Ok(()), |cause| Err(Failure::Lasting(cause)))?,
    }
    let expanded = io::copy(&mut content.take(limit.most as u64 + 1), &mut io::sink()).map_err(passing)?;
    limit.check(expanded as usize).map_err(Failure::Lasting)
}
