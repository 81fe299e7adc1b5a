//! Files that claim too much, and streams that never end.

use std::io::{Read, Write, repeat};

use formats::{ArrayReader, Error, GraphFormat, GraphReader};
use testkit::assert_fails;

/// The header, and then blank lines for ever, so that only an early refusal can pass.
fn endless(header: &str) -> impl Read {
    header.as_bytes().chain(repeat(b'\n'))
}

#[test]
fn a_header_past_a_limit_is_refused_before_the_rest_is_read() {
    for (format, header, message) in [
        (
            None,
            "%%MatrixMarket matrix coordinate pattern general\n3000000000 3000000000 1",
            "limit of 2147483647",
        ),
        (
            None,
            "%%MatrixMarket matrix coordinate pattern general\n5 5 9000000000",
            "limit of 4294967295",
        ),
        (None, "p sp 9000000000 1", "9000000000 vertices exceed the limit"),
        (None, "p sp 5 9000000000", "9000000000 edges exceed the limit"),
        (Some(GraphFormat::Metis), "3000000000 0", "vertices exceed the limit"),
    ] {
        assert_fails(GraphReader::default().format(format).read(endless(header)), message);
    }
    let dense = endless("%%MatrixMarket matrix array real general\n9000000 9000000");
    assert!(matches!(ArrayReader::default().read(dense), Err(Error::TooLarge(_))));
    let metis = GraphReader::default().format(Some(GraphFormat::Metis));
    assert_fails(metis.read(&b"1000000 1\n2\n1\n"[..]), "ends after 2 of its 1000000 vertices");
}

#[test]
fn a_stream_is_refused_when_it_passes_a_limit() {
    assert_fails(GraphReader::default().read(repeat(b'7')), "longer than the limit of 64 MiB");
    assert_fails(ArrayReader::default().read(repeat(0)), "NUL bytes");
    assert_fails(formats::Picture::read(repeat(0)), "not a PNG picture");
    assert_fails(formats::read_npz(repeat(0)), "not an .npz archive");

    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(format!("#{}\n", " ".repeat(1 << 20)).as_bytes()).unwrap();
    let bomb = encoder.finish().unwrap().repeat(10_000);
    assert_fails(GraphReader::default().read(&bomb[..]), "unpacks to over 256 MiB");
}
