//! A server with a self-signed certificate, as `openssl req -x509` makes it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::Arc,
};

use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use serde_json::json;
use thresh_tests::harness::*;

fn make_certificate(project: &Project, name: &str, options: &[&str]) {
    let mut openssl = std::process::Command::new("openssl");
    openssl.current_dir(&project.root).args(["req", "-x509", "-newkey", "rsa:2048", "-nodes"]).args(options);
    let made = openssl.args(["-keyout", &format!("{name}.key"), "-out", &format!("{name}.pem")]).output();
    assert!(made.expect("the tests need openssl").status.success());
}

/// Gives its port. It answers each request with the same reply.
fn serve(project: &Project, name: &str) -> u16 {
    let chain = vec![CertificateDer::from_pem_file(project.path(format!("{name}.pem"))).unwrap()];
    let key = PrivateKeyDer::from_pem_file(project.path(format!("{name}.key"))).unwrap();
    #[allow(deprecated, reason = "it is the one that the server is built with")]
    let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let (config, listener) =
        (Arc::new(builder.with_single_cert(chain, key).unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            _ = answer(BufReader::new(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket)));
        }
    });
    port
}

fn answer(mut stream: BufReader<impl Read + Write>) -> std::io::Result<()> {
    let (mut line, mut length) = (String::new(), 0);
    while stream.read_line(&mut line)? > 2 {
        length = line.strip_prefix("content-length: ").map_or(length, |number| number.trim().parse().unwrap());
        line.clear();
    }
    stream.read_exact(&mut vec![0; length])?;
    let body =
        format!("data: {}\n\n", json!({ "choices": [{ "delta": { "content": "Secure." }, "finish_reason": "stop" }] }));
    write!(stream.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    stream.get_mut().flush()
}

#[test]
fn a_self_signed_certificate_works_exactly_if_it_is_trusted_and_for_that_name() {
    let mut project = Project::new(200_000);
    make_certificate(&project, "plain", &["-subj", "/CN=localhost"]);
    make_certificate(&project, "twin", &["-subj", "/CN=localhost"]);
    make_certificate(&project, "address", &["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]);
    for (served, trusted, host, works) in [
        ("plain", "plain", "localhost", true),
        ("address", "address", "127.0.0.1", true),
        ("plain", "twin", "localhost", false),
        ("plain", "plain", "127.0.0.1", false),
        ("address", "address", "localhost", false),
    ] {
        project.settings["model"]["base_url"] = json!(format!("https://{host}:{}/v1", serve(&project, served)));
        project.env = vec![("SSL_CERT_FILE".to_owned(), project.path(format!("{trusted}.pem")).display().to_string())];
        project.save_settings();
        let (status, answer, remarks) = project.run(&["run", "hello"]);
        assert_eq!(status == 0, works, "{served} {trusted} {host}: {remarks}");
        assert_has(answer + &remarks, if works { "Secure." } else { "SSL_CERT_FILE" });
    }
}
